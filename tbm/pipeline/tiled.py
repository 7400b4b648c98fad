"""Tiled inference on one frame."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tbm.imaging.preprocessing import Preprocessing
from tbm.pipeline.detector_contract import call_detector
from tbm.pipeline.frame_detector import FrameDetections, FrameDetector, SearchRegion
from tbm.runtime.detector import TileDetector
from tbm.structures.boxes import Box, grow_boxes
from tbm.structures.defects import Defects
from tbm.tiling.blocks import Block, select_intersecting_blocks
from tbm.tiling.layout import STRIDE
from tbm.tiling.stitching import SEAM_TOLERANCE
from tbm.tiling.tilers import Tiler


@dataclass(frozen=True)
class TiledDetector(FrameDetector):
    """Runs a tile detector on the blocks that the region selects.

    A skipped block is inspected after all if a reported defect extends into it, so that defect has the same size
    under every tiler.
    """

    tile_detector: TileDetector
    tiler: Tiler
    classes: tuple[str, ...]
    preprocessing: Preprocessing

    def detect(self, frame: np.ndarray, region: SearchRegion) -> FrameDetections:
        image = self.preprocessing.filter_frame(frame)
        blocks = self.tiler.split_frame((frame.shape[1], frame.shape[0]))
        if len(blocks) == 1:
            return FrameDetections(self._detect_single_block(image, region))
        return self._detect_blocks(image, blocks, region)

    def detect_windows(self, frame: np.ndarray, windows: Sequence[Box]) -> list[Defects]:
        return self._run_detector(self.preprocessing.filter_frame(frame), windows)

    def _run_detector(self, image: np.ndarray, windows: Sequence[Box]) -> list[Defects]:
        """Returns the validated defects of each window, in image pixels."""
        detections = call_detector(self.tile_detector, image, windows, self.classes)
        return [
            defects.translate(*window[:2]) if len(defects) else defects
            for defects, window in zip(detections, windows, strict=True)
        ]

    def _detect_blocks(self, image: np.ndarray, blocks: list[Block], region: SearchRegion) -> FrameDetections:
        """Inspects the selected blocks, then every other block that a reported defect reaches, until none is left.

        Defects of every score are followed: a weak piece may continue a strong one, and the result must not depend on
        the score threshold, which evaluation applies afterwards.
        """
        detections: dict[Block, Defects] = {}
        defects = Defects()
        pending = region.select_blocks(blocks)
        while pending:
            detections.update(zip(pending, self._run_detector(image, [block.window for block in pending]), strict=True))
            inspected = [block for block in blocks if block in detections]
            skipped = [block for block in blocks if block not in detections]
            defects = self.tiler.merge_detections(inspected, [detections[block] for block in inspected])
            if not skipped or not self.tiler.merges_across_seams:
                break
            pending = select_intersecting_blocks(skipped, region.select_defects(defects), SEAM_TOLERANCE)
        return FrameDetections(defects, len(blocks), len(detections))

    def _detect_single_block(self, image: np.ndarray, region: SearchRegion) -> Defects:
        """Inspects a window around the mask, and the whole image if a reported defect extends out of the mask's box."""
        image_box = (0, 0, image.shape[1], image.shape[0])
        mask_box = region.mask.box if region.mask else image_box
        window = self.tiler.get_enclosing_window(mask_box, image_box[2:])
        (defects,) = self._run_detector(image, [window])
        if window == image_box:
            return defects
        # The window reaches at least `margin` beyond the box, so a defect within these bounds is not truncated.
        bounds = grow_boxes(np.array(mask_box), min(STRIDE, self.tiler.layout.margin // 2 - 1))
        boxes = region.select_defects(defects).xyxy
        exceeds_bounds = np.hstack([boxes[:, :2] < bounds[:2], boxes[:, 2:] > bounds[2:]])
        if (exceeds_bounds & np.not_equal(window, image_box)).any():
            (defects,) = self._run_detector(image, [image_box])
        return defects
