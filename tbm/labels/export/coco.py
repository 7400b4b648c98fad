"""COCO writer, and conversion of a dataset to COCO files."""

import json
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from tbm.errors import TbmError
from tbm.labels.dataset import CocoIds, Dataset, LabelledFrame, raise_fatal_issues
from tbm.labels.files import IGNORE_CLASS
from tbm.labels.issues import IssueType
from tbm.labels.rle import encode_coco_rle
from tbm.structures.boxes import intersect_boxes, to_pixel_boxes
from tbm.structures.defects import Defects


class CocoWriter:
    """Writes a COCO file frame by frame, in constant memory. Outlines are written as RLE.

    Category ids start at 1. The file is finalized on context exit, including after an exception.

    >>> with CocoWriter(path, ["pore"]) as coco:
    ...     coco.add("17.bmp", (2448, 2048), defects, scored=True)
    """

    def __init__(self, path: Path, classes: Sequence[str]) -> None:
        self._path = path
        self._categories = [{"id": index, "name": name} for index, name in enumerate(classes, 1)]
        self._image_count = 0
        self._annotation_count = 0

    def __enter__(self) -> Self:
        self._file = self._path.open("w", encoding="utf-8")
        self._image_records_file = tempfile.TemporaryFile("w+", encoding="utf-8", dir=self._path.parent)
        self._file.write(f'{{"info": {{}}, "categories": {json.dumps(self._categories)},\n"annotations": [')
        return self

    def add(self, file_name: str, frame_wh: tuple[int, int], defects: Defects, scored: bool) -> None:
        """Appends one image and its `defects`. `frame_wh` is in pixels; `scored` also writes each `score`."""
        width, height = map(int, frame_wh)
        self._image_count += 1
        image = {"id": self._image_count, "file_name": file_name, "width": width, "height": height}
        self._image_records_file.write(_format_array_item(image))
        windows = intersect_boxes(to_pixel_boxes(defects.xyxy), np.array([0, 0, width, height])).tolist()
        for index, (x0, y0, x1, y1) in enumerate(defects.xyxy.tolist()):
            self._annotation_count += 1
            annotation = {
                "id": self._annotation_count,
                "image_id": self._image_count,
                "category_id": int(defects.labels[index]) + 1,
                "bbox": _convert_to_xywh(x0, y0, x1, y1),
                "area": round((x1 - x0) * (y1 - y0), 2),
                "iscrowd": 0,
                "segmentation": [],
            }
            left, top, right, bottom = windows[index]
            if defects.outlines[index] is not None and right > left and bottom > top:
                pixels = defects.rasterize_window(index, windows[index])
                annotation["area"] = int(np.count_nonzero(pixels))
                annotation["segmentation"] = encode_coco_rle(pixels, left, top, (width, height))
            if scored:
                annotation["score"] = round(float(defects.scores[index]), 5)
            self._file.write(_format_array_item(annotation))

    def __exit__(self, *_: object) -> None:
        with self._file, self._image_records_file:
            self._file.write('],\n"images": [')
            self._image_records_file.seek(0)
            shutil.copyfileobj(self._image_records_file, self._file)
            self._file.write("]}\n")


def _format_array_item(record: dict[str, Any]) -> str:
    return ("\n" if record["id"] == 1 else ",\n") + json.dumps(record)


def write_coco_results(
    path: Path, dataset: Dataset, detections: Iterable[tuple[LabelledFrame, Defects, Sequence[str]]]
) -> None:
    """Writes the list of boxes that pycocotools' `loadRes` takes, from (frame, defects, class names) triples.

    The ids are those of the COCO file that lists the frame, or else those that `write_coco` gives the file of the
    evaluated split. A detection whose class has no category there is omitted, as COCOeval would not score it.
    """
    category_ids: dict[str, int | str] = {name: index for index, name in enumerate(dataset.classes, 1)}
    ids_by_path = {
        frame.path: frame.coco_ids or CocoIds(image_id, category_ids)
        for image_id, frame in enumerate(dataset.evaluation_frames(), 1)
    }
    separator = "\n"
    with path.open("w", encoding="utf-8") as file:
        file.write("[")
        for frame, defects, classes in detections:
            ids = ids_by_path[frame.path]
            for xyxy, label, score in zip(defects.xyxy.tolist(), defects.labels, defects.scores.tolist(), strict=True):
                if classes[label] in ids.category_ids:
                    record = {
                        "image_id": ids.image_id,
                        "category_id": ids.category_ids[classes[label]],
                        "bbox": _convert_to_xywh(*xyxy),
                        "score": round(score, 5),
                    }
                    file.write(separator + json.dumps(record))
                    separator = ",\n"
        file.write("]\n")


def _convert_to_xywh(x0: float, y0: float, x1: float, y1: float) -> list[float]:
    return [round(value, 2) for value in (x0, y0, x1 - x0, y1 - y0)]


def write_coco(dataset: Dataset, output_path: Path) -> dict[Path, list[LabelledFrame]]:
    """Writes the labels of `dataset` as COCO, and returns the frames in each written file.

    An `output_path` that ends in .json gets all frames; any other is a directory that gets one file per split. A
    dataset without images is converted too, if its label files declare the frame sizes.
    """
    frames = dataset.frames or dataset.imageless
    ignored_problem = IssueType.NO_IMAGES.problem if frames else None
    raise_fatal_issues(dataset.root, (finding for finding in dataset.findings if finding.problem != ignored_problem))
    has_ignore_regions = any(frame.ignore_regions for frame in frames)
    classes = (*dataset.classes, IGNORE_CLASS) if has_ignore_regions else dataset.classes
    frames_by_path = defaultdict(list)
    for frame in frames:
        frames_by_path[
            output_path
            if output_path.suffix.lower() == ".json"
            else output_path / f"{frame.split or 'labels'}.coco.json"
        ].append(frame)
    for path in frames_by_path:
        if path.exists():
            raise TbmError(f"{path}: exists already, and a label file is never overwritten; choose another output path")
    for path, file_frames in frames_by_path.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with CocoWriter(path, classes) as writer:
                for frame in file_frames:
                    regions = frame.rasterize_ignore_regions()
                    regions = Defects(
                        regions.xyxy, regions.scores, regions.labels + len(dataset.classes), regions.outlines
                    )
                    writer.add(frame.name, frame.wh, Defects.concatenate([frame.truth(), regions]), scored=False)
        except BaseException:
            path.unlink(missing_ok=True)  # A partial file would look like a complete one.
            raise
    return frames_by_path
