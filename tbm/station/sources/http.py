"""HTTP uploads as a frame source. `tbm.station.web` parses the requests."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from tbm.errors import TbmError
from tbm.station.service import StationService
from tbm.station.sinks.base import RecordedFrame
from tbm.station.sources.base import Frame, FrameSource

FULL_QUEUE_TIMEOUT_SECONDS = 5.0
"""The health check fails once every slot has been occupied for this long."""


class QueueFullError(TbmError):
    """Every upload slot is occupied. Nothing was recorded."""


class HttpSource(FrameSource):
    """Limits concurrent uploads to `settings.queue`. Slots are reserved and freed on the event loop only."""

    def __init__(self, service: StationService) -> None:
        self._service = service
        self._capacity = service.settings.queue
        self._upload_count = 0
        self._full_since: float | None = None

    def get_problems(self) -> list[str]:
        full_since = self._full_since
        if full_since is None or time.monotonic() - full_since < FULL_QUEUE_TIMEOUT_SECONDS:
            return []
        return [f"uploads are refused: all {self._capacity} queue slots are held by uploads that do not end"]

    @contextmanager
    def reserve_slot(self) -> Iterator[None]:
        """Raises QueueFullError if no slot is free."""
        if self._upload_count >= self._capacity:
            raise QueueFullError(f"the queue is full: {self._capacity} frames are waiting (setting: queue)")
        self._upload_count += 1
        if self._upload_count == self._capacity:
            self._full_since = time.monotonic()
        try:
            yield
        finally:
            self._upload_count -= 1
            self._full_since = None

    def submit_upload(self, data: bytes, name: str, part: str | None, view: str | None) -> Future[RecordedFrame]:
        return self._service.submit_frame(Frame(name, data, part, view))
