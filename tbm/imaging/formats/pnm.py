"""The Netpbm formats (PBM, PGM and PPM), decoded by OpenCV."""

import re
from typing import BinaryIO

import cv2
import numpy as np

from tbm.errors import FrameError
from tbm.imaging.formats.header import Header, decode_with_opencv

NAME = "PNM"
SIGNATURES: tuple[bytes, ...] = (b"P1", b"P2", b"P3", b"P4", b"P5", b"P6")

_MAX_HEADER_BYTES = 2**16
_NUMBER = rb"(?:\s|#[^\r\n]*+)++(\d{1,10})"
_BITMAP_HEADER = re.compile(rb"P[14]" + _NUMBER * 2 + rb"\s")
_HEADER = re.compile(rb"P[2356]" + _NUMBER * 3 + rb"\s")
_BINARY_CHANNEL_COUNTS = {b"P5": 1, b"P6": 3}


def read_header(file: BinaryIO) -> Header:
    data = file.read(_MAX_HEADER_BYTES)
    width, height, max_value, header_bytes = _parse_header(data)
    if data[:2] not in _BINARY_CHANNEL_COUNTS:
        return Header(width, height, width * height // 8)
    sample_bytes = 2 if max_value > 255 else 1
    file_bytes = header_bytes + width * height * _BINARY_CHANNEL_COUNTS[data[:2]] * sample_bytes
    file.seek(file_bytes)
    if file.read(16).lstrip().startswith(SIGNATURES):
        raise FrameError("the PNM file has more than one image; save each image as a file of its own")
    return Header(width, height, file_bytes)


def decode_pixels(data: bytes, header: Header) -> np.ndarray:
    """Samples of more than 8 bits keep their values, so 12-bit data stays 12-bit data."""
    pixels = decode_with_opencv(data)
    max_value = _parse_header(data)[2]
    if data[:2] in _BINARY_CHANNEL_COUNTS and max_value < 255:  # OpenCV scales only the ASCII variants.
        return cv2.convertScaleAbs(pixels, alpha=255 / max_value)
    return pixels


def _parse_header(data: bytes) -> tuple[int, int, int, int]:
    """Returns the width, the height, the maximum sample value and the header's length in bytes."""
    if match := _HEADER.match(data):
        return int(match[1]), int(match[2]), int(match[3]), match.end()
    if match := _BITMAP_HEADER.match(data):
        return int(match[1]), int(match[2]), 1, match.end()
    raise ValueError("invalid header")
