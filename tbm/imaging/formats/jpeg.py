"""JPEG, decoded by simplejpeg in strict mode: any libjpeg-turbo warning is an error.

OpenCV, Pillow and imagecodecs fill in damaged data without reporting it. libjpeg-turbo reports only its first warning,
so a harmless one cannot be ignored: it would hide later damage. The header is normalized before decoding instead.
"""

import re
import struct
from collections.abc import Iterator
from io import BytesIO
from typing import BinaryIO

import numpy as np
lazy import simplejpeg

from tbm.errors import FrameError
from tbm.imaging.formats.header import Header, apply_orientation, parse_orientation

NAME = "JPEG"
SIGNATURES: tuple[bytes, ...] = (b"\xff\xd8",)

_SOI = b"\xff\xd8"
_EOI = b"\xff\xd9"
_SOS = 0xDA
_APP0 = 0xE0
_APP1 = 0xE1
_APP2 = 0xE2
_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_SEQUENTIAL_FRAME_MARKERS = (0xC0, 0xC1)
_SEGMENT_MARKER = re.compile(rb"\xff[\xc0-\xcf\xda-\xfe]")
_MAX_SEGMENT_GAP_BYTES = 4096
_MAX_SEGMENT_COUNT = 2**14
_MAX_PIXELS_PER_BYTE = 512
"""Huffman coding takes at least one bit for each 8x8 block."""
_UNUSED_BYTES_WARNING = re.compile(r"(\d+) extraneous bytes before marker 0xd9")
_BIT_BUFFER_BYTES = 8


def read_header(file: BinaryIO) -> Header:
    size = None
    exif_data = b""
    for marker, payload in _iterate_segments(file):
        if marker in _FRAME_MARKERS:
            size = size or struct.unpack_from(">BHH", payload)
        elif marker == _APP1 and payload.startswith(b"Exif\0\0"):
            exif_data = exif_data or payload
    if size is None:
        raise ValueError("no frame header")
    bit_depth, height, width = size
    if bit_depth != 8:
        raise FrameError(f"a {bit_depth}-bit JPEG is not supported; save it as a 16-bit PNG or TIFF")
    return Header(width, height, width * height // _MAX_PIXELS_PER_BYTE, parse_orientation(exif_data))


def decode_pixels(data: bytes, header: Header) -> np.ndarray:
    header_data, scan_data, component_count = _normalize_header(data)
    data = header_data + scan_data
    colorspace = "GRAY" if component_count == 1 else "RGB"
    try:
        pixels = simplejpeg.decode_jpeg(data, colorspace, strict=True)
    except ValueError as error:
        if not _is_padding_warning(str(error), scan_data):
            raise
        pixels = simplejpeg.decode_jpeg(data, colorspace, strict=False)
    return apply_orientation(pixels[..., 0] if component_count == 1 else pixels, header.orientation)


def _iterate_segments(file: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """Yields each marker and its payload up to the first scan header, and leaves `file` at the scan's data."""
    offset = len(_SOI)
    for _ in range(_MAX_SEGMENT_COUNT):
        file.seek(offset)
        match = _SEGMENT_MARKER.search(file.read(_MAX_SEGMENT_GAP_BYTES))
        if match is None:
            break
        marker = match[0][1]
        file.seek(offset + match.end())
        payload = file.read(max(0, int.from_bytes(file.read(2)) - 2))
        offset = file.tell()
        yield marker, payload
        if marker == _SOS:
            return
    raise ValueError("no scan header")


def _normalize_header(data: bytes) -> tuple[bytes, bytes, int]:
    """Returns the header, the bytes after it, and the number of colour components.

    The header loses what libjpeg-turbo warns of but does not use: bytes between segments, the ICC profile, an unknown
    JFIF version, and the progressive parameters of a sequential scan, which some cameras leave at zero.
    """
    file = BytesIO(data)
    segments = [_SOI]
    is_sequential = False
    component_count = 0
    for marker, payload in _iterate_segments(file):
        if marker in _FRAME_MARKERS:
            is_sequential = marker in _SEQUENTIAL_FRAME_MARKERS
            component_count = payload[5]
        elif marker == _APP0 and payload.startswith(b"JFIF\0"):
            payload = b"JFIF\0\x01" + payload[6:]
        elif marker == _SOS and is_sequential:
            payload = payload[:-3] + bytes((0, 63, 0))
        if marker != _APP2:
            segments.append(struct.pack(">BBH", 0xFF, marker, len(payload) + 2) + payload)
    return b"".join(segments), file.read(), component_count


def _is_padding_warning(message: str, scan_data: bytes) -> bool:
    """Whether `message` is only about the zeros with which some cameras pad the last scan.

    The unused bytes must be those zeros. If there are more, damage ended the scan early. If there are fewer, zeros
    were decoded as pixels. The decoder's count omits the bytes that it had read ahead.
    """
    match = _UNUSED_BYTES_WARNING.search(message)
    if match is None:
        return False
    scans = scan_data.partition(_EOI)[0]
    zero_count = len(scans) - len(scans.rstrip(b"\0"))
    return 0 <= zero_count - int(match[1]) <= _BIT_BUFFER_BYTES
