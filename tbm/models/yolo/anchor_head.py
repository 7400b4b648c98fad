"""YOLOv5's head and losses, also used by the YOLOv3 configs."""

import math
from collections.abc import Sequence
from typing import Any

import torch
from mmdet.registry import MODELS
from mmengine.structures import InstanceData
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from tbm.models.yolo.anchors import match_anchors, optimize_anchors, select_positive_cells
from tbm.models.yolo.ciou import compute_ciou
from tbm.models.yolo.head import REFERENCE_IMAGE_SIZE, YoloHead, compute_cell_corners

COCO_ANCHORS = (((10, 13), (16, 30), (33, 23)), ((30, 61), (62, 45), (59, 119)), ((116, 90), (156, 198), (373, 326)))
LEVEL_WEIGHTS = (4.0, 1.0, 0.4)
BOX_GAIN = 0.05


@MODELS.register_module()
class YoloAnchorHead(YoloHead):
    """Predicts four box offsets, an objectness logit and class logits for each anchor of each cell.

    anchors          widths and heights in pixels, by level; training replaces them if their recall is too low
    objectness_gain  the objectness loss weight; YOLOv5 uses (image size / 640) ** 2
    class_gain       the class loss weight for 80 classes; it is scaled by num_classes / 80
    """

    def __init__(
        self,
        num_classes: int,
        in_channels: Sequence[int],
        strides: Sequence[int] = (8, 16, 32),
        anchors: Sequence[Sequence[Sequence[float]]] = COCO_ANCHORS,
        objectness_gain: float = 1.0,
        class_gain: float = 0.5,
        train_cfg: Any = None,
        test_cfg: Any = None,
    ) -> None:
        super().__init__(num_classes, strides, train_cfg, test_cfg)
        self.objectness_gain = objectness_gain
        self.class_gain = class_gain * num_classes / 80
        self.register_buffer("anchors", torch.tensor(anchors, dtype=torch.float32))
        self.convs = nn.ModuleList()
        for channels, stride, level_anchors in zip(in_channels, strides, anchors, strict=True):
            self.convs.append(nn.Conv2d(channels, len(level_anchors) * (5 + num_classes), 1))
            bias = self.convs[-1].bias.data.view(len(level_anchors), -1)
            bias[:, 4] += math.log(8 / (REFERENCE_IMAGE_SIZE / stride) ** 2)
            # With one class there is no class loss, so this bias initializes its probability to 1.
            bias[:, 5:] += math.log(0.6 / (num_classes - 0.99999))

    def fit_anchors(self, sizes: Tensor) -> None:
        self.anchors.copy_(optimize_anchors(sizes, self.anchors.flatten(0, 1)).view_as(self.anchors))

    def forward(self, features: Sequence[Tensor]) -> tuple[list[Tensor]]:
        return ([conv(feature_map) for conv, feature_map in zip(self.convs, features, strict=True)],)

    def decode_candidates(self, feature_maps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        boxes = []
        scores = []
        for feature_map, anchors, stride in zip(feature_maps, self.anchors, self.strides, strict=True):
            values = self._reshape_by_anchor(feature_map).flatten(1, 2).sigmoid()
            boxes.append(
                _decode_boxes(values, compute_cell_corners(feature_map)[:, None], anchors, stride).flatten(1, 2)
            )
            scores.append((values[..., 4:5] * values[..., 5:]).flatten(1, 2))
        return torch.cat(boxes, dim=1), torch.cat(scores, dim=1)

    def loss_by_feat(
        self, feature_maps: Sequence[Tensor], ground_truths: Sequence[InstanceData], *_: Any
    ) -> dict[str, Tensor]:
        xyxy = torch.cat([truth.bboxes for truth in ground_truths])
        labels = torch.cat([truth.labels for truth in ground_truths])
        image_indices = torch.cat([torch.full_like(truth.labels, index) for index, truth in enumerate(ground_truths)])
        is_matched = match_anchors(xyxy[:, 2:] - xyxy[:, :2], self.anchors)
        box_loss, objectness_loss, class_loss = (xyxy.new_zeros(()) for _ in range(3))
        for index, (feature_map, stride) in enumerate(zip(feature_maps, self.strides, strict=True)):
            logits = self._reshape_by_anchor(feature_map)
            objectness_targets = logits.new_zeros(logits.shape[:4])
            truth_indices, anchor_indices = is_matched[:, index].nonzero().unbind(dim=1)
            if len(truth_indices):
                centres = (xyxy[truth_indices, :2] + xyxy[truth_indices, 2:]) / (2 * stride)
                match_indices, cells = select_positive_cells(
                    centres, truth_indices.new_tensor(feature_map.shape[:1:-1])
                )
                truth_indices = truth_indices[match_indices]
                anchor_indices = anchor_indices[match_indices]
                positive_indices = (image_indices[truth_indices], cells[:, 1], cells[:, 0], anchor_indices)
                positive_logits = logits[positive_indices]
                ious = compute_ciou(
                    _decode_boxes(positive_logits.sigmoid(), cells, self.anchors[index, anchor_indices], stride),
                    xyxy[truth_indices],
                )
                box_loss = box_loss + (1 - ious).mean()
                # If two boxes match one anchor, the target is the higher CIoU, clamped at 0.
                flat_indices = sum(
                    indices * element_stride
                    for indices, element_stride in zip(positive_indices, objectness_targets.stride(), strict=True)
                )
                objectness_targets.view(-1).scatter_reduce_(0, flat_indices, ious.detach(), "amax")
                if self.num_classes > 1:
                    class_targets = one_hot(labels[truth_indices], self.num_classes).float()
                    class_loss = class_loss + binary_cross_entropy_with_logits(positive_logits[:, 5:], class_targets)
            objectness_loss = objectness_loss + LEVEL_WEIGHTS[index] * binary_cross_entropy_with_logits(
                logits[..., 4], objectness_targets
            )
        return {
            "loss_box": len(ground_truths) * BOX_GAIN * box_loss,
            "loss_objectness": len(ground_truths) * self.objectness_gain * objectness_loss,
            "loss_class": len(ground_truths) * self.class_gain * class_loss,
        }

    def _reshape_by_anchor(self, feature_map: Tensor) -> Tensor:
        """Returns a raw map as float32 (N, H, W, anchors, 5 + classes)."""
        batch_size, _, height, width = map(int, feature_map.shape)
        return feature_map.float().permute(0, 2, 3, 1).reshape(batch_size, height, width, -1, 5 + self.num_classes)


def _decode_boxes(values: Tensor, cells: Tensor, anchors: Tensor, stride: int) -> Tensor:
    """Returns xyxy pixels from sigmoid `values`. A centre may lie up to half a cell outside its cell."""
    centres = (2 * values[..., :2] - 0.5 + cells) * stride
    half_sizes = 2 * values[..., 2:4].square() * anchors
    return torch.cat([centres - half_sizes, centres + half_sizes], dim=-1)
