"""Reader for Label Studio's JSON export: a list of tasks, one per frame, in percent of the frame size."""

from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from tbm.imaging.io import is_image_name
from tbm.labels import shapes
from tbm.labels.files import parse_class_name, parse_frame_size, report_read_errors
from tbm.labels.formats.base import CandidateFile, FrameAnnotation, LabelFile, LabelReader
from tbm.labels.metadata import DatasetMetadata
from tbm.labels.rle import decode_label_studio_rle

_GEOMETRY_KEYS = frozenset({"x", "points", "rle", "vertices", "imageDataURL"})


class LabelStudioReader(LabelReader):
    name = "labelstudio"
    display_name = "Label Studio JSON"
    suffix = ".json"
    lists_all_frames = True

    def read_file(self, candidate: CandidateFile, metadata: DatasetMetadata) -> LabelFile | None:
        document = candidate.json_document
        tasks = document if isinstance(document, list) else [document]
        if not any(isinstance(task, dict) and {"data", "annotations"} <= task.keys() for task in tasks):
            return None
        return read_label_studio(candidate.path, tasks)


def read_label_studio(path: Path, tasks: list[dict[str, Any]]) -> LabelFile:
    """Parses `tasks`. Skipped and unannotated tasks give no entry, and model predictions are not read."""
    entries = []
    for task_number, task in enumerate(tasks, 1):
        with report_read_errors(f"task {task.get('id', task_number)}"):
            if annotations := [item for item in task.get("annotations", []) if not item.get("was_cancelled")]:
                annotation = max(
                    annotations, key=lambda item: (bool(item.get("ground_truth")), item.get("updated_at") or "")
                )
                entries.append(_parse_annotation(_parse_image_name(task["data"]), annotation["result"]))
    return LabelFile(path, entries)


def _parse_image_name(task_data: dict[str, Any]) -> str:
    """Returns the path in the task's image URL. Local storage writes it as `/data/local-files/?d=PATH`."""
    paths = [unquote(str(url).rpartition("?d=")[2].partition("?")[0]) for url in task_data.values()]
    image_paths = set(filter(is_image_name, paths))
    if len(image_paths) != 1:
        raise ValueError(f"expected one image URL in 'data', got {len(image_paths)}")
    return image_paths.pop()


def _parse_annotation(image_name: str, results: list[dict[str, Any]]) -> FrameAnnotation:
    # A region can have several results with one id, such as its geometry, its class and a comment.
    regions: dict[object, dict[str, Any]] = {}
    wh = None
    for index, result in enumerate(results):
        if "value" in result:  # A relation between regions has none.
            regions.setdefault(result.get("id", index), {}).update(result["value"])
            wh = parse_frame_size(result.get("original_width"), result.get("original_height")) or wh
    parsed_shapes = []
    tags: list[str] = []
    for region in regions.values():
        if _GEOMETRY_KEYS.isdisjoint(region):
            tags += region.get("choices") or region.keys()
        elif wh is None:
            raise ValueError("a region has no 'original_width' and 'original_height'")
        else:
            parsed_shapes.append(_parse_shape(region, wh))
    return FrameAnnotation(image_name, parsed_shapes, wh, tags=tuple(map(str, tags)))


def _parse_pair(region: dict[str, Any], x_key: str, y_key: str, wh: tuple[int, int]) -> np.ndarray:
    """Returns two percentages of `region` in pixels."""
    return shapes.parse_points([region[x_key], region[y_key]])[0] * wh / 100


def _parse_shape(region: dict[str, Any], wh: tuple[int, int]) -> shapes.Shape:
    class_names = [name for key, names in region.items() if key.endswith("labels") for name in names]
    label = parse_class_name(class_names[0]) if class_names else "defect"
    if "rle" in region:
        return shapes.create_bitmap(label, decode_label_studio_rle(bytes(region["rle"]), wh))
    if "points" in region:
        return shapes.create_polygon(label, shapes.parse_points(region["points"]) * wh / 100)
    if "x" not in region:
        raise ValueError("vector and bitmask regions are not supported; use polygons or the brush")
    origin = _parse_pair(region, "x", "y", wh)
    degrees = float(region.get("rotation") or 0)
    if "radiusX" in region:
        radii = _parse_pair(region, "radiusX", "radiusY", wh)
        return shapes.create_ellipse(label, origin, radii, degrees)
    if "height" not in region:
        return shapes.create_dots(label, origin)
    opposite_corner = origin + _parse_pair(region, "width", "height", wh)
    return shapes.create_rotated_box(label, [*origin, *opposite_corner], degrees, pivot=origin)
