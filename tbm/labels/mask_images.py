"""Decodes mask images, and separates antialiased binary masks from masks with one value per class."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
lazy from PIL.PngImagePlugin import PngImageFile

from tbm.imaging.io import read_frame, read_frame_size

MAX_CLASS_INDEX = 32
"""Values up to this are taken for class indices, and larger ones for grey levels."""
_MIN_TRANSITION_VALUE_COUNT = 4
_JPEG_BLOCK_SIZE = 8


@dataclass(frozen=True)
class MaskImage:
    """The foreground bounding box `xywh` of a mask of size `wh`, as zlib-compressed int32 values.

    `values` are its distinct non-zero values. Colors are encoded by `encode_colors`. `is_antialiased` means that most
    of the values result from interpolation or JPEG compression.
    """

    wh: tuple[int, int]
    xywh: tuple[int, int, int, int]
    compressed_pixels: bytes
    values: list[int]
    foreground_fraction: float
    palette: list[int]
    is_antialiased: bool

    def decompress_pixels(self) -> np.ndarray:
        return np.frombuffer(zlib.decompress(self.compressed_pixels), np.int32).reshape(self.xywh[3], self.xywh[2])

    def binarize_pixels(self) -> np.ndarray:
        """Returns the foreground of `xywh`: the pixels above half of the maximum level.

        Downscaling dims a small defect, so away from that foreground and its JPEG ringing the threshold is a quarter.
        """
        pixels = self.decompress_pixels()
        if len(self.values) < 2:
            return pixels > 0
        levels = np.where(pixels >> 24, np.max([pixels >> shift & 255 for shift in (0, 8, 16)], axis=0), pixels)
        foreground = levels > levels.max() // 2
        ringing_area = cv2.dilate(foreground.view(np.uint8), np.ones((2 * _JPEG_BLOCK_SIZE + 1,) * 2, np.uint8))
        component_count, components = cv2.connectedComponents((levels > levels.max() // 4).view(np.uint8))
        is_isolated = np.ones(component_count, bool)
        is_isolated[0] = False
        is_isolated[components[ringing_area > 0]] = False
        return foreground | is_isolated[components]


def read_mask_image(path: Path) -> MaskImage:
    wh = read_frame_size(path)
    palette = []
    alpha = None
    if path.suffix.lower() == ".png":
        with PngImageFile(path) as image:
            # OpenCV expands a palette to colors, but the class ids are the palette indices.
            if image.mode == "P":
                pixels = np.asarray(image)
                palette = encode_colors(np.reshape(image.getpalette() or [], (-1, 3))).tolist()
            elif image.mode in ("LA", "RGBA"):
                alpha = np.asarray(image.getchannel("A"))
    if not palette:
        pixels = read_frame(path)
    if alpha is not None and alpha.min() < alpha.max():
        # Transparent pixels are background. If the others are black, the mask is painted in alpha alone.
        pixels = pixels.copy()
        pixels[alpha <= alpha.max() // 2] = 0
        pixels = pixels if pixels.any() else alpha
    foreground = pixels.any(axis=2) if pixels.ndim == 3 else pixels > 0
    x, y, width, height = cv2.boundingRect(foreground.view(np.uint8))
    crop = pixels[y : y + height, x : x + width]
    crop = encode_colors(crop) if crop.ndim == 3 else crop.astype(np.int32)
    values = np.unique(crop[crop > 0]).tolist()
    return MaskImage(
        wh,
        (x, y, width, height),
        zlib.compress(crop.tobytes(), 1),
        values,
        np.count_nonzero(foreground) / foreground.size,
        palette,
        len(values) > 1 and _has_transition_values(crop, values),
    )


def encode_colors(rgb: np.ndarray) -> np.ndarray:
    """Maps (..., 3) RGB to integers: a grey to its level, as in a grey mask, and any other color to 0x1RRGGBB."""
    red, green, blue = np.moveaxis(rgb.astype(np.int32), -1, 0)
    return np.where((red == green) & (green == blue), red, 1 << 24 | red << 16 | green << 8 | blue)


def _has_transition_values(pixels: np.ndarray, values: list[int]) -> bool:
    """Returns whether at least half of `values` lie mostly next to another non-zero value, as a class does not."""
    is_foreground = pixels > 0
    value_indices = np.searchsorted(values, pixels).astype(np.float32)
    kernel = np.ones((3, 3), np.uint8)
    max_neighbors = cv2.dilate(value_indices, kernel)
    min_neighbors = cv2.erode(np.where(is_foreground, value_indices, np.float32(len(values))), kernel)
    foreground_indices = value_indices[is_foreground].astype(np.intp)
    contact_counts = np.bincount(foreground_indices, (max_neighbors != min_neighbors)[is_foreground])
    transition_count = int(np.count_nonzero(contact_counts > 0.75 * np.bincount(foreground_indices)))
    has_grey_levels = any(value > MAX_CLASS_INDEX and value != 255 for value in values)
    return 2 * transition_count >= len(values) and (has_grey_levels or transition_count >= _MIN_TRANSITION_VALUE_COUNT)
