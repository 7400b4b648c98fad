"""COCO reader: one JSON file for many frames."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from tbm.labels import shapes
from tbm.labels.dataset import CocoIds
from tbm.labels.files import IGNORE_CLASS, parse_class_name, parse_frame_size, report_read_errors
from tbm.labels.formats.base import CandidateFile, FrameAnnotation, LabelFile, LabelReader
from tbm.labels.metadata import DatasetMetadata
from tbm.labels.rle import decode_rle, parse_coco_counts


class CocoReader(LabelReader):
    name = "coco"
    display_name = "COCO"
    suffix = ".json"
    lists_all_frames = True

    def read_file(self, candidate: CandidateFile, metadata: DatasetMetadata) -> LabelFile | None:
        # Label Studio's notes.json has `categories` alone.
        if not candidate.has_json_key("annotations") and not all(map(candidate.has_json_key, ("images", "categories"))):
            return None
        return read_coco(candidate.path, candidate.json_document)


def read_coco(path: Path, document: dict[str, Any]) -> LabelFile:
    """Parses a COCO `document`. `iscrowd` regions are defects too: CVAT sets the flag on every brush mask."""
    category_names = {
        key: parse_class_name(category["name"]) for key, category in _index_by_id(document, "categories").items()
    }
    category_ids = {category_names[str(category["id"])]: category["id"] for category in document["categories"]}
    entries = {
        key: FrameAnnotation(
            str(image["file_name"]),
            [],
            parse_frame_size(image.get("width"), image.get("height")),
            coco_ids=CocoIds(image["id"], category_ids),
        )
        for key, image in _index_by_id(document, "images").items()
    }
    for annotation_number, annotation in enumerate(document["annotations"], 1):
        with report_read_errors(f"annotation {annotation_number}"):
            image_id = str(annotation["image_id"])
            category_id = str(annotation["category_id"])
            if image_id not in entries:
                raise ValueError(f"no image has the id {image_id}")
            if category_id not in category_names:
                raise ValueError(f"no category has the id {category_id}")
            entry = entries[image_id]
            if isinstance(segmentation := annotation.get("segmentation"), dict):
                height, width = segmentation["size"]
                if entry.wh not in (None, (width, height)):
                    image_size = "{}x{}".format(*entry.wh or ())
                    raise ValueError(f"the RLE's size is {width}x{height}, but its image's is {image_size}")
                entries[image_id] = replace(entry, wh=(width, height))
            label = IGNORE_CLASS if annotation.get("ignore") else category_names[category_id]
            entry.shapes.append(_parse_shape(label, annotation))
    return LabelFile(path, list(entries.values()), list(category_names.values()))


def _index_by_id(document: dict[str, Any], section: str) -> dict[str, Any]:
    items = {str(item["id"]): item for item in document[section]}
    if len(items) < len(document[section]):
        raise ValueError(f"two {section} share an id")
    return items


def _parse_shape(label: str, annotation: dict[str, Any]) -> shapes.Shape:
    """Returns the RLE mask or the polygons of `annotation`, or its `bbox` if it has neither."""
    segmentation = annotation.get("segmentation") or []
    if isinstance(segmentation, dict):
        counts = segmentation["counts"]
        columns, left = decode_rle(
            parse_coco_counts(counts) if isinstance(counts, str) else counts, *segmentation["size"]
        )
        if columns.any():
            return shapes.create_bitmap(label, columns.T, left)
    elif any(segmentation):
        polygon_coordinates = segmentation if isinstance(segmentation[0], list) else [segmentation]
        if polygons := [
            shapes.create_polygon(label, coordinates)
            for coordinates in polygon_coordinates
            if np.size(coordinates) >= 6
        ]:
            return shapes.merge_shapes(polygons)
    top_left, box_wh = shapes.parse_points(annotation.get("bbox") or shapes.EMPTY_BOX)
    attributes = annotation.get("attributes")
    degrees = float(attributes.get("rotation") or 0) if isinstance(attributes, dict) else 0  # Written by CVAT.
    return shapes.create_rotated_box(label, [*top_left, *(top_left + box_wh)], degrees)
