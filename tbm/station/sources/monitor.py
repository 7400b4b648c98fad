"""Discovers the image files of the watched directory, by change events and by scans."""

import logging
import os
import threading
import time
from contextlib import suppress
from pathlib import Path

import watchfiles

from tbm.errors import TbmError
from tbm.imaging.io import is_image_name
from tbm.station.sources.pending import PendingFiles
from tbm.station.sources.scanner import DirectoryScanner, is_ignored_name
from tbm.station.storage.database import StoreError

MIN_SCAN_INTERVAL_SECONDS = 1.0
MAX_SCAN_INTERVAL_SECONDS = 5.0
SCAN_TIME_FRACTION = 0.05
"""Between those limits, the interval is chosen so that scans take this fraction of the time."""
SCAN_TIMEOUT_SECONDS = 60.0

logger = logging.getLogger(__name__)


class DirectoryMonitor:
    """Puts the image files under `directory` into `pending`. Each `run_*_loop` method needs a thread.

    `directory` is resolved again for each scan, so a link that is repointed or a directory that is replaced is
    followed. `archive_directory` holds the station's own frames, and is skipped.
    """

    def __init__(
        self, directory: Path, archive_directory: Path, pending: PendingFiles, stop_event: threading.Event
    ) -> None:
        self._directory = directory.absolute()
        self._archive_directory = archive_directory.resolve()
        self._pending = pending
        self._stop_event = stop_event
        if not directory.is_dir():
            raise TbmError(f"{directory}: no such directory to watch")
        self._target = self._resolve_target()
        self._scanned_at = time.monotonic()
        self._problems: list[str] = []

    def get_problems(self) -> list[str]:
        if time.monotonic() - self._scanned_at > SCAN_TIMEOUT_SECONDS:
            return [f"{self._directory}: no scan has finished for {SCAN_TIMEOUT_SECONDS:g} s"]
        return self._problems

    def run_scan_loop(self) -> None:
        scanner = DirectoryScanner(self._target[0], self._archive_directory)
        interval = 0.0
        while not self._stop_event.wait(interval):
            start = time.monotonic()
            try:
                self._target = self._resolve_target()
                # After a change of target this is the last scan of the old one, for the files written just before.
                self._enqueue_changes(scanner, scanner.root)
                if scanner.root != self._target[0]:
                    scanner = DirectoryScanner(self._target[0], self._archive_directory)
                    self._enqueue_changes(scanner, scanner.root)
                errors = scanner.errors[:3]
                self._problems = [f"{error.filename}: cannot be listed: {error.strerror}" for error in errors]
            except TbmError as error:
                self._problems = [str(error)]
            self._scanned_at = time.monotonic()
            interval = (self._scanned_at - start) / SCAN_TIME_FRACTION
            interval = min(max(interval, MIN_SCAN_INTERVAL_SECONDS), MAX_SCAN_INTERVAL_SECONDS)

    def run_event_loop(self) -> None:
        while not self._stop_event.is_set():
            target = self._target
            try:
                self._watch_events(target)
            except (OSError, RuntimeError) as error:
                logger.warning("%s: gives no change events (%s), so it is only scanned", target[0], error)
                while target == self._target and not self._stop_event.wait(0.25):
                    pass

    def _resolve_target(self) -> tuple[Path, int | None]:
        """The real path of the watched directory, and its inode if it exists."""
        root = Path(os.path.realpath(self._directory))
        if root.is_relative_to(self._archive_directory):
            raise TbmError(f"{self._directory}: is inside the station's frame archive; watch another directory")
        try:
            return root, root.stat().st_ino
        except OSError:
            return root, None

    def _watch_events(self, target: tuple[Path, int | None]) -> None:
        """Handles change events until the station stops or `target` is no longer the watched directory."""
        root = target[0]
        for changes in watchfiles.watch(
            root,
            watch_filter=None,
            debounce=50,
            step=20,
            rust_timeout=250,
            yield_on_timeout=True,
            stop_event=self._stop_event,
            ignore_permission_denied=True,
        ):
            for change, name in changes:
                with suppress(StoreError):  # /healthz reports it, and no frame can be recorded.
                    self._handle_event(change, Path(name), root)
            if target != self._target:
                return

    def _handle_event(self, change: watchfiles.Change, path: Path, root: Path) -> None:
        if not path.is_relative_to(root) or path.is_relative_to(self._archive_directory):
            return
        if any(map(is_ignored_name, path.relative_to(root).parts)):
            return
        if change == watchfiles.Change.added and path.is_dir(follow_symlinks=False):
            # A directory that is moved in gives one event, and none for its files.
            self._enqueue_changes(DirectoryScanner(path, self._archive_directory), root)
        elif is_image_name(path.name):
            # An event counts even if the stamp is the same: some file systems keep time in steps of two seconds.
            self._enqueue_file(path, root, force=True)

    def _enqueue_changes(self, scanner: DirectoryScanner, root: Path) -> None:
        for path in scanner.scan_changes():
            if self._stop_event.is_set():
                return
            self._enqueue_file(Path(path), root, force=False)

    def _enqueue_file(self, path: Path, root: Path, force: bool) -> None:
        # A name that is not valid Unicode could be neither stored nor sent.
        name = Path(*path.parts[len(root.parts) :]).as_posix().encode(errors="backslashreplace").decode()
        self._pending.enqueue_file(path, name, force)
