"""Random foreign marks on a patch, from which scout learns what is not good surface."""

import cv2
import numpy as np

SYNTHETIC_LABEL = 2**15
"""The label of a painted mark in a patch's ground truth. It is no index into the classes."""
MIN_VISIBLE_CONTRAST = 14
"""Grey levels, or MIN_RELATIVE_CONTRAST of the surface's level if that is more, by which a mark must differ."""
MIN_RELATIVE_CONTRAST = 0.22
MIN_VISIBLE_FRACTION = 0.6
EDGE_MARGIN = 12
"""Pixels around a mark that its soft edge can reach."""


def paint_anomaly(pixels: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray] | None:
    """Returns a copy of (H, W, 3) uint8 `pixels` with one random mark, and its (H, W) mask; None if it is too faint."""
    height, width = pixels.shape[:2]
    draw_shape = (_draw_blob, _draw_stroke, _draw_dots)[rng.choice(3, p=[0.5, 0.35, 0.15])]
    coverage = np.zeros((height, width), np.uint8)
    draw_shape(coverage, rng.uniform((0, 0), (width, height)), rng)
    mask = coverage > 100
    if np.count_nonzero(mask) < 16:
        return None
    x, y, box_width, box_height = cv2.boundingRect(coverage)
    window = np.s_[
        max(y - EDGE_MARGIN, 0) : y + box_height + EDGE_MARGIN, max(x - EDGE_MARGIN, 0) : x + box_width + EDGE_MARGIN
    ]
    window_mask = np.ascontiguousarray(mask[window])
    # Only a large mark can have a soft edge and keep its contrast.
    max_sigma = np.clip(cv2.distanceTransform(window_mask.view(np.uint8), cv2.DIST_L1, 3).max() / 5, 0.6, 5)
    alpha = cv2.GaussianBlur(coverage[window], (0, 0), _sample_log_uniform(0.5, max_sigma, rng))[
        ..., None
    ] / np.float32(255)
    surface = pixels[window].astype(np.float32)
    level = float(np.mean(cv2.mean(surface, window_mask.view(np.uint8))[:3]))
    blended = (surface + alpha * (_create_fill(surface, level, rng) - surface)).clip(0, 255)
    contrast = np.maximum.reduce(cv2.split(cv2.absdiff(blended, surface)))[window_mask]
    if np.mean(contrast > max(MIN_VISIBLE_CONTRAST, MIN_RELATIVE_CONTRAST * level)) < MIN_VISIBLE_FRACTION:
        return None
    painted = pixels.copy()
    painted[window] = blended
    return painted, mask


def draw_foreign_object(frame: np.ndarray, centre_xy: tuple[int, int]) -> np.ndarray:
    """Returns a copy of a grey `frame` with a bright disc lying on it, which is of no taught class."""
    return cv2.circle(frame.copy(), centre_xy, 15, 245, cv2.FILLED, cv2.LINE_AA)


def _sample_log_uniform(low: float, high: float, rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _draw_blob(coverage: np.ndarray, centre: np.ndarray, rng: np.random.Generator) -> None:
    vertex_count = int(rng.choice([4, 6, 12, 32]))
    angles = (np.arange(vertex_count) + rng.uniform(0, 0.6, vertex_count)) * 2 * np.pi / vertex_count
    radii = _sample_log_uniform(4, 150, rng) * (1 + rng.uniform(0, 0.4) * rng.uniform(-1, 1, vertex_count))
    points = radii * (np.cos(angles) + 1j * rng.uniform(0.35, 1) * np.sin(angles)) * np.exp(2j * np.pi * rng.random())
    cv2.fillPoly(
        coverage, [np.rint(centre + np.column_stack([points.real, points.imag])).astype(np.int32)], 255, cv2.LINE_AA
    )


def _draw_stroke(coverage: np.ndarray, centre: np.ndarray, rng: np.random.Generator) -> None:
    headings = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, _sample_log_uniform(0.01, 0.5, rng), 16))
    steps = _sample_log_uniform(2.5, 24, rng) * np.column_stack([np.cos(headings), np.sin(headings)])
    points = steps.cumsum(axis=0)
    thickness = round(_sample_log_uniform(1, 16, rng))
    cv2.polylines(coverage, [np.rint(centre + points - points[8]).astype(np.int32)], False, 255, thickness, cv2.LINE_AA)


def _draw_dots(coverage: np.ndarray, centre: np.ndarray, rng: np.random.Generator) -> None:
    radius = _sample_log_uniform(2, 7, rng)
    pitch = radius * rng.uniform(2.6, 6)
    offsets = np.argwhere(np.ones((2 * int(rng.integers(1, 9)) + 1,) * 2, bool)).astype(float)
    offsets += rng.uniform(-1, 1, offsets.shape) * rng.uniform(0.1, 0.6) - offsets.mean()
    for x, y in np.rint(centre + pitch * offsets).astype(int).tolist():
        cv2.circle(coverage, (x, y), round(radius * rng.uniform(0.8, 1.2)), 255, -1, cv2.LINE_AA)


def _create_fill(surface: np.ndarray, level: float, rng: np.random.Generator) -> np.ndarray:
    """Returns what the mark shows: the surface of mean `level` darkened or brightened, or another material."""
    height, width = surface.shape[:2]
    is_colour = bool((surface[::8, ::8, 0] != surface[::8, ::8, 2]).any())
    tint = rng.uniform(0.5, 1.3, 3).astype(np.float32) if is_colour and rng.random() < 0.4 else np.ones(3, np.float32)
    is_dark = rng.random() < (0.65 if level > 60 else 0.4)
    gain = float(rng.uniform(0.1, 0.68)) if is_dark else _sample_log_uniform(1.35, 2 + 80 / (level + 20), rng)
    if rng.random() < 0.5:
        return surface * gain * tint
    grain_size = _sample_log_uniform(1, 24, rng)
    noise = rng.standard_normal(
        (int(height / grain_size) + 2, int(width / grain_size / rng.choice([1, 1, 8])) + 2), np.float32
    )
    texture = cv2.resize(noise, (width, height), interpolation=cv2.INTER_LINEAR)[..., None]
    return level * gain * tint + _sample_log_uniform(1, 40, rng) * texture
