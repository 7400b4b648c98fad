"""Reader for LabelMe and X-AnyLabeling: one JSON file per frame."""

import base64
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tbm.imaging.io import decode_frame
from tbm.labels import shapes
from tbm.labels.files import parse_class_name, parse_frame_size, report_read_errors
from tbm.labels.formats.base import CandidateFile, FrameAnnotation, LabelFile, LabelReader
from tbm.labels.metadata import DatasetMetadata


class LabelMeReader(LabelReader):
    name = "labelme"
    display_name = "LabelMe"
    suffix = ".json"

    def read_file(self, candidate: CandidateFile, metadata: DatasetMetadata) -> LabelFile | None:
        if not candidate.has_json_key("shapes", "imagePath"):
            return None
        return read_labelme(candidate.path, candidate.json_document)


def read_labelme(path: Path, document: dict[str, Any]) -> LabelFile:
    """Parses a LabelMe `document`. Shapes with the same label and `group_id` are merged into one defect."""
    if not isinstance(document["shapes"], list):
        raise ValueError("'shapes' is not a list")
    shapes_with_group_ids = []
    flags = document.get("flags")
    tags = [name for name, is_set in flags.items() if is_set] if isinstance(flags, dict) else []
    for shape_number, shape_record in enumerate(document["shapes"], 1):
        with report_read_errors(f"shape {shape_number}"):
            if shape_record["points"] == []:
                tags.append(parse_class_name(shape_record["label"]))
            else:
                shapes_with_group_ids.append((_parse_shape(shape_record), shape_record.get("group_id")))
    wh = parse_frame_size(document.get("imageWidth"), document.get("imageHeight"))
    image_name = str(document.get("imagePath") or "")
    return LabelFile(
        path, [FrameAnnotation(image_name, shapes.merge_groups(shapes_with_group_ids), wh, tags=tuple(tags))]
    )


def _parse_shape(shape_record: dict[str, Any]) -> shapes.Shape:
    label = parse_class_name(shape_record["label"])
    points = shapes.parse_points(shape_record["points"])
    match shape_type := str(shape_record.get("shape_type") or "polygon").strip().lower():
        case "polygon" | "oriented_rectangle" | "rotation" | "quadrilateral":
            return shapes.create_polygon(label, points)
        case "cuboid":
            return shapes.create_polygon(label, cv2.convexHull(points.astype(np.float32)))
        case "rectangle":
            return shapes.create_box(label, points)
        case "circle":
            return shapes.create_ellipse(label, points[0], np.linalg.norm(points[1] - points[0]))
        case "line" | "linestrip":
            return shapes.create_stroke(label, points)
        case "point" | "points":
            return shapes.create_dots(label, points)
        case "mask":
            pixels = np.atleast_3d(decode_frame(base64.b64decode(shape_record["mask"]))).max(axis=2)
            return shapes.create_bitmap(label, pixels, *points.min(axis=0).round().astype(int).tolist())
    raise ValueError(f"unknown shape type '{shape_type}'")
