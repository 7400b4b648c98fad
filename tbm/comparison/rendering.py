"""Renders stored result rows as Markdown tables, a CSV file and a plot of accuracy against latency."""

import csv
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

lazy from matplotlib.figure import Figure

from tbm.comparison.rows import ResultRow, read_tables
from tbm.comparison.tables import GENERATED_DIRECTORY_PREFIX
from tbm.report.spreadsheet import escape_spreadsheet_text

NOT_TRAINED = "not trained"
INTRODUCTION = "Written by `tbm compare --render` from stored rows. `ms` is the inference latency per full frame."
MARKERS = "os^"
COLORS_PER_MARKER = 10
"""The length of matplotlib's default colour cycle."""


def render_results(results_directory: Path, markdown_path: Path) -> None:
    """Writes the rows in `results_directory` to `markdown_path`, and to a CSV and a PNG file with the same stem."""
    tables = read_tables(results_directory)
    plot_path = markdown_path.with_suffix(".png")
    markdown_path.parent.mkdir(parents=True, exist_ok=True)
    lines = ["# Results", "", INTRODUCTION]
    for name, rows in tables.items():
        lines += [
            "",
            f"## {_escape_markdown(name)}",
            "",
            _describe_conditions(rows),
            "",
            *_format_markdown_table([_format_cells(row) for row in rows]),
        ]
    if _write_plot(tables, plot_path):
        lines += ["", f"![mAP50 against latency per frame]({quote(plot_path.name)})"]
    markdown_path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    records = [
        {"Table": name, **_format_cells(row), **_get_provenance(row)} for name, rows in tables.items() for row in rows
    ]
    with markdown_path.with_suffix(".csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, _get_headings(records), extrasaction="ignore")
        writer.writeheader()
        writer.writerows({key: escape_spreadsheet_text(cell) for key, cell in record.items()} for record in records)


def _format_cells(row: ResultRow) -> dict[str, str]:
    """Returns the row's cell texts by column heading. A missing value is an empty string."""
    cells = {"Model": row.label, "Seed": str(row.seed), "Training": row.budget or NOT_TRAINED}
    cells |= {"Patches": _format_decimal(row.patches, 0), "Start": "ImageNet" if row.pretrained else "scratch"}
    cells |= {"Parameters (M)": _format_decimal(row.parameters / 1e6, 2), "GFLOPs": _format_decimal(row.gflops, 1)}
    cells["ms"] = _format_decimal(row.milliseconds, 0)
    if metrics := row.figures:
        cells |= {"mAP50": _format_decimal(metrics.map50, 3), "mAP50:95": _format_decimal(metrics.map50_95, 3)}
        cells["Patch mAP50"] = _format_decimal(metrics.patch_map50, 3)
        cells["Frames refused"] = _format_decimal(metrics.error_frames or None, 0)
        cells |= {f"AP50 {name}": _format_decimal(ap50, 3) for name, ap50 in metrics.ap50.items()}
    return cells


def _get_provenance(row: ResultRow) -> dict[str, str]:
    provenance = {"Data": row.data, "Test": row.test, "Mask": row.mask, "Hardware": row.hardware, "Commit": row.commit}
    return {key: value or "" for key, value in provenance.items()}


def _format_decimal(value: float | None, decimals: int) -> str:
    return "" if value is None else f"{value:.{decimals}f}"


def _get_headings(records: Sequence[Mapping[str, str]]) -> list[str]:
    """Returns the keys that are non-empty in at least one record, in order of first appearance."""
    all_keys = dict.fromkeys(key for record in records for key in record)
    return [key for key in all_keys if any(record.get(key) for record in records)]


def _escape_markdown(text: str) -> str:
    """Collapses whitespace in user-supplied `text`, and escapes its Markdown and HTML metacharacters."""
    return re.sub(r"[\\`*\[\]<>|&]|\b_|_\b", r"\\\g<0>", " ".join(text.split()))


def _describe_conditions(rows: Sequence[ResultRow]) -> str:
    """Returns the paragraph above a table: its data sets, mask and hardware."""

    def join_distinct(values: Iterable[str]) -> str:
        return "; ".join(map(_escape_markdown, dict.fromkeys(values)))

    sentences = [
        f"Training frames: {join_distinct(row.data for row in rows)}.",
        f"Test frames: {join_distinct(row.test for row in rows)}.",
    ]
    if any(row.test.startswith(GENERATED_DIRECTORY_PREFIX) for row in rows):
        sentences.append("These are generated, and prove nothing about real liners.")
    if masks := join_distinct(row.mask for row in rows if row.mask):
        sentences.append(f"Mask, where a row has one: {masks}.")
    sentences.append(f"Hardware: {join_distinct(row.hardware for row in rows)}.")
    if job_counts := join_distinct(str(row.jobs) for row in rows if row.jobs > 1):
        sentences.append(f"{job_counts} runs trained in parallel; each was timed alone.")
    return " ".join(sentences)


def _format_markdown_table(records: Sequence[Mapping[str, str]]) -> list[str]:
    headings = _get_headings(records)
    cells = [list(map(_escape_markdown, headings)), ["---"] + ["---:"] * (len(headings) - 1)]
    cells += [[_escape_markdown(record.get(heading, "")) for heading in headings] for record in records]
    return [f"| {' | '.join(row_cells)} |" for row_cells in cells]


def _write_plot(tables: Mapping[str, Sequence[ResultRow]], path: Path) -> bool:
    """Plots mAP50 against latency, one panel per table. Returns False, and writes nothing, if no row has both."""
    points_by_table = {
        name: [
            (row.milliseconds, row.figures.map50, row.label)
            for row in rows
            if row.figures and row.figures.map50 is not None and row.milliseconds
        ]
        for name, rows in tables.items()
    }
    points_by_table = {name: table_points for name, table_points in points_by_table.items() if table_points}
    if not points_by_table:
        return False
    figure = Figure(figsize=(8, 3.4 * len(points_by_table)), layout="constrained")
    for axes, (name, table_points) in zip(
        figure.subplots(len(points_by_table), squeeze=False)[:, 0], points_by_table.items(), strict=True
    ):
        for label_index, label in enumerate(dict.fromkeys(label for _, _, label in table_points)):
            latencies, scores, _ = zip(*(point for point in table_points if point[2] == label), strict=True)
            marker = MARKERS[label_index // COLORS_PER_MARKER % len(MARKERS)]
            axes.scatter(latencies, scores, marker=marker, label=label.replace("$", r"\$"))
        axes.set_title(name, parse_math=False)
        axes.set(xscale="log", xlabel="milliseconds per frame", ylabel="mAP50", ylim=(0, 1))
        # Round the limits to powers of ten: with similar latencies, tick labels would overlap and noise be magnified.
        exponents = [math.log10(latency) for latency, _, _ in table_points]
        axes.set_xlim(10 ** math.floor(min(exponents)), 10 ** (math.floor(max(exponents)) + 1))
        axes.xaxis.set_major_formatter("{x:g}")
        axes.tick_params(which="minor", labelbottom=False)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
        axes.grid(alpha=0.3, which="both")
    figure.savefig(path, dpi=90)
    return True
