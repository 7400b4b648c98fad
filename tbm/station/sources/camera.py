"""GenICam cameras as a frame source, one for each view."""

import logging
import queue
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count

import numpy as np

from tbm.errors import FrameError, TbmError
from tbm.line import Line
from tbm.station.part_context import PartContext
from tbm.station.service import StationService
from tbm.station.sources.base import Frame, FrameSource
from tbm.station.sources.camera_config import CameraConfig
from tbm.station.sources.camera_device import CameraDevice, CameraError

__all__ = ["CameraConfig", "CameraSource"]

POLL_SECONDS = 0.05
RECONNECT_SECONDS = 0.5

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Trigger:
    context: PartContext
    index: int
    timestamp: float


class CameraSource(FrameSource):
    """Each trigger gives one frame or one ERROR for each view of the active product. A lost camera reconnects."""

    def __init__(self, configs: Sequence[CameraConfig]) -> None:
        views = [config.view for config in configs]
        if len(set(views)) < len(views):
            raise TbmError(f"each camera needs a view of its own, got {views}")
        self._devices = [CameraDevice(config) for config in configs]
        self._trigger_indices = count()
        self.workers: dict[str | None, CameraWorker] = {}

    def attach_service(self, service: StationService) -> None:
        self._service = service
        self.workers = {device.config.view: CameraWorker(service, device) for device in self._devices}

    def start(self) -> None:
        for worker in self.workers.values():
            worker.start()

    def stop(self) -> None:
        for worker in self.workers.values():
            worker.stop()

    def trigger(self, trigger_id: int, part: str) -> None:
        """Fires the software-triggered cameras and arms the others, without blocking."""
        trigger = _Trigger(self._service.open_trigger(trigger_id, part), next(self._trigger_indices), time.monotonic())
        for worker in self._select_workers(trigger.context.version.line):
            worker.triggers.put(trigger)

    def get_problems(self) -> list[str]:
        workers = self._select_workers(self._service.line)
        if not workers:
            return [f"no camera fits the recipe's views {list(self._service.line.views)}"]
        return [f"camera {worker.name}: {error}" for worker in workers if (error := worker.error)]

    def _select_workers(self, line: Line) -> list[CameraWorker]:
        """A product without views takes one frame: from the only camera, or from the one without a view."""
        if not line.views and len(self.workers) == 1:
            return list(self.workers.values())
        return [worker for view, worker in self.workers.items() if view in (line.views or (None,))]


class CameraWorker:
    """Runs one camera on its own thread. `error` is None while the camera is connected."""

    def __init__(self, service: StationService, device: CameraDevice) -> None:
        self.name = device.config.name
        self.device = device
        self.triggers: queue.SimpleQueue[_Trigger] = queue.SimpleQueue()
        self.error: str | None = "not connected yet"
        self._service = service
        self._config = device.config
        self._current_trigger: _Trigger | None = None
        self._free_slots = threading.Semaphore(service.settings.queue)
        self._frame_numbers = count(1)
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._run_loop, name=f"camera {self.name}", daemon=True)

    def start(self) -> None:
        self._connect_camera()
        self._thread.start()

    def stop(self) -> None:
        self._stop_event.set()
        self._thread.join()

    def _run_loop(self) -> None:
        while not self._stop_event.is_set():
            if self.error:
                self._refuse_triggers(RECONNECT_SECONDS)
                self._connect_camera()
                continue
            try:
                if self._config.trigger == "software":
                    self._serve_software_trigger()
                else:
                    self._serve_hardware_trigger()
            except FrameError as error:
                self._submit_frame(error=error)
            except Exception as error:
                self._disconnect_camera(error)
        self.device.close_camera()

    def _connect_camera(self) -> None:
        try:
            self.device.open_camera()
            # A part that was triggered during the connection has moved on.
            self._refuse_triggers(0)
            self.error = None
        except Exception as error:
            self._disconnect_camera(error)

    def _disconnect_camera(self, error: Exception) -> None:
        if str(error) != self.error:
            logger.warning("camera %s: %s", self.name, error, exc_info=not isinstance(error, CameraError))
        self.error = str(error) or type(error).__name__
        if self._current_trigger:
            self._submit_frame(error=FrameError(f"camera lost: {self.error}"))
        self.device.close_camera()

    def _refuse_triggers(self, duration_seconds: float) -> None:
        deadline = time.monotonic() + duration_seconds
        with suppress(queue.Empty):
            while True:
                self._current_trigger = self.triggers.get(timeout=max(deadline - time.monotonic(), 0))
                self._submit_frame(error=FrameError(f"camera lost: {self.error}"))

    def _serve_software_trigger(self) -> None:
        try:
            trigger = self.triggers.get(timeout=POLL_SECONDS)
        except queue.Empty:
            self.device.check_connection()
            return
        self._current_trigger = trigger
        if not trigger.context.is_open:
            raise FrameError("the trigger ended before the camera was fired")
        self._submit_frame(self.device.capture_frame(trigger.index))

    def _serve_hardware_trigger(self) -> None:
        try:
            pixels = self.device.receive_frame(POLL_SECONDS)
        finally:
            while not self.triggers.empty():
                self._current_trigger = self.triggers.get()
            if self._current_trigger and not self._current_trigger.context.is_open:
                self._current_trigger = None
        if pixels is not None:
            self._submit_frame(pixels)

    def _submit_frame(self, pixels: np.ndarray | None = None, error: FrameError | None = None) -> None:
        trigger = self._current_trigger
        self._current_trigger = None
        has_slot = pixels is not None and self._free_slots.acquire(blocking=False)
        if pixels is not None and not has_slot:
            pixels = None
            error = FrameError(f"dropped: {self._service.settings.queue} frames of this camera await inspection")
        frame = Frame(
            f"camera {self.name} frame {next(self._frame_numbers)}",
            view=self._config.view,
            timestamp=trigger.timestamp if trigger else time.monotonic(),
            error=error,
            pixels=pixels,
            context=trigger.context if trigger else None,
        )
        future = self._service.submit_frame(frame)
        if has_slot:
            future.add_done_callback(lambda _: self._free_slots.release())
