"""TIFF, decoded by tifffile. It returns raw samples, which are converted according to the page's tags."""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from typing import BinaryIO

import numpy as np
lazy import tifffile

from tbm.errors import FrameError
from tbm.imaging.formats.header import DEFLATE_MAX_RATIO, ORIENTATION_TAG, Header, apply_orientation, decode_with_opencv

NAME = "TIFF"
SIGNATURES: tuple[bytes, ...] = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")

_MAX_PREVIEW_COUNT = 32
_MAX_RATIOS = {"NONE": 1, "PACKBITS": 64, "ADOBE_DEFLATE": DEFLATE_MAX_RATIO, "DEFLATE": DEFLATE_MAX_RATIO, "LZW": 4096}
_DEFAULT_MAX_RATIO = 2**15
"""That of Zstandard, the highest of the other compressions."""
_CHANNEL_COUNTS = {"MINISWHITE": 1, "MINISBLACK": 1, "PALETTE": 1, "RGB": 3, "YCBCR": 3, "CIELAB": 3, "SEPARATED": 4}
_JPEG_COMPRESSIONS = (6, 7)

# Silence tifffile's log of nonstandard tags: failures are reported as FrameError.
logging.getLogger("tifffile").setLevel(logging.CRITICAL)


def read_header(file: BinaryIO) -> Header:
    with _open_page(file) as page:
        # Tiles are decoded whole, and may be larger than the image.
        sample_count = max(math.prod(page.shaped), math.prod(page.chunks))
        pixel_bytes = sample_count * int(np.min(page.bitspersample)) // 8
        max_ratio = _MAX_RATIOS.get(tifffile.COMPRESSION(page.compression).name, _DEFAULT_MAX_RATIO)
        orientation = int(page.tags.valueof(ORIENTATION_TAG, 1))
        return Header(page.imagewidth, page.imagelength, pixel_bytes // max_ratio, orientation)


def decode_pixels(data: bytes, header: Header) -> np.ndarray:
    with _open_page(BytesIO(data)) as page:
        photometric = tifffile.PHOTOMETRIC(page.photometric).name
        _check_page(page, photometric)
        # tifffile converts no colour space, apart from what its JPEG decoder does. OpenCV also applies the orientation.
        is_interleaved_jpeg = page.compression in _JPEG_COMPRESSIONS and page.planarconfig == 1
        if photometric == "CIELAB" or (photometric == "YCBCR" and not is_interleaved_jpeg):
            return decode_with_opencv(data)
        # The axes are plane, depth, row, column and sample. There is either one plane or one sample.
        planes = page.asarray(squeeze=False, maxworkers=1)[:, 0]
        samples = planes[0] if len(planes) == 1 else np.moveaxis(planes[..., 0], 0, -1)
        pixels = _convert_samples(samples[..., : _CHANNEL_COUNTS[photometric]], page, photometric)
    return apply_orientation(pixels, header.orientation)


@contextmanager
def _open_page(file: BinaryIO) -> Iterator[tifffile.TiffPage]:
    """Yields the single page of `file`. Reduced-resolution previews are not counted as pages."""
    with tifffile.TiffFile(file, is_lsm=False, is_ndpi=False, is_scanimage=False) as tiff:
        page, *previews = (page.aspage() for page in islice(tiff.pages, _MAX_PREVIEW_COUNT + 2))
        is_volume = page.imagedepth > 1
        if is_volume or len(previews) > _MAX_PREVIEW_COUNT or not all(preview.is_reduced for preview in previews):
            raise FrameError("the TIFF has more than one page; save each page as a file of its own")
        yield page


def _check_page(page: tifffile.TiffPage, photometric: str) -> None:
    if page.dtype not in (np.bool_, np.uint8, np.uint16):
        raise FrameError(f"its pixels are {page.dtype}; save it with unsigned 8-bit or 16-bit pixels")
    if photometric not in _CHANNEL_COUNTS:
        raise FrameError(f"the TIFF colour space {photometric} is not supported; save it as grey or RGB")
    if page.samplesperpixel < _CHANNEL_COUNTS[photometric]:
        raise ValueError(f"{page.samplesperpixel} samples per pixel are too few for {photometric}")
    # tifffile would fill a missing strip or tile with zeros.
    segment_count = math.prod(page.chunked)
    segments = list(islice(zip(page.dataoffsets, page.databytecounts, strict=False), segment_count))
    if len(segments) < segment_count or not all(offset and length for offset, length in segments):
        raise ValueError("a strip or tile is missing")
    if page.compression != 1 and max(map(sum, segments)) > page.parent.filehandle.size:
        raise ValueError("a strip or tile extends past the end of the file")


def _convert_samples(samples: np.ndarray, page: tifffile.TiffPage, photometric: str) -> np.ndarray:
    """From HxWxC stored samples to grey or RGB pixels that span the range of uint8 or uint16."""
    if samples.dtype == np.bool_:
        samples = samples.astype(np.uint8)
    if photometric == "PALETTE":
        colormap = np.asarray(page.colormap)
        # The entries have 16 bits, but some writers store 8-bit values in them.
        palette = (colormap >> 8 if colormap.max() > 255 else colormap).astype(np.uint8).T
        return palette[samples[..., 0]]
    # tifffile has already scaled channels of unequal depth, such as RGB565, to 8 bits.
    bit_depth = page.bitspersample if isinstance(page.bitspersample, int) else 8
    if bit_depth < 8:
        samples = np.linspace(0, 255, 2**bit_depth).round().astype(np.uint8)[samples]
    elif 8 < bit_depth < 16:
        samples = samples << (16 - bit_depth)
    if photometric == "MINISWHITE":
        samples = ~samples
    elif photometric == "SEPARATED":
        inverted = (~samples).astype(np.uint32)
        samples = (inverted[..., :3] * inverted[..., 3:] // np.iinfo(samples.dtype).max).astype(samples.dtype)
    return samples[..., 0] if samples.shape[2] == 1 else samples
