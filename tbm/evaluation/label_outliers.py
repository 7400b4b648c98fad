"""Ranking of labels by how much their size and appearance differ from the rest of their class. It needs no model."""

import numpy as np

from tbm.imaging.io import to_grey
from tbm.structures.boxes import grow_boxes, to_pixel_boxes
from tbm.structures.defects import Defects

FEATURE_NAMES = ("length", "thickness", "brightness", "contrast", "texture")
MIN_FEATURE_SPREADS = np.array([0.15, 0.15, 0.1, 0.15, 0.15])
"""Lower bounds of each feature's standard deviation, so that a uniform class does not amplify noise."""
SURROUND_PX = 8
MAD_TO_STANDARD_DEVIATION = 1.4826


def measure_label_features(pixels: np.ndarray, ground_truth: Defects) -> np.ndarray:
    """Returns the (N, 5) logarithmic `FEATURE_NAMES` of the labels of the uint8 frame `pixels`."""
    height, width = pixels.shape[:2]
    boxes = to_pixel_boxes(ground_truth.xyxy)
    windows = grow_boxes(boxes, SURROUND_PX).clip(0, (width, height, width, height))
    features = np.zeros((len(boxes), len(FEATURE_NAMES)))
    for index, (x0, y0, x1, y1) in enumerate(windows.tolist()):
        crop = to_grey(pixels[y0:y1, x0:x1])
        is_inside = ground_truth.rasterize_window(index, (x0, y0, x1, y1))
        if not is_inside.any():
            continue
        inside = crop[is_inside]
        surround = inside if is_inside.all() else crop[~is_inside]
        length = np.hypot(*(boxes[index, 2:] - boxes[index, :2]))
        features[index] = (
            np.log(length),
            np.log(inside.size / length),
            np.log(inside.mean() + 8),
            np.arcsinh((inside.mean() - surround.mean()) / 8),
            np.log(inside.std() + 2),
        )
    return features


def score_outliers(features: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """Returns each label's root-mean-square robust z-score within its class, and its most unusual feature's name."""
    z_scores = np.zeros_like(features)
    for label in np.unique(labels):
        deviations = np.abs(features[labels == label] - np.median(features[labels == label], axis=0))
        spreads = MAD_TO_STANDARD_DEVIATION * np.median(deviations, axis=0)
        z_scores[labels == label] = deviations / np.maximum(spreads, MIN_FEATURE_SPREADS)
    return np.sqrt(np.square(z_scores).mean(axis=1)), [FEATURE_NAMES[index] for index in z_scores.argmax(axis=1)]
