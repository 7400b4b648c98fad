"""The watched files that have no record yet, and the frames that were lost before they could be read."""

import threading
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from tbm.station.service import StationService
from tbm.station.sources.file_state import ContentSample, FileState, read_file_state, sample_data, sample_file

SETTLE_SECONDS = 0.2
"""A file is read once it has not changed for this long."""


@dataclass(eq=False)
class PendingFile:
    """One version of a file. Times are monotonic; `noticed_at` is when the frame that it holds was first seen.

    `is_new` is False while the file probably still holds the frame on record, so that losing it loses nothing.
    """

    path: Path
    name: str
    part: str | None
    state: FileState
    sample: ContentSample | None
    is_new: bool
    noticed_at: float
    changed_at: float
    due_at: float


class PendingFiles:
    """Each entry holds its part in the part tracker, so that the part is not OK before the entry is recorded.

    Thread-safe. `overwritten_files` lists the versions that another image replaced before they were read.
    """

    def __init__(self, service: StationService) -> None:
        self._lock = threading.RLock()
        self.overwritten_files: deque[PendingFile] = deque()
        self._service = service
        self._part_tracker = service.part_tracker
        self._by_path: dict[Path, PendingFile] = {}
        self._by_file_id: dict[tuple[int, int] | None, PendingFile] = {}

    def __len__(self) -> int:
        return len(self._by_path) + len(self.overwritten_files)

    def list_files(self) -> list[PendingFile]:
        with self._lock:
            return list(self._by_path.values())

    def is_current(self, file: PendingFile) -> bool:
        with self._lock:
            return self._by_path.get(file.path) is file

    def enqueue_file(self, path: Path, name: str, force: bool = False) -> None:
        """Queues `path` if its stamp is new, or in any case with `force`. `name` is the file name for its record."""
        with self._lock:
            state = read_file_state(path)
            if state is None:
                return
            previous = self._by_path.get(path)
            recorded = self._service.store.get_watched_file(path)
            known_stamp = previous.state.stamp if previous else recorded and recorded.stamp
            if known_stamp == state.stamp and not force:
                return
            now = time.monotonic()
            if previous and state.has_content_of(previous.state.stamp):
                is_new = previous.is_new
            else:
                is_new = not (recorded and state.has_content_of(recorded.stamp))
            sample = sample_file(path, state.size) if is_new else None
            part = self._service.line.parse_file_name(name)[0]
            file = PendingFile(path, name, part, state, sample, is_new, now, now, now + SETTLE_SECONDS)
            self._part_tracker.hold_part(part)
            if previous:
                self._supersede_version(previous, file)
            self._remove_renamed(file)
            self._by_path[path] = file
            self._by_file_id[state.file_id] = file

    def mark_read(self, file: PendingFile, data: bytes) -> bool:
        """Notes that `data` of `file` is about to be recorded, so that overwriting the file now loses nothing.

        Returns False if a later version has replaced `file`; the data must then be discarded.
        """
        with self._lock:
            if not self.is_current(file):
                return False
            if file.sample and not file.sample.matches_data(data):
                self._add_overwritten(file)
            file.sample = None
            file.is_new = False
            return True

    def mark_unread(self, file: PendingFile, data: bytes) -> None:
        """Reverts `mark_read` for a file whose `data` was not recorded."""
        with self._lock:
            if current := self._by_path.get(file.path):
                current.sample = sample_data(data)
                current.is_new = True

    def remove_overwritten(self) -> None:
        """Removes the first of `overwritten_files`, once it is recorded."""
        self._part_tracker.release_part(self.overwritten_files.popleft().part)

    def remove_file(self, file: PendingFile) -> None:
        """Does nothing if a later version has replaced `file`."""
        with self._lock:
            if self.is_current(file):
                del self._by_path[file.path]
                if self._by_file_id.get(file.state.file_id) is file:
                    del self._by_file_id[file.state.file_id]
                self._part_tracker.release_part(file.part)

    def _add_overwritten(self, file: PendingFile) -> None:
        self._part_tracker.hold_part(file.part)
        self.overwritten_files.append(file)

    def _supersede_version(self, previous: PendingFile, file: PendingFile) -> None:
        if previous.sample and previous.sample.contradicts_file(file.path):
            self._add_overwritten(previous)
        elif previous.sample:
            file.noticed_at = previous.noticed_at
            file.sample = previous.sample  # Compared again with each later version, and with the data that is read.
        self.remove_file(previous)

    def _remove_renamed(self, file: PendingFile) -> None:
        """Drops the entry that `file` had under an earlier name. The sample tells a rename from a reused inode."""
        renamed_file = self._by_file_id.get(file.state.file_id)
        if renamed_file is None or read_file_state(renamed_file.path) is not None:
            return
        if renamed_file.sample is None or renamed_file.sample.matches_file(file.path):
            self.remove_file(renamed_file)
