"""report.html and its images, for any number of frames."""

import json
import tempfile
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from tbm.recipe import Recipe
from tbm.report.frame_records import ContourBuilder, FrameRecord, Item, build_detection_shapes
from tbm.report.overlay import draw_enlarged, draw_overlay
from tbm.report.page import write_page
from tbm.report.parts import PartRecordBuilder
from tbm.report.pictures import PICTURE_NAME_PATTERN, PictureDirectory
from tbm.report.provenance import format_creation_time
from tbm.structures.boxes import compute_box_lengths
from tbm.structures.periodic import get_period
from tbm.structures.result import VERDICTS_BY_SEVERITY, Result, Verdict
from tbm.utils.formatting import format_count

IMAGE_DIRECTORY_NAME = "report_pictures"
MAX_CROPS_PER_FRAME = 12
PREVIEW_SIDE_PX = 360
SORT_NAMES = ("Verdict", "Highest score", "Most defects", "Largest defect", "Input order")


def is_report_picture(path: Path) -> bool:
    """Returns whether `path` is an image that an `InspectionReport` wrote."""
    return path.parent.name == IMAGE_DIRECTORY_NAME and bool(PICTURE_NAME_PATTERN.fullmatch(path.name))


class InspectionReport:
    """Writes each frame's images immediately, and spools its record to disk until `__exit__` renders the page.

    `provenance` has the rows of the page's provenance table. Without it, the results' models and thresholds are listed.
    """

    def __init__(
        self,
        output_directory: Path,
        classes: Sequence[str],
        title: str,
        note: str | None,
        recipe: Recipe | None,
        provenance: Mapping[str, str] | None = None,
    ) -> None:
        self._page_path = output_directory / "report.html"
        self._pictures = PictureDirectory(output_directory / IMAGE_DIRECTORY_NAME)
        self._context = {"title": title, "note": note, "classes": classes, "recipe": recipe}
        self._provenance = provenance
        self._part_builder = PartRecordBuilder(recipe.views if recipe else ())
        self._contour_builder = ContourBuilder(recipe)
        self._defect_counts: Counter[int] = Counter()
        self._model_descriptions: set[str] = set()
        self.part_records: list[dict[str, Any]] = []
        self.verdict_counts: Counter[Verdict] = Counter()

    def __enter__(self) -> Self:
        # Delete the previous page first: if this run is killed, that page would reference this run's images.
        self._page_path.unlink(missing_ok=True)
        self._pictures.path.mkdir(exist_ok=True)
        self._pictures.delete_pictures()
        self._spool_file = tempfile.TemporaryFile(dir=self._pictures.path)
        return self

    def add_frame(self, result: Result, pixels: np.ndarray | None) -> None:
        frame_number = self.verdict_counts.total() + 1
        record = FrameRecord(
            file=result.file,
            wh=result.frame_wh if pixels is None else (pixels.shape[1], pixels.shape[0]),
            shapes=build_detection_shapes(result),
            items=[_build_item(result, frame_number)],
            lines=_format_frame_details(result),
            contours=self._contour_builder.build_contours(result),
        )
        if pixels is not None:
            self._write_images(record, frame_number, result, pixels)
        self._part_builder.add_frame(result, frame_number)
        self._spool_file.write(json.dumps(record.to_json()).encode("ascii") + b"\n")
        self.verdict_counts[result.verdict] += 1
        self._defect_counts.update(result.defects.labels.tolist())
        if not result.error:
            self._model_descriptions.add(f"{result.model}, threshold {result.threshold:g}")

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        is_interrupted = error_type is not None
        self.part_records = self._part_builder.build_records(is_interrupted)
        with self._spool_file:
            self._spool_file.seek(0)
            write_page(
                self._page_path,
                "report.html",
                **self._context,
                provenance=self._provenance
                or {"Made": format_creation_time(), "Model": "; ".join(sorted(self._model_descriptions))},
                verdict_counts={verdict.value: self.verdict_counts[verdict] for verdict in VERDICTS_BY_SEVERITY},
                frames=map(json.loads, self._spool_file),
                sort_names=SORT_NAMES,
                defect_counts=self._defect_counts,
                parts=self.part_records,
                is_interrupted=is_interrupted,
            )

    def _write_images(self, record: FrameRecord, frame_number: int, result: Result, pixels: np.ndarray) -> None:
        pictures = self._pictures
        record.preview = pictures.write_jpeg(frame_number, "", draw_overlay(pixels, longest_side=PREVIEW_SIDE_PX), 75)
        record.heat_map = pictures.write_heat_map(frame_number, result)
        # Encoding a full frame is the most expensive step, so an OK frame is only linked.
        if result.verdict is Verdict.OK:
            record.image = pictures.link_source(Path(result.file))
            return
        record.image = pictures.write_full_frame(frame_number, pixels)
        # The number of crops is limited, so sort the defects that caused the verdict first.
        violating_indices = {index for reason in result.reasons for index in reason.defects}
        indices = sorted(range(len(result.defects)), key=lambda index: index not in violating_indices)
        record.shapes = [record.shapes[index] for index in indices]
        for index, shape in zip(indices[:MAX_CROPS_PER_FRAME], record.shapes, strict=False):
            shape.crop = pictures.write_jpeg(
                frame_number, f"-{index + 1}", _draw_defect_crop(result, index, pixels), 95
            )


def _build_item(result: Result, frame_number: int) -> Item:
    defects = result.defects
    class_counts = Counter(result.classes[label] for label in defects.labels.tolist())
    max_score = round(max(float(defects.scores.max(initial=0)), result.anomaly_score or 0), 5)
    reasons = [reason for reason in result.reasons if result.recipe or not reason.defects]
    lines = [
        result.cause,
        ", ".join(f"{count} {name}" for name, count in class_counts.most_common()),
        f"highest score {max_score:.2f}" if max_score else None,
        *map(str, reasons),
        *result.notices,
        result.part and f"part {result.part}",
    ]
    keys = (
        -VERDICTS_BY_SEVERITY.index(result.verdict),
        max_score,
        len(defects),
        round(float(compute_box_lengths(defects.xyxy).max(initial=0))),
        -frame_number,
    )
    return Item(
        title=Path(result.file).name,
        lines=[line for line in lines if line],
        facets={
            "Verdict": [result.verdict],
            "Class": list(class_counts),
            "Rule": list(dict.fromkeys(reason.rule or "no rule" for reason in reasons)) if result.recipe else [],
            "View": [result.view] if result.view else [],
        },
        keys=dict(zip(SORT_NAMES, keys, strict=True)),
        badge=result.verdict,
        tone=result.verdict,
        id=f"frame-{frame_number}",
    )


def _format_frame_details(result: Result) -> list[str]:
    if result.error:
        return []
    blocks = f"{result.blocks_inspected} of {format_count(result.blocks, 'block')} inspected"
    return [f"Threshold {result.threshold:g} · {blocks} · {result.milliseconds:.0f} ms"]


def _draw_defect_crop(result: Result, index: int, pixels: np.ndarray) -> np.ndarray:
    defect = result.defects[index]
    if result.wrap and (defect.xyxy[0, 2:] > result.frame_wh).any():
        # The defect crosses the seam: roll the frame until the defect is centred and contiguous.
        dx, dy = get_period(((result.frame_wh - defect.xyxy[0, :2] - defect.xyxy[0, 2:]) // 2).astype(int), result.wrap)
        pixels = np.roll(pixels, (dy, dx), axis=(0, 1))
        defect = defect.translate(dx, dy)
    return draw_enlarged(pixels, defect.xyxy[0], defect)
