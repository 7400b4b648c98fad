"""Illumination correction. A detector's scores fall with the light long before a frame is too dark to inspect."""

import cv2
import numpy as np

from tbm.structures.box_pairs import find_intersecting_pairs
from tbm.structures.boxes import compute_box_areas, intersect_boxes
from tbm.structures.defects import Defects

MIN_DUPLICATE_OVERLAP = 0.3
"""Of the weaker defect's box."""


def correct_illumination(frame: np.ndarray, gain_map: np.ndarray) -> np.ndarray:
    """Returns a uint8 frame multiplied by a coarse `gain_map`, which is interpolated between its tile centres."""
    gains = cv2.resize(gain_map, frame.shape[1::-1], interpolation=cv2.INTER_LINEAR)
    return cv2.multiply(frame, cv2.merge([gains] * 3) if frame.ndim == 3 else gains, dtype=cv2.CV_8U)


def merge_detections(original: Defects, corrected: Defects) -> Defects:
    """Returns the defects of both passes, less each that a stronger one of its class in the other pass duplicates."""
    first, second = find_intersecting_pairs(original.xyxy, corrected.xyxy)
    shared_areas = compute_box_areas(intersect_boxes(original.xyxy[first], corrected.xyxy[second]))
    shared_areas[original.labels[first] != corrected.labels[second]] = 0
    is_original_stronger = original.scores[first] >= corrected.scores[second]
    kept = []
    for defects, indices, is_weaker in (
        (original, first, ~is_original_stronger),
        (corrected, second, is_original_stronger),
    ):
        is_duplicate = is_weaker & (shared_areas > MIN_DUPLICATE_OVERLAP * compute_box_areas(defects.xyxy[indices]))
        kept.append(defects[np.setdiff1d(np.arange(len(defects)), indices[is_duplicate])])
    return Defects.concatenate(kept)
