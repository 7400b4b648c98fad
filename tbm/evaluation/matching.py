"""Matching of detections to ground truth: the definition of a missed defect and of a false positive."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from tbm.labels import LabelledFrame
from tbm.labels.ignore_regions import find_ignored_detections
from tbm.structures.boxes import compute_box_areas, intersect_boxes, to_pixel_boxes
from tbm.structures.defects import ANOMALY_LABEL, Defects
from tbm.structures.result import Result, Verdict

OUTLINE_TOLERANCE_PX = 2
"""Maximum gap between two outlines that match. The label of a thin scratch is rarely more accurate."""


def match_defects(ground_truth: Defects, detections: Defects) -> np.ndarray:
    """Returns (K, 2) pairs of a ground-truth index and the index of a detection that overlaps it.

    Class and IoU are ignored, because any detection on a defect stops the part. Outlines are compared where present:
    with boxes alone, any detection beside a diagonal scratch would match it.
    """
    detection_boxes = to_pixel_boxes(detections.xyxy)
    pairs = []
    for truth_index, truth_box in enumerate(to_pixel_boxes(ground_truth.xyxy)):
        intersections = intersect_boxes(truth_box, detection_boxes)
        for detection_index in np.flatnonzero(compute_box_areas(intersections)).tolist():
            window = (intersections[detection_index] + OUTLINE_TOLERANCE_PX * np.array([-1, -1, 1, 1])).tolist()
            if _test_mask_overlap(
                ground_truth.rasterize_window(truth_index, window), detections.rasterize_window(detection_index, window)
            ):
                pairs.append((truth_index, detection_index))
    return np.array(pairs, np.int64).reshape(-1, 2)


def find_false_positives(detections: Defects, matched_pairs: np.ndarray, threshold: float) -> np.ndarray:
    """Returns (N,) booleans: score >= `threshold`, and in none of the `matched_pairs` from `match_defects`."""
    is_false_positive = detections.scores >= threshold
    is_false_positive[matched_pairs[:, 1]] = False
    return is_false_positive


@dataclass(frozen=True)
class FrameMatches:
    """The ground truth of one frame, matched to its detections.

    The anomalies of a supervised model are auxiliary: they stop a part, but are neither true nor false positives.
    The anomalies of a good-only model are its ordinary detections.

    Attributes:
        frame: The labelled frame, with M ground-truth defects.
        result: Its inspection at the minimum score, so that one inspection serves every threshold.
        unsplit_result: The result as judged, if `result` has its defects split at the seam of a 360 degree view.
        model_classes: The classes of the frame's model, if `result.classes` also lists those of other views' models.
    """

    frame: LabelledFrame
    result: Result
    unsplit_result: Result | None = None
    model_classes: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        """Removes from `result` the detections in the frame's ignore regions that match no ground-truth defect."""
        if self.frame.ignore_regions and len(detections := self.result.defects):
            is_ignored = find_ignored_detections(detections, self.frame)
            is_ignored[match_defects(self.frame.truth(), detections)[:, 1]] = False
            scored_result = replace(self.result, defects=detections[~is_ignored], measurements=(), reasons=())
            object.__setattr__(self, "unsplit_result", self.unsplit_result or self.result)
            object.__setattr__(self, "result", scored_result)

    @property
    def inspected(self) -> bool:
        return self.result.verdict is not Verdict.ERROR

    @property
    def is_good_only(self) -> bool:
        return (self.model_classes or self.result.classes) == (ANOMALY_LABEL,)

    @property
    def frame_score(self) -> float:
        """The highest score in the frame; infinity if the frame is not OK at any threshold."""
        if not self.inspected or self.result.doubt:
            return math.inf
        return max(float(self.result.defects.scores.max(initial=0)), self.result.anomaly_score or 0)

    @cached_property
    def is_auxiliary(self) -> np.ndarray:
        """One boolean per detection: it is an anomaly of a supervised model."""
        labels = self.result.defects.labels
        if self.is_good_only or ANOMALY_LABEL not in self.result.classes:
            return np.zeros(len(labels), bool)
        return labels == self.result.classes.index(ANOMALY_LABEL)

    @cached_property
    def matched_pairs(self) -> np.ndarray:
        """(K, 2) ground-truth and detection indices, including auxiliary detections; see `match_defects`."""
        if not (len(self.result.defects) and len(self.frame.xyxy)):
            return np.empty((0, 2), np.int64)
        return match_defects(self.frame.truth(), self.result.defects)

    @cached_property
    def best_scores(self) -> np.ndarray:
        """(M,) maximum score of the non-auxiliary detections that match each ground-truth defect; -1 if none."""
        return self._compute_best_scores(~self.is_auxiliary)

    @cached_property
    def best_anomaly_scores(self) -> np.ndarray:
        """As `best_scores`, for the auxiliary detections."""
        return self._compute_best_scores(self.is_auxiliary)

    @cached_property
    def is_outside_mask(self) -> np.ndarray:
        """(M,) booleans: the ground-truth defect is unmatched and outside the region of interest."""
        is_unmatched = np.maximum(self.best_scores, self.best_anomaly_scores) < 0
        if self.result.region is None or not is_unmatched.any():
            return np.zeros_like(is_unmatched)
        return is_unmatched & ~self.result.region.intersects_defects(self.frame.truth())

    def find_misses(self, threshold: float) -> np.ndarray:
        """Returns (M,) booleans: no non-auxiliary detection with score >= `threshold` matches the defect."""
        return self.best_scores < threshold

    def find_anomaly_only(self, threshold: float) -> np.ndarray:
        """Returns (M,) booleans: the misses that an auxiliary anomaly with score >= `threshold` stops."""
        return self.find_misses(threshold) & (self.best_anomaly_scores >= threshold)

    def find_false_positives(self, threshold: float) -> np.ndarray:
        """Returns one boolean per detection, False if auxiliary; see the module's `find_false_positives`."""
        return self.find_unmatched_detections(threshold) & ~self.is_auxiliary

    def find_unmatched_detections(self, threshold: float) -> np.ndarray:
        """Returns one boolean per detection: a false positive, or an auxiliary anomaly on no ground-truth defect."""
        return find_false_positives(self.result.defects, self.matched_pairs, threshold)

    def _compute_best_scores(self, is_included: np.ndarray) -> np.ndarray:
        pairs = self.matched_pairs[is_included[self.matched_pairs[:, 1]]]
        scores = np.full(len(self.frame.xyxy), -1, np.float32)
        np.maximum.at(scores, pairs[:, 0], self.result.defects.scores[pairs[:, 1]])
        return scores


def _test_mask_overlap(truth_mask: np.ndarray, detection_mask: np.ndarray) -> bool:
    kernel = np.ones((2 * OUTLINE_TOLERANCE_PX + 1,) * 2, np.uint8)
    return bool(cv2.dilate(truth_mask.view(np.uint8), kernel)[detection_mask].any())
