"""Recall-first selection of the score threshold on validation frames."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from tbm.evaluation.matching import FrameMatches
from tbm.evaluation.metrics import summarise

MISS_COST = 10
"""Cost of one missed defect, in false positives."""
THRESHOLD_MARGIN = 0.7
"""Threshold as a fraction of the lowest retained defect score: an unseen defect can score lower."""
MIN_THRESHOLD = 0.05
MAX_THRESHOLD = 0.5
FALLBACK_THRESHOLD = 0.1
MIN_DEFECT_COUNT = 20
MIN_PART_COUNT = 2


@dataclass(frozen=True)
class Threshold:
    """A selected `score` threshold, and the `reason` that the model card stores for it."""

    score: float
    reason: str


def check_min_sample_size(defect_counts: Iterable[tuple[str, int]]) -> str | None:
    """Returns None if the validation set is large enough, else a phrase with the required and actual sizes.

    `defect_counts` has the part name and the defect count of each frame.
    """
    defective_frames = [(part, count) for part, count in defect_counts if count]
    defect_count = sum(count for _, count in defective_frames)
    part_count = len({part for part, _ in defective_frames})
    if defect_count >= MIN_DEFECT_COUNT and part_count >= MIN_PART_COUNT:
        return None
    return (
        f"takes {MIN_DEFECT_COUNT} validation defects on {MIN_PART_COUNT} parts, "
        f"and validation had {defect_count} on {part_count}"
    )


def select_threshold(frame_matches: Sequence[FrameMatches], truth_classes: Sequence[str]) -> Threshold:
    """Minimizes `MISS_COST` * misses + false positives, then applies `THRESHOLD_MARGIN`."""
    # Exclude defects that never reached the detector: they carry no information about its scores.
    inspected_frames = [matches for matches in frame_matches if matches.inspected]
    scores_by_frame = [matches.best_scores[~matches.is_outside_mask] for matches in inspected_frames]
    if sample_size_error := check_min_sample_size(
        (matches.frame.part, len(scores)) for matches, scores in zip(inspected_frames, scores_by_frame, strict=True)
    ):
        return Threshold(FALLBACK_THRESHOLD, f"a cautious default: choosing one {sample_size_error}")
    defect_scores = np.sort(np.concatenate(scores_by_frame))
    false_positive_scores = np.sort(
        np.concatenate(
            [matches.result.defects.scores[matches.find_false_positives(MIN_THRESHOLD)] for matches in inspected_frames]
        )
    )
    candidate_scores = defect_scores[defect_scores >= MIN_THRESHOLD]
    if not len(candidate_scores):
        reason = f"a cautious default: the model found none of the {len(defect_scores)} validation defects"
        return Threshold(FALLBACK_THRESHOLD, reason)
    thresholds = np.minimum(candidate_scores, MAX_THRESHOLD)
    miss_counts = np.searchsorted(defect_scores, thresholds)
    false_positive_counts = len(false_positive_scores) - np.searchsorted(false_positive_scores, thresholds)
    # On a tie, argmin returns the lowest score, which has the highest recall.
    min_retained_score = float(candidate_scores[(MISS_COST * miss_counts + false_positive_counts).argmin()])
    score = round(min(max(THRESHOLD_MARGIN * min_retained_score, MIN_THRESHOLD), MAX_THRESHOLD), 3)
    summary = summarise(frame_matches, truth_classes, score)
    return Threshold(
        score,
        f"recall first, with a margin below the weakest defect worth keeping ({min_retained_score:.2f}): finds "
        f"{summary.total.found} of {summary.total.defects} validation defects; false alarms: {summary.false_alarms} "
        f"in {len(inspected_frames)} frames",
    )
