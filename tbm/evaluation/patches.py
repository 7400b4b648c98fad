"""The TBM paper's patch-level mAP: the detector alone, on one patch around each ground-truth defect."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tbm.evaluation.average_precision import (
    BoxAnnotation,
    build_box_annotations,
    compute_average_precision,
    compute_mean_ap,
)
from tbm.evaluation.matching import FrameMatches
from tbm.imaging.io import read_frame
from tbm.line import Line
from tbm.structures.boxes import Box, compute_box_areas, intersect_boxes, to_pixel_boxes
from tbm.structures.defects import Defects

PATCH_SIZE_PX = 256


class PatchEvaluator:
    """Accumulates patch-level AP. The paper's patches hold one defect each, so other defects in a patch are ignored."""

    def __init__(self, line: Line, truth_classes: Sequence[str]) -> None:
        self._line = line
        self._truth_classes = truth_classes
        self._ground_truth: list[BoxAnnotation] = []
        self._detections: list[BoxAnnotation] = []
        self._patch_count = 0

    def add_frame(self, matches: FrameMatches) -> None:
        """Runs the detector on the frame's patches. All defects of a frame that was not inspected are misses."""
        ground_truth = matches.frame.truth()
        windows = [get_defect_patch(ground_truth, index, matches.frame.wh) for index in range(len(ground_truth))]
        patch_detections = [Defects()] * len(windows)
        model_classes: Sequence[str] = ()
        if windows and matches.inspected:
            inspector = self._line.get_inspector(matches.result.view)
            patch_detections = inspector.detect_patches(read_frame(matches.frame.path), windows)
            model_classes = inspector.classes
        for target_index, (window, detections) in enumerate(zip(windows, patch_detections, strict=True)):
            self._patch_count += 1
            self._detections += build_box_annotations(self._patch_count, detections, model_classes)
            is_in_window = compute_box_areas(intersect_boxes(np.array(window), ground_truth.xyxy)) > 0
            for index in {target_index, *np.flatnonzero(is_in_window).tolist()}:
                class_name = self._truth_classes[ground_truth.labels[index]]
                xyxy = _clip_defect_box(ground_truth, index, window)
                self._ground_truth.append(
                    BoxAnnotation(self._patch_count, class_name, xyxy, is_ignored=index != target_index)
                )

    def compute_metrics(self) -> dict[str, Any]:
        """Returns the `patches` object of metrics.json."""
        class_aps = compute_average_precision(self._ground_truth, self._detections)
        map50, map50_95 = compute_mean_ap(class_aps.values())
        classes = {name: {"ap50": ap.ap50, "ap50_95": ap.ap50_95} for name, ap in class_aps.items()}
        return {
            "count": self._patch_count,
            "side": PATCH_SIZE_PX,
            "map50": map50,
            "map50_95": map50_95,
            "classes": classes,
        }


def get_defect_patch(ground_truth: Defects, index: int, frame_wh: tuple[int, int]) -> Box:
    """Returns the xyxy window of `PATCH_SIZE_PX` centred on defect `index`, shifted and clipped into the frame."""
    box = to_pixel_boxes(ground_truth.xyxy[index : index + 1])[0]
    centre = (box[:2] + box[2:]) // 2
    outline = ground_truth.outlines[index]
    # The box centre of a long, curved scratch can be far from it, so use the nearest defect pixel.
    if outline is not None and max(outline.shape) > PATCH_SIZE_PX and outline.any():
        points = np.argwhere(outline)[:, ::-1] + box[:2]
        centre = points[np.square(points - centre).sum(axis=1).argmin()]
    patch_wh = np.minimum(PATCH_SIZE_PX, frame_wh)
    x0, y0 = np.clip(centre - patch_wh // 2, 0, frame_wh - patch_wh).tolist()
    return x0, y0, x0 + int(patch_wh[0]), y0 + int(patch_wh[1])


def _clip_defect_box(ground_truth: Defects, index: int, window: Box) -> list[float]:
    """Returns the bounding box of the defect's pixels inside `window`; zeros if there are none."""
    box = ground_truth.xyxy[index]
    if (intersect_boxes(box, np.array(window)) == box).all():
        return box.tolist()
    points = np.argwhere(ground_truth.rasterize_window(index, window))[:, ::-1] + window[:2]
    return [*points.min(axis=0).tolist(), *(points.max(axis=0) + 1).tolist()] if len(points) else [0, 0, 0, 0]
