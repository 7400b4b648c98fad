"""Fits a detector's anchors to the sizes of the training defects."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from tbm.labels import LabelledFrame
from tbm.training.config import Config


def fit_anchors(detector: nn.Module, frames: Sequence[LabelledFrame], config: Config) -> None:
    """Calls `fit_anchors` of every module that has it, with (N, 2) box widths and heights in patch pixels."""
    sizes = [
        (frame.xyxy[:, 2:] - frame.xyxy[:, :2]) * config.layout.get_resized_wh(frame.wh) / frame.wh for frame in frames
    ]
    clipped_sizes = torch.from_numpy(np.concatenate(sizes).clip(1, config.patches.size_wh)).float()
    for module in detector.modules():
        if hasattr(module, "fit_anchors"):
            module.fit_anchors(clipped_sizes)
