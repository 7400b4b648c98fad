"""Simulated capture faults, as training augmentation.

The image quality checks must accept ordinary variation, so the detector has to stay accurate up to their limits.
"""

import cv2
import numpy as np

MAX_DEFOCUS_SIGMA = 2.5
MAX_SMEAR_LENGTH = 11
MAX_HAZE_FRACTION = 0.55
MIN_GAIN = 0.4
MAX_NOISE_SIGMA = 12


def apply_mild_fault(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Returns uint8 `pixels` with one of defocus, smear, haze, underexposure or sensor noise, at a random strength."""
    strength = rng.uniform(0.2, 1)
    noise_sigma = rng.uniform(0, 3)
    match rng.choice(["defocus", "smear", "haze", "underexposure", "noise"]):
        case "defocus":
            pixels = cv2.GaussianBlur(pixels, (0, 0), strength * MAX_DEFOCUS_SIGMA)
        case "smear":
            length = 2 * round(strength * MAX_SMEAR_LENGTH / 2) + 1
            pixels = cv2.blur(pixels, (length, 1) if rng.random() < 0.5 else (1, length))
        case "haze":
            fraction = strength * MAX_HAZE_FRACTION
            haze_level = rng.uniform(pixels.mean(), min(255, pixels.mean() + 120))
            pixels = cv2.convertScaleAbs(pixels, alpha=1 - fraction, beta=fraction * haze_level)
        case "underexposure":
            pixels = cv2.convertScaleAbs(pixels, alpha=MIN_GAIN**strength)
        case _:
            noise_sigma = strength * MAX_NOISE_SIGMA
    # One noise plane for all channels keeps a grey patch grey.
    noise = noise_sigma * rng.standard_normal((*pixels.shape[:2], 1), np.float32)
    return (pixels + noise + 0.5).clip(0, 255).astype(np.uint8)
