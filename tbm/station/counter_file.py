"""One integer that survives a restart."""

import os
from pathlib import Path

_DIGIT_COUNT = 20


class CounterFile:
    """The file has a constant size and is overwritten in place, which most file systems permit on a full disk."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def read_value(self) -> int | None:
        """Returns None if the file is missing or does not contain an integer."""
        try:
            return int(self._path.read_bytes())
        except FileNotFoundError, ValueError:
            return None

    def write_value(self, value: int) -> None:
        """Raises OSError on failure. The value survives the end of the process, but not necessarily a power loss."""
        descriptor = os.open(self._path, os.O_WRONLY | os.O_CREAT, 0o666)
        with os.fdopen(descriptor, "wb") as file:
            file.write(b"%0*d" % (_DIGIT_COUNT, value))
