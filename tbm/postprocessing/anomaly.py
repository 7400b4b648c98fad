"""Decodes an anomaly map into defects."""

from collections.abc import Mapping

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict, PositiveFloat

from tbm.errors import FrameError
from tbm.postprocessing.candidates import CELL_SIZE, NON_FINITE_OUTPUT, sigmoid, to_logit
from tbm.structures.defects import Defects

ANOMALY_OUTPUT = "anomaly"
OUTLINE_LOGIT_DROP = 2.0
"""An outline lies this far below the anomaly's highest logit, but never above MAX_OUTLINE_LOGIT."""
MAX_OUTLINE_LOGIT = -1.0


class AnomalyCalibration(BaseModel):
    """Maps a network's raw anomaly value to the logit of its score: `slope * value + intercept`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    slope: PositiveFloat = 1.0
    intercept: float = 0.0

    @classmethod
    def from_operating_point(cls, raw_threshold: float, score: float, slope: float = 1.0) -> AnomalyCalibration:
        """Returns the calibration under which the value `raw_threshold` has the model's threshold `score`."""
        return cls(slope=slope, intercept=_to_operating_logit(score) - slope * raw_threshold)

    def get_raw_threshold(self, score: float) -> float:
        """The inverse of `from_operating_point`."""
        return (_to_operating_logit(score) - self.intercept) / self.slope


def _to_operating_logit(score: float) -> float:
    return to_logit(min(max(score, 0.02), 0.98))


def decode_anomalies(
    outputs: Mapping[str, np.ndarray],
    block_wh: tuple[int, int],
    min_score: float,
    calibration: AnomalyCalibration,
    label: int,
) -> Defects:
    """Returns a defect of class `label`, scored by its highest cell, for each anomalous area of one block.

    `outputs["anomaly"]` is an (H, W) map of raw values at a stride of CELL_SIZE, which may extend over padding.
    """
    values = outputs[ANOMALY_OUTPUT][: -(-block_wh[1] // CELL_SIZE), : -(-block_wh[0] // CELL_SIZE)]
    logits = (calibration.slope * values + calibration.intercept).astype(np.float32)
    if not np.isfinite(logits.max()):
        raise FrameError(NON_FINITE_OUTPUT)
    anomalies = []
    for contour in cv2.findContours(
        (logits > to_logit(min_score)).view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE
    )[0]:
        x, y, width, height = cv2.boundingRect(contour)
        component = cv2.drawContours(np.zeros((height, width), np.uint8), [contour], 0, 1, -1, offset=(-x, -y))
        component_logits = np.where(component, logits[y : y + height, x : x + width], -np.inf)
        # Separate peaks become separate anomalies, so that a taught defect cannot explain a neighbouring one.
        level = min(component_logits.max() - OUTLINE_LOGIT_DROP, MAX_OUTLINE_LOGIT)
        _, labels, stats, _ = cv2.connectedComponentsWithStats((component_logits >= level).view(np.uint8))
        for index, (left, top, columns, rows, _) in enumerate(stats[1:].tolist(), 1):
            window = np.s_[top : top + rows, left : left + columns]
            cells = labels[window] == index
            score = float(sigmoid(component_logits[window][cells].max()))
            corner = np.array([x + left, y + top]) * CELL_SIZE
            end = np.minimum(corner + np.array([columns, rows]) * CELL_SIZE, block_wh)
            outline = cells.repeat(CELL_SIZE, 0).repeat(CELL_SIZE, 1)[: end[1] - corner[1], : end[0] - corner[0]]
            if score >= min_score:
                anomalies.append(([*corner, *end], score, label, outline))
    return Defects(*zip(*anomalies, strict=True)) if anomalies else Defects()
