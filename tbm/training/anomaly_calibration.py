"""Sets the operating point of scout's anomaly head from the good surface of the validation frames."""

import logging
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from tbm.evaluation import FrameMatches
from tbm.labels import LabelledFrame
from tbm.postprocessing.anomaly import AnomalyCalibration
from tbm.postprocessing.candidates import to_logit
from tbm.runtime import ModelCard, open_model, read_card
from tbm.runtime.card import SCREEN_DIRECTORY
from tbm.structures.box_pairs import find_intersecting_pairs
from tbm.structures.boxes import grow_boxes
from tbm.structures.defects import ANOMALY_LABEL
from tbm.training.validation import inspect_until_deadline

logger = logging.getLogger(__name__)

FALSE_STOP_RATE = 0.005
"""The fraction of validation frames whose good surface may exceed the threshold."""
MIN_RAW_THRESHOLD = 0.5
"""A logit. With few validation frames, their highest value says little about the next thousand parts."""
SAFETY_MARGIN = 0.25
DEFECT_PADDING = 16
"""Pixels around a labelled defect within which an anomaly is not a false positive."""


def add_anomaly_calibration(
    model_directory: Path, card: ModelCard, frames: Sequence[LabelledFrame], deadline: float
) -> ModelCard:
    """Returns `card` with `anomaly` set, if its network or its screen has an anomaly head.

    Deletes a screen that neither passed validation nor has that head. `deadline` is a `time.monotonic()` value.
    """
    screen_directory = model_directory / SCREEN_DIRECTORY
    if screen_directory.is_dir():
        screen_card = read_card(screen_directory)
        if screen_card.anomaly:
            raw_threshold = screen_card.anomaly.get_raw_threshold(screen_card.score)
            calibration = AnomalyCalibration.from_operating_point(raw_threshold, card.score)
            return card.model_copy(update={"anomaly": calibration, "screen_id": screen_card.id})
        if card.screen_id is None:
            shutil.rmtree(screen_directory)
    if not card.config["model"].get("anomaly_head"):
        return card

    # Opened from disk, so that it runs at the precision that production will use.
    raw_card = card.model_copy(update={"anomaly": AnomalyCalibration()})
    raw_card.write(model_directory)
    outcomes = inspect_until_deadline(open_model(model_directory), frames, deadline)
    maxima = [_get_highest_false_logit(outcome, raw_card.reported_classes.index(ANOMALY_LABEL)) for outcome in outcomes]
    quantile = float(np.quantile(maxima, 1 - FALSE_STOP_RATE, method="higher")) if maxima else -np.inf
    raw_threshold = max(MIN_RAW_THRESHOLD, quantile + SAFETY_MARGIN)
    logger.info("Anomaly threshold: logit %.2f, from the good surface of %d frames", raw_threshold, len(outcomes))
    return card.model_copy(update={"anomaly": AnomalyCalibration.from_operating_point(raw_threshold, card.score)})


def _get_highest_false_logit(outcome: FrameMatches, anomaly_label: int) -> float:
    """Returns the logit of the frame's strongest unexplained anomaly away from its labelled defects."""
    defects = outcome.result.defects
    anomalies = defects[defects.labels == anomaly_label]
    true_indices, _ = find_intersecting_pairs(anomalies.xyxy, grow_boxes(outcome.frame.xyxy, DEFECT_PADDING))
    return to_logit(float(np.delete(anomalies.scores, true_indices).max(initial=0.01).clip(max=1 - 1e-6)))
