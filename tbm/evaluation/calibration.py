"""Calibration of the threshold to a maximum escape rate.

Searching for the highest threshold whose bound holds needs no multiple-testing correction: escapes are monotonic in
the threshold, so this is the usual tolerance bound on an order statistic. The bound also holds at any lower threshold.
"""

import math
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tbm.errors import TbmError
from tbm.evaluation.holdout import HoldoutSet, ProgressTracker, select_holdout_set
from tbm.evaluation.parts import PartRates, evaluate_parts
from tbm.evaluation.rates import compute_max_failure_count, compute_min_part_count
from tbm.labels import Dataset
from tbm.line import Line
from tbm.runtime import MIN_SCORE
from tbm.runtime.card import CARD_FILE


@dataclass(frozen=True)
class ThresholdCalibration:
    """The calibrated `score` threshold, or None if there are fewer than `required_bad_part_count` bad parts.

    `unavoidable_escape_count` is the number of bad parts that escape at every threshold.
    """

    score: float | None
    required_bad_part_count: int = 0
    unavoidable_escape_count: int = 0


@dataclass(frozen=True)
class CalibrationResult:
    """`views` use the calibrated model. `rates` are at the new threshold, or at the current one if there is none.

    `max_escape_rate` is None if the user chose the threshold.
    """

    dataset: Dataset
    holdout: HoldoutSet
    views: tuple[str | None, ...]
    max_escape_rate: float | None
    threshold: ThresholdCalibration
    rates: PartRates


def calibrate_threshold(rates: PartRates, max_escape_rate: float, current_threshold: float = 1) -> ThresholdCalibration:
    """Selects a threshold whose escape rate has an upper bound <= `max_escape_rate`.

    It exceeds `current_threshold` only if that avoids a false reject.
    """
    bad_scores = sorted(min(part.max_reject_threshold, 1) for part in rates.bad_parts)
    unavoidable_count = sum(score < MIN_SCORE for score in bad_scores)
    required_count = compute_min_part_count(max_escape_rate, unavoidable_count, rates.confidence)
    max_escape_count = compute_max_failure_count(max_escape_rate, len(bad_scores), rates.confidence)
    if max_escape_count < unavoidable_count:
        return ThresholdCalibration(None, required_count, unavoidable_count)
    # A lower threshold adds no false reject down to the next good part's score. Use the midpoint between that score
    # and the lowest bad part's score above it.
    max_threshold = bad_scores[max_escape_count]
    good_scores = [part.max_reject_threshold for part in rates.good_parts]
    lower_score = max([MIN_SCORE, *(score for score in good_scores if score < max_threshold)])
    upper_score = min([max_threshold, *(score for score in bad_scores if score > lower_score)])
    threshold = math.floor((lower_score + upper_score) / 2 * 1e5) / 1e5
    if current_threshold > lower_score:
        threshold = min(threshold, current_threshold)
    return ThresholdCalibration(threshold, required_count, unavoidable_count)


def calibrate_model(
    line: Line, dataset: Dataset, max_escape_rate: float, confidence: float, progress: ProgressTracker = iter
) -> CalibrationResult:
    """Calibrates the line's default model on the held-out frames outside the test split.

    Views with a separate model in the recipe contribute to the part verdicts and keep their threshold.
    """
    frames = [frame for frame in dataset.frames if frame.split != "test"]
    if not frames:
        raise TbmError(f"{dataset.root}: every frame is in the test split, which is never used to select a threshold")
    views = _get_default_model_views(line)
    holdout = select_holdout_set(line, dataset, frames)
    frame_matches = [matches for matches, _ in holdout.inspect_frames(progress)]
    rates = PartRates(evaluate_parts(line, frame_matches, dataset.classes, views), confidence)
    threshold = calibrate_threshold(rates, max_escape_rate, line.get_inspector(views[0]).score)
    if threshold.score is not None:
        rates = PartRates(evaluate_parts(line, frame_matches, dataset.classes, views, threshold.score), confidence)
    return CalibrationResult(dataset, holdout, views, max_escape_rate, threshold, rates)


def measure_threshold(
    line: Line, dataset: Dataset, score: float, confidence: float, progress: ProgressTracker = iter
) -> CalibrationResult:
    """Measures the rates at a `score` threshold that the user chose from an evaluation of `dataset`.

    It uses the frames of that evaluation, even a test split, so that the new model's card lists them as tuning frames.
    """
    views = _get_default_model_views(line)
    holdout = select_holdout_set(line, dataset, dataset.evaluation_frames())
    frame_matches = [matches for matches, _ in holdout.inspect_frames(progress)]
    rates = PartRates(evaluate_parts(line, frame_matches, dataset.classes, views, score), confidence)
    return CalibrationResult(dataset, holdout, views, None, ThresholdCalibration(score), rates)


def _get_default_model_views(line: Line) -> tuple[str | None, ...]:
    return tuple(view for view in line.inspectors if not (line.recipe and line.recipe.get_view(view).model))


def check_output_directory(model_directory: Path, output_directory: Path, ignored_names: Collection[str]) -> None:
    """Raises TbmError if `output_directory` is inside `model_directory` or has a file not in `ignored_names`."""
    if output_directory.resolve().is_relative_to(model_directory.resolve()):
        raise TbmError(f"{output_directory}: is inside the source model directory.")
    if output_directory.exists() and any(path.name not in ignored_names for path in output_directory.iterdir()):
        raise TbmError(f"{output_directory}: is not empty, and a model directory is never overwritten.")


def write_calibrated_model(
    calibration: CalibrationResult,
    model_directory: Path,
    output_directory: Path,
    ignored_names: Collection[str],
    store_mask: bool = False,
) -> str:
    """Copies the model, except `ignored_names`, with the calibrated threshold in its card. Returns the new model id.

    With `store_mask`, the mask used for the calibration replaces the card's.
    """
    line = calibration.holdout.line
    inspector = line.get_inspector(calibration.views[0])
    card = inspector.card
    assert card is not None
    fingerprints = card.training.get("fingerprints") or {}
    threshold_fingerprints = sorted({*fingerprints.get("threshold", ()), *calibration.holdout.fingerprints})
    record = {
        "data": calibration.dataset.root.resolve().name,
        "recipe": line.recipe_id,
        "max_escape": calibration.max_escape_rate,
        "escapes": calibration.rates.escape_rate.to_record(),
        "false_rejects": calibration.rates.false_reject_rate.to_record(),
    }
    updates: dict[str, Any] = {
        "score": calibration.threshold.score,
        "training": card.training | {"fingerprints": fingerprints | {"threshold": threshold_fingerprints}},
        "validation": card.validation | {"calibration": record},
    }
    if store_mask:
        updates["mask"] = inspector.mask
    card = card.model_copy(update=updates)
    shutil.copytree(
        model_directory, output_directory, ignore=shutil.ignore_patterns(CARD_FILE, *ignored_names), dirs_exist_ok=True
    )
    card.write(output_directory)  # Written last, so that a directory with a card is complete.
    return card.id
