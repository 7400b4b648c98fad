"""Anomalies beside taught defects: which of them a taught defect explains, and their heat map."""

import cv2
import numpy as np

from tbm.postprocessing.candidates import CELL_SIZE
from tbm.structures.box_pairs import find_intersecting_pairs
from tbm.structures.boxes import compute_box_areas, grow_boxes, to_pixel_boxes
from tbm.structures.defects import Defects

EXPLANATION_RADIUS = 8
"""Pixels by which a taught defect's outline is grown, since an anomaly's is coarser."""
MIN_EXPLAINED_FRACTION = 0.8
MAX_HEAT_MAP_SIDE = 512

_KERNEL = np.ones((2 * EXPLANATION_RADIUS + 1,) * 2, np.uint8)


def remove_explained_anomalies(defects: Defects, anomaly_label: int, min_score: float) -> Defects:
    """Drops each anomaly that one taught defect, of at least `min_score`, mostly covers.

    Several together explain nothing: a foreign object is often detected as fragments that a recipe would permit.
    """
    anomaly_indices = np.flatnonzero(defects.labels == anomaly_label)
    taught_indices = np.flatnonzero((defects.labels != anomaly_label) & (defects.scores >= min_score))
    windows = grow_boxes(to_pixel_boxes(defects.xyxy[anomaly_indices]), EXPLANATION_RADIUS)
    i, j = find_intersecting_pairs(windows, to_pixel_boxes(defects.xyxy[taught_indices]))
    grown_areas = compute_box_areas(grow_boxes(defects.xyxy, EXPLANATION_RADIUS))
    anomaly_areas = [_count_pixels(defects, index) for index in anomaly_indices.tolist()]
    is_kept = np.ones(len(defects), bool)
    for position, taught_index in zip(i.tolist(), taught_indices[j].tolist(), strict=True):
        index = anomaly_indices[position]
        # A far smaller box cannot cover the anomaly, which spares rasterizing each fragment of a large one.
        if not is_kept[index] or grown_areas[taught_index] < MIN_EXPLAINED_FRACTION * anomaly_areas[position]:
            continue
        window = windows[position].tolist()
        grown_outline = cv2.dilate(defects.rasterize_window(taught_index, window).view(np.uint8), _KERNEL)
        is_kept[index] = grown_outline[defects.rasterize_window(index, window)].mean() < MIN_EXPLAINED_FRACTION
    return defects[is_kept]


def _count_pixels(defects: Defects, index: int) -> float:
    outline = defects.outlines[index]
    return float(compute_box_areas(defects.xyxy[index]) if outline is None else np.count_nonzero(outline))


def render_anomaly_map(anomalies: Defects, frame_wh: tuple[int, int]) -> np.ndarray:
    """Returns a small float32 map that spans the frame, with each anomaly's score over its outline and 0 elsewhere."""
    stride = max(CELL_SIZE, -(-max(frame_wh) // MAX_HEAT_MAP_SIDE))
    heat_map = np.zeros((-(-frame_wh[1] // stride), -(-frame_wh[0] // stride)), np.float32)
    for index, box in enumerate(to_pixel_boxes(anomalies.xyxy).tolist()):
        step = CELL_SIZE // 2
        y, x = np.nonzero(anomalies.rasterize_window(index, box)[::step, ::step])
        cells = ((y * step + box[1]) % frame_wh[1] // stride, (x * step + box[0]) % frame_wh[0] // stride)
        heat_map[cells] = np.maximum(heat_map[cells], anomalies.scores[index])
    return heat_map
