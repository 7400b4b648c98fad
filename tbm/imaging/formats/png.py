"""PNG, decoded by OpenCV."""

import struct
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

import numpy as np

from tbm.errors import FrameError
from tbm.imaging.formats.header import (
    DEFLATE_MAX_RATIO,
    Header,
    apply_orientation,
    decode_with_opencv,
    parse_orientation,
)

NAME = "PNG"
SIGNATURES: tuple[bytes, ...] = (b"\x89PNG",)

_SAMPLE_COUNTS = {2: 3, 4: 2, 6: 4}
"""By colour type. Grey and palette images have one sample."""
_MAX_EXIF_BYTES = 2**20


def read_header(file: BinaryIO) -> Header:
    width, height, bit_depth, colour_type = struct.unpack_from(">IIBB", file.read(26), 16)
    orientation = 1
    has_frame_control = False
    has_pixel_data = False
    for chunk_type, length in _iterate_chunks(file):
        if chunk_type == b"eXIf":
            orientation = parse_orientation(file.read(min(length, _MAX_EXIF_BYTES)))
        elif chunk_type == b"IDAT":
            has_pixel_data = True
        elif chunk_type == b"fcTL":
            if has_frame_control or has_pixel_data:
                raise FrameError("the PNG is animated; save each of its pictures as a file of its own")
            has_frame_control = True
    pixel_bytes = width * height * bit_depth * _SAMPLE_COUNTS.get(colour_type, 1) // 8
    return Header(width, height, pixel_bytes // DEFLATE_MAX_RATIO, orientation)


def decode_pixels(data: bytes, header: Header) -> np.ndarray:
    return apply_orientation(decode_with_opencv(_remove_colour_profile(data)), header.orientation)


def _iterate_chunks(file: BinaryIO) -> Iterator[tuple[bytes, int]]:
    """Yields each chunk's type and data length, with `file` positioned at its data."""
    offset = 8
    while True:
        file.seek(offset)
        length = int.from_bytes(file.read(4))
        chunk_type = file.read(4)
        if not chunk_type.isalpha() or chunk_type == b"IEND":
            return
        yield chunk_type, length
        offset += 12 + length


def _remove_colour_profile(data: bytes) -> bytes:
    """Removes the iCCP chunk. OpenCV ignores it, but libpng writes warnings about common profiles to stderr."""
    file = BytesIO(data)
    for chunk_type, length in _iterate_chunks(file):
        if chunk_type == b"iCCP":
            return data[: file.tell() - 8] + data[file.tell() + length + 4 :]
        if chunk_type == b"IDAT":
            break
    return data
