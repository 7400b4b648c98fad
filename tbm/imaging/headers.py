"""Image header parsing and size limits. No pixel data is decoded."""

from typing import BinaryIO

from tbm.errors import FrameError
from tbm.imaging.formats import SIGNATURE_BYTES, identify_format, tiff, translate_errors
from tbm.imaging.formats.header import Header

# OpenCV's decoder limits.
MAX_PIXELS = 2**30
MAX_SIDE = 2**20
SIZE_LIMIT_TEXT = f"a frame may have {MAX_PIXELS:,} pixels, and {MAX_SIDE:,} on a side"
TIFF_SIGNATURES = tiff.SIGNATURES


def read_header(file: BinaryIO) -> Header:
    """Raises FrameError for an unknown format, a file of several images, and a frame past the limits."""
    file.seek(0)
    image_format = identify_format(file.read(SIGNATURE_BYTES))
    file.seek(0)
    with translate_errors(image_format):
        header = image_format.read_header(file)
        if min(header.width, header.height) < 1:
            raise ValueError(f"its size is {header.width}x{header.height}")
    if header.width * header.height > MAX_PIXELS or max(header.width, header.height) > MAX_SIDE:
        raise FrameError(f"too large at {header.width}x{header.height}: {SIZE_LIMIT_TEXT}")
    return header
