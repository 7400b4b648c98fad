"""The text and the page of a calibration."""

from pathlib import Path

from tbm.evaluation.calibration import CalibrationResult
from tbm.evaluation.rates import Rate
from tbm.report.page import write_page
from tbm.report.provenance import format_provenance
from tbm.report.rates import format_rate_notices
from tbm.utils.formatting import format_count, format_percent

CALIBRATION_PAGE_NAME = "calibration.html"


def format_conclusion(calibration: CalibrationResult) -> str:
    """States the threshold and its claim, that the model misses the limit, or how many more bad parts it requires."""
    threshold = calibration.threshold
    if calibration.max_escape_rate is None:
        return f"The threshold is now {threshold.score:g}. It was chosen on these parts: confirm the rates on others."
    claim = (
        f"an escape rate of at most {format_percent(calibration.max_escape_rate)} "
        f"at {format_percent(calibration.rates.confidence)} confidence"
    )
    if threshold.score is not None:
        return f"At threshold {threshold.score:g}, these parts show {claim}."
    actual_count = len(calibration.rates.bad_parts)
    unavoidable_rate = Rate(threshold.unavoidable_escape_count, actual_count, calibration.rates.confidence)
    if unavoidable_rate.value is not None and unavoidable_rate.value >= calibration.max_escape_rate:
        interval = " to ".join(map(format_percent, unavoidable_rate.interval))
        return (
            f"The model misses the limit of {format_percent(calibration.max_escape_rate)} on these parts: at any "
            f"threshold, {unavoidable_rate.failure_count:,} of {format_count(actual_count, 'bad part')} would escape, "
            f"or {format_percent(unavoidable_rate.value)} ({interval} "
            f"at {format_percent(unavoidable_rate.confidence)} confidence). Look at the escapes with `tbm evaluate`, "
            "then improve the model, the mask or the recipe."
        )
    escapes = "no escape"
    if threshold.unavoidable_escape_count:
        escapes = f"the {format_count(threshold.unavoidable_escape_count, 'escape')} that no threshold prevents"
    required_count = threshold.required_bad_part_count
    return (
        f"These parts cannot show {claim}. With {escapes} that takes {format_count(required_count, 'bad part')}, "
        f"and there {'is' if actual_count == 1 else 'are'} {actual_count:,}: "
        f"label {format_count(required_count - actual_count, 'more bad part')}, none of which may escape."
    )


def format_calibration_notices(calibration: CalibrationResult) -> list[str]:
    notices = [*calibration.dataset.notices, *calibration.holdout.notices, *format_rate_notices(calibration.rates)]
    if any(frame.split == "test" for frame in calibration.holdout.frames):
        notices.append("The threshold was chosen on the test split, so `tbm evaluate` now leaves it out of both rates.")
    elif any(frame.split == "test" for frame in calibration.dataset.frames):
        notices.append("The test split is left out, and so stays fit for `tbm evaluate`.")
    return notices


def write_calibration_page(calibration: CalibrationResult, output_directory: Path, model_id: str | None) -> None:
    """`model_id` is that of the calibrated model in `output_directory`, or None if none was written."""
    line = calibration.holdout.line
    provenance = format_provenance(line, calibration.dataset, len(calibration.holdout.frames))
    if model_id is not None:
        provenance["New model"] = f"{model_id}, threshold {calibration.threshold.score:g}, in {output_directory}"
    write_page(
        output_directory / CALIBRATION_PAGE_NAME,
        "calibration.html",
        title="Calibration",
        note=line.recipe.note if line.recipe else None,
        provenance=provenance,
        threshold=calibration.threshold.score,
        conclusion=format_conclusion(calibration),
        rates=calibration.rates,
        max_escape_rate=calibration.max_escape_rate,
        notices=format_calibration_notices(calibration),
    )
