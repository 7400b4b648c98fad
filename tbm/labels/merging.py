"""Selects or merges the annotations of a frame that is labelled in several formats."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tbm.labels.files import NON_DEFECT_CLASSES
from tbm.labels.formats.base import FrameAnnotation
from tbm.labels.shapes import Shape
from tbm.structures.box_pairs import find_intersecting_pairs

_BOX_TOLERANCE_PX = 1


@dataclass(frozen=True)
class SourcedAnnotation:
    """An `entry` of the label file `path`, which is in the format `label_format`."""

    label_format: str
    path: Path
    entry: FrameAnnotation


def merge_annotations(annotations: list[SourcedAnnotation], preferred_format: str | None) -> SourcedAnnotation | None:
    """Returns one annotation for a frame's `annotations`, one per format and in pixels, or None if they conflict."""
    by_format = {annotation.label_format: annotation for annotation in annotations}
    if {"voc", "masks"} <= by_format.keys() and "segmentationclass" in by_format["masks"].path.parent.name.lower():
        by_format["voc"] = by_format["masks"] = _merge_voc_segmentation(by_format["voc"], by_format["masks"])
    first, *others = by_format.values()
    if preferred_format in by_format:
        selected = by_format[preferred_format]
    elif all(have_equal_labels(first.entry.shapes, other.entry.shapes) for other in others):
        selected = max(by_format.values(), key=_rank_detail)
    else:
        return None
    coco_ids = next((annotation.entry.coco_ids for annotation in annotations if annotation.entry.coco_ids), None)
    split = selected.entry.split or next((item.entry.split for item in annotations if item.entry.split), None)
    return replace(selected, entry=replace(selected.entry, coco_ids=coco_ids, split=split))


def have_equal_labels(first: list[Shape] | tuple[Shape, ...], second: list[Shape] | tuple[Shape, ...]) -> bool:
    """Returns whether each defect in `first` has one in `second` of the same class and box, and vice versa."""
    first = [shape for shape in first if shape.label.lower() not in NON_DEFECT_CLASSES]
    second = [shape for shape in second if shape.label.lower() not in NON_DEFECT_CLASSES]
    pairs = [
        (first_index, second_index)
        for first_index, second_index in _find_same_class_overlaps(first, second)
        if np.abs(np.subtract(first[first_index].xyxy, second[second_index].xyxy)).max() <= _BOX_TOLERANCE_PX
    ]
    return len(first) == len(second) == len({pair[0] for pair in pairs}) == len({pair[1] for pair in pairs})


def _rank_detail(annotation: SourcedAnnotation) -> tuple[int, int, int]:
    """Ranks equal labels by what only some formats store: tags, ignore regions and outlines."""
    entry = annotation.entry
    return len(entry.tags), len(entry.shapes), sum(shape.has_outline for shape in entry.shapes)


def _merge_voc_segmentation(boxes: SourcedAnnotation, masks: SourcedAnnotation) -> SourcedAnnotation:
    """A VOC export stores boxes in XML and outlines in masks. A box on an outline of its class is the same defect."""
    outlined_indices = {index for index, _ in _find_same_class_overlaps(boxes.entry.shapes, masks.entry.shapes)}
    other_boxes = [shape for index, shape in enumerate(boxes.entry.shapes) if index not in outlined_indices]
    return replace(boxes, entry=replace(boxes.entry, shapes=other_boxes + masks.entry.shapes, tags=()))


def _find_same_class_overlaps(first: list[Shape], second: list[Shape]) -> list[tuple[int, int]]:
    if not first or not second:
        return []
    padding = _BOX_TOLERANCE_PX * np.array([-1, -1, 1, 1])
    first_boxes, second_boxes = (np.array([shape.xyxy for shape in shapes]) + padding for shapes in (first, second))
    index_pairs = np.column_stack(find_intersecting_pairs(first_boxes, second_boxes)).tolist()
    return [(i, j) for i, j in index_pairs if first[i].label == second[j].label]
