"""Frame detectors that add one step around another: the cascade, wraparound and downscaling."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from tbm.imaging.preprocessing import resize_frame
from tbm.pipeline.frame_detector import DetectorWrapper, FrameDetections, FrameDetector, SearchRegion
from tbm.structures.defects import Defects
from tbm.structures.periodic import Axis, split_at_seam
from tbm.structures.region import Region
from tbm.tiling.blocks import Block, select_intersecting_blocks
from tbm.tiling.layout import Layout
from tbm.tiling.wraparound import merge_across_seam, pad_periodic


@dataclass(frozen=True)
class CascadeDetector(DetectorWrapper):
    """Skips the blocks in which `screen` finds no taught defect at `screen_score`; none if that is None.

    The screen's defects of the class `anomaly_label` are reported beside those of `inner`. A single-block frame is
    never skipped.
    """

    screen: FrameDetector
    screen_score: float | None
    anomaly_label: int | None = None

    def detect(self, frame: np.ndarray, region: SearchRegion) -> FrameDetections:
        @cache
        def run_screen() -> Defects:
            return self.screen.detect(frame, SearchRegion.from_mask(region.mask)).defects

        def select_blocks(blocks: list[Block]) -> list[Block]:
            selected = region.select_blocks(blocks)
            if self.screen_score is None:
                return selected
            candidates = run_screen()
            is_candidate = (candidates.scores >= self.screen_score) & (candidates.labels != self.anomaly_label)
            return select_intersecting_blocks(selected, candidates[is_candidate])

        detections = self.inner.detect(frame, replace(region, select_blocks=select_blocks))
        if self.anomaly_label is None:
            return detections
        anomalies = run_screen()[run_screen().labels == self.anomaly_label]
        return detections._replace(defects=Defects.concatenate([detections.defects, anomalies]))


@dataclass(frozen=True)
class WraparoundDetector(DetectorWrapper):
    """For a frame whose two ends along `axis` meet: pads it periodically, and merges defects across that seam."""

    axis: Axis

    def detect(self, frame: np.ndarray, region: SearchRegion) -> FrameDetections:
        frame_wh = (frame.shape[1], frame.shape[0])
        padded_frame, (dx, dy) = pad_periodic(frame, self.axis)

        def map_to_frame(defects: Defects) -> Defects:
            return merge_across_seam(defects.translate(-dx, -dy), frame_wh, self.axis)

        def select_defects(defects: Defects) -> Defects:
            selected = select_defects_in_mask(map_to_frame(defects), region.mask, frame_wh, self.axis)
            return split_at_seam(selected, frame_wh, self.axis)[0].translate(dx, dy)

        padded_mask = region.mask and Region(region.mask.runs + np.array([dy, dx, dx]))
        padded_region = replace(SearchRegion.from_mask(padded_mask), select_defects=select_defects)
        detections = self.inner.detect(padded_frame, padded_region)
        return detections._replace(defects=map_to_frame(detections.defects))


@dataclass(frozen=True)
class DownscalingDetector(DetectorWrapper):
    """The papers' whole-frame baseline: shrinks the frame to one block of `layout`."""

    layout: Layout

    def detect(self, frame: np.ndarray, region: SearchRegion) -> FrameDetections:
        height, width = frame.shape[:2]
        resized_wh = self.layout.get_resized_wh((width, height))
        detections = self.inner.detect(resize_frame(frame, resized_wh), SearchRegion.from_mask(None))
        return detections._replace(
            defects=detections.defects.scale_boxes(width / resized_wh[0], height / resized_wh[1])
        )


def select_defects_in_mask(
    defects: Defects, mask: Region | None, frame_wh: tuple[int, int], axis: Axis | None
) -> Defects:
    """Returns the defects that have a pixel in `mask`, on either side of the seam if the frame wraps along `axis`."""
    if mask is None:
        return defects
    pieces, defect_indices = split_at_seam(defects, frame_wh, axis)
    return defects[np.unique(defect_indices[mask.intersects_defects(pieces)])]
