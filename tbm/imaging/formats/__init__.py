"""One module per image file format. A file's signature selects the module, and one library decodes its pixels."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO, Protocol

import numpy as np

from tbm.errors import FrameError
from tbm.imaging.formats import bmp, jpeg, png, pnm, tiff
from tbm.imaging.formats.header import Header

FORMAT_NAMES = "BMP, PNG, JPEG, TIFF, PGM or PPM"
SIGNATURE_BYTES = 4


class ImageFormat(Protocol):
    """What each module provides. Both functions may raise any exception of their library: see `translate_errors`."""

    NAME: str
    SIGNATURES: tuple[bytes, ...]

    def read_header(self, file: BinaryIO) -> Header:
        """Reads from position 0, without decoding a pixel."""

    def decode_pixels(self, data: bytes, header: Header) -> np.ndarray:
        """Returns HxW grey or HxWx3 RGB pixels, uint8 or uint16, with the orientation applied."""


FORMATS: tuple[ImageFormat, ...] = (bmp, png, jpeg, tiff, pnm)


def identify_format(data: bytes) -> ImageFormat:
    """The format whose signature `data` starts with. `SIGNATURE_BYTES` bytes are enough."""
    if not data:
        raise FrameError("the file is empty")
    for image_format in FORMATS:
        if data.startswith(image_format.SIGNATURES):
            return image_format
    raise FrameError(f"not a readable image: its content is not {FORMAT_NAMES}")


@contextmanager
def translate_errors(image_format: ImageFormat) -> Iterator[None]:
    """Converts a library's exception to FrameError. The libraries raise many unrelated types for malformed data."""
    try:
        yield
    except FrameError:
        raise
    except MemoryError as error:
        raise FrameError(f"not enough memory to decode this {image_format.NAME} file") from error
    except Exception as error:
        raise FrameError(
            f"not a readable image: the {image_format.NAME} data is cut short or damaged ({error})"
        ) from error
