"""The YOLO paper's sliding-window crops, for training patches and for `tbm slice`."""

import numpy as np

from tbm.structures.boxes import Box, compute_box_areas, intersect_boxes, to_pixel_boxes
from tbm.structures.defects import Defects


def compute_window_starts(length: int, side: int, overlap: float) -> np.ndarray:
    """Where windows begin along one axis. The last is moved back to end with the frame, so that none is padded."""
    last_start = max(0, length - side)
    return np.append(np.arange(0, last_start, max(1, round(side * (1 - overlap)))), last_start)


def create_sliding_windows(frame_wh: tuple[int, int], size_wh: tuple[int, int], overlap: float) -> np.ndarray:
    """(N, 4) windows that cover a frame, row by row. Neighbours share at least `overlap` of a side, to the pixel."""
    starts = (compute_window_starts(length, side, overlap) for length, side in zip(frame_wh, size_wh, strict=True))
    corners = np.stack(np.meshgrid(*starts), axis=2).reshape(-1, 2)
    return np.hstack([corners, np.minimum(corners + size_wh, frame_wh)])


def compute_inside_fractions(xyxy: np.ndarray, windows: np.ndarray) -> np.ndarray:
    """How much of each box a window holds, with broadcasting: the IoU of the cut box and the whole one.

    A side that is longer than the window's counts only that far. Otherwise no crop could keep a long scratch.
    """
    boxes = to_pixel_boxes(xyxy)
    max_areas = np.minimum(boxes[:, 2:] - boxes[:, :2], windows[..., 2:] - windows[..., :2]).prod(axis=-1)
    return compute_box_areas(intersect_boxes(boxes, windows)) / max_areas


def crop_defects(defects: Defects, window: Box) -> Defects:
    """The parts of the defects that lie in a window, in its pixels. A box shrinks to what is left of its outline."""
    clipped_boxes = intersect_boxes(defects.xyxy, np.array(window))
    pieces = []
    for index in np.flatnonzero(compute_box_areas(clipped_boxes)).tolist():
        xyxy = clipped_boxes[index]
        outline = None
        if defects.outlines[index] is not None:
            box = to_pixel_boxes(clipped_boxes[index : index + 1])[0]
            pixels = defects.rasterize_window(index, box.tolist())
            xs = np.flatnonzero(pixels.any(axis=0))
            ys = np.flatnonzero(pixels.any(axis=1))
            if not len(xs):
                continue
            outline = pixels[ys[0] : ys[-1] + 1, xs[0] : xs[-1] + 1]
            xyxy = intersect_boxes(xyxy, np.array([xs[0], ys[0], xs[-1] + 1, ys[-1] + 1]) + np.tile(box[:2], 2))
        pieces.append((xyxy - window[:2] * 2, defects.scores[index], defects.labels[index], outline))
    return Defects(*zip(*pieces, strict=True)) if pieces else Defects()
