"""Task-aligned assignment (Feng et al., TOOD) as YOLOv8 uses it: the TOP_K cells by alignment are positive."""

import torch
from torch import Tensor

from tbm.models.yolo.ciou import compute_ciou

TOP_K = 10
SCORE_POWER = 0.5
IOU_POWER = 6


@torch.no_grad()
def assign_task_aligned(
    centres: Tensor, boxes: Tensor, scores: Tensor, xyxy: Tensor, labels: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Returns the indices of one image's positive cells, the index in `xyxy` of each, and its target score.

    `centres` (K, 2), `boxes` (K, 4) and `scores` (K, classes) are per cell. `xyxy` (N, 4) is ground truth, N > 0.
    """
    is_inside = ((centres > xyxy[:, None, :2]) & (centres < xyxy[:, None, 2:])).all(dim=2)
    # YOLOv8 trains a box that lies between the centres as background. Here it is assigned the nearest cell.
    uncovered_indices = (~is_inside.any(dim=1)).nonzero()[:, 0]
    is_inside[
        uncovered_indices,
        torch.cdist((xyxy[uncovered_indices, :2] + xyxy[uncovered_indices, 2:]) / 2, centres).argmin(dim=1),
    ] = True

    ious = compute_ciou(xyxy[:, None], boxes[None]).clamp(min=0)
    # Use float64: a low IoU to the sixth power underflows float32.
    alignment = scores.T[labels].double() ** SCORE_POWER * ious.double() ** IOU_POWER
    top_indices = alignment.where(is_inside, -1).topk(min(TOP_K, len(centres)), dim=1).indices
    is_positive = torch.zeros_like(is_inside).scatter_(1, top_indices, True) & is_inside
    assigned_indices = ious.where(is_positive, -1).argmax(dim=0)
    is_positive &= assigned_indices == torch.arange(len(xyxy), device=assigned_indices.device)[:, None]

    max_alignment, max_iou = (values.where(is_positive, 0).amax(dim=1) for values in (alignment, ious))
    truth_indices, cell_indices = is_positive.nonzero().unbind(dim=1)
    target_scores = (
        alignment[truth_indices, cell_indices] / max_alignment[truth_indices].clamp(min=1e-100) * max_iou[truth_indices]
    )
    return cell_indices, truth_indices, target_scores.float()
