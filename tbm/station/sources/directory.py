"""The watched directory as a frame source. Its files are never modified.

A file's stamp and hash are committed with its record, so each frame is recorded exactly once across crashes.
"""

import logging
import threading
import time
from pathlib import Path

from tbm.errors import FrameError
from tbm.imaging.io import check_image_type
from tbm.station.frame_files import compute_sha256
from tbm.station.service import Inspection, StationService
from tbm.station.sources.base import Frame, FrameSource
from tbm.station.sources.file_state import read_file_state
from tbm.station.sources.monitor import DirectoryMonitor
from tbm.station.sources.pending import PendingFile, PendingFiles
from tbm.station.storage.database import StoreError
from tbm.station.storage.records import WatchedFile
from tbm.structures.result import Verdict

INCOMPLETE_FILE_TIMEOUT_SECONDS = 10.0
"""A file that is locked, looks incomplete or is gone becomes an ERROR once it has not changed for this long."""
POLL_SECONDS = 0.2
"""How often a locked or missing file is checked again."""
RETRY_SECONDS = 1.0
MAX_DELAY_SECONDS = 30.0
"""/healthz fails while a frame has waited longer than this."""

logger = logging.getLogger(__name__)


class DirectorySource(FrameSource):
    """Inspects the image files under `directory` one at a time, oldest first."""

    def __init__(self, service: StationService, directory: Path) -> None:
        self._service = service
        self._directory = directory
        self._pending = PendingFiles(service)
        self._stop_event = threading.Event()
        self._monitor = DirectoryMonitor(directory, service.store.archive.directory, self._pending, self._stop_event)
        loops = (self._monitor.run_event_loop, self._monitor.run_scan_loop, self._run_inspection_loop)
        self._threads = [threading.Thread(target=loop, daemon=True) for loop in loops]
        self._store_error: str | None = None

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stop_event.set()
        for thread in self._threads:
            thread.join()

    @property
    def backlog(self) -> int:
        return len(self._pending)

    def get_problems(self) -> list[str]:
        if not all(thread.is_alive() for thread in self._threads):
            return [f"{self._directory}: no longer watched; restart the station"]
        problems = list(filter(None, [self._store_error, *self._monitor.get_problems()]))
        oldest = min(self._pending.list_files(), key=lambda file: file.noticed_at, default=None)
        if oldest and (delay := time.monotonic() - oldest.noticed_at) > MAX_DELAY_SECONDS:
            problems.append(f"{oldest.name}: not inspected after {delay:.0f} s; the backlog is {self.backlog}")
        return problems

    def _run_inspection_loop(self) -> None:
        while not self._stop_event.wait(0.02):
            try:
                self._process_due_files()
                self._store_error = None
            except StoreError as error:
                # Starting again from the oldest file keeps later frames from overtaking the one that failed.
                logger.error("%s; watched files wait", error)
                self._store_error = str(error)
                self._stop_event.wait(RETRY_SECONDS)

    def _process_due_files(self) -> None:
        self._record_overwritten()
        now = time.monotonic()
        due_files = [file for file in self._pending.list_files() if file.due_at <= now]
        # A stamp starts with the time of writing: the views of a part then stay together in a backlog.
        for file in sorted(due_files, key=lambda file: (file.state.stamp, file.path)):
            if self._stop_event.is_set():
                return
            self._process_file(file)
            self._store_error = None

    def _process_file(self, file: PendingFile) -> None:
        """Records `file`, or leaves it pending."""
        timeout_at = file.changed_at + INCOMPLETE_FILE_TIMEOUT_SECONDS
        may_wait = time.monotonic() < timeout_at
        data, read_error = _read_file(file.path, self._service.settings.max_frame_bytes)
        state = read_file_state(file.path)
        if state and state.stamp != file.state.stamp:
            self._pending.enqueue_file(file.path, file.name)
        elif state is None and not (file.is_new and file.state.size):
            self._pending.remove_file(file)
        elif (state is None or read_error) and may_wait:
            # Windows locks a file while it is written, and a file that is gone may reappear under another name.
            file.due_at = time.monotonic() + POLL_SECONDS
        elif state is None:
            if self._pending.is_current(file):
                self._record_loss(file, "removed")
                self._pending.remove_file(file)
        elif read_error:
            self._record_file(file, b"", read_error, may_wait=False)
            self._pending.remove_file(file)
        elif self._pending.mark_read(file, data):
            try:
                is_done = self._record_file(file, data, None, may_wait)
            except StoreError:
                self._pending.mark_unread(file, data)
                raise
            if is_done:
                self._pending.remove_file(file)
            else:
                self._pending.mark_unread(file, data)
                file.due_at = timeout_at

    def _record_file(self, file: PendingFile, data: bytes, read_error: FrameError | None, may_wait: bool) -> bool:
        """Returns False, with nothing recorded, if `may_wait` is set and `data` looks incomplete."""
        service = self._service
        self._record_overwritten()
        watched_file = WatchedFile(file.path, file.state.stamp, compute_sha256(data))
        recorded = service.store.get_watched_file(file.path)
        if recorded and recorded.sha256 == watched_file.sha256 and (data or recorded == watched_file):
            if recorded != watched_file:
                service.store.update_watched_file(watched_file)
            return True
        frame = Frame(file.name, data, timestamp=file.noticed_at, error=read_error, watched_file=watched_file)
        inspection = service.inspect_frame(frame)
        if may_wait and _looks_incomplete(inspection):
            return False
        service.record_inspection(inspection, watched_file.sha256)
        return True

    def _record_overwritten(self) -> None:
        while self._pending.overwritten_files:
            self._record_loss(self._pending.overwritten_files[0], "overwritten")
            self._pending.remove_overwritten()

    def _record_loss(self, file: PendingFile, event: str) -> None:
        error = FrameError(f"the file was {event} before it was read, so a frame was not inspected")
        frame = Frame(file.name, timestamp=file.noticed_at, error=error)
        self._service.record_inspection(self._service.inspect_frame(frame), compute_sha256(frame.data))


def _read_file(path: Path, max_bytes: int) -> tuple[bytes, FrameError | None]:
    try:
        check_image_type(path.name)
        if path.stat().st_size > max_bytes:
            return b"", FrameError(
                f"the file is larger than the limit of {max_bytes / 1e6:g} MB (setting: max_upload_mb)"
            )
        return path.read_bytes(), None
    except FrameError as error:
        return b"", error
    except OSError as error:
        return b"", FrameError(f"cannot be read: {error.strerror}")


def _looks_incomplete(inspection: Inspection) -> bool:
    """Some writers preallocate the file. A BMP then decodes, with zeros in place of the unwritten pixels."""
    failed = inspection.result.verdict is Verdict.ERROR
    return not inspection.is_decoded or (failed and inspection.frame.data.endswith(bytes(64)))
