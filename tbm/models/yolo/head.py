"""The base class of the YOLO heads."""

from collections.abc import Sequence
from typing import Any

import torch
from mmdet.models.dense_heads.base_dense_head import BaseDenseHead
from mmdet.models.layers import multiclass_nms
from mmengine.structures import InstanceData
from torch import Tensor
from torch.nn import functional

REFERENCE_IMAGE_SIZE = 640
"""The image side in pixels that YOLO's bias initialization assumes."""


def compute_cell_corners(feature_map: Tensor) -> Tensor:
    """Returns the (H * W, 2) x and y of the cells of an (N, C, H, W) map, in row-major order."""
    ys, xs = (torch.arange(int(side), dtype=torch.float32, device=feature_map.device) for side in feature_map.shape[2:])
    return torch.stack(torch.meshgrid(ys, xs, indexing="ij")[::-1], dim=2).reshape(-1, 2)


class YoloHead(BaseDenseHead):
    """A subclass's `forward` returns a 1-tuple: the list of its raw maps, one per level."""

    def __init__(self, num_classes: int, strides: Sequence[int], train_cfg: Any, test_cfg: Any) -> None:
        super().__init__()
        self.num_classes = num_classes
        self.strides = tuple(strides)
        self.train_cfg = train_cfg
        self.test_cfg = test_cfg

    def decode_candidates(self, feature_maps: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
        """Returns all boxes before NMS, as (N, K, 4) xyxy pixels, and their (N, K, classes) scores."""
        raise NotImplementedError

    def predict_by_feat(
        self, feature_maps: Sequence[Tensor], batch_img_metas: list[dict[str, Any]], rescale: bool = False
    ) -> list[InstanceData]:
        """Used only by MMDetection's tools; tbm runs the export wrapper."""
        predictions = []
        for boxes, scores, metadata in zip(*self.decode_candidates(feature_maps), batch_img_metas, strict=True):
            boxes = torch.minimum(boxes.clamp(min=0), boxes.new_tensor(metadata["img_shape"][::-1] * 2))
            if rescale:
                boxes = boxes / boxes.new_tensor(metadata["scale_factor"] * 2)
            # `multiclass_nms` expects a last column for the background.
            detections, labels = multiclass_nms(
                boxes, functional.pad(scores, (0, 1)), self.test_cfg.score_thr, self.test_cfg.nms
            )
            predictions.append(InstanceData(bboxes=detections[:, :4], scores=detections[:, 4], labels=labels))
        return predictions
