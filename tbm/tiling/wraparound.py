"""Tiling of views that cover 360 degrees, in which the two ends of the frame meet at a seam.

A defect across that seam is one defect. Its box starts inside the frame and extends past the far end.
"""

from collections import defaultdict

import cv2
import numpy as np

from tbm.structures.box_pairs import find_intersecting_pairs
from tbm.structures.boxes import grow_boxes, intersect_boxes, to_pixel_boxes
from tbm.structures.defects import Defects
from tbm.structures.periodic import Axis, get_period, split_at_seam
from tbm.tiling.stitching import MIN_SCORE_RATIO, StripMasks, merge_pieces

WRAP_PADDING = 64
"""Pixels of each end that are repeated beyond the other, so that a small defect on the seam is not truncated."""


def pad_periodic(frame: np.ndarray, axis: Axis) -> tuple[np.ndarray, tuple[int, int]]:
    """Returns the frame padded beyond both ends of `axis`, and the x and y of its first pixel in the result."""
    dx, dy = get_period((min(WRAP_PADDING, frame.shape[1] // 2), min(WRAP_PADDING, frame.shape[0] // 2)), axis)
    return cv2.copyMakeBorder(frame, dy, dy, dx, dx, cv2.BORDER_WRAP), (dx, dy)


def merge_across_seam(defects: Defects, frame_wh: tuple[int, int], axis: Axis) -> Defects:
    """Merges pieces of one class that meet across the seam. `defects` may extend into the padding on either side."""
    axis_index = "xy".index(axis)
    period_xyxy = np.tile(get_period(frame_wh, axis), 2)
    length = frame_wh[axis_index]
    defects = defects[(defects.xyxy[:, axis_index] < length) & (defects.xyxy[:, axis_index + 2] > 0)]
    links = _find_seam_links(defects, axis_index, period_xyxy)
    merged = []
    is_visited = np.zeros(len(defects), bool)
    for start_index in sorted({*links, *np.flatnonzero(defects.xyxy[:, axis_index] < 0).tolist()}):
        if is_visited[start_index]:
            continue
        period_offsets, is_closed_loop = _traverse_links(links, start_index)
        is_visited[list(period_offsets)] = True
        pieces = defects[list(period_offsets)]
        if is_closed_loop:
            pieces = split_at_seam(pieces, frame_wh, axis)[0]
        else:
            boxes = pieces.xyxy + np.outer(list(period_offsets.values()), period_xyxy)
            boxes -= boxes[:, axis_index].min() // length * period_xyxy
            pieces = Defects(boxes, pieces.scores, pieces.labels, pieces.outlines)
        xyxy, outline = merge_pieces(pieces, to_pixel_boxes(pieces.xyxy), np.arange(len(pieces)))
        merged.append(Defects([xyxy], [pieces.scores.max()], pieces.labels[:1], [outline]))
    return Defects.concatenate([defects[~is_visited], *merged])


def _traverse_links(links: dict[int, list[tuple[int, int]]], start_index: int) -> tuple[dict[int, int], bool]:
    """Returns each connected piece's offset from `start_index` in periods, and whether they encircle the part."""
    period_offsets = {start_index: 0}
    queue = [start_index]
    is_closed_loop = False
    for index in queue:
        for neighbour, step in links.get(index, ()):
            if neighbour not in period_offsets:
                queue.append(neighbour)
            offset = period_offsets[index] + step
            is_closed_loop |= period_offsets.setdefault(neighbour, offset) != offset
    return period_offsets, is_closed_loop


def _find_seam_links(defects: Defects, axis_index: int, period_xyxy: np.ndarray) -> dict[int, list[tuple[int, int]]]:
    """Returns, for each piece, the pieces that continue it and their offset in periods: 1 or -1."""
    length = period_xyxy[axis_index]
    boxes = to_pixel_boxes(defects.xyxy)
    grown_boxes = grow_boxes(boxes, 1)
    start_indices = np.flatnonzero(grown_boxes[:, axis_index] <= 0)
    end_indices = np.flatnonzero(grown_boxes[:, axis_index + 2] >= length)
    i, j = find_intersecting_pairs(grown_boxes[end_indices], grown_boxes[start_indices] + period_xyxy)
    links = defaultdict(list)
    for end, start in zip(end_indices[i].tolist(), start_indices[j].tolist(), strict=True):
        if defects.labels[start] != defects.labels[end]:
            continue
        weaker, stronger = (start, end) if defects.scores[start] < defects.scores[end] else (end, start)
        lower_edge, upper_edge = boxes[stronger, axis_index::2]
        is_complete = lower_edge > -WRAP_PADDING // 2 and upper_edge < length + WRAP_PADDING // 2
        if is_complete and defects.scores[weaker] < MIN_SCORE_RATIO * defects.scores[stronger]:
            continue
        pair = Defects.concatenate([defects[end], defects[start].translate(*period_xyxy[:2])])
        window = grow_boxes(intersect_boxes(grown_boxes[end], grown_boxes[start] + period_xyxy), 1)
        if StripMasks(pair, window, 1).count_overlap(0, 1)[0]:
            links[end].append((start, 1))
            links[start].append((end, -1))
    return links
