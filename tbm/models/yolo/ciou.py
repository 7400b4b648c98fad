"""Complete IoU (Zheng et al.), from torchvision. mmdet's loss drops the aspect ratio term below an IoU of 0.5."""

import torch
from torch import Tensor
from torchvision.ops import complete_box_iou_loss

MIN_HEIGHT = 1e-3
"""In pixels. torchvision divides by the height, so a collapsed prediction would make the gradients NaN."""


def compute_ciou(first_boxes: Tensor, second_boxes: Tensor) -> Tensor:
    """Returns the CIoU of (..., 4) xyxy boxes, with broadcasting."""
    return 1 - complete_box_iou_loss(*torch.broadcast_tensors(_clamp_height(first_boxes), _clamp_height(second_boxes)))


def _clamp_height(boxes: Tensor) -> Tensor:
    left, top, right, bottom = boxes.float().unbind(dim=-1)
    return torch.stack([left, top, right, torch.maximum(bottom, top + MIN_HEIGHT)], dim=-1)
