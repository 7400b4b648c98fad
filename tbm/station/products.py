"""A station's products, and the switching between their versions while it runs."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
from pydantic import Field

from tbm.errors import TbmError
from tbm.imaging.quality.reference import QualityReference
from tbm.line import Line
from tbm.pipeline.frame_detector import SearchRegion
from tbm.pipeline.inspector import Inspector
from tbm.runtime import RuntimeName
from tbm.station.config_types import ConfigTable
from tbm.station.part_context import ProductVersion
from tbm.station.shadow import ShadowRun
from tbm.station.storage.database import Database, StoreError
from tbm.station.storage.product_events import EventType, ProductLog
from tbm.structures.result import Result

MAX_PRODUCT_NUMBER = 65535
DEFAULT_WARM_UP_WH = (512, 512)

logger = logging.getLogger(__name__)


class ProductError(TbmError):
    """A product change was refused or failed. The active version is unchanged."""


class LineConfig(ConfigTable):
    """The arguments of `Line.load`."""

    model: str | None = None
    recipe: str | None = None
    mask: str | None = None
    score: float | None = Field(default=None, ge=0, le=1)
    runtime: RuntimeName = "auto"
    dense: bool = False
    device: str | None = None

    def load_line(self) -> Line:
        return Line.load(
            self.model, self.mask, self.recipe, self.score, self.runtime, dense=self.dense, device=self.device
        )


class ProductConfig(LineConfig):
    """One `[[product]]` table."""

    number: int = Field(ge=1, le=MAX_PRODUCT_NUMBER)
    name: str = ""


class ProductManager:
    """Thread-safe. Changes run in order on one background thread, and take effect only once they are on record.

    The `request_*` methods do not block. Their futures raise ProductError, whose message is also `last_error`.
    `requested_by` is stored with the event.
    """

    def __init__(self, database: Database, configs: Sequence[ProductConfig], line: Line | None) -> None:
        self.configs = {config.number: config for config in configs}
        if len(self.configs) < len(configs):
            raise ProductError(f"product numbers must be unique, got {[config.number for config in configs]}")
        if line is None and not configs:
            raise ProductError("a station needs a model or at least one product")
        self.log = ProductLog(database)
        self.previous_version: ProductVersion | None = None
        self.shadow: ShadowRun | None = None
        self.last_error: str | None = None
        self._executor = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._pending_switch_count = 0
        if not configs and line:
            self.active_version = ProductVersion(0, "", line)
            return
        if line:
            self.active_version = ProductVersion(configs[0].number, configs[0].name, line)
        else:
            last_number = self.log.get_last_active_number() or 0
            self.active_version = self._load_version(last_number if last_number in self.configs else configs[0].number)
        self._record_event("start", self.active_version, "station")

    @property
    def active_number(self) -> int:
        """0 for a station without a product list."""
        return self.active_version.number

    @property
    def is_switching(self) -> bool:
        """True from the return of `request_switch` or `request_rollback` until the change succeeds or fails."""
        return self._pending_switch_count > 0

    def request_switch(self, number: int, requested_by: str = "plc") -> Future[None]:
        """Activates the product as it is on disk now, even if it is active; or, if it runs in shadow, that version."""

        def switch_product() -> None:
            shadow = self.shadow
            version = shadow.version if shadow and shadow.version.number == number else self._load_version(number)
            self._activate_version("switch", version, requested_by)

        return self._submit_change(switch_product, number, requested_by, is_switch=True)

    def request_rollback(self, requested_by: str) -> Future[None]:
        """Activates the previous version, which stays in memory and so survives the replacement of its files."""

        def roll_back() -> None:
            if self.previous_version is None:
                raise ProductError("there is no previous version to roll back to")
            self._activate_version("rollback", self.previous_version, requested_by)

        return self._submit_change(roll_back, self.active_number, requested_by, is_switch=True)

    def request_shadow(self, number: int | None, requested_by: str) -> Future[None]:
        """Runs the product, as it is on disk now, in shadow until the next switch. None stops the shadow."""

        def change_shadow() -> None:
            version = None if number is None else self._load_version(number)
            self._stop_shadow(requested_by)
            if version:
                self._record_event("shadow_start", version, requested_by)
                self.shadow = ShadowRun(version, self.log)

        return self._submit_change(change_shadow, number or self.active_number, requested_by, is_switch=False)

    def submit_to_shadow(self, version: ProductVersion, pixels: np.ndarray, result: Result, record_id: int) -> None:
        if (shadow := self.shadow) and version is self.active_version:
            shadow.submit_frame(pixels, result, record_id)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)
        with suppress(StoreError):
            self._stop_shadow("station")

    def _submit_change(
        self, change: Callable[[], None], number: int, requested_by: str, is_switch: bool
    ) -> Future[None]:
        def run_change() -> None:
            try:
                change()
                self.last_error = None
            except Exception as error:
                # A failed load, even a MemoryError, must leave the active version running.
                self.last_error = str(error) or type(error).__name__
                logger.warning("product change failed: %s", self.last_error, exc_info=not isinstance(error, TbmError))
                with suppress(StoreError):
                    self.log.add_event("failure", number, {"requested_by": requested_by, "error": self.last_error})
                raise ProductError(self.last_error) from error
            finally:
                if is_switch:
                    with self._lock:
                        self._pending_switch_count -= 1

        with self._lock:
            future = self._executor.submit(run_change)
            if is_switch:
                self._pending_switch_count += 1
        return future

    def _load_version(self, number: int) -> ProductVersion:
        if number not in self.configs:
            raise ProductError(f"there is no product {number}; the station's products are {sorted(self.configs)}")
        config = self.configs[number]
        line = config.load_line()
        warm_up_line(line)
        return ProductVersion(number, config.name, line)

    def _activate_version(self, event: EventType, version: ProductVersion, requested_by: str) -> None:
        self._stop_shadow(requested_by)
        self._record_event(event, version, requested_by)
        self.previous_version = self.active_version
        self.active_version = version

    def _stop_shadow(self, requested_by: str) -> None:
        if shadow := self.shadow:
            self.shadow = None
            shadow.close()
            self._record_event("shadow_stop", shadow.version, requested_by, **shadow.counts)

    def _record_event(self, event: EventType, version: ProductVersion, requested_by: str, **details: int) -> None:
        self.log.add_event(event, version.number, describe_version(version) | {"requested_by": requested_by} | details)


def describe_version(version: ProductVersion) -> dict[str, Any]:
    line = version.line
    return {"product": version.number, "name": version.name, "model_id": line.get_model_id(), "recipe": line.recipe_id}


def warm_up_line(line: Line) -> None:
    """Runs each model on noise of the expected frame sizes, so that no part waits for a graph to compile."""
    inspectors = {
        (inspector.model_id, frame_wh): inspector
        for inspector in line.inspectors.values()
        for frame_wh in _get_expected_sizes(inspector)
    }
    for (_, (width, height)), inspector in inspectors.items():
        frame = np.random.default_rng(0).integers(120, 136, (height, width), np.uint8)
        inspector.detector.detect(frame, SearchRegion.from_mask(None))


def _get_expected_sizes(inspector: Inspector) -> list[tuple[int, int]]:
    if inspector.recipe and (frame_wh := inspector.recipe.get_view(inspector.view).frame_wh):
        return [frame_wh]
    if isinstance(inspector.capture, QualityReference):
        return [view.min_wh for view in inspector.capture.views]
    return [DEFAULT_WARM_UP_WH]
