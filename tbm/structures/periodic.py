"""Geometry of 360-degree views, whose frames are periodic along one axis."""

from typing import Literal

import cv2
import numpy as np

from tbm.structures.boxes import to_pixel_boxes
from tbm.structures.defects import Defects

Axis = Literal["x", "y"]


def get_period(frame_wh: tuple[int, int], axis: Axis) -> tuple[int, int]:
    """Returns the x, y translation in pixels of one full revolution along `axis`."""
    return (frame_wh[0], 0) if axis == "x" else (0, frame_wh[1])


def split_at_seam(defects: Defects, frame_wh: tuple[int, int], axis: Axis | None) -> tuple[Defects, np.ndarray]:
    """Splits `defects` into fragments inside the frame. Returns them and each fragment's index in `defects`."""
    if axis is None or not len(defects):
        return defects, np.arange(len(defects))
    axis_index = "xy".index(axis)
    period = np.array(get_period(frame_wh, axis))
    axis_length = frame_wh[axis_index]
    fragments = []
    source_indices = []
    for index, box in enumerate(to_pixel_boxes(defects.xyxy)):
        for period_index in range(box[axis_index] // axis_length, (box[axis_index + 2] - 1) // axis_length + 1):
            window = box.copy()
            window[[axis_index, axis_index + 2]] = box[[axis_index, axis_index + 2]].clip(
                period_index * axis_length, (period_index + 1) * axis_length
            )
            fragment = defects[index]
            if (window != box).any():
                pixels = defects.rasterize_window(index, window.tolist())
                x, y, width, height = cv2.boundingRect(pixels.view(np.uint8))
                if not width:
                    continue
                outline = None if defects.outlines[index] is None else pixels[y : y + height, x : x + width]
                xyxy = np.tile(window[:2], 2) + np.array([x, y, x + width, y + height])
                fragment = Defects([xyxy], fragment.scores, fragment.labels, [outline], fragment.capped)
            fragments.append(fragment.translate(*(-period_index * period)))
            source_indices.append(index)
    return Defects.concatenate(fragments), np.array(source_indices, int)
