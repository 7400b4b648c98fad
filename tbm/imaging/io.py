"""Image file input and output. A frame is an (H, W) grey or (H, W, 3) RGB array of uint8 or uint16."""

import os
from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path, PurePath

import cv2
import numpy as np

from tbm.errors import FrameError, TbmError
from tbm.imaging.formats import FORMAT_NAMES, identify_format, translate_errors
from tbm.imaging.headers import read_header

IMAGE_SUFFIXES = frozenset({".bmp", ".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".tif", ".tiff", ".pgm", ".ppm", ".pnm"})
UNSUPPORTED_SUFFIXES = frozenset(
    {
        *(".apng", ".avif", ".dcm", ".dib", ".exr", ".fit", ".fits", ".gif", ".hdr", ".heic", ".heif", ".hif", ".j2c"),
        *(".j2k", ".jls", ".jp2", ".jpf", ".jpx", ".jxl", ".jxr", ".mpo", ".pam", ".pbm", ".pcx", ".pfm", ".psd"),
        *(".qoi", ".ras", ".tga", ".wdp", ".webp"),
        # Raw sensor data. Most of these are TIFF containers whose first page is only a preview.
        *(".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".raw", ".rw2", ".srw", ".yuv"),
    }
)
"""Image types that tbm does not read. Such a file is listed as a frame, so that it gets an ERROR."""
SYSTEM_NAMES = frozenset(
    {"__macosx", "thumbs.db", "desktop.ini", "$recycle.bin", "system volume information", "@eadir"}
)


def is_hidden_or_system_name(name: str) -> bool:
    """Returns whether `name` is a hidden file or directory, or operating system or Office metadata."""
    return name.startswith((".", "~$")) or name.lower() in SYSTEM_NAMES


def is_image_name(name: str) -> bool:
    """Whether a file name or path has the suffix of an image type, including a type that tbm does not read."""
    suffix = PurePath(name).suffix.lower()
    return suffix in IMAGE_SUFFIXES or suffix in UNSUPPORTED_SUFFIXES


def check_image_type(name: str) -> None:
    """Raises FrameError if a file name or path has the suffix of an image type that tbm does not read."""
    suffix = PurePath(name).suffix.lower()
    if suffix in UNSUPPORTED_SUFFIXES:
        raise FrameError(f"the image type {suffix} is not supported; save the frame as {FORMAT_NAMES}")


def walk_files(directory: Path, ancestors: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yields the files under `directory` recursively, sorted by name, except hidden and system files.

    Symbolic links are followed. `ancestors` holds the resolved parent directories, to detect cycles.
    """
    resolved_directory = directory.resolve()
    if resolved_directory in ancestors:
        return
    try:
        entries = sorted(os.scandir(directory), key=lambda entry: entry.name)
    except OSError as error:
        raise TbmError(f"{directory}: cannot be listed: {error.strerror}") from error
    for entry in entries:
        if not is_hidden_or_system_name(entry.name):
            yield from (
                walk_files(directory / entry.name, (*ancestors, resolved_directory))
                if entry.is_dir()
                else [directory / entry.name]
            )


def find_frames(paths: Iterable[Path]) -> list[Path]:
    """Returns the files in `paths` and the image files under its directories, without duplicates."""
    frame_paths: list[Path] = []
    for path in paths:
        if not path.exists():
            raise TbmError(f"{path}: no such file or directory")
        image_paths = (
            [file_path for file_path in walk_files(path) if is_image_name(file_path.name)] if path.is_dir() else [path]
        )
        if not image_paths:
            raise TbmError(f"{path}: no {FORMAT_NAMES} files in this directory")
        frame_paths += image_paths
    return list(dict.fromkeys(frame_paths))


def read_frame_size(path: Path) -> tuple[int, int]:
    """Returns the width and height that `read_frame` would produce, reading only the header."""
    check_image_type(path.name)
    try:
        with path.open("rb") as file:
            return read_header(file).oriented_wh
    except OSError as error:
        raise FrameError(f"cannot be read: {error.strerror}") from error


def decode_frame(data: bytes) -> np.ndarray:
    """Decodes the image file content `data`, applies its EXIF orientation and removes the alpha channel."""
    header = read_header(BytesIO(data))
    # Decoders allocate the declared size before they read the data.
    if len(data) < header.min_file_bytes:
        raise FrameError(
            f"cut short or damaged: its header declares {header.width}x{header.height} pixels, "
            f"which need at least {header.min_file_bytes:,} bytes, but the file has {len(data):,}"
        )
    image_format = identify_format(data)
    with translate_errors(image_format):
        return image_format.decode_pixels(data, header)


def read_frame(path: Path) -> np.ndarray:
    check_image_type(path.name)
    try:
        return decode_frame(path.read_bytes())
    except OSError as error:
        raise FrameError(f"cannot be read: {error.strerror}") from error


def encode_image(image: np.ndarray, suffix: str) -> bytes:
    """Encodes a grey or RGB `image` in the format of `suffix`: `.png`, `.jpg`, `.bmp` or `.tif`."""
    return cv2.imencode(suffix, cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image)[1].tobytes()


def write_image(path: Path, image: np.ndarray) -> None:
    path.write_bytes(encode_image(image, path.suffix))


def to_grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else np.ascontiguousarray(image)


def to_rgb(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2RGB) if image.ndim == 2 else image
