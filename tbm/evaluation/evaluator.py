"""Evaluation of a model on a labelled data set."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tbm.evaluation.holdout import HoldoutSet, ProgressTracker, select_holdout_set
from tbm.evaluation.matching import FrameMatches
from tbm.evaluation.metrics import Summary, summarise
from tbm.evaluation.parts import PartRates, evaluate_parts
from tbm.evaluation.patches import PatchEvaluator
from tbm.evaluation.sweep import OperatingPoint, sweep_thresholds
from tbm.labels import Dataset
from tbm.line import Line


@dataclass(frozen=True)
class EvaluationResult:
    """`outcomes` and `thresholds` have one item per frame. `patches` has the patch-level metrics, if requested."""

    holdout: HoldoutSet
    dataset: Dataset
    outcomes: list[FrameMatches]
    thresholds: list[float]
    summary: Summary
    rates: PartRates
    patches: dict[str, Any] | None

    @cached_property
    def sweeps(self) -> dict[str | None, list[OperatingPoint]]:
        """The operating points of all classes together, under None, and of each class."""
        line = self.holdout.line
        return {
            name: sweep_thresholds(line, self.outcomes, self.dataset.classes, self.rates, name)
            for name in dict.fromkeys((None, *line.classes, *self.summary.classes))
        }

    def list_misses(self) -> list[dict[str, Any]]:
        """Returns the `misses` array of metrics.json."""
        return [
            {
                "file": matches.frame.name,
                "label": self.dataset.classes[matches.frame.labels[index]],
                "xyxy": [round(coordinate, 2) for coordinate in matches.frame.xyxy[index].tolist()],
                "outside_mask": bool(matches.is_outside_mask[index]),
                "stopped_as_anomaly": bool(matches.best_anomaly_scores[index] >= threshold),
            }
            for matches, threshold in zip(self.outcomes, self.thresholds, strict=True)
            for index in np.flatnonzero(matches.find_misses(threshold))
        ]

    def list_errors(self) -> list[dict[str, Any]]:
        """Returns the `errors` array of metrics.json."""
        return [
            {"file": matches.frame.name, "error": matches.result.error, "defects": len(matches.frame.xyxy)}
            for matches in self.outcomes
            if not matches.inspected
        ]


def evaluate_model(
    line: Line,
    dataset: Dataset,
    include_patches: bool = False,
    progress: ProgressTracker = iter,
) -> EvaluationResult:
    """Inspects each held-out frame once, at the minimum score, and computes the metrics at each view's threshold."""
    holdout = select_holdout_set(line, dataset, dataset.evaluation_frames())
    patch_evaluator = PatchEvaluator(line, dataset.classes) if include_patches else None
    frame_matches = []
    thresholds = []
    for matches, _ in holdout.inspect_frames(progress):
        threshold = line.get_inspector_or_default(matches.result.view).score
        frame_matches.append(matches)
        thresholds.append(threshold)
        if patch_evaluator:
            patch_evaluator.add_frame(matches)
    independent_matches = [matches for matches in frame_matches if matches.frame.part not in holdout.tuning_parts]
    return EvaluationResult(
        holdout=holdout,
        dataset=dataset,
        outcomes=frame_matches,
        thresholds=thresholds,
        summary=summarise(frame_matches, dataset.classes, thresholds),
        rates=PartRates(evaluate_parts(line, independent_matches, dataset.classes)),
        patches=patch_evaluator.compute_metrics() if patch_evaluator else None,
    )
