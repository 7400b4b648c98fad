"""Content hashes of frames, independent of file name and lossless file format."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from tbm.errors import FrameError
from tbm.imaging.io import read_frame, to_grey


def compute_fingerprint(frame: np.ndarray) -> str:
    """Returns a 16-digit hex digest of the grey levels, so a grey frame saved as RGB has the same digest."""
    return hashlib.sha256(to_grey(frame).data).hexdigest()[:16]


def compute_file_fingerprints(paths: Sequence[Path]) -> list[str | None]:
    """Returns the fingerprint of each of `paths`, or None for an unreadable file."""

    def compute_file_fingerprint(path: Path) -> str | None:
        try:
            return compute_fingerprint(read_frame(path))
        except FrameError:
            return None

    with ThreadPoolExecutor(4) as executor:
        return list(executor.map(compute_file_fingerprint, paths))
