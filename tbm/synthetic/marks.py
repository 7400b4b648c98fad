"""Generators of defects and oil stains, each as a small multiplicative gain patch."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from tbm.synthetic.texture import generate_smooth_noise, to_uint8


@dataclass(frozen=True)
class Mark:
    """A float `gain` patch (1 leaves a pixel unchanged) and its boolean ground truth `outline`, of the same shape."""

    gain: np.ndarray
    outline: np.ndarray

    def apply_to_image(self, image: np.ndarray, left: int, top: int) -> None:
        """Multiplies `image` in place by `gain` at (`left`, `top`), clipped to the image."""
        x = max(left, 0)
        y = max(top, 0)
        window = image[y : top + self.gain.shape[0], x : left + self.gain.shape[1]]
        window[:] = to_uint8(window * self.gain[y - top :, x - left :][: window.shape[0], : window.shape[1]])


def generate_sand_hole(rng: Generator) -> Mark:
    """Returns a casting void: irregular, sharp-edged and dark, 4 to 32 px wide."""
    width = _sample_log_uniform(rng, 4, 9 if rng.random() < 0.5 else 32)
    _, _, edge_distance = _generate_blob(
        rng, width * rng.uniform(1, 1.6), width, roughness=min(0.2, width / 50), max_harmonic=8
    )
    attenuation = rng.uniform(0.42, 0.72) * (1 + 0.16 * _generate_noise_like(rng, edge_distance, 2))
    return Mark(1 - np.clip(edge_distance + 0.5, 0, 1) * attenuation, edge_distance > 0)


def generate_pit(rng: Generator) -> Mark:
    """Returns a shallow round dent, 11 to 42 px wide, with one shaded and one lit side."""
    width = _sample_log_uniform(rng, 11, 42)
    longitudinal, lateral, edge_distance = _generate_blob(
        rng, width * rng.uniform(1, 1.2), width, roughness=0.06, max_harmonic=5
    )
    light_angle = rng.uniform(0, 2 * np.pi)
    slope = (longitudinal * np.cos(light_angle) + lateral * np.sin(light_angle)) / (width / 2)
    shading = rng.uniform(0.26, 0.42) * np.clip(
        1.3 * slope + 0.18 * _generate_noise_like(rng, edge_distance, 3), -1, 1
    ) - rng.uniform(0.06, 0.14)
    return Mark(1 + np.clip(edge_distance / 1.5 + 0.5, 0, 1) * shading, edge_distance > 0)


def generate_wear(rng: Generator) -> Mark:
    """Returns a bright or dark worn area, 60 to 260 px long, with streaks along its major axis."""
    length = _sample_log_uniform(rng, 60, 260)
    width = float(np.clip(length * rng.uniform(0.25, 0.55), 26, 100))
    longitudinal, lateral, edge_distance = _generate_blob(rng, length, width, roughness=0.11, max_harmonic=6)
    size = len(edge_distance)
    streaks = cv2.remap(
        generate_smooth_noise(rng, (size, size), (22, 1.6)),
        longitudinal + size / 2,
        lateral + size / 2,
        cv2.INTER_LINEAR,
    )
    edge_distance = edge_distance + np.clip(streaks, -1, 1)
    contrast = rng.uniform(0.13, 0.22) * (1 if rng.random() < 0.65 else -1)
    gain = 1 + np.clip(edge_distance / 3 + 0.5, 0, 1) * (contrast + rng.uniform(0.07, 0.11) * streaks)
    return Mark(gain, cv2.medianBlur((edge_distance > 0).astype(np.uint8), 7) > 0)


def generate_scratch(rng: Generator) -> Mark:
    """Returns a thin groove, 40 to 1,400 px long: straight or curved, dark or bright, with varying contrast."""
    length = _sample_log_uniform(rng, 40, 500) if rng.random() < 0.88 else rng.uniform(500, 1400)
    step_count = int(length / 4)
    longitudinal = np.linspace(-0.5, 0.5, step_count)
    curvature = 0.0 if rng.random() < 0.4 else rng.uniform(-1.3, 1.3)
    heading = rng.uniform(0, 2 * np.pi) + curvature * (longitudinal + rng.uniform(-0.8, 0.8) * longitudinal**2)
    heading += rng.uniform(0, 0.05) * generate_smooth_noise(rng, (step_count, 1), (5, 1))[0]
    path = np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0) * 4
    path += 6 - path.min(axis=0)
    strength = np.clip(0.88 + 0.16 * generate_smooth_noise(rng, (step_count, 1), (4, 1))[0], 0.68, 1) * (
        1 - 3 * longitudinal**4
    )
    line_intensity = np.zeros(np.ceil(path.max(axis=0) + 7).astype(int)[::-1], np.uint8)
    points = np.rint(path * 16).astype(int).tolist()
    thickness = int(rng.choice([1, 2, 3], p=[0.55, 0.39, 0.06]))
    for start, end, level in zip(points, points[1:], (255 * strength).tolist(), strict=False):
        cv2.line(line_intensity, start, end, level, thickness, cv2.LINE_AA, shift=4)
    # Compensate for lens blur, which reduces the contrast of a 1 px line most.
    contrast = rng.uniform(0.26, 0.44) * (1.55 if thickness == 1 else 1) * (1 if rng.random() < 0.35 else -1)
    return Mark(1 + line_intensity * np.float32(contrast / 255), line_intensity > 24)


def generate_oil_stain(rng: Generator) -> Mark:
    """Returns a non-defect oil film: smooth, low-contrast and translucent, often with a darker rim."""
    width = _sample_log_uniform(rng, 24, 170)
    _, _, edge_distance = _generate_blob(rng, width * rng.uniform(1, 2), width, roughness=0.13, max_harmonic=4)
    film_opacity = np.clip(edge_distance / (width * rng.uniform(0.08, 0.4)), 0, 1) * (
        1 + 0.25 * _generate_noise_like(rng, edge_distance, width / 3)
    )
    rim_opacity = np.clip(1 - np.abs(edge_distance - 2) / 3.5, 0, 1) * max(0, rng.uniform(-0.08, 0.11))
    return Mark(1 - rng.uniform(0.06, 0.2) * film_opacity - rim_opacity, edge_distance > 0)


MARK_GENERATORS = {
    "sand_hole": generate_sand_hole,
    "scratch": generate_scratch,
    "wear": generate_wear,
    "pit": generate_pit,
}


def _generate_blob(
    rng: Generator, length: float, width: float, roughness: float, max_harmonic: int
) -> tuple[np.ndarray, ...]:
    """Generates a randomly rotated ellipse of `length` x `width` pixels whose radius is perturbed by `roughness`.

    Returns three square arrays in pixels: the coordinate along the major axis, the coordinate along the minor axis,
    and the signed distance to the edge (positive inside).
    """
    half_size = int(length / 2 * (1 + 2 * roughness)) + 6
    x, y = np.arange(-half_size, half_size + 1, dtype=np.float32) + rng.random((2, 1), np.float32) - 0.5
    angle = rng.uniform(0, np.pi)
    cos = float(np.cos(angle))
    sin = float(np.sin(angle))
    longitudinal = x * cos + y[:, None] * sin
    lateral = y[:, None] * cos - x * sin
    distance, polar_angle = cv2.cartToPolar(longitudinal * (width / length), lateral)
    harmonics = np.arange(2, max_harmonic + 1)[:, None]
    phases = harmonics * np.linspace(0, 2 * np.pi, 257) + rng.uniform(0, 2 * np.pi, harmonics.shape)
    radial_offsets = (rng.uniform(0.3, 1.5, harmonics.shape) / harmonics * np.cos(phases)).sum(axis=0)
    edge_radii = (width / 2 * (1 + roughness * np.clip(1.6 * radial_offsets, -2, 2))).astype(np.float32)
    return longitudinal, lateral, edge_radii[(polar_angle * (128 / np.pi)).astype(np.intp)] - distance


def _generate_noise_like(rng: Generator, patch: np.ndarray, cell_size: float) -> np.ndarray:
    return generate_smooth_noise(rng, (patch.shape[1], patch.shape[0]), (cell_size, cell_size))


def _sample_log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())
