"""Excludes a frame's ignore regions from training and from evaluation."""

import cv2
import numpy as np

from tbm.labels.dataset import LabelledFrame
from tbm.structures.box_pairs import find_intersecting_pairs
from tbm.structures.boxes import grow_boxes, intersect_boxes, to_pixel_boxes
from tbm.structures.defects import Defects

_FILL_MARGIN_PX = 8


def erase_ignore_regions(pixels: np.ndarray, frame: LabelledFrame) -> np.ndarray:
    """Returns the full-size `pixels` of `frame` with each ignore region filled with the median of its surroundings.

    No loss can then depend on a region's content. The pixels of labelled defects are kept.
    """
    if not frame.ignore_regions:
        return pixels
    pixels = pixels.copy()
    is_ignored = _rasterize_frame_mask(frame.rasterize_ignore_regions(), frame.wh)
    is_defect = _rasterize_frame_mask(frame.truth(), frame.wh)
    _, components, stats, _ = cv2.connectedComponentsWithStats(is_ignored.view(np.uint8))
    boxes = np.hstack([stats[1:, :2], stats[1:, :2] + stats[1:, 2:4]])
    for component, (x0, y0, x1, y1) in enumerate(grow_boxes(boxes, _FILL_MARGIN_PX).clip(0).tolist(), 1):
        window = np.s_[y0:y1, x0:x1]
        surroundings = pixels[window][~is_ignored[window] & ~is_defect[window]]
        fill_value = np.median(surroundings if surroundings.size else pixels[window][is_ignored[window]], axis=0)
        pixels[window][(components[window] == component) & ~is_defect[window]] = fill_value
    return pixels


def find_ignored_detections(detections: Defects, frame: LabelledFrame) -> np.ndarray:
    """Returns one boolean per detection: at least half of its pixels are in the ignore regions of `frame`."""
    is_ignored = np.zeros(len(detections), bool)
    regions = frame.rasterize_ignore_regions()
    region_mask = _rasterize_frame_mask(regions, frame.wh)
    windows = intersect_boxes(to_pixel_boxes(detections.xyxy), np.array([0, 0, *frame.wh]))
    for index in np.unique(find_intersecting_pairs(detections.xyxy, regions.xyxy)[0]).tolist():
        x0, y0, x1, y1 = windows[index]
        pixels = detections.rasterize_window(index, windows[index])
        is_ignored[index] = 2 * np.count_nonzero(pixels & region_mask[y0:y1, x0:x1]) >= np.count_nonzero(pixels)
    return is_ignored


def _rasterize_frame_mask(defects: Defects, frame_wh: tuple[int, int]) -> np.ndarray:
    mask = np.zeros(frame_wh[::-1], bool)
    for index, window in enumerate(intersect_boxes(to_pixel_boxes(defects.xyxy), np.array([0, 0, *frame_wh]))):
        x0, y0, x1, y1 = window
        mask[y0:y1, x0:x1] |= defects.rasterize_window(index, window)
    return mask
