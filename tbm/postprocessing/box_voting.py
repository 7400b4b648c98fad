"""Decodes a dense, anchor-free box map by box voting."""

from collections.abc import Mapping

import cv2
import numpy as np

from tbm.postprocessing.candidates import CELL_SIZE, find_candidate_components
from tbm.structures.boxes import compute_box_areas, intersect_boxes
from tbm.structures.defects import Defects

NMS_IOU_THRESHOLD = 0.4
VOTING_IOU_THRESHOLD = 0.6


def decode_box_votes(outputs: Mapping[str, np.ndarray], block_wh: tuple[int, int], min_score: float) -> Defects:
    """Returns the defects in block pixels, without outlines.

    sure   (H, W, classes) class logits
    peak   (H, W) their maximum
    reach  (H, W, 4) pixel offsets from the cell's centre to the box's left, top, right and bottom edges
    """
    candidates = []
    # The top left corner stays inside the block, so that a box predicted in the padding still covers a pixel of it.
    max_xyxy = np.array(block_wh * 2) - (1, 1, 0, 0)
    for probabilities, x, y in find_candidate_components(outputs["peak"], outputs["sure"], block_wh, min_score):
        height, width = probabilities.shape[:2]
        centres = (np.stack(np.meshgrid(np.arange(width) + x, np.arange(height) + y) * 2, axis=2) + 0.5) * CELL_SIZE
        boxes = (centres + outputs["reach"][y : y + height, x : x + width]).clip(0, max_xyxy).astype(np.float32)
        for label in np.flatnonzero(probabilities.max(axis=(0, 1)) >= min_score).tolist():
            class_scores = np.ascontiguousarray(probabilities[..., label])
            is_maximum = (class_scores >= min_score) & (class_scores >= cv2.dilate(class_scores, None))
            for row, column in np.argwhere(is_maximum).tolist():
                candidates.append((_average_votes(boxes, class_scores, row, column), class_scores[row, column], label))
    if not candidates:
        return Defects()
    xyxy, scores, labels = (np.array(values) for values in zip(*candidates, strict=True))
    xywh = np.hstack([xyxy[:, :2], xyxy[:, 2:] - xyxy[:, :2]])
    kept_indices = cv2.dnn.NMSBoxesBatched(xywh, scores, labels, 0, NMS_IOU_THRESHOLD)
    return Defects(xyxy, scores, labels)[np.array(kept_indices, int)]


def _average_votes(boxes: np.ndarray, scores: np.ndarray, row: int, column: int) -> np.ndarray:
    """Returns the mean of the nearby boxes that overlap one cell's box, weighted by their squared scores."""
    box = boxes[row, column].copy()
    box[2:] = np.maximum(box[2:], box[:2] + 1)
    radius_x, radius_y = ((box[2:] - box[:2]) / (2 * CELL_SIZE) + 1).astype(int).tolist()
    window = np.s_[max(row - radius_y, 0) : row + radius_y + 1, max(column - radius_x, 0) : column + radius_x + 1]
    intersections = compute_box_areas(intersect_boxes(box, boxes[window]))
    unions = compute_box_areas(box) + compute_box_areas(boxes[window]) - intersections
    weights = np.where(intersections > VOTING_IOU_THRESHOLD * unions, scores[window] ** 2, 0)
    return np.tensordot(weights, boxes[window], 2) / weights.sum() if weights.any() else box
