"""The errors of an evaluation as frame records: misses, wrong classes, false positives and the defects of escapes."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tbm.errors import FrameError
from tbm.evaluation import FrameMatches
from tbm.evaluation.evaluator import EvaluationResult
from tbm.evaluation.metrics import get_predicted_classes
from tbm.evaluation.parts import judge_ground_truth
from tbm.imaging.io import read_frame
from tbm.pipeline.inspector import Inspector
from tbm.report.frame_records import (
    ContourBuilder,
    FrameRecord,
    Item,
    build_detection_shapes,
    build_label_shapes,
    format_box,
    format_defect_size,
    round_box,
)
from tbm.report.overlay import draw_enlarged
from tbm.report.page import encode_data_url
from tbm.report.pictures import PictureDirectory
from tbm.structures.boxes import compute_box_areas, compute_box_lengths, intersect_boxes
from tbm.structures.defects import Defects

ESCAPE = "escape"
MISS = "miss"
OUTSIDE_MASK = "outside the mask"
ANOMALY_ONLY = "stopped as anomaly"
WRONG_CLASS = "wrong class"
FALSE_ALARM = "false alarm"
ERROR_KINDS = (ESCAPE, OUTSIDE_MASK, MISS, WRONG_CLASS, ANOMALY_ONLY, FALSE_ALARM)
SORT_NAMES = ("Kind", "Highest score", "Largest")
MAX_EMBEDDED_CROPS = 100
"""Per kind. The page crops the other errors from the frame files."""


@dataclass(frozen=True)
class Gallery:
    """`records` has one record for each frame with an error."""

    records: list[FrameRecord]

    def list_items(self, kind: str) -> list[Item]:
        """Returns the items of one of `ERROR_KINDS`: false alarms by descending score, the others largest first."""
        items = [item for record in self.records for item in record.items if item.badge == kind]
        return sorted(items, key=lambda item: -item.keys["Kind"])


def build_gallery(evaluation: EvaluationResult, pictures: PictureDirectory) -> Gallery:
    """Decodes a frame again only if it has an embedded crop, or if a browser cannot show its file."""
    line = evaluation.holdout.line
    classes = evaluation.dataset.classes
    contour_builder = ContourBuilder(line.recipe)
    escaped_parts = {part.name for part in evaluation.rates.escaped_parts}
    entries: list[tuple[FrameRecord, FrameMatches, Inspector]] = []
    for matches in evaluation.outcomes:
        if not matches.inspected:
            continue
        inspector = line.get_inspector(matches.result.view)
        items = list(_find_error_items(matches, classes, inspector.score))
        if matches.frame.part in escaped_parts:
            items += _find_escape_items(matches, classes, inspector)
        if items:
            result = inspector.policy.judge_result(matches.unsplit_result or matches.result, inspector.score)
            shapes = build_label_shapes(matches.frame.truth(), classes)
            shapes += build_detection_shapes(result, inspector.policy.get_review_score(inspector.score))
            record = FrameRecord(matches.frame.name, matches.result.frame_wh, shapes, items)
            record.contours = contour_builder.build_contours(result)
            record.heat_map = pictures.write_heat_map(len(entries) + 1, result)
            entries.append((record, matches, inspector))

    gallery = Gallery([record for record, _, _ in entries])
    embedded_ids = {id(item) for kind in ERROR_KINDS for item in gallery.list_items(kind)[:MAX_EMBEDDED_CROPS]}
    for frame_number, (record, matches, inspector) in enumerate(entries, 1):
        record.image = pictures.link_source(matches.frame.path)
        embedded_items = [item for item in record.items if id(item) in embedded_ids]
        if record.image and not embedded_items:
            continue
        try:
            pixels = inspector.preprocessing.scale_frame(read_frame(matches.frame.path))
        except FrameError as error:  # The file has changed since it was inspected.
            record.lines.append(str(error))
            continue
        record.image = record.image or pictures.write_full_frame(frame_number, pixels)
        detections = matches.result.defects[matches.result.defects.scores >= inspector.score]
        ground_truth = matches.frame.truth()
        for item in embedded_items:
            item.crop = encode_data_url(draw_enlarged(pixels, np.array(item.xyxy), detections, ground_truth))
    return gallery


def _find_error_items(matches: FrameMatches, classes: tuple[str, ...], threshold: float) -> Iterator[Item]:
    class_names = [classes[label] for label in matches.frame.labels]
    predicted_classes = get_predicted_classes(matches, class_names, threshold)
    is_anomaly_only = matches.find_anomaly_only(threshold)
    for index, (name, predicted_class) in enumerate(zip(class_names, predicted_classes, strict=True)):
        score = float(matches.best_scores[index])
        if predicted_class is None:
            kind = OUTSIDE_MASK if matches.is_outside_mask[index] else MISS
            text = "not detected" if score < 0 else f"scored only {score:.2f}"
        elif is_anomaly_only[index]:
            kind = ANOMALY_ONLY
            score = float(matches.best_anomaly_scores[index])
            text = f"anomaly {score:.2f}"
        elif predicted_class != name and not matches.is_good_only:
            kind = WRONG_CLASS
            text = f"detected as {predicted_class}, {score:.2f}"
        else:
            continue
        xyxy = matches.frame.xyxy[index]
        yield _create_item(matches, kind, name, xyxy, score, [text, format_box(xyxy.tolist())])
    detections = matches.result.defects
    for index in np.flatnonzero(matches.find_unmatched_detections(threshold)).tolist():
        xyxy = detections.xyxy[index]
        score = float(detections.scores[index])
        name = matches.result.classes[detections.labels[index]]
        yield _create_item(matches, FALSE_ALARM, name, xyxy, score, [f"score {score:.2f}", format_box(xyxy.tolist())])


def _find_escape_items(matches: FrameMatches, classes: tuple[str, ...], inspector: Inspector) -> Iterator[Item]:
    """Yields each labelled defect that makes the part bad, with its rules, its size and what the model saw there."""
    truth_result = judge_ground_truth(inspector, matches, classes)
    result = matches.unsplit_result or matches.result
    rules_by_index = defaultdict(list)
    for reason in truth_result.reasons:
        for index in reason.defects:
            rules_by_index[index].append(str(reason))
    for index, rules in rules_by_index.items():
        xyxy = truth_result.defects.xyxy[index]
        lines = [*rules, f"labelled {format_defect_size(truth_result, index)[0]}"]
        score = 0.0
        if (detection_index := _find_best_overlap(result.defects, xyxy)) is None:
            lines.append("not detected")
        else:
            score = float(result.defects.scores[detection_index])
            detected_class = result.classes[result.defects.labels[detection_index]]
            lines.append(f"detected as {detected_class}, {score:.2f}, {format_defect_size(result, detection_index)[0]}")
        if matches.frame.part != matches.frame.name:
            lines.append(f"part {matches.frame.part}")
        yield _create_item(matches, ESCAPE, classes[truth_result.defects.labels[index]], xyxy, score, lines)


def _find_best_overlap(detections: Defects, xyxy: np.ndarray) -> int | None:
    """Returns the index of the highest-scoring detection whose box intersects `xyxy`."""
    indices = np.flatnonzero(compute_box_areas(intersect_boxes(xyxy, detections.xyxy)))
    return int(indices[detections.scores[indices].argmax()]) if len(indices) else None


def _create_item(
    matches: FrameMatches, kind: str, class_name: str, xyxy: np.ndarray, score: float, lines: list[str]
) -> Item:
    length = float(compute_box_lengths(xyxy))
    rank_within_kind = score / 2 if kind == FALSE_ALARM else length / (length + 1000)
    keys = (rank_within_kind - ERROR_KINDS.index(kind), score, length)
    return Item(
        title=class_name,
        lines=[*lines, matches.frame.name],
        facets={"Kind": [kind], "Class": [class_name]},
        keys={name: round(key, 6) for name, key in zip(SORT_NAMES, keys, strict=True)},
        badge=kind,
        tone="NOK" if kind in (ESCAPE, MISS, OUTSIDE_MASK) else "REVIEW",
        xyxy=round_box(xyxy),
    )
