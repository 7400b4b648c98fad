"""BMP, decoded by imagecodecs. OpenCV ignores the channel masks of BI_BITFIELDS."""

import struct
from typing import BinaryIO

import cv2
import numpy as np
lazy import imagecodecs

from tbm.errors import FrameError
from tbm.imaging.formats.header import Header

NAME = "BMP"
SIGNATURES: tuple[bytes, ...] = (b"BM",)

_CORE_HEADER_BYTES = 12
_RLE_COMPRESSIONS = (1, 2)
_RLE_MAX_PIXELS_PER_BYTE = 128
_EMBEDDED_FORMATS = {4: "JPEG", 5: "PNG"}


def read_header(file: BinaryIO) -> Header:
    data = file.read(38)
    if struct.unpack_from("<I", data, 14)[0] == _CORE_HEADER_BYTES:
        width, height, _, bit_count = struct.unpack_from("<HHHH", data, 18)
        compression = 0
    else:
        width, height, _, bit_count, compression = struct.unpack_from("<iiHHI", data, 18)
    if compression in _EMBEDDED_FORMATS:
        raise FrameError(f"a BMP that embeds a {_EMBEDDED_FORMATS[compression]} is not supported; save it uncompressed")
    height = abs(height)  # Negative where the rows are stored top-down.
    if compression in _RLE_COMPRESSIONS:
        # The decoder fills in the rows after the end of the data, so the declared data length must be there too.
        pixel_bytes = max(struct.unpack_from("<I", data, 34)[0], width * height // _RLE_MAX_PIXELS_PER_BYTE)
    else:
        pixel_bytes = width * height * bit_count // 8
    return Header(width, height, struct.unpack_from("<I", data, 10)[0] + pixel_bytes)


def decode_pixels(data: bytes, header: Header) -> np.ndarray:
    pixels = imagecodecs.bmp_decode(data)
    # imagecodecs returns grey only where each palette entry equals its index.
    if pixels.ndim == 3 and _has_grey_palette(data):
        return cv2.extractChannel(pixels, 0)
    return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB) if pixels.shape[2:] == (4,) else pixels


def _has_grey_palette(data: bytes) -> bool:
    pixel_offset, header_bytes = struct.unpack_from("<II", data, 10)
    is_core_header = header_bytes == _CORE_HEADER_BYTES
    (bit_count,) = struct.unpack_from("<H", data, 24 if is_core_header else 28)
    if bit_count > 8:
        return False
    entry_bytes = 3 if is_core_header else 4
    palette = data[14 + header_bytes : pixel_offset][: entry_bytes << bit_count]
    return palette[0::entry_bytes] == palette[1::entry_bytes] == palette[2::entry_bytes]
