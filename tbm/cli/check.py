from pathlib import Path
from typing import Annotated

import typer
lazy from rich import box
lazy from rich.table import Column, Table

from tbm.cli.options import WORK_DIRS, Device, Format, LabelledData, MaskSpec
lazy from tbm.cli.console import create_plain_console, track_progress
lazy from tbm.labels import check_dataset, scan_dataset
lazy from tbm.line import Line
lazy from tbm.masking import load_mask
lazy from tbm.report.check import CLASS_HEADINGS, CheckReport
lazy from tbm.utils.locking import lock_output_directory

MAX_PRINTED_SUSPICIONS = 20


def check(
    data: LabelledData,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The output directory for check.html.")] = WORK_DIRS
    / "check",
    label_format: Format = None,
    model: Annotated[
        str | None, typer.Option(metavar="DIR|demo", help="Rank likely wrong and missing labels with this model.")
    ] = None,
    mask: MaskSpec = None,
    device: Device = None,
) -> None:
    """Validate a data set, print its statistics and issues, and list every label on a page."""
    line = Line.load(model, mask, device=device) if model else None
    loaded_mask = load_mask(mask) if mask and not model else None
    dataset = check_dataset(scan_dataset(data, label_format))
    with lock_output_directory(out):
        report = CheckReport(dataset, out, line, loaded_mask, track_progress)
        page_path = report.write_html()
    console = create_plain_console()
    for heading, value in report.format_overview().items():
        console.print(f"{heading + ':':8}{value}", soft_wrap=True)
    if rows := report.format_class_rows():
        value_columns = (Column(heading, justify="right") for heading in CLASS_HEADINGS[1:])
        table = Table(Column(CLASS_HEADINGS[0], overflow="fold"), *value_columns, box=box.SIMPLE, pad_edge=False)
        for row in rows:
            table.add_row(*row)
        console.print(table)
    for issue in report.issues:
        console.print(f"{'error' if issue.fatal else 'note'}: {issue}", soft_wrap=True)
    if model:
        suspicions = report.format_suspicions()
        console.print(f"Likely label errors: {len(suspicions):,}. The page has all of them, most likely first.")
        for rank, text in enumerate(suspicions[:MAX_PRINTED_SUSPICIONS], 1):
            console.print(f"{rank:2}. {text}", soft_wrap=True)
    console.print(f"Page: {page_path}", soft_wrap=True)
    if any(issue.fatal for issue in report.issues):
        raise typer.Exit(1)
