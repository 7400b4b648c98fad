"""Finds new and changed image files by polling, for network shares and for whatever change events miss."""

import os
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tbm.imaging.io import is_hidden_or_system_name, is_image_name
from tbm.station.sources.file_state import read_file_state

TIMESTAMP_RESOLUTION_SECONDS = 3.0
"""FAT keeps time in steps of 2 s, so a directory can change again under the same modification time."""
VERIFICATION_SECONDS = 0.02
"""The time that each scan spends on checking known files for changes in place."""
RECENT_FILE_COUNT = 64
"""The latest changed files are checked in every scan, since a camera that reuses names reuses those."""


def is_ignored_name(name: str) -> bool:
    return is_hidden_or_system_name(name) or name == "lost+found"


@dataclass
class _Listing:
    modified_ns: int | None = None
    stable_after: float = 0.0
    is_current: bool = False
    subdirectories: list[str] = field(default_factory=list)
    stamps: dict[str, str] = field(default_factory=dict)


class DirectoryScanner:
    """Scans `root` at any depth, except for `excluded_directory`. Not thread-safe.

    A scan lists only the directories whose modification time changed, and calls stat() only on new names. A change
    in place does not show in the directory, so each scan also checks the next few known files, round-robin.
    """

    def __init__(self, root: Path, excluded_directory: Path) -> None:
        self.root = root
        self.errors: list[OSError] = []
        self._excluded_directory = str(excluded_directory)
        self._listings: dict[str, _Listing] = {}
        self._unverified_files: Iterator[tuple[_Listing, str]] = iter(())
        self._recent_files: deque[tuple[_Listing, str]] = deque(maxlen=RECENT_FILE_COUNT)

    def scan_changes(self) -> list[str]:
        """The path of each image file that is new or changed since the last scan, oldest first."""
        changes: list[tuple[str, str, _Listing]] = []
        for listing, path in [*self._find_new_files(), *self._recent_files]:
            changes += _check_file(listing, path)
        changes += self._verify_known_files()
        changes.sort(key=lambda change: change[:2])
        self._recent_files.extend((listing, path) for _, path, listing in changes)
        return [path for _, path, _ in changes]

    def _find_new_files(self) -> list[tuple[_Listing, str]]:
        new_files = []
        listings = {}
        errors = []
        directories = [str(self.root)]
        while directories:
            directory = directories.pop()
            listing = self._listings.get(directory) or _Listing()
            try:
                new_files += [(listing, path) for path in self._update_listing(directory, listing)]
            except OSError as error:
                # A subdirectory may be removed at any time; its parent's next listing drops it.
                if directory == str(self.root) or not isinstance(error, FileNotFoundError):
                    errors.append(error)
                continue
            listings[directory] = listing
            directories += listing.subdirectories
        self._listings = listings
        self.errors = errors
        return new_files

    def _update_listing(self, directory: str, listing: _Listing) -> list[str]:
        """Lists `directory` again if it may have changed. Returns the paths of its new image files."""
        now = time.monotonic()
        modified_ns = os.stat(directory).st_mtime_ns  # noqa: PTH116
        if modified_ns != listing.modified_ns:
            listing.modified_ns = modified_ns
            listing.stable_after = now + TIMESTAMP_RESOLUTION_SECONDS
        elif listing.is_current:
            return []
        subdirectories = []
        stamps = {}
        with os.scandir(directory) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if not is_ignored_name(entry.name) and entry.path != self._excluded_directory:
                        subdirectories.append(entry.path)
                elif entry.path in listing.stamps:
                    stamps[entry.path] = listing.stamps[entry.path]
                elif is_image_name(entry.name) and not is_ignored_name(entry.name):
                    stamps[entry.path] = ""
        listing.subdirectories = subdirectories
        listing.stamps = stamps
        listing.is_current = now >= listing.stable_after
        return [path for path, stamp in stamps.items() if not stamp]

    def _verify_known_files(self) -> list[tuple[str, str, _Listing]]:
        changes = []
        deadline = time.monotonic() + VERIFICATION_SECONDS
        for listing, path in self._unverified_files:
            changes += _check_file(listing, path)
            if time.monotonic() >= deadline:
                return changes
        self._unverified_files = self._iterate_known_files()
        return changes

    def _iterate_known_files(self) -> Iterator[tuple[_Listing, str]]:
        for listing in list(self._listings.values()):
            listing.is_current = False  # Not every file system updates a directory's modification time.
            yield from ((listing, path) for path in list(listing.stamps))


def _check_file(listing: _Listing, path: str) -> list[tuple[str, str, _Listing]]:
    """Updates the stamp of `path` in `listing`. Returns its change, or nothing."""
    state = read_file_state(path)
    if state is None or listing.stamps.get(path, state.stamp) == state.stamp:
        return []
    listing.stamps[path] = state.stamp
    return [(state.stamp, path, listing)]
