"""Part-level escape and false-reject rates: each part's verdict against its ground truth, at any threshold."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tbm.evaluation.matching import FrameMatches
from tbm.evaluation.rates import DEFAULT_CONFIDENCE, Rate
from tbm.line import Line
from tbm.pipeline.inspector import Inspector
from tbm.recipe import judge_frames
from tbm.structures.result import Reason, Result, Verdict
from tbm.tiling.wraparound import merge_across_seam


@dataclass(frozen=True)
class PartResult:
    """The ground truth and the verdict of one part.

    Attributes:
        is_bad: Its ground-truth defects violate the recipe.
        is_complete: Every view is present and was inspected.
        max_reject_threshold: The highest threshold at which the verdict is not OK; 0 if none, infinity if all.
        has_true_positive: A detection that counted towards the verdict matches a ground-truth defect.
    """

    name: str
    is_bad: bool
    verdict: Verdict
    is_complete: bool
    max_reject_threshold: float
    has_true_positive: bool
    files: tuple[str, ...]

    def to_record(self) -> dict[str, Any]:
        return {"part": self.name, "bad": self.is_bad, "verdict": self.verdict.value, "files": list(self.files)}


@dataclass(frozen=True)
class PartRates:
    """An escape is a bad part with the verdict OK. A false reject is a good part with any other verdict.

    An incomplete bad part is rejected regardless of the model, so `bad_parts` excludes it.
    """

    parts: tuple[PartResult, ...]
    confidence: float = DEFAULT_CONFIDENCE

    @property
    def bad_parts(self) -> list[PartResult]:
        return [part for part in self.parts if part.is_bad and part.is_complete]

    @property
    def good_parts(self) -> list[PartResult]:
        return [part for part in self.parts if not part.is_bad]

    @property
    def escaped_parts(self) -> list[PartResult]:
        return [part for part in self.bad_parts if part.verdict is Verdict.OK]

    @property
    def false_reject_parts(self) -> list[PartResult]:
        return [part for part in self.good_parts if part.verdict is not Verdict.OK]

    @property
    def escape_rate(self) -> Rate:
        return Rate(len(self.escaped_parts), len(self.bad_parts), self.confidence)

    @property
    def false_reject_rate(self) -> Rate:
        return Rate(len(self.false_reject_parts), len(self.good_parts), self.confidence)

    @property
    def incomplete_bad_count(self) -> int:
        return sum(part.is_bad and not part.is_complete for part in self.parts)

    @property
    def incomplete_good_count(self) -> int:
        return sum(part.verdict is Verdict.ERROR for part in self.good_parts)

    @property
    def unmatched_reject_count(self) -> int:
        """The number of bad parts that were rejected without a true positive."""
        return sum(part.verdict is not Verdict.OK and not part.has_true_positive for part in self.bad_parts)

    def compute_curve(self) -> list[tuple[float, int, int]]:
        """Returns (threshold, escape count, false-reject count) at each threshold above which a count changes."""
        bad_scores = np.sort([part.max_reject_threshold for part in self.bad_parts])
        good_scores = np.sort([part.max_reject_threshold for part in self.good_parts])
        thresholds = np.unique(np.minimum([1, *bad_scores[bad_scores > 0], *good_scores[good_scores > 0]], 1))
        escape_counts = bad_scores.searchsorted(thresholds)
        false_reject_counts = len(good_scores) - good_scores.searchsorted(thresholds)
        return list(zip(thresholds.tolist(), escape_counts.tolist(), false_reject_counts.tolist(), strict=True))

    def to_record(self) -> dict[str, Any]:
        keys = ("threshold", "escapes", "false_rejects")
        return {
            "escapes": self.escape_rate.to_record(),
            "false_rejects": self.false_reject_rate.to_record(),
            "curve": [dict(zip(keys, point, strict=True)) for point in self.compute_curve()],
            "verdicts": [part.to_record() for part in self.parts],
        }


def evaluate_parts(
    line: Line,
    frame_matches: Sequence[FrameMatches],
    truth_classes: Sequence[str],
    swept_views: Collection[str | None] | None = None,
    score: float | None = None,
) -> tuple[PartResult, ...]:
    """Groups the frames by part and judges each part.

    Only the `swept_views` (default: all) use `score` and vary along the curve; the others keep their threshold.
    """
    matches_by_part = defaultdict(list)
    for matches in frame_matches:
        matches_by_part[matches.frame.part].append(matches)
    return tuple(
        _evaluate_part(line, part_matches, truth_classes, swept_views, score)
        for part_matches in matches_by_part.values()
    )


def _evaluate_part(
    line: Line,
    part_matches: Sequence[FrameMatches],
    truth_classes: Sequence[str],
    swept_views: Collection[str | None] | None,
    score: float | None,
) -> PartResult:
    judged_results = []
    reject_thresholds = []
    is_bad = False
    has_true_positive = False
    for matches in part_matches:
        result = matches.unsplit_result or matches.result
        if not matches.inspected:
            judged_results.append(result)
            is_bad |= bool(len(matches.frame.labels))
            continue
        inspector = line.get_inspector(result.view)
        is_swept = swept_views is None or result.view in swept_views
        threshold = score if is_swept and score is not None else inspector.score
        judged_results.append(inspector.policy.judge_result(result, threshold))
        if is_swept:
            reject_thresholds.append(_find_max_reject_threshold(inspector, result))
        else:
            reject_thresholds.append(0 if judged_results[-1].verdict is Verdict.OK else math.inf)
        is_bad |= _violates_recipe(inspector, matches, truth_classes)
        matched_scores = matches.result.defects.scores[matches.matched_pairs[:, 1]]
        has_true_positive |= bool((matched_scores >= inspector.policy.get_review_score(threshold)).any())
    verdict = judge_frames(line.views, [(result.view, result.file, result.verdict) for result in judged_results])[0]
    is_complete = verdict is not Verdict.ERROR and not any(matches.result.doubt for matches in part_matches)
    return PartResult(
        name=part_matches[0].frame.part,
        is_bad=is_bad,
        verdict=verdict,
        is_complete=is_complete,
        max_reject_threshold=max(reject_thresholds) if is_complete else math.inf,
        has_true_positive=has_true_positive,
        files=tuple(matches.frame.name for matches in part_matches),
    )


def _find_max_reject_threshold(inspector: Inspector, result: Result) -> float:
    # Scale by 1 - 1e-6, so that rounding cannot raise a threshold above the score that it derives from.
    breakpoints = np.unique(result.defects.scores).astype(float) / inspector.policy.get_review_score(1) * (1 - 1e-6)
    thresholds = [*breakpoints.tolist(), math.inf]
    first_ok_index = bisect_left(
        thresholds, True, key=lambda threshold: inspector.policy.judge_result(result, threshold).verdict is Verdict.OK
    )
    return thresholds[first_ok_index - 1] if first_ok_index else 0.0


def judge_ground_truth(inspector: Inspector, matches: FrameMatches, truth_classes: Sequence[str]) -> Result:
    """Returns the unmasked ground truth of an inspected frame as a result, with a reason for each NOK violation.

    Without a recipe, every defect is one.
    """
    result = matches.result
    ground_truth = matches.frame.truth()
    if result.wrap:
        ground_truth = merge_across_seam(ground_truth, result.frame_wh, result.wrap)
    result = replace(result, defects=ground_truth, classes=tuple(truth_classes), threshold=0)
    if inspector.rules is None:
        reasons = [Reason(Verdict.NOK, None, "no defect is allowed", (index,)) for index in range(len(ground_truth))]
    else:
        result = inspector.rules.add_measurements(result)
        reasons = [reason for reason in inspector.rules.find_violations(result) if reason.verdict is Verdict.NOK]
    return replace(result, verdict=Verdict.NOK if reasons else Verdict.OK, reasons=tuple(reasons))


def _violates_recipe(inspector: Inspector, matches: FrameMatches, truth_classes: Sequence[str]) -> bool:
    if inspector.rules is None or not len(matches.frame.labels):
        return bool(len(matches.frame.labels))
    return judge_ground_truth(inspector, matches, truth_classes).verdict is Verdict.NOK
