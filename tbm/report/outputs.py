"""The output files of one `tbm inspect` run."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TextIO

import numpy as np

from tbm.labels.export.coco import CocoWriter
from tbm.recipe import Recipe
from tbm.report.inspection import InspectionReport
from tbm.report.spreadsheet import BOX_COLUMNS, CSV_ENCODING, build_defect_row, write_csv_rows
from tbm.structures.result import Result, Verdict
from tbm.utils.locking import defer_interrupt, lock_output_directory

DEFECT_COLUMNS = ("file", "verdict", "label", "score", *BOX_COLUMNS)
RECIPE_COLUMNS = (
    *("part", "view", "rules"),
    *("length_mm", "width_mm", "area_mm2", "from_box", "x_mm", "y_mm", "angle_deg", "radius_mm"),
)
PARTS_FILE = "parts.jsonl"


class Outputs:
    """Streams results.jsonl, detections.coco.json, defects.csv and report.html, retaining no pixels or defects.

    If `recipe` groups frames into parts, it also writes parts.jsonl. `__enter__` raises TbmError if another run is
    writing to `out_dir`. `__exit__` finalizes every file for the frames added so far, also on KeyboardInterrupt.

    >>> with Outputs(out_dir, inspector.classes) as outputs:
    ...     for result, pixels in inspect_files(inspector, paths):
    ...         outputs.add(result, pixels)
    >>> outputs.counts[Verdict.NOK]
    """

    def __init__(
        self,
        out_dir: Path,
        classes: Sequence[str],
        title: str = "Inspection report",
        note: str | None = None,
        recipe: Recipe | None = None,
        provenance: Mapping[str, str] | None = None,
    ) -> None:
        self._output_directory = out_dir
        self._classes = classes
        self._recipe = recipe
        self._columns = DEFECT_COLUMNS + RECIPE_COLUMNS if recipe else DEFECT_COLUMNS
        self._report = InspectionReport(out_dir, classes, title, note, recipe, provenance)
        self.counts = self._report.verdict_counts

    @property
    def parts(self) -> list[dict[str, Any]]:
        """The records of parts.jsonl; empty until `__exit__`."""
        return self._report.part_records

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(lock_output_directory(self._output_directory))
            # Open the CSV file first: if Excel has locked it, the run fails before it has replaced any file.
            csv_path = self._output_directory / "defects.csv"
            self._csv_file = stack.enter_context(
                csv_path.open("w", encoding=CSV_ENCODING, errors="replace", newline="")
            )
            write_csv_rows(self._csv_file, [self._columns])
            self._results_file = stack.enter_context(self._open_jsonl("results.jsonl"))
            self._coco_writer = stack.enter_context(
                CocoWriter(self._output_directory / "detections.coco.json", self._classes)
            )
            (self._output_directory / PARTS_FILE).unlink(missing_ok=True)
            stack.callback(self._write_parts)
            stack.enter_context(self._report)
            self._exit_stack = stack.pop_all()
        return self

    @defer_interrupt()
    def add(self, result: Result, pixels: np.ndarray | None) -> None:
        """Appends a frame to every file, deferring SIGINT. `pixels` is the uint8 frame, or None if unreadable."""
        record = result.record()
        self._report.add_frame(result, pixels)
        violated_rules = defaultdict(list)
        for reason in result.reasons:
            for index in reason.defects:
                violated_rules[index].append(reason.rule or reason.text)
        rows = (
            build_defect_row(self._columns, record, defect | {"rules": "; ".join(dict.fromkeys(violated_rules[index]))})
            for index, defect in enumerate(record["defects"])
        )
        write_csv_rows(self._csv_file, rows)
        # Omit ERROR frames: in COCO, a listed image without annotations is a clean image.
        if result.verdict is not Verdict.ERROR:
            self._coco_writer.add(result.file, result.frame_wh, result.seam_split_defects, scored=True)
        self._results_file.write(json.dumps(record, ensure_ascii=False) + "\n")
        self._results_file.flush()

    @defer_interrupt()
    def __exit__(self, *exception_info: Any) -> None:
        self._exit_stack.__exit__(*exception_info)

    def _write_parts(self) -> None:
        if self._recipe and self._recipe.pattern:
            with self._open_jsonl(PARTS_FILE) as file:
                file.writelines(json.dumps(part, ensure_ascii=False) + "\n" for part in self.parts)

    def _open_jsonl(self, file_name: str) -> TextIO:
        # backslashreplace writes a surrogate from a non-UTF-8 file name as its JSON escape.
        return (self._output_directory / file_name).open("w", encoding="utf-8", errors="backslashreplace", newline="")
