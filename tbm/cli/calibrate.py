from pathlib import Path
from typing import Annotated

import typer

from tbm.cli.options import WORK_DIRS, Device, Format, MaskSpec, RecipeSpec, Runtime
from tbm.errors import TbmError
lazy from tbm.cli.console import track_progress
lazy from tbm.evaluation.calibration import (
    calibrate_model,
    check_output_directory,
    measure_threshold,
    write_calibrated_model,
)
lazy from tbm.labels import load_dataset
lazy from tbm.line import Line
lazy from tbm.report.calibration import (
    CALIBRATION_PAGE_NAME,
    format_calibration_notices,
    format_conclusion,
    write_calibration_page,
)
lazy from tbm.report.rates import format_rates
lazy from tbm.runtime import resolve_model_directory
lazy from tbm.utils.locking import LOCK_FILE, defer_interrupt, lock_output_directory


def calibrate(
    model: Annotated[str, typer.Option(metavar="DIR|demo", help="The model directory. It is not modified.")],
    data: Annotated[Path, typer.Option(metavar="DIR", help="Labelled parts that the model was not trained on.")],
    max_escape: Annotated[
        float | None,
        typer.Option(min=1e-6, max=0.5, help="The maximum fraction of bad parts judged OK, such as 0.02 for 2%."),
    ] = None,
    score: Annotated[
        float | None, typer.Option(min=0.01, max=1, help="Save this threshold, chosen from evaluation.html on --data.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The new model directory.")] = WORK_DIRS / "calibrated",
    confidence: Annotated[float, typer.Option(min=0.5, max=0.999, help="The confidence level of the bound.")] = 0.95,
    recipe: RecipeSpec = None,
    mask: MaskSpec = None,
    runtime: Runtime = "auto",
    device: Device = None,
    label_format: Format = None,
) -> None:
    """Select the threshold that bounds the escape rate, or save a chosen one, in a copy of the model."""
    if (max_escape is None) == (score is None):
        raise TbmError("give either --max-escape, to select a threshold, or --score, to save one")
    model_directory = resolve_model_directory(model)
    # A failed calibration leaves only its page, which the next attempt may replace.
    ignored_names = (CALIBRATION_PAGE_NAME, LOCK_FILE)
    _check_output_option(model_directory, out, ignored_names)
    dataset = load_dataset(data, label_format)
    line = Line.load(model, mask, recipe, runtime=runtime, device=device)
    if max_escape is not None:
        calibration = calibrate_model(line, dataset, max_escape, confidence, track_progress)
    else:
        assert score is not None
        calibration = measure_threshold(line, dataset, score, confidence, track_progress)
    model_id = None
    with lock_output_directory(out), defer_interrupt():
        _check_output_option(model_directory, out, ignored_names)  # A concurrent run may have written a model.
        if calibration.threshold.score is not None:
            store_mask = mask is not None and not line.views
            model_id = write_calibrated_model(calibration, model_directory, out, ignored_names, store_mask)
        write_calibration_page(calibration, out, model_id)
    print(
        *format_calibration_notices(calibration),
        *format_rates(calibration.rates),
        format_conclusion(calibration),
        sep="\n",
    )
    if model_id is None:
        print(f"No model was written. Report: {out / CALIBRATION_PAGE_NAME}")
        raise typer.Exit(1)
    print(f"New model: {out}. Report: {out / CALIBRATION_PAGE_NAME}")


def _check_output_option(model_directory: Path, output_directory: Path, ignored_names: tuple[str, ...]) -> None:
    try:
        check_output_directory(model_directory, output_directory, ignored_names)
    except TbmError as error:
        raise TbmError(f"{error} Choose another --out.") from error
