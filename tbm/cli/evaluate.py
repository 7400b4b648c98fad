import os
import shlex
import subprocess
from pathlib import Path
from typing import Annotated

import typer
lazy from rich import box
lazy from rich.table import Column, Table

from tbm.cli.options import WORK_DIRS, Dense, Device, Format, MaskSpec, RecipeSpec, Runtime, Score
lazy from tbm.cli.console import create_plain_console, track_progress
lazy from tbm.evaluation import Summary
lazy from tbm.labels import load_dataset
lazy from tbm.line import Line
lazy from tbm.report.evaluation import Evaluation, format_class_table, format_evaluation_notices
lazy from tbm.report.page import format_metric
lazy from tbm.report.rates import format_rates
lazy from tbm.utils.formatting import format_count
lazy from tbm.utils.locking import lock_output_directory


def evaluate(
    data: Annotated[Path, typer.Option(metavar="DIR", help="Labelled frames that the model was not trained on.")],
    model: Annotated[str | None, typer.Option(metavar="DIR|demo", help="The model directory.")] = None,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The output directory.")] = WORK_DIRS / "evaluate",
    mask: MaskSpec = None,
    score: Score = None,
    recipe: RecipeSpec = None,
    runtime: Runtime = "auto",
    device: Device = None,
    dense: Dense = False,
    label_format: Format = None,
    patches: Annotated[
        bool, typer.Option("--patches", help="Also compute the TBM paper's mAP on 256x256 patches around the defects.")
    ] = False,
) -> None:
    """Evaluate a model on labelled frames: escapes and false rejects by part, AP, misses and false positives."""
    dataset = load_dataset(data, label_format)
    line = Line.load(model, mask, recipe, score, runtime, dense=dense, device=device)
    with lock_output_directory(out):  # Lock first, so that an unusable directory fails before inference.
        evaluation = Evaluation.run(line, dataset, patches, track_progress)
        options = {"--model": model, "--data": data, "--format": label_format, "--recipe": recipe, "--mask": mask}
        evaluation.write(out, save_command=_format_save_command(options) if model else None)

    summary = evaluation.summary
    headings, *rows = format_class_table(evaluation)
    metric_columns = (Column(heading.replace(" ", "\n"), justify="right", no_wrap=True) for heading in headings[1:])
    table = Table(
        Column(headings[0], overflow="fold"), *metric_columns, box=box.SIMPLE, collapse_padding=True, pad_edge=False
    )
    for row in rows:
        table.add_row(*row)
    console = create_plain_console()
    console.print(table)
    for text in (
        f"{format_count(summary.frames, 'frame')} at threshold {summary.threshold:g}. "
        f"False alarms per frame: {format_metric(summary.false_alarms_per_frame)}.",
        *_format_frame_metrics(summary),
        *format_rates(evaluation.rates),
        *format_evaluation_notices(evaluation),
        f"Report: {out / 'evaluation.html'}",
    ):
        console.print(text, soft_wrap=True)
    if summary.error_frames:
        raise typer.Exit(1)


def _format_frame_metrics(summary: Summary) -> list[str]:
    lines = []
    if summary.clean_frames:
        lines.append(
            f"Clean frames with an alarm: {summary.clean_frames_flagged} of {summary.clean_frames}; "
            f"false alarms per clean frame: {format_metric(summary.false_alarms_per_clean_frame)}."
        )
    if summary.frame_auroc is not None:
        lines.append(f"Frame AUROC: {format_metric(summary.frame_auroc)}; frame AP: {format_metric(summary.frame_ap)}.")
    return lines


def _format_save_command(options: dict[str, str | Path | None]) -> str:
    """Returns a `tbm calibrate` command line that ends in `--score`, quoted for this platform's shell."""
    arguments = ["tbm", "calibrate"]
    for option, value in options.items():
        if value is not None:
            arguments += [option, str(value)]
    arguments.append("--score")
    return subprocess.list2cmdline(arguments) if os.name == "nt" else shlex.join(arguments)
