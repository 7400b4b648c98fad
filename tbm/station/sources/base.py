"""The interface between frame sources and the service."""

import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from tbm.errors import FrameError
from tbm.station.part_context import PartContext
from tbm.station.storage.records import WatchedFile

if TYPE_CHECKING:
    from tbm.station.service import StationService


@dataclass(frozen=True)
class Frame:
    """One frame as a source delivers it.

    Attributes:
        name: The `file` of its record.
        data: The encoded image file.
        part: The part id. If None, the recipe's pattern reads it from `name`.
        view: The view name. If None, the recipe's pattern reads it from `name`.
        trigger_id: The trigger that caused the exposure. If not None, it is stored with the record and the part.
        timestamp: `time.monotonic()` at capture or arrival.
        error: Why the frame could not be acquired. It is then recorded as an ERROR of its part, uninspected.
        watched_file: The file that it was read from, committed with the record. Its source retries after a StoreError.
        pixels: A decoded frame, instead of `data`. It is encoded only if the archive keeps it.
        context: The pass that it belongs to. The service assigns one, unless the source has called `open_trigger`.
    """

    name: str
    data: bytes = field(default=b"", repr=False)
    part: str | None = None
    view: str | None = None
    trigger_id: int | None = None
    timestamp: float = field(default_factory=time.monotonic)
    error: FrameError | None = None
    watched_file: WatchedFile | None = None
    pixels: np.ndarray | None = field(default=None, repr=False, compare=False)
    context: PartContext | None = field(default=None, repr=False)


class FrameSource:
    """Delivers frames to `StationService.submit_frame` between `start` and `stop`, and bounds how many are queued.

    A source that must see a result before it is recorded calls `inspect_frame` and `record_inspection` instead.
    """

    def attach_service(self, service: StationService) -> None:
        """Called by `StationService.add_source`."""

    def start(self) -> None:
        """Starts acquisition without blocking."""

    def stop(self) -> None:
        """Stops acquisition. No frame may be delivered after it returns."""

    @property
    def backlog(self) -> int:
        """The number of frames that wait in the source."""
        return 0

    def get_problems(self) -> list[str]:
        """Returns the reasons why frames are lost or delayed. Any entry fails the health check."""
        return []
