"""Scout's anomaly head, which learns to tell good surface from random foreign marks."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from tbm.models.scout.heads import PRIOR_LOGIT, apply_channels_last
from tbm.postprocessing.candidates import CELL_SIZE
from tbm.structures.defects import Defects

LOSS_WEIGHT = 0.5


class AnomalyHead(nn.Module):
    """Returns (N, H, W) logits, one for each cell."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.logit = nn.Conv2d(channels, 1, 1)
        self.logit.bias = nn.Parameter(torch.full([1], PRIOR_LOGIT))

    def forward(self, features: Tensor) -> Tensor:
        return apply_channels_last(self.logit, features).float()[..., 0]

    def compute_loss(self, features: Tensor, anomaly_cells: Tensor, defect_cells: Tensor) -> Tensor:
        """The two masks are (N, H, W) floats of 0 or 1. Labelled defects and the edges of marks are ignored."""
        logits = self(features)
        is_negative = 1 - dilate_cells(torch.maximum(anomaly_cells, dilate_cells(defect_cells)))
        losses = functional.binary_cross_entropy_with_logits(logits, anomaly_cells, reduction="none")
        # Each mark counts by the square root of its area, so that neither specks nor large stains dominate.
        mark_weights = anomaly_cells / anomaly_cells.sum(dim=(1, 2), keepdim=True).clamp(min=1).sqrt()
        positive_loss = (losses * mark_weights).sum() / mark_weights.sum().clamp(min=1)
        # A frame is stopped by its single worst cell, so each patch's worst clean cells count most.
        negative_losses = (losses * is_negative).flatten(1)
        negative_loss = 2 * negative_losses.mean() + 2 * negative_losses.topk(3, dim=1).values.mean()
        return LOSS_WEIGHT * (positive_loss + negative_loss)


def dilate_cells(cells: Tensor) -> Tensor:
    return functional.max_pool2d(cells, 3, 1, 1)


def rasterize_cells(ground_truths: Sequence[Defects], grid_hw: Sequence[int]) -> np.ndarray:
    """Returns (N, H, W) float32, which is 1 in each cell that holds a pixel of a defect."""
    height, width = grid_hw
    cells = np.zeros((len(ground_truths), height, width), np.float32)
    for patch_index, defects in enumerate(ground_truths):
        for index in range(len(defects)):
            y, x = np.nonzero(defects.rasterize_window(index, (0, 0, width * CELL_SIZE, height * CELL_SIZE)))
            cells[patch_index, y // CELL_SIZE, x // CELL_SIZE] = 1
    return cells
