"""The header fields and orientation handling that are common to all formats."""

import struct
import warnings
from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np
lazy from PIL import Image

ORIENTATION_TAG = 274
DEFLATE_MAX_RATIO = 1032

_TRANSPOSED_ORIENTATIONS = (5, 6, 7, 8)
_FLIP_CODES = {2: 1, 3: -1, 4: 0, 6: 1, 7: -1, 8: 0}
"""The `cv2.flip` argument for each orientation, applied after the transposition."""

# Pillow warns of nonstandard metadata, which does not affect the orientation.
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.TiffImagePlugin")
# Silence OpenCV's decoder log: failures are reported as FrameError.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_FATAL)


@dataclass(frozen=True)
class Header:
    """An image as its file declares it.

    width, height   in pixels, as stored
    min_file_bytes  the fewest bytes that can hold these pixels, at the format's highest compression ratio
    orientation     the EXIF orientation, 1 to 8; any other value means upright
    """

    width: int
    height: int
    min_file_bytes: int
    orientation: int = 1

    @property
    def oriented_wh(self) -> tuple[int, int]:
        return (self.height, self.width) if self.orientation in _TRANSPOSED_ORIENTATIONS else (self.width, self.height)


def parse_orientation(exif_data: bytes) -> int:
    """The orientation in an EXIF block. A missing or damaged block means upright."""
    if exif_data:
        with suppress(SyntaxError, ValueError, TypeError, struct.error):
            exif = Image.Exif()
            exif.load(exif_data)
            return int(exif.get(ORIENTATION_TAG, 1))
    return 1


def apply_orientation(pixels: np.ndarray, orientation: int) -> np.ndarray:
    """Returns upright, C-contiguous pixels."""
    pixels = np.ascontiguousarray(pixels)
    if orientation in _TRANSPOSED_ORIENTATIONS:
        pixels = cv2.transpose(pixels)
    return cv2.flip(pixels, _FLIP_CODES[orientation]) if orientation in _FLIP_CODES else pixels


def decode_with_opencv(data: bytes) -> np.ndarray:
    """Grey or RGB pixels at the file's bit depth, without alpha. Only a TIFF's orientation is applied."""
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR | cv2.IMREAD_IGNORE_ORIENTATION
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    if pixels is None:
        raise ValueError("the pixel data cannot be decoded")
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB, dst=pixels) if pixels.ndim == 3 else pixels
