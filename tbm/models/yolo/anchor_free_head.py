"""YOLOv8's anchor-free head and losses. A box's sides are distributions (Li et al., Generalized Focal Loss)."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models.losses.gfocal_loss import distribution_focal_loss
from mmdet.registry import MODELS
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from tbm.models.yolo.ciou import compute_ciou
from tbm.models.yolo.conv import Conv
from tbm.models.yolo.head import REFERENCE_IMAGE_SIZE, YoloHead, compute_cell_corners
from tbm.models.yolo.task_aligned_assignment import assign_task_aligned

BIN_COUNT = 16
LOSS_WEIGHTS = {"loss_box": 7.5, "loss_class": 0.5, "loss_sides": 1.5}


def _build_branch(in_channels: int, channels: int, out_channels: int, bias: float) -> nn.Module:
    output_conv = nn.Conv2d(channels, out_channels, 1)
    nn.init.constant_(output_conv.bias, bias)
    return nn.Sequential(Conv(in_channels, channels, 3), Conv(channels, channels, 3), output_conv)


@MODELS.register_module()
class YoloAnchorFreeHead(YoloHead):
    def __init__(
        self,
        num_classes: int,
        in_channels: Sequence[int],
        strides: Sequence[int] = (8, 16, 32),
        train_cfg: Any = None,
        test_cfg: Any = None,
    ) -> None:
        super().__init__(num_classes, strides, train_cfg, test_cfg)
        self.sides = nn.ModuleList(_build_branch(channels, 4 * BIN_COUNT, 4 * BIN_COUNT, 1) for channels in in_channels)
        self.kinds = nn.ModuleList(
            _build_branch(
                channels, in_channels[0], num_classes, math.log(5 / num_classes / (REFERENCE_IMAGE_SIZE / stride) ** 2)
            )
            for channels, stride in zip(in_channels, strides, strict=True)
        )
        # A frozen parameter and not a buffer, because the published counts include it.
        self.bins = nn.Parameter(torch.arange(BIN_COUNT, dtype=torch.float32), requires_grad=False)

    def forward(self, features: Sequence[Tensor]) -> tuple[list[Tensor]]:
        branches = zip(self.sides, self.kinds, features, strict=True)
        return (
            [
                torch.cat([box_branch(feature_map), class_branch(feature_map)], dim=1)
                for box_branch, class_branch, feature_map in branches
            ],
        )

    def decode_candidates(self, feature_maps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        distance_logits, class_logits = self._flatten_logits(feature_maps)
        return self._decode_boxes(distance_logits, *self._compute_cell_grid(feature_maps)), class_logits.sigmoid()

    def loss_by_feat(
        self, feature_maps: Sequence[Tensor], ground_truths: Sequence[InstanceData], *_: Any
    ) -> dict[str, Tensor]:
        distance_logits, class_logits = self._flatten_logits(feature_maps)
        centres, strides = self._compute_cell_grid(feature_maps)
        boxes = self._decode_boxes(distance_logits, centres, strides)
        class_targets = torch.zeros_like(class_logits)
        losses = {name: class_logits.new_zeros(()) for name in LOSS_WEIGHTS}
        for image_index, truth in enumerate(ground_truths):
            if not len(truth):
                continue
            cell_indices, truth_indices, target_scores = assign_task_aligned(
                centres, boxes[image_index], class_logits[image_index].sigmoid(), truth.bboxes, truth.labels
            )
            xyxy = truth.bboxes[truth_indices]
            class_targets[image_index, cell_indices, truth.labels[truth_indices]] = target_scores
            losses["loss_box"] += (target_scores * (1 - compute_ciou(boxes[image_index, cell_indices], xyxy))).sum()
            distances = (
                torch.cat([centres[cell_indices] - xyxy[:, :2], xyxy[:, 2:] - centres[cell_indices]], dim=1)
                / strides[cell_indices]
            )
            distribution_losses = distribution_focal_loss(
                distance_logits[image_index, cell_indices].flatten(0, 1),
                distances.clamp(0, BIN_COUNT - 1.01).flatten(),
                reduction="none",
            )
            losses["loss_sides"] += (target_scores * distribution_losses.view(-1, 4).mean(dim=1)).sum()
        losses["loss_class"] = binary_cross_entropy_with_logits(class_logits, class_targets, reduction="sum")
        return {
            name: len(ground_truths) * LOSS_WEIGHTS[name] * loss / class_targets.sum().clamp(min=1)
            for name, loss in losses.items()
        }

    def _flatten_logits(self, feature_maps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Returns the float32 logits of all K cells: (N, K, 4, bins) for the edge distances, and (N, K, classes)."""
        values = torch.cat([feature_map.float().flatten(2) for feature_map in feature_maps], dim=2).transpose(1, 2)
        return values[..., : 4 * BIN_COUNT].reshape(int(values.shape[0]), -1, 4, BIN_COUNT), values[
            ..., 4 * BIN_COUNT :
        ]

    def _compute_cell_grid(self, feature_maps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Returns (K, 2) centres in pixels, and (K, 1) strides."""
        corners = [compute_cell_corners(feature_map) for feature_map in feature_maps]
        strides = torch.cat(
            [
                torch.full_like(level_corners[:, :1], stride)
                for level_corners, stride in zip(corners, self.strides, strict=True)
            ]
        )
        return (torch.cat(corners) + 0.5) * strides, strides

    def _decode_boxes(self, distance_logits: Tensor, centres: Tensor, strides: Tensor) -> Tensor:
        distances = (distance_logits.softmax(dim=3) * self.bins).sum(dim=3) * strides
        return torch.cat([centres - distances[..., :2], centres + distances[..., 2:]], dim=2)
