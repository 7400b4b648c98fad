"""Hard-negative mining: finds the detector's false positives during training, so that the sampler crops there."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from torch import nn

from tbm.imaging.preprocessing import Preprocessing
from tbm.models import wrap_detector
from tbm.pipeline.building import build_tiled_detector
from tbm.pipeline.inspector import Inspector
from tbm.postprocessing.anomaly import AnomalyCalibration
from tbm.runtime.backends.torch import TorchBackend
from tbm.runtime.detector import NetworkDetector
from tbm.structures.boxes import compute_box_areas, intersect_boxes
from tbm.structures.defects import ANOMALY_LABEL
from tbm.training import distributed
from tbm.training.data.cache import FrameCache
from tbm.training.data.sampler import PointsByFrame
from tbm.training.trainer import Hook, Trainer

ROUND_COUNT = 5
MINED_PIXEL_RATIO = 0.25
"""Pixels searched for false positives, per pixel trained on."""
MIN_FALSE_POSITIVE_SCORE = 0.1
MAX_FALSE_POSITIVES_PER_FRAME = 6


class MiningHook(Hook):
    """Mines at `ROUND_COUNT` evenly spaced values of the progress."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._classes = classes

    def before_training(self, trainer: Trainer) -> None:
        self._sampler = trainer.sampler

    def before_step(self, trainer: Trainer) -> None:
        state = trainer.state
        round_index = int(state.progress * (ROUND_COUNT + 1))
        if round_index <= state.mined_rounds:
            return
        settings = self._sampler.settings
        cache = self._sampler.cache
        window_index = cache.get_window_index(state.step * settings.batch * distributed.get_world_size())
        rng = np.random.default_rng([self._sampler.seed, round_index, distributed.get_rank()])
        frame_indices = rng.permutation(cache.get_frame_indices(window_index)).tolist()
        pixel_budget = MINED_PIXEL_RATIO * state.step / round_index * settings.batch * math.prod(settings.size_wh)
        false_positives = find_false_positives(trainer.detector, self._classes, cache, frame_indices, pixel_budget)
        self._sampler.add_false_positives(false_positives)
        state.mined_rounds = round_index
        trainer.reset_loader()

    def state_dict(self) -> dict[str, Any]:
        return {"false_alarms": self._sampler.false_positives}

    def load_state_dict(self, checkpoint: dict[str, Any]) -> None:
        self._sampler.add_false_positives(checkpoint["false_alarms"])


def find_false_positives(
    detector: nn.Module, classes: Sequence[str], cache: FrameCache, frame_indices: Sequence[int], pixel_budget: float
) -> PointsByFrame:
    """Returns the centres of the top-scoring false positives, inspecting frames until `pixel_budget` is reached."""
    anomaly = AnomalyCalibration() if getattr(detector, "anomaly_head", None) else None
    network = NetworkDetector(TorchBackend(wrap_detector(detector).eval()), cache.layout, True, anomaly, len(classes))
    classes = (*classes, ANOMALY_LABEL)
    frame_detector = build_tiled_detector(network, cache.layout, classes, Preprocessing())
    inspector = Inspector(frame_detector, classes, score=MIN_FALSE_POSITIVE_SCORE)
    centres = {}
    for index in frame_indices:
        frame = cache[index]
        detections = inspector.inspect(frame.pixels).defects
        intersections = intersect_boxes(detections.xyxy[:, None], frame.ground_truth.xyxy[None])
        is_false_positive = ~compute_box_areas(intersections).any(axis=1)
        if frame.region:
            is_false_positive &= frame.region.intersects_defects(detections)
        if is_false_positive.any():
            boxes = detections.xyxy[is_false_positive][:MAX_FALSE_POSITIVES_PER_FRAME]
            centres[index] = boxes.reshape(-1, 2, 2).mean(axis=1).tolist()
        pixel_budget -= np.prod(frame.pixels.shape[:2])
        if pixel_budget <= 0:
            break
    detector.train()
    return centres
