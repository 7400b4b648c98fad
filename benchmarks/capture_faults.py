#!/usr/bin/env python3
"""Sweeps each capture fault from mild to severe on labelled frames, and counts the bad frames that become OK.

    benchmarks/capture_faults.py MODEL DATA [--mask MASK] [--frames N]

The faults are simulated here, with other code than the training augmentation. Local ones cover every labelled defect.
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

import tbm
from tbm.imaging.io import read_frame
from tbm.labels import LabelledFrame, load_dataset

SENSOR_NOISE_SIGMA = 1.5
"""Added after each optical fault, since the sensor comes after the lens."""
NEAR_THRESHOLD = 0.15
"""A frame whose best score was within this of the threshold was marginal before any fault."""
PACKET_BYTES = 1464
CELL_FORMAT = "{OK}+{marginal}/{REVIEW}/{ERROR}"
GAINS = (0.75, 0.85, 1.0, 1.15, 1.25)

Fault = Callable[[np.ndarray, np.ndarray, float], np.ndarray]
"""Takes float32 (H, W, C) pixels, (N, 4) defect boxes and a strength; returns the spoilt pixels."""


def add_noise(pixels: np.ndarray, sigma: float) -> np.ndarray:
    noise = np.empty(pixels.shape[:2], np.float32)
    cv2.setRNGSeed(0)
    cv2.randn(noise, 0, sigma)
    return np.atleast_3d(pixels) + noise[..., None]


def defocus(pixels: np.ndarray, sigma: float) -> np.ndarray:
    return add_noise(cv2.GaussianBlur(pixels, (0, 0), sigma), SENSOR_NOISE_SIGMA)


def blend_over_defects(pixels: np.ndarray, spoilt: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    """Returns `spoilt` in a soft disc around each box, of radius 100 px or the box's length, and `pixels` elsewhere."""
    y, x = (axis.astype(np.float32) for axis in np.ogrid[: pixels.shape[0], : pixels.shape[1]])
    weights = np.zeros(pixels.shape[:2], np.float32)
    for x0, y0, x1, y1 in boxes.tolist():
        radius = max(100, x1 - x0, y1 - y0)
        distances = np.sqrt((x - (x0 + x1) / 2) ** 2 + (y - (y0 + y1) / 2) ** 2)
        weights = np.maximum(weights, ((radius - distances) / (0.4 * radius)).clip(0, 1))
    return pixels + (spoilt - pixels) * weights[..., None]


def dim_one_half(pixels: np.ndarray, boxes: np.ndarray, gain: float) -> np.ndarray:
    """Dims the half of the frame that holds the first defect."""
    is_left = boxes[0, [0, 2]].mean() < pixels.shape[1] / 2
    ramp = 1 / (1 + np.exp(np.linspace(15, -15, pixels.shape[1], dtype=np.float32)))
    light = gain + (1 - gain) * (ramp if is_left else ramp[::-1])
    return add_noise(pixels * light[:, None], 1)


def make_mosaic(pixels: np.ndarray, imbalance: float) -> np.ndarray:
    """Returns raw RGGB data from a sensor whose red and blue are less sensitive than its green by `imbalance`."""
    rgb = np.broadcast_to(pixels, (*pixels.shape[:2], 3))
    raw = rgb[..., 1:2].copy()
    raw[::2, ::2, 0] = rgb[::2, ::2, 0] * (1 - imbalance / 2)
    raw[1::2, 1::2, 0] = rgb[1::2, 1::2, 2] * (1 - imbalance)
    return raw


def drop_packets(pixels: np.ndarray, boxes: np.ndarray, count: float) -> np.ndarray:
    """Zeroes `count` packets: those that cross the first defect, from its top row down."""
    spoilt = pixels.copy()
    x0, y0 = boxes[0, :2].astype(int)
    for row in range(y0, min(y0 + int(count), len(pixels))):
        start = (row * pixels.shape[1] + x0) * pixels.shape[2] // PACKET_BYTES * PACKET_BYTES
        spoilt.reshape(-1)[start : start + PACKET_BYTES] = 0
    return spoilt


FAULTS: dict[str, tuple[Fault, tuple[float, ...]]] = {
    "haze": (lambda p, _, s: add_noise(p * (1 - s) + 180 * s, 1), (0.1, 0.2, 0.3, 0.4, 0.5, 0.65, 0.85)),
    "defocus": (lambda p, _, s: defocus(p, s), (0.7, 1, 1.5, 2, 2.5, 3, 5, 12)),
    "smear": (lambda p, _, s: add_noise(cv2.blur(p, (int(s), 1)), SENSOR_NOISE_SIGMA), (3, 5, 7, 9, 13, 21, 41)),
    "noise": (lambda p, _, s: add_noise(p, s), (2, 4, 6, 8, 12, 25)),
    "underexposure": (lambda p, _, s: add_noise(p * s, 1), (0.7, 0.55, 0.4, 0.2)),
    "overexposure": (lambda p, _, s: p * s, (1.35, 1.5, 1.8, 2.5)),
    "Bayer mosaic": (lambda p, _, s: make_mosaic(p, s), (0, 0.05, 0.2, 0.5)),
    "local shadow": (lambda p, b, s: blend_over_defects(p, add_noise(p * s, 1), b), (0.8, 0.65, 0.5, 0.35, 0.15)),
    "local blur": (lambda p, b, s: blend_over_defects(p, defocus(p, s), b), (1, 1.5, 2, 3, 4, 6, 12)),
    "failed lamp": (dim_one_half, (0.8, 0.65, 0.5, 0.3, 0.1)),
    "lost packets": (drop_packets, (1, 4, 16)),
}


def to_uint8(pixels: np.ndarray) -> np.ndarray:
    return cv2.convertScaleAbs(np.maximum(pixels, 0))


def report_refusals(inspector: tbm.Inspector, frames: list[LabelledFrame]) -> None:
    refusals: Counter[float] = Counter()
    for frame in frames:
        pixels = read_frame(frame.path)
        for gain in GAINS:
            if error := inspector.inspect(cv2.convertScaleAbs(pixels, alpha=gain), name=frame.name).error:
                refusals[gain] += 1
                print(f"  gain {gain}: {error}")
    print(f"Refused, of {len(frames)} frames:", ", ".join(f"{refusals[gain]} at gain {gain}" for gain in GAINS))


def report_escapes(inspector: tbm.Inspector, frames: list[LabelledFrame], frame_limit: int) -> None:
    counts = {(name, strength): Counter[str]() for name, (_, strengths) in FAULTS.items() for strength in strengths}
    frame_count = 0
    for frame in frames:
        pixels = read_frame(frame.path)
        if frame_count == frame_limit or (unspoilt := inspector.inspect(pixels)).verdict != "NOK":
            continue
        frame_count += 1
        is_marginal = unspoilt.defects.scores.max() < inspector.score + NEAR_THRESHOLD
        float_pixels = np.atleast_3d(pixels).astype(np.float32)
        for (name, strength), verdicts in counts.items():
            verdict = inspector.inspect(to_uint8(FAULTS[name][0](float_pixels, frame.xyxy, strength))).verdict
            verdicts["marginal" if verdict == "OK" and is_marginal else verdict] += 1
    print(f"{frame_count} frames that were NOK. strength: OK + OK from a marginal score / REVIEW / ERROR")
    for name, (_, strengths) in FAULTS.items():
        cells = [f"{strength:g}: " + CELL_FORMAT.format_map(counts[name, strength]) for strength in strengths]
        print(f"{name:14}", "  ".join(cells))
    escape_count = sum(verdicts["OK"] + verdicts["marginal"] for verdicts in counts.values())
    marginal_count = sum(verdicts["marginal"] for verdicts in counts.values())
    print(f"OK in {escape_count} of {frame_count * len(counts)} trials, {marginal_count} of them from a marginal score")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    parser.add_argument("--mask")
    parser.add_argument("--frames", type=int, default=100, help="the most defective frames to sweep")
    arguments = parser.parse_args()
    inspector = tbm.Inspector.load(arguments.model, mask=arguments.mask)
    frames = list(load_dataset(arguments.data).frames)
    random.Random(0).shuffle(frames)
    report_refusals(inspector, frames)
    report_escapes(inspector, [frame for frame in frames if len(frame.labels)], arguments.frames)


if __name__ == "__main__":
    main()
