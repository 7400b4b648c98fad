"""Calling a tile detector, which may be user code, and validating its output."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import batched

import numpy as np

from tbm.errors import FrameError
from tbm.imaging.io import to_rgb
from tbm.runtime.backends.base import DEFAULT_BATCH_SIZE, compute_batch_size
from tbm.runtime.detector import TileDetector
from tbm.structures.boxes import Box, to_pixel_boxes
from tbm.structures.defects import Defects

BlockFunction = Callable[[list[np.ndarray]], Sequence[Defects]]
"""Takes (H, W, 3) uint8 RGB blocks, and returns one `Defects` for each, in that block's pixels."""


@dataclass(frozen=True)
class BlockFunctionAdapter:
    """A `BlockFunction` as a `TileDetector`."""

    function: BlockFunction
    max_batch_size: int = DEFAULT_BATCH_SIZE

    def detect_tiles(self, frame: np.ndarray, windows: Sequence[Box]) -> list[Defects]:
        max_area = max(((x1 - x0) * (y1 - y0) for x0, y0, x1, y1 in windows), default=1)
        detections = []
        for batch in batched(windows, compute_batch_size(max_area, self.max_batch_size), strict=False):
            outputs = self.function([to_rgb(frame[y0:y1, x0:x1]) for x0, y0, x1, y1 in batch])
            if not isinstance(outputs, Iterable):
                raise FrameError(f"the detector returned {type(outputs).__name__}, expected a list of Defects")
            outputs = list(outputs)
            if len(outputs) != len(batch):
                raise FrameError(f"the detector was given {len(batch)} blocks but answered for {len(outputs)}")
            detections += outputs
        return detections


def call_detector(
    detector: TileDetector, frame: np.ndarray, windows: Sequence[Box], classes: Sequence[str]
) -> list[Defects]:
    """Returns one valid `Defects` per window. Any exception or invalid output raises `FrameError`."""
    try:
        return [
            _validate_output(output, (x1 - x0, y1 - y0), classes)
            for output, (x0, y0, x1, y1) in zip(detector.detect_tiles(frame, windows), windows, strict=True)
        ]
    except FrameError:
        raise
    except Exception as error:
        raise FrameError(f"the detector failed: {type(error).__name__}: {error}") from error


def _validate_output(output: object, block_wh: tuple[int, int], classes: Sequence[str]) -> Defects:
    if not isinstance(output, Defects):
        raise FrameError(f"the detector returned {type(output).__name__} for a block, expected Defects")
    if not len(output):
        return output
    # Constructed again, because the detector may have modified the arrays after they were validated.
    defects = Defects(output.xyxy, output.scores, output.labels, output.outlines, output.capped)
    if not 0 <= defects.labels.min() <= defects.labels.max() < len(classes):
        raise FrameError(f"the detector gave a label that is no index into the classes {classes}")
    width, height = block_wh
    # A box may overhang its block, as regressed boxes do, by up to the block's own size.
    is_invalid = ((defects.xyxy < np.negative(block_wh * 2)) | (defects.xyxy > np.multiply(block_wh * 2, 2))).any(
        axis=1
    )
    if not is_invalid.any():
        boxes = to_pixel_boxes(defects.xyxy)
        overhangs = ((boxes[:, :2] < 0) | (boxes[:, 2:] > block_wh)).any(axis=1)
        for index in np.flatnonzero(overhangs).tolist():
            is_invalid[index] = not defects.intersects(index, (0, 0, width, height))
    if is_invalid.any():
        raise FrameError(
            f"the detector returned a defect at xyxy={defects.xyxy[is_invalid][0].tolist()}, "
            f"outside its {width}x{height} block; expected block pixels"
        )
    return defects
