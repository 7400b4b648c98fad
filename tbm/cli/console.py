"""Console output shared by the commands that inspect frames."""

import sys
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import typer
lazy from rich import box
lazy from rich.console import Console
lazy from rich.progress import track
lazy from rich.table import Column, Table

from tbm.structures.result import Result, Verdict
lazy from tbm.report.outputs import Outputs

GENERATED_FRAMES_NOTICE = "These frames are generated. Results on them say nothing about real parts."


def create_plain_console() -> Console:
    """Returns a console that prints class and file names verbatim, without interpreting markup."""
    return Console(markup=False, emoji=False, highlight=False)


def track_progress[Item](items: Sequence[Item]) -> Iterable[Item]:
    """Iterates over `items`, with a progress bar if stdout is a terminal."""
    console = create_plain_console()
    return track(items, "Inspecting", console=console, transient=True, disable=not console.is_terminal)


def format_defect_counts(result: Result) -> str:
    """Returns the defect count of each class, most frequent first, for example `2 pit, 1 scratch`."""
    counts = Counter(result.classes[label] for label in result.defects.labels)
    return ", ".join(f"{count} {name}" for name, count in counts.most_common())


def print_result(result: Result) -> None:
    if result.verdict is Verdict.ERROR:
        print(f"{result.verdict:6} {result.error}", file=sys.stderr)
    else:
        reasons = map(str, result.reasons) if result.recipe else ()
        details = "; ".join(filter(None, (format_defect_counts(result), *reasons, *result.notices)))
        print(f"{result.verdict:6} {result.file}  {details}".rstrip())


def print_parts_table(parts: Sequence[Mapping[str, Any]], views: Sequence[str]) -> None:
    """Prints one row per record of parts.jsonl: the part's verdict, each view's verdict and the violated rules."""
    columns = [Column(heading, no_wrap=True) for heading in ("Part", "Verdict", *views)]
    table = Table(*columns, Column("Why", overflow="fold"), box=box.SIMPLE_HEAD, collapse_padding=True, pad_edge=False)
    for part in parts:
        verdicts = [" ".join(frame["verdict"] for frame in part["frames"] if frame["view"] == view) for view in views]
        rule_names = dict.fromkeys(reason.partition(": ")[0] for frame in part["frames"] for reason in frame["reasons"])
        table.add_row(part["part"], part["verdict"], *verdicts, ", ".join(rule_names))
    create_plain_console().print(table)


def print_totals_and_exit_on_error(outputs: Outputs, output_directory: Path) -> None:
    """Prints the verdict totals and the report's path. Exits with status 1 if any frame's verdict is ERROR."""

    def format_totals(counts: Mapping[Verdict, int]) -> str:
        return ", ".join(f"{counts[verdict]} {verdict}" for verdict in Verdict if counts.get(verdict))

    part_counts = Counter(part["verdict"] for part in outputs.parts)
    prefix = f"Parts: {format_totals(part_counts)}. Frames: " if part_counts else ""
    print(f"{prefix}{format_totals(outputs.counts)}. Report: {output_directory / 'report.html'}")
    if outputs.counts[Verdict.ERROR]:
        raise typer.Exit(1)
