"""Tile detectors: a network on either backend, behind the interface that the pipeline uses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from tbm.postprocessing.anomaly import AnomalyCalibration, decode_anomalies
from tbm.postprocessing.registry import MIN_SCORE
from tbm.runtime.backends.base import Backend, TileCrop
from tbm.structures.boxes import Box
from tbm.structures.defects import Defects
from tbm.tiling.layout import Layout, round_up


class TileDetector(Protocol):
    def detect_tiles(self, frame: np.ndarray, windows: Sequence[Box]) -> Sequence[Defects]:
        """Returns the defects in each of the `windows` of a uint8 grey or RGB `frame`, in that window's pixels."""


def get_input_wh(layout: Layout) -> tuple[int, int]:
    """Returns the input size of a network that is not fully convolutional."""
    return round_up(layout.window_wh[0]), round_up(layout.window_wh[1])


@dataclass(frozen=True)
class NetworkDetector:
    """`outlines` is false for a network that was trained on boxes alone, whose outlines have no meaning.

    With an `anomaly` calibration, the network's anomaly map gives further defects, of the class `anomaly_label`.
    """

    backend: Backend
    layout: Layout
    outlines: bool = True
    anomaly: AnomalyCalibration | None = None
    anomaly_label: int = 0

    def detect_tiles(self, frame: np.ndarray, windows: Sequence[Box]) -> list[Defects]:
        crops = [self._plan_crop(window, frame.shape[1::-1]) for window in windows]
        detections = []
        for (x0, y0, x1, y1), outputs in zip(windows, self.backend.run_tiles(frame, crops), strict=True):
            block_wh = (x1 - x0, y1 - y0)
            defects = self.backend.decoder.decode(outputs, block_wh, MIN_SCORE)
            if not self.outlines:
                defects = replace(defects, outlines=None)  # type: ignore[arg-type]
            if self.anomaly:
                anomalies = decode_anomalies(outputs, block_wh, MIN_SCORE, self.anomaly, self.anomaly_label)
                defects = Defects.concatenate([defects, anomalies])
            detections.append(defects)
        return detections

    def _plan_crop(self, window: Box, frame_wh: tuple[int, ...]) -> TileCrop:
        """Edge pixels are repeated only where training repeated them, which is past the frame's size.

        To a network that never saw them, such streaks look like defects, and can take all of an R-CNN's proposals.
        So a window that is smaller than its frame allows is first mirrored up to that size.
        """
        width = window[2] - window[0]
        height = window[3] - window[1]
        if self.layout.bands:
            return TileCrop(window, (width, height), (round_up(width), round_up(height)))
        input_width, input_height = get_input_wh(self.layout)
        mirrored_wh = (max(width, min(input_width, frame_wh[0])), max(height, min(input_height, frame_wh[1])))
        return TileCrop(window, mirrored_wh, (max(width, input_width), max(height, input_height)))
