"""Cheap evidence of what a watched file holds, without reading all of it."""

import os
import stat
import zlib
from dataclasses import dataclass
from pathlib import Path

SAMPLE_BYTES = 1 << 15
HEADER_BYTES = 256
"""Never sampled: some writers fill in a file's header last."""


@dataclass(frozen=True)
class FileState:
    """`stamp` changes whenever the file does, and sorts by modification time. `file_id` survives a rename."""

    stamp: str
    size: int = 0
    file_id: tuple[int, int] | None = None

    def has_content_of(self, stamp: str) -> bool:
        """Whether `stamp` has the same modification time and size, so that at most the file's attributes changed."""
        return self.stamp.split()[::2] == stamp.split()[::2]


def read_file_state(path: str | Path) -> FileState | None:
    """None if `path` is gone, or is no regular file."""
    try:
        status = os.stat(path)  # noqa: PTH116 - building a Path for each file would double the time of a scan.
    except FileNotFoundError, NotADirectoryError:
        return None
    except OSError:
        return FileState("unreadable")
    if not stat.S_ISREG(status.st_mode):
        return None
    stamp = f"{status.st_mtime_ns:020d} {status.st_ctime_ns} {status.st_size}"
    return FileState(stamp, status.st_size, (status.st_dev, status.st_ino))


@dataclass(frozen=True)
class ContentSample:
    """The CRC-32 of the bytes from `start` to `end`. Writing the rest of a file keeps it; another image changes it."""

    start: int
    end: int
    checksum: int

    def matches_data(self, data: bytes) -> bool:
        return zlib.crc32(data[self.start : self.end]) == self.checksum

    def matches_file(self, path: Path) -> bool:
        return zlib.crc32(_read_range(path, self.start, self.end - self.start)) == self.checksum

    def contradicts_file(self, path: Path) -> bool:
        """Whether `path` holds other bytes in the range. False while the range is unreadable or not fully written."""
        data = _read_range(path, self.start, self.end - self.start)
        is_written = len(data) == self.end - self.start and 0 not in (data[0], data[-1])
        return is_written and zlib.crc32(data) != self.checksum


def sample_file(path: Path, size: int) -> ContentSample | None:
    """Samples the middle of a file of `size` bytes. None if nothing can be read there yet."""
    start = _get_sample_start(size)
    return _build_sample(start, _read_range(path, start, SAMPLE_BYTES))


def sample_data(data: bytes) -> ContentSample | None:
    """`sample_file` for a file that has been read."""
    start = _get_sample_start(len(data))
    return _build_sample(start, data[start : start + SAMPLE_BYTES])


def _get_sample_start(size: int) -> int:
    return max(HEADER_BYTES, (size - SAMPLE_BYTES) // 2)


def _build_sample(start: int, data: bytes) -> ContentSample | None:
    # Zeros at either end may be preallocated space that the writer has yet to fill.
    start += len(data) - len(data.lstrip(b"\0"))
    data = data.strip(b"\0")
    return ContentSample(start, start + len(data), zlib.crc32(data)) if data else None


def _read_range(path: Path, start: int, length: int) -> bytes:
    try:
        with path.open("rb") as file:
            file.seek(start)
            return file.read(length)
    except OSError:
        return b""
