"""Ranking of likely label errors, from a model's disagreement with the ground truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from tbm.evaluation.matching import FrameMatches
from tbm.structures.boxes import compute_box_areas, intersect_boxes

MIN_SUSPICION = 0.15
MIN_SAME_DEFECT_IOU = 0.3
"""A detection of another class contradicts a label from this box IoU; below it, it is a neighbouring defect."""
UNDETECTED_WEIGHT = 0.25
"""A model misses a faint defect more often than an annotator labels good surface."""
SUFFICIENT_SUPPORT = 0.25
"""A label whose class is detected with this score is not suspected of lying on good surface."""


class SuspicionKind(StrEnum):
    WRONG_CLASS = "wrong class"
    MISSING_LABEL = "missing label"
    UNDETECTED = "label not detected"


@dataclass(frozen=True)
class LabelSuspicion:
    """A likely label error. `score` ranks it, from 0 to 1, and is not a probability.

    `label_index` indexes the frame's labels, and is None for a missing label. `detected_class` is None if undetected.
    """

    kind: SuspicionKind
    score: float
    xyxy: list[float]
    label_index: int | None
    detected_class: str | None


def find_label_suspicions(matches: FrameMatches, truth_classes: Sequence[str]) -> Iterator[LabelSuspicion]:
    """Yields the suspicions of at least `MIN_SUSPICION` in one frame that was inspected at the minimum score."""
    detections = matches.result.defects
    truth_names = np.array(truth_classes, object)[matches.frame.labels]
    detected_names = np.array(matches.result.classes, object)[detections.labels]
    pairs = matches.matched_pairs[~matches.is_auxiliary[matches.matched_pairs[:, 1]]]
    is_same_class = (truth_names[pairs[:, 0]] == detected_names[pairs[:, 1]]) | matches.is_good_only
    is_explained = matches.is_auxiliary.copy()
    is_explained[pairs[is_same_class, 1]] = True
    for label_index, xyxy in enumerate(matches.frame.xyxy):
        is_label_pair = pairs[:, 0] == label_index
        support = float(detections.scores[pairs[is_label_pair & is_same_class, 1]].max(initial=0))
        rival_indices = pairs[is_label_pair & ~is_same_class, 1]
        rival_indices = rival_indices[_compute_ious(xyxy, detections.xyxy[rival_indices]) >= MIN_SAME_DEFECT_IOU]
        is_explained[rival_indices] = True
        if len(rival_indices):
            rival_index = rival_indices[detections.scores[rival_indices].argmax()]
            score = _weigh_contradiction(float(detections.scores[rival_index]), support)
            if score >= MIN_SUSPICION:
                yield LabelSuspicion(
                    SuspicionKind.WRONG_CLASS, score, xyxy.tolist(), label_index, detected_names[rival_index]
                )
                continue
        score = UNDETECTED_WEIGHT * (1 - support / SUFFICIENT_SUPPORT)
        if score >= MIN_SUSPICION and not matches.is_outside_mask[label_index]:
            yield LabelSuspicion(SuspicionKind.UNDETECTED, score, xyxy.tolist(), label_index, None)
    for index in np.flatnonzero(~is_explained & (detections.scores >= MIN_SUSPICION)):
        score = float(detections.scores[index])
        yield LabelSuspicion(
            SuspicionKind.MISSING_LABEL, score, detections.xyxy[index].tolist(), None, detected_names[index]
        )


def _weigh_contradiction(rival_score: float, support: float) -> float:
    """Returns the rival class's fraction of the two scores, times the square root of their maximum."""
    return rival_score / (rival_score + support) * max(rival_score, support) ** 0.5


def _compute_ious(xyxy: np.ndarray, boxes: np.ndarray) -> np.ndarray:
    intersections = compute_box_areas(intersect_boxes(xyxy, boxes))
    return intersections / (compute_box_areas(xyxy) + compute_box_areas(boxes) - intersections)
