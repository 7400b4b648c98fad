"""Accuracy checks of inference optimizations (cascade screen, reduced precision) against dense float32 inference."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from tbm.evaluation.matching import FrameMatches
from tbm.evaluation.metrics import SIZE_BIN_NAMES, assign_size_bins, summarise
from tbm.evaluation.threshold import check_min_sample_size
from tbm.runtime import MIN_SCORE
from tbm.runtime.card import OptimizationCheck

MAX_MAP50_DROP = 0.005
MAX_SCORE_JITTER = 0.05
"""Maximum score change from rounding. A false positive this close to the threshold can cross it."""
SCREEN_THRESHOLD_MARGIN = 0.1
"""Screen threshold as a fraction of its lowest defect score. It is small because no later stage recovers a miss."""
MIN_SCREEN_DEFECT_SCORE = 3 * MIN_SCORE
"""Below this screen score on a defect, no threshold leaves a margin."""
MAX_SCREEN_THRESHOLD = 0.05


def select_screen_threshold(
    dense_matches: Sequence[FrameMatches], screen_matches: Sequence[FrameMatches], score: float
) -> float | None:
    """Selects the threshold from the screen's scores on the defects that dense inference detects at `score`.

    Returns None if one of those scores is below `MIN_SCREEN_DEFECT_SCORE`.
    """
    pairs = zip(dense_matches, screen_matches, strict=False)
    min_score = min(
        (screen.best_scores[~dense.find_misses(score)].min(initial=1) for dense, screen in pairs), default=1
    )
    if min_score < MIN_SCREEN_DEFECT_SCORE:
        return None
    return round(min(max(SCREEN_THRESHOLD_MARGIN * float(min_score), MIN_SCORE), MAX_SCREEN_THRESHOLD), 3)


def check_accuracy_regression(
    dense_matches: Sequence[FrameMatches],
    optimized_matches: Sequence[FrameMatches],
    classes: Sequence[str],
    score: float,
) -> OptimizationCheck:
    """Passes if the optimization loses no defect, worsens no verdict and lowers mAP50 by at most `MAX_MAP50_DROP`.

    Args:
        dense_matches: The baseline, from dense float32 inference.
        optimized_matches: The same frames, or a prefix of them, with the optimization.
        classes: The ground-truth class names.
        score: The model's threshold.
    """
    dense_matches = dense_matches[: len(optimized_matches)]
    pairs = list(zip(dense_matches, optimized_matches, strict=True))
    lost_counts = Counter(
        SIZE_BIN_NAMES[size_bin]
        for dense, optimized in pairs
        for size_bin in assign_size_bins(optimized.frame.xyxy[~dense.find_misses(score) & optimized.find_misses(score)])
    )
    changed_count = sum(_has_verdict_changed(dense, optimized, score) for dense, optimized in pairs)
    dense_map50 = _compute_map50(dense_matches, classes, score)
    optimized_map50 = _compute_map50(optimized_matches, classes, score)
    regressions = [f"lost {count} of the defects of {bin_name}" for bin_name, count in lost_counts.items()]
    if changed_count:
        regressions.append(f"changed {changed_count} of {len(pairs)} verdicts")
    if optimized_map50 < dense_map50 - MAX_MAP50_DROP:
        regressions.append(f"lowered mAP50 from {dense_map50:.3f} to {optimized_map50:.3f}")
    if regressions:
        return OptimizationCheck(passed=False, reason=", ".join(regressions))
    detected_counts = [(dense.frame.part, int(np.count_nonzero(~dense.find_misses(score)))) for dense in dense_matches]
    if sample_size_error := check_min_sample_size(detected_counts):
        return OptimizationCheck(passed=False, reason=f"checking it {sample_size_error} that the model finds")
    defect_count = sum(count for _, count in detected_counts)
    return OptimizationCheck(
        passed=True,
        reason=f"lost none of {defect_count} defects in {len(pairs)} frames; "
        f"mAP50 {dense_map50:.3f} to {optimized_map50:.3f}",
    )


def _compute_map50(frame_matches: Sequence[FrameMatches], classes: Sequence[str], score: float) -> float:
    if not frame_matches:
        return 0
    return summarise(frame_matches, classes, score).map50 or 0


def _has_verdict_changed(dense: FrameMatches, optimized: FrameMatches, score: float) -> bool:
    """A clean frame may lose a false positive, and may gain one that was already within rounding of the threshold."""
    if dense.inspected != optimized.inspected:
        return True
    dense_score = float(dense.result.defects.scores.max(initial=-1))
    optimized_score = float(optimized.result.defects.scores.max(initial=-1))
    if (dense_score >= score) == (optimized_score >= score):
        return False
    is_tolerated = abs(dense_score - optimized_score) <= MAX_SCORE_JITTER or dense_score >= score
    return bool(len(dense.frame.xyxy)) or not is_tolerated
