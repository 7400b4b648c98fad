"""LabelMe writer."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tbm.errors import TbmError
from tbm.structures.boxes import to_pixel_boxes
from tbm.structures.defects import Defects


def write_labelme(
    path: Path,
    image_path: Path,
    frame_wh: tuple[int, int],
    defects: Defects,
    classes: Sequence[str],
    *,
    simplify: bool = False,
) -> None:
    """Writes `defects` to the new LabelMe file `path`. Raises TbmError if it exists.

    An outline becomes one polygon per connected component, with a common `group_id`; a defect without an outline
    becomes a rectangle. Polygons are pixel-exact unless `simplify` is set, which reduces their vertices with a
    tolerance of 1 px for manual editing.
    """
    shape_records = []
    for index, top_left in enumerate(to_pixel_boxes(defects.xyxy)[:, :2]):
        outline = defects.outlines[index]
        polygons = [] if outline is None else [vertices + top_left for vertices in trace_polygons(outline)]
        polygons = [_simplify_polygon(vertices) for vertices in polygons] if simplify else polygons
        for points in polygons or [defects.xyxy[index].astype(float).round(2).reshape(2, 2)]:
            shape_records.append(
                {
                    "label": classes[defects.labels[index]],
                    "points": points.astype(float).tolist(),
                    "group_id": index if len(polygons) > 1 else None,
                    "description": "" if defects.scores[index] == 1 else f"score {defects.scores[index]:.2f}",
                    "shape_type": "polygon" if polygons else "rectangle",
                    "flags": {},
                }
            )
    try:
        stored_image_path = Path(os.path.relpath(image_path.resolve(), path.parent.resolve()))
    except ValueError:  # The image is on another Windows drive.
        stored_image_path = image_path.resolve()
    document: dict[str, Any] = {
        "version": "5.5.0",
        "flags": {},
        "shapes": shape_records,
        "imagePath": stored_image_path.as_posix(),
        "imageData": None,
        "imageHeight": int(frame_wh[1]),
        "imageWidth": int(frame_wh[0]),
    }
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(json.dumps(document))
    except FileExistsError as error:
        raise TbmError(f"{path}: exists already, and a label file is never overwritten") from error


def _simplify_polygon(vertices: np.ndarray) -> np.ndarray:
    contour = vertices.astype(np.int32)
    # Simplification would collapse a thin scratch into a line.
    is_thick = cv2.contourArea(contour) > 1.5 * cv2.arcLength(contour, True)
    return cv2.approxPolyDP(contour, 1.0, True)[:, 0] if is_thick else vertices


def trace_polygons(outline: np.ndarray) -> list[np.ndarray]:
    """Returns a polygon along the pixel edges of each connected component. LabelMe cannot represent holes."""
    upsampled = outline.astype(np.uint8).repeat(2, axis=0).repeat(2, axis=1)
    contours = cv2.findContours(upsampled, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    polygons = [(contour[:, 0] + 1) // 2 for contour in contours]
    return [vertices[(vertices != np.roll(vertices, 1, axis=0)).any(axis=1)] for vertices in polygons]
