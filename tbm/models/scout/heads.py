"""Scout's segmentation and box heads, with their targets and losses. Attribute and output names are stored."""

import math
from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
lazy from torchvision.ops import generalized_box_iou_loss

from tbm.postprocessing.candidates import CELL_SIZE
from tbm.postprocessing.segmentation import SUBCELL_SIZE
from tbm.structures.defects import Defects

UPSCALE_FACTOR = CELL_SIZE // SUBCELL_SIZE
PRIOR_LOGIT = math.log(0.01)


def apply_channels_last(layer: nn.Conv2d, features: Tensor) -> Tensor:
    """Applies a 1x1 convolution as a matrix product, which gives (N, H, W, C) without a reorder."""
    return functional.linear(features.permute(0, 2, 3, 1), layer.weight.flatten(1), layer.bias)


class MapHead(nn.Module):
    """Segmentation head, decoded by `tbm.postprocessing.segmentation`.

    Returns `defect` (N, H, W, 16), a 4x4 square of logits for each cell, so outlines have a stride of 2; `peak`
    (N, H, W), their maximum; and `kind` (N, H, W, C), the class logits.
    """

    decoder_name = "segmentation"

    def __init__(self, channels: int, class_count: int) -> None:
        super().__init__()
        self.defect = nn.Conv2d(channels, UPSCALE_FACTOR**2, 1)
        self.kind = nn.Conv2d(channels, class_count, 1)
        self.defect.bias = nn.Parameter(torch.full([UPSCALE_FACTOR**2], PRIOR_LOGIT))

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        defect_logits = apply_channels_last(self.defect, features)
        class_logits = apply_channels_last(self.kind, features)
        return {"peak": defect_logits.amax(dim=3), "defect": defect_logits, "kind": class_logits}

    def compute_loss(self, features: Tensor, ground_truths: Sequence[Defects], valid_cells: Tensor) -> Tensor:
        """`valid_cells` is (N, H, W), and 0 in the cells that the loss ignores."""
        valid = functional.interpolate(valid_cells[:, None], scale_factor=UPSCALE_FACTOR)[:, 0]
        logits = functional.pixel_shuffle(self.defect(features).float(), UPSCALE_FACTOR)[:, 0]
        arrays = _build_map_targets(ground_truths, features.shape[2:])
        target, weights, labels = (torch.from_numpy(array).to(features.device) for array in arrays)
        cross_entropy = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
        probabilities = logits.sigmoid() * valid
        # Dice is computed per patch, so that a patch with one pore weighs as much as one full of wear.
        intersection = (probabilities * target).sum(dim=(1, 2))
        cardinality = (probabilities**2 + target**2).sum(dim=(1, 2))
        cell_weights = functional.max_pool2d(weights * target, UPSCALE_FACTOR)
        class_cross_entropy = functional.cross_entropy(self.kind(features).float(), labels, reduction="none")
        map_loss = 4 * (cross_entropy * weights * valid).mean()
        dice_loss = (1 - (2 * intersection + 1) / (cardinality + 1)).mean()
        class_loss = 0.5 * (class_cross_entropy * cell_weights).sum() / cell_weights.sum().clamp(min=1)
        return map_loss + dice_loss + class_loss


def _build_map_targets(
    ground_truths: Sequence[Defects], grid_hw: Sequence[int]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Returns the defect coverage and the loss weight, both (N, 4H, 4W), and the class of each cell, (N, H, W)."""
    height, width = grid_hw
    target = np.zeros((len(ground_truths), height * UPSCALE_FACTOR, width * UPSCALE_FACTOR), np.float32)
    weights = np.ones_like(target)
    labels = np.zeros((len(ground_truths), height, width), np.int64)
    for patch_index, ground_truth in enumerate(ground_truths):
        for index, box in enumerate(ground_truth.xyxy.tolist()):
            x0, y0 = (int(edge) // CELL_SIZE for edge in box[:2])
            x1, y1 = (math.ceil(edge / CELL_SIZE) for edge in box[2:])
            mask = ground_truth.rasterize_window(
                index, (x0 * CELL_SIZE, y0 * CELL_SIZE, x1 * CELL_SIZE, y1 * CELL_SIZE)
            ).astype(np.float32)
            coverage = cv2.resize(mask, None, fx=1 / SUBCELL_SIZE, fy=1 / SUBCELL_SIZE, interpolation=cv2.INTER_AREA)
            window = np.s_[
                patch_index, y0 * UPSCALE_FACTOR : y1 * UPSCALE_FACTOR, x0 * UPSCALE_FACTOR : x1 * UPSCALE_FACTOR
            ]
            # The target of a 1 px line must also reach 1, or it could never get a high score.
            target[window] = np.maximum(target[window], coverage / coverage.max())
            weights[window] = np.maximum(weights[window], np.minimum(8.0, 400 / mask.sum()))
            covered_cells = mask.reshape(y1 - y0, CELL_SIZE, x1 - x0, CELL_SIZE).any(axis=(1, 3))
            labels[patch_index, y0:y1, x0:x1][covered_cells] = ground_truth.labels[index]
    return target, weights, labels


class BoxHead(nn.Module):
    """Anchor-free box head, decoded by box voting.

    Returns `sure` (N, H, W, C), the class logits; `peak` (N, H, W), their maximum; and `reach` (N, H, W, 4), the
    offsets in pixels from the cell centre to the left, top, right and bottom edges.
    """

    decoder_name = "box_voting"

    def __init__(self, channels: int, class_count: int) -> None:
        super().__init__()
        self.sure = nn.Conv2d(channels, class_count, 1)
        self.sides = nn.Conv2d(channels, 4, 1)
        self.sure.bias = nn.Parameter(torch.full([class_count], PRIOR_LOGIT))

    def forward(self, features: Tensor) -> dict[str, Tensor]:
        logits = apply_channels_last(self.sure, features).float()
        log_distances = apply_channels_last(self.sides, features).float()
        # A box need not contain its cell's centre, since a pore can be smaller than a cell.
        offsets = (3 * CELL_SIZE * log_distances.clamp(max=4).exp() - CELL_SIZE / 2) * log_distances.new_tensor(
            [-1, -1, 1, 1]
        )
        return {"peak": logits.amax(dim=3), "sure": logits, "reach": offsets}

    def compute_loss(self, features: Tensor, ground_truths: Sequence[Defects], valid_cells: Tensor) -> Tensor:
        """`valid_cells` is (N, H, W), and 0 in the cells that the loss ignores."""
        outputs = self(features)
        logits = outputs["sure"]
        arrays = (
            np.concatenate([ground_truth.xyxy for ground_truth in ground_truths]),
            np.concatenate([ground_truth.labels for ground_truth in ground_truths]),
            *_assign_boxes(ground_truths, features.shape[2:]),
        )
        boxes, labels, centerness_map, box_index_map = (torch.from_numpy(array).to(features.device) for array in arrays)
        positives = torch.nonzero(centerness_map > 0.1, as_tuple=True)
        _, rows, columns = positives
        centerness = centerness_map[positives]
        box_indices = box_index_map[positives]
        # Between equal weight per cell and equal weight per defect, so that neither large nor small defects dominate.
        size_weights = 3 * centerness.new_zeros(len(boxes)).index_add_(0, box_indices, centerness)[box_indices] ** -0.7
        predicted_boxes = (torch.stack([columns, rows] * 2, dim=1) + 0.5) * CELL_SIZE + outputs["reach"][positives]
        giou_losses = generalized_box_iou_loss(predicted_boxes, boxes[box_indices])
        # The score target grows with the box's GIoU, so that the best box ranks first.
        positive_logits = (*positives, labels[box_indices])
        target = torch.zeros_like(logits)
        target[positive_logits] = centerness.sqrt() * (0.3 + 0.7 * (1 - giou_losses.detach()).clamp(min=0))
        weights = torch.ones_like(logits)
        weights[positive_logits] = size_weights.clamp(min=1)
        cross_entropy = functional.binary_cross_entropy_with_logits(logits, target, weights, reduction="none")
        focal_loss = (cross_entropy * (logits.sigmoid() - target) ** 2 * valid_cells[..., None]).sum()
        score_loss = 2 * focal_loss / (centerness * size_weights.clamp(min=1)).sum().clamp(min=len(ground_truths))
        box_loss = 2 * (giou_losses * centerness * size_weights).sum() / (centerness * size_weights).sum().clamp(min=1)
        return score_loss + box_loss


def _assign_boxes(ground_truths: Sequence[Defects], grid_hw: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Returns each cell's highest centerness, from 0 to 1, and that box's index in the batch. Both are (N, H, W)."""
    centerness_map = np.zeros((len(ground_truths), *grid_hw), np.float32)
    box_index_map = np.zeros(centerness_map.shape, np.int64)
    ys, xs = ((np.arange(side) + 0.5) * CELL_SIZE for side in grid_hw)
    boxes = [(index, box) for index, ground_truth in enumerate(ground_truths) for box in ground_truth.xyxy.tolist()]
    for box_index, (patch_index, (x0, y0, x1, y1)) in enumerate(boxes):
        dx = np.abs(xs - (x0 + x1) / 2) / max(x1 - x0, CELL_SIZE)
        dy = np.abs(ys - (y0 + y1) / 2) / max(y1 - y0, CELL_SIZE)
        centerness = np.outer(np.where(dy <= 0.5, np.exp(-8 * dy**2), 0), np.where(dx <= 0.5, np.exp(-8 * dx**2), 0))
        centerness /= centerness.max()
        box_index_map[patch_index][centerness > centerness_map[patch_index]] = box_index
        centerness_map[patch_index] = np.maximum(centerness_map[patch_index], centerness)
    return centerness_map, box_index_map
