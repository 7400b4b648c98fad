"""YOLO reader: one text file per frame, with coordinates in fractions of the frame size."""

import codecs
import re
from pathlib import Path

from tbm.labels import shapes
from tbm.labels.files import read_text, report_read_errors
from tbm.labels.formats.base import CandidateFile, FrameAnnotation, LabelFile, LabelReader
from tbm.labels.metadata import DatasetMetadata

_LABEL_LINE_PATTERN = re.compile(rb"\s*\d[\d.]*(\s+-?[\d.,e-]+){4}")


class YoloReader(LabelReader):
    name = "yolo"
    display_name = "YOLO"
    suffix = ".txt"
    uses_yaml_splits = True

    def read_file(self, candidate: CandidateFile, metadata: DatasetMetadata) -> LabelFile | None:
        path = candidate.path
        # README and license files can have any encoding, so test the bytes before decoding them as UTF-8.
        if not self.directory.find_images_for_label(path) and not _starts_with_label_line(candidate.content):
            return None
        return read_yolo(path, read_text(path), metadata.get_class_names(path), metadata.get_keypoint_value_count(path))

    def is_clean_without_labels(self, image: Path, metadata: DatasetMetadata) -> bool:
        """If a data.yaml lists the frames, other images, such as the plots of a training run, are not frames."""
        return not metadata.yaml_splits or image in metadata.yaml_splits


def _starts_with_label_line(content: bytes) -> bool:
    return bool(_LABEL_LINE_PATTERN.match(content.removeprefix(codecs.BOM_UTF8)))


def read_yolo(path: Path, text: str, class_names: dict[int, str] | None, keypoint_value_count: int = 0) -> LabelFile:
    """Parses the lines of `text`. If `class_names` is None, each class is named by its index."""
    parsed_shapes = []
    for line_number, line in enumerate(text.splitlines(), 1):
        if line.strip():
            with report_read_errors(f"line {line_number}"):
                parsed_shapes.append(_parse_shape(_strip_extra_fields(line.split(), keypoint_value_count), class_names))
    return LabelFile(path, [FrameAnnotation("", parsed_shapes, is_normalized=True)], list((class_names or {}).values()))


def _strip_extra_fields(fields: list[str], keypoint_value_count: int) -> list[str]:
    """Returns `fields` without a pose dataset's keypoints, and without the integer track id that CVAT appends."""
    # Without a data.yaml, keypoints are recognized by their visibility flags: 2 is no polygon coordinate.
    flags = {field.rstrip("0").rstrip(".") for field in fields[7::3]}
    has_visibility_flags = len(fields) % 3 == 2 and "2" in flags and flags <= {"", "0", "1", "2"}
    if has_visibility_flags or (keypoint_value_count and len(fields) - keypoint_value_count in (5, 6)):
        return fields[:5]
    return fields[:-1] if len(fields) >= 6 and len(fields) % 2 == 0 and fields[-1].isdecimal() else fields


def _parse_shape(fields: list[str], class_names: dict[int, str] | None) -> shapes.Shape:
    if len(fields) < 5 or len(fields) % 2 == 0:
        raise ValueError(f"expected a class and then 4 numbers or 3 or more x y pairs, got {len(fields)} fields")
    class_index, *coordinates = map(float, fields)
    if not class_index.is_integer() or class_index < 0 or (class_names is not None and class_index not in class_names):
        raise ValueError(f"class {fields[0]} is not in the list of class names")
    if not all(-1 <= coordinate <= 2 for coordinate in coordinates):
        raise ValueError("expected fractions of the frame's size, from 0 to 1; are these pixels?")
    label = str(int(class_index)) if class_names is None else class_names[int(class_index)]
    points = shapes.parse_points(coordinates)
    if len(points) > 2:
        return shapes.create_polygon(label, points)
    center, box_wh = points
    return shapes.create_box(label, [center - box_wh / 2, center + box_wh / 2])
