"""The text and the output files of an evaluation."""

import json
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tbm.evaluation.evaluator import EvaluationResult, evaluate_model
from tbm.evaluation.holdout import ProgressTracker
from tbm.labels import Dataset
from tbm.labels.export.coco import CocoWriter, write_coco_results
from tbm.line import Line
from tbm.pipeline.inspector import Inspector
from tbm.report.gallery import ESCAPE, SORT_NAMES, Gallery, build_gallery
from tbm.report.page import format_metric, write_page
from tbm.report.pictures import PictureDirectory
from tbm.report.provenance import format_provenance
from tbm.report.rates import format_rate_notices
from tbm.utils.formatting import format_count
from tbm.utils.locking import defer_interrupt

PICTURE_DIRECTORY_NAME = ".evaluation_pictures"
"""Hidden, so that a data set around the output directory does not load the pictures as clean frames."""


@dataclass(frozen=True)
class Evaluation(EvaluationResult):
    """An `EvaluationResult` that can be written as a report."""

    @classmethod
    def run(
        cls, inspector: Inspector | Line, dataset: Dataset, patches: bool = False, progress: ProgressTracker = iter
    ) -> Self:
        """Calls `evaluate_model`. `patches` adds the patch-level mAP."""
        result = evaluate_model(Line.from_inspector(inspector), dataset, patches, progress)
        return cls(**vars(result))

    def write(self, out_dir: Path, note: str | None = None, save_command: str | None = None) -> None:
        """Writes metrics.json, detections.coco.json, results.coco.json and evaluation.html.

        `note` is a banner on the page. `save_command` is a command line that saves the threshold appended to it.
        """
        out_dir.mkdir(parents=True, exist_ok=True)
        # Delete the previous page first: after an interrupt, it would reference this run's pictures.
        (out_dir / "evaluation.html").unlink(missing_ok=True)
        pictures = PictureDirectory(out_dir / PICTURE_DIRECTORY_NAME)
        pictures.delete_pictures()
        self._write_files(out_dir, build_gallery(self, pictures), note, save_command)

    @defer_interrupt()
    def _write_files(self, out_dir: Path, gallery: Gallery, note: str | None, save_command: str | None) -> None:
        _write_metrics(self, out_dir / "metrics.json")
        _write_detections(self, out_dir / "detections.coco.json")
        _write_results(self, out_dir / "results.coco.json")
        line = self.holdout.line
        write_page(
            out_dir / "evaluation.html",
            "evaluation.html",
            title="Evaluation",
            note=" ".join(filter(None, (note, line.recipe.note if line.recipe else None))),
            notices=format_evaluation_notices(self),
            provenance=format_provenance(line, self.dataset, self.summary.frames),
            summary=self.summary,
            class_table=format_class_table(self),
            rates=self.rates,
            patches=self.patches,
            errors=self.list_errors(),
            escape_items=gallery.list_items(ESCAPE),
            frames=[record.to_json() for record in gallery.records],
            sort_names=SORT_NAMES,
            sweeps=self.sweeps,
            current_thresholds=set(self.thresholds),
            save_command=save_command,
            is_test_split=any(matches.frame.split == "test" for matches in self.outcomes),
        )


def format_evaluation_notices(evaluation: EvaluationResult) -> list[str]:
    """Returns the exclusions and failures that affect the metrics."""
    summary = evaluation.summary
    dataset = evaluation.dataset
    holdout = evaluation.holdout
    notices = list(dataset.notices)
    if (evaluated_count := len(dataset.evaluation_frames())) < len(dataset.frames):
        split = evaluation.outcomes[0].frame.split
        notices.append(f"Only the {split} split is scored: {evaluated_count} of {len(dataset.frames)} frames.")
    notices += [*holdout.notices, *format_rate_notices(evaluation.rates)]
    if not evaluation.rates.good_parts:
        notices.append(
            "No good part is counted, so the false-reject rate is unknown, and a model that rejects every part would "
            f"show no escape either. False alarms per frame: {format_metric(summary.false_alarms_per_frame)}."
        )
    if summary.stopped_as_anomaly or summary.anomaly_false_alarms:
        notices.append(
            f"Stopped only as an anomaly, and not counted as found: "
            f"{format_count(summary.stopped_as_anomaly, 'labelled defect')}. "
            f"Anomalies on no labelled defect, which are not in the false alarms: {summary.anomaly_false_alarms}."
        )
    if holdout.tuning_parts:
        notices.append(
            f"The threshold was chosen on {format_count(len(holdout.tuning_parts), 'part')} here, left out of the "
            "escape and false-reject rates. The figures by defect include them, and so may flatter."
        )
    if summary.error_frames:
        notices.append(
            f"{format_count(summary.error_frames, 'frame')} could not be inspected. "
            f"Labelled defects there, which count as missed: {summary.defects_in_error_frames}."
        )
    if summary.defects_outside_mask:
        notices.append(
            f"The mask hides {format_count(summary.defects_outside_mask, 'labelled defect')}, counted as missed."
        )
    notices += [
        f'The model has no class "{name}" ({format_count(metrics.defects, "labelled defect")}), so its AP is 0. '
        f"The model's classes: {', '.join(holdout.line.classes)}."
        for name, metrics in summary.classes.items()
        if not metrics.in_model
    ]
    notice_counts = Counter(notice for matches in evaluation.outcomes for notice in matches.result.notices)
    return notices + [f"In {format_count(count, 'frame')}, {notice}." for notice, count in notice_counts.items()]


def format_class_table(evaluation: EvaluationResult) -> list[list[str]]:
    """Returns the header row, one row per class, and the total row."""
    summary = evaluation.summary
    rows = [
        (name, metrics, metrics.false_alarms, metrics.ap50, metrics.ap50_95)
        for name, metrics in summary.classes.items()
    ]
    total_row = ("all classes", summary.total, summary.false_alarms, summary.map50, summary.map50_95)
    table = [["Class", "AP50", "AP50:95", "Found", "Recall", "False alarms"]] + [
        [
            name,
            format_metric(ap50),
            format_metric(ap50_95),
            f"{counts.found} of {counts.defects}" if counts.defects else "-",
            format_metric(counts.recall),
            str(false_positive_count),
        ]
        for name, counts, false_positive_count, ap50, ap50_95 in (*rows, total_row)
    ]
    if summary.stopped_as_anomaly:
        counts = [*(metrics.stopped_as_anomaly for metrics in summary.classes.values()), summary.stopped_as_anomaly]
        table = [[*row, str(cell)] for row, cell in zip(table, ("As anomaly", *counts), strict=True)]
    if patch_metrics := evaluation.patches:
        class_aps = [patch_metrics["classes"].get(name, {}) for name in summary.classes]
        for key, heading in (("ap50", "Patch AP50"), ("ap50_95", "Patch AP50:95")):
            column = [
                heading,
                *(format_metric(ap.get(key)) for ap in class_aps),
                format_metric(patch_metrics[f"m{key}"]),
            ]
            table = [[*row, cell] for row, cell in zip(table, column, strict=True)]
    return table


def _write_metrics(evaluation: EvaluationResult, path: Path) -> None:
    line = evaluation.holdout.line
    inspectors = line.inspectors.values()
    record = evaluation.summary.record() | {
        "model": ", ".join(dict.fromkeys(inspector.name for inspector in inspectors)),
        "model_id": line.get_model_id(),
        "recipe": line.recipe_id,
        "data": str(evaluation.dataset.root),
        "mask": ", ".join(dict.fromkeys(inspector.mask.kind for inspector in inspectors if inspector.mask)) or None,
        "notices": format_evaluation_notices(evaluation),
        "patches": evaluation.patches,
        "errors": evaluation.list_errors(),
        "parts": evaluation.rates.to_record(),
        "thresholds": [
            {"class": name} | point._asdict() for name, points in evaluation.sweeps.items() for point in points
        ],
        "misses": evaluation.list_misses(),
    }
    path.write_text(
        json.dumps(record, indent=2, ensure_ascii=False) + "\n", encoding="utf-8", errors="backslashreplace"
    )


def _write_results(evaluation: EvaluationResult, path: Path) -> None:
    detections = ((matches.frame, matches.result.defects, matches.result.classes) for matches in evaluation.outcomes)
    write_coco_results(path, evaluation.dataset, detections)


def _write_detections(evaluation: EvaluationResult, path: Path) -> None:
    with CocoWriter(path, evaluation.holdout.line.classes) as coco_writer:
        for matches in evaluation.outcomes:
            if matches.inspected:
                coco_writer.add(matches.frame.name, matches.result.frame_wh, matches.result.defects, scored=True)
