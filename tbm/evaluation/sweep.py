"""Escapes, false rejects, misses and false positives as functions of the threshold, overall and by class."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbm.evaluation.matching import FrameMatches
from tbm.evaluation.parts import PartRates
from tbm.line import Line

SWEEP_THRESHOLDS = (0.01, 0.02, 0.03, 0.05, 0.075, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9)
PART_SCORE_TOLERANCE = 1 - 2e-6
"""`PartResult.max_reject_threshold` is rounded down, and a score that equals the threshold must still count."""


class OperatingPoint(NamedTuple):
    """The errors at one `threshold`. The fields are the keys in metrics.json.

    For one class, `bad_parts` are those with a label of that class, and `false_rejects` are the rejected good parts in
    which it is detected. `misses` are the defects that nothing stops, not even an auxiliary anomaly.
    """

    threshold: float
    escapes: int
    bad_parts: int
    false_rejects: int
    good_parts: int
    misses: int
    defects: int
    false_alarms_per_frame: float | None


def sweep_thresholds(
    line: Line,
    frame_matches: Sequence[FrameMatches],
    truth_classes: Sequence[str],
    rates: PartRates,
    class_name: str | None = None,
) -> list[OperatingPoint]:
    """Returns the points of `class_name` (default: all classes) at `SWEEP_THRESHOLDS` and at the line's thresholds."""
    defect_scores: list[float] = []
    false_positive_scores: list[float] = []
    labelled_parts = set()
    max_detection_thresholds: dict[str, float] = defaultdict(float)
    for matches in frame_matches:
        detections = matches.result.defects
        is_class_label = _select_class(matches.frame.labels, truth_classes, class_name)
        is_class_detection = _select_class(detections.labels, matches.result.classes, class_name)
        defect_scores += np.maximum(matches.best_scores, matches.best_anomaly_scores)[is_class_label].tolist()
        is_false_positive = matches.find_unmatched_detections(0) if class_name else matches.find_false_positives(0)
        false_positive_scores += detections.scores[is_false_positive & is_class_detection].tolist()
        part = matches.frame.part
        if is_class_label.any():
            labelled_parts.add(part)
        review_ratio = line.get_inspector_or_default(matches.result.view).policy.get_review_score(1)
        max_score = float(detections.scores[is_class_detection].max(initial=0))
        max_detection_thresholds[part] = max(max_detection_thresholds[part], max_score / review_ratio)

    bad_scores = [part.max_reject_threshold for part in rates.bad_parts if part.name in labelled_parts]
    good_scores = [
        min(part.max_reject_threshold, max_detection_thresholds[part.name] if class_name else np.inf)
        for part in rates.good_parts
    ]
    thresholds = sorted({*SWEEP_THRESHOLDS, *(inspector.score for inspector in line.inspectors.values())})
    inspected_count = sum(matches.inspected for matches in frame_matches)
    return [
        OperatingPoint(
            threshold=threshold,
            escapes=len(bad_scores) - _count_at_least(bad_scores, threshold * PART_SCORE_TOLERANCE),
            bad_parts=len(bad_scores),
            false_rejects=_count_at_least(good_scores, threshold * PART_SCORE_TOLERANCE),
            good_parts=len(good_scores),
            misses=len(defect_scores) - _count_at_least(defect_scores, threshold),
            defects=len(defect_scores),
            false_alarms_per_frame=_count_at_least(false_positive_scores, threshold) / inspected_count
            if inspected_count
            else None,
        )
        for threshold in thresholds
    ]


def _select_class(labels: np.ndarray, classes: Sequence[str], class_name: str | None) -> np.ndarray:
    return np.array([class_name in (None, name) for name in classes], bool)[labels]


def _count_at_least(scores: Sequence[float], threshold: float) -> int:
    """Compares in float32, as the verdict does."""
    return int(np.count_nonzero(np.array(scores, np.float32) >= threshold))
