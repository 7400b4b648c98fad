"""Traceable post-processing operations that the box detectors' wrappers share."""

import torch
import torchvision.ops
from torch import Tensor


def batched_nms(
    boxes: Tensor, scores: Tensor, groups: Tensor, iou_threshold: float, block_hw: tuple[int, int]
) -> Tensor:
    """Returns the indices that NMS keeps within each group, by descending score. `boxes` must lie inside the block.

    torchvision's `batched_nms` applies the same offsets, but exports them inside an ONNX `If` subgraph.
    """
    offsets = groups.to(boxes) * (max(block_hw) + 1)
    return torchvision.ops.nms(boxes + offsets[:, None], scores, iou_threshold)


def select_candidates(scores: Tensor, min_score: float) -> tuple[Tensor, Tensor]:
    """Returns the box index and class of every entry of (N, classes) `scores` that is above `min_score` or is NaN."""
    pairs = torch.nonzero(~(scores <= min_score))
    return pairs[:, 0], pairs[:, 1]
