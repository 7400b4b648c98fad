"""Random textures, applied to uint8 images band by band to avoid a second full-size array."""

import cv2
import numpy as np
from numpy.random import Generator

BAND_HEIGHT = 256
"""Number of rows processed at a time."""


def generate_smooth_noise(rng: Generator, wh: tuple[int, int], cell_wh: tuple[float, float]) -> np.ndarray:
    """Returns float32 noise of size `wh`, with a standard deviation near 1 and features of about `cell_wh` pixels."""
    coarse_noise = rng.standard_normal((int(wh[1] / cell_wh[1]) + 2, int(wh[0] / cell_wh[0]) + 2), np.float32)
    return cv2.resize(coarse_noise, wh, interpolation=cv2.INTER_CUBIC)


def to_uint8(values: np.ndarray) -> np.ndarray:
    return np.clip(values + 0.5, 0, 255).astype(np.uint8)


def apply_gain_map(image: np.ndarray, gain: np.ndarray, span_wh: tuple[float, float], angle: float = 0.0) -> None:
    """Multiplies `image` in place by `gain` (0 to 2), resized to `span_wh` pixels and rotated by `angle` radians."""
    height, width = image.shape
    cos = np.cos(angle)
    sin = np.sin(angle)
    size = np.array(gain.shape[::-1]) - 1
    linear_transform = np.array([[cos, sin], [-sin, cos]]) * (size / span_wh)[:, None]
    quantized_gain = to_uint8(gain * 128)
    for top in range(0, height, BAND_HEIGHT):
        band = image[top : top + BAND_HEIGHT]
        image_to_gain_map = np.column_stack(
            [linear_transform, size / 2 + linear_transform @ (-width / 2, top - height / 2)]
        )
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        band_gain = cv2.warpAffine(
            quantized_gain, image_to_gain_map, (width, len(band)), flags=flags, borderMode=cv2.BORDER_REPLICATE
        )
        cv2.multiply(band, band_gain, dst=band, scale=1 / 128)


def generate_tool_marks(
    rng: Generator, size: tuple[int, int], amplitude: float, feed_pitch: float | None
) -> np.ndarray:
    """Returns a gain map of `size` (width, height) with one tool mark per row, of relative `amplitude`.

    `feed_pitch` is the period of turning marks in rows; None gives honing marks.
    """
    row_count = size[1]
    marks = 0.7 * rng.standard_normal(size[::-1], np.float32) + 0.5 * generate_smooth_noise(rng, size, (6, 2.5))
    if feed_pitch is None:
        # Honing stones leave plateaus between a few deeper valleys.
        marks -= 2 * np.clip(generate_smooth_noise(rng, size, (4, 1.2)) - 1, 0, 1)
    else:
        marks += (np.sin(np.arange(row_count) * 2 * np.pi / feed_pitch) + 0.4 * rng.standard_normal(row_count))[:, None]
    return 1 + amplitude * marks


def apply_tool_marks(
    image: np.ndarray, rng: Generator, angle: float, amplitude: float, feed_pitch: float | None = None
) -> None:
    """Applies straight tool marks at `angle` radians to all of `image`, in place."""
    diagonal = float(np.hypot(*image.shape))
    size = (int(diagonal / rng.uniform(60, 140)) + 2, int(diagonal / 1.5))
    apply_gain_map(image, generate_tool_marks(rng, size, amplitude, feed_pitch), (diagonal, diagonal), angle)


def add_speckle_noise(image: np.ndarray, rng: Generator, sigma: float, grain_size: float) -> None:
    """Adds noise with features of `grain_size` pixels, in place.

    `sigma` is its standard deviation in grey levels on bright metal; it is lower in dark areas.
    """
    width = image.shape[1]
    tile = generate_smooth_noise(rng, (512, 2 * BAND_HEIGHT), (grain_size, grain_size)) * sigma
    # Fixed point, in 1/8 grey levels, so that low-amplitude noise is not rounded to 0.
    strip = np.tile(np.rint(tile * 8).astype(np.int16), (1, width // 512 + 2))
    strength = to_uint8(128 * np.sqrt((np.arange(256) + 15) / 175))
    for top in range(0, len(image), BAND_HEIGHT):
        band = image[top : top + BAND_HEIGHT]
        x = rng.integers(512)
        y = rng.integers(BAND_HEIGHT)
        noise = strip[y : y + len(band), x : x + width]
        scaled = cv2.multiply(noise, cv2.LUT(band, strength).astype(np.int16), scale=1 / (8 * 128))
        band[:] = cv2.add(band, scaled, dtype=cv2.CV_8U)
