"""From a frame's defects to its verdict."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tbm.recipe.rules import Rules
from tbm.structures.result import VERDICTS_BY_SEVERITY, Reason, Result, Verdict

ANOMALY_REASON = "the surface is unlike good surface, and no taught defect explains it"


@dataclass(frozen=True)
class VerdictPolicy:
    """Without `rules`, any defect is NOK. A model that is not `is_model_validated` passes no frame.

    `reviewed_label` is the anomaly class of a model that also has taught classes. Unless a rule names that class, an
    anomaly gives REVIEW and not NOK.
    """

    rules: Rules | None = None
    is_model_validated: bool = True
    reviewed_label: int | None = None

    def get_review_score(self, threshold: float) -> float:
        """Returns the lowest score that is reported at `threshold`: with rules, the bottom of their review band."""
        return self.rules.get_review_score(threshold) if self.rules else threshold

    def add_measurements(self, result: Result) -> Result:
        return self.rules.add_measurements(result) if self.rules else result

    def judge_result(self, result: Result, threshold: float) -> Result:
        """Returns `result` with its verdict at `threshold`, which may exceed the one that it was inspected at."""
        result = replace(result, threshold=threshold)
        reasons = self.rules.find_violations(result) if self.rules else _reject_any_defect(result, self.reviewed_label)
        reasons = tuple(sorted(map(partial(self._downgrade_anomaly, result), reasons), key=_get_severity))
        if result.doubt and all(reason.text == ANOMALY_REASON for reason in reasons):
            return convert_to_error(result, result.doubt)
        if not reasons and result.defects.capped:
            reasons = (Reason(Verdict.REVIEW, None, "not every defect could be listed"),)
        if not reasons and not self.is_model_validated:
            reasons = (Reason(Verdict.REVIEW, None, "this model found none of its own labelled defects: train longer"),)
        return replace(result, verdict=reasons[0].verdict if reasons else Verdict.OK, reasons=reasons)

    def _downgrade_anomaly(self, result: Result, reason: Reason) -> Reason:
        if reason.rule is None and (result.defects.labels[list(reason.defects)] == self.reviewed_label).all():
            return replace(reason, verdict=Verdict.REVIEW, text=ANOMALY_REASON)
        return reason


def _get_severity(reason: Reason) -> int:
    return VERDICTS_BY_SEVERITY.index(reason.verdict)


def convert_to_error(result: Result, cause: str) -> Result:
    """Returns an ERROR that keeps only what identifies the frame of `result`, and its quality measurements."""
    return Result(
        result.file,
        result.model,
        result.classes,
        Verdict.ERROR,
        error=f"{result.file}: {cause}",
        view=result.view,
        recipe=result.recipe,
        quality=result.quality,
    )


def _reject_any_defect(result: Result, reviewed_label: int | None) -> tuple[Reason, ...]:
    is_reported = result.defects.scores >= result.threshold
    is_reviewed = result.defects.labels == reviewed_label
    groups = (tuple(np.flatnonzero(is_reported & selection).tolist()) for selection in (~is_reviewed, is_reviewed))
    return tuple(
        Reason(Verdict.NOK, None, "without a recipe, no defect is allowed", indices) for indices in groups if indices
    )
