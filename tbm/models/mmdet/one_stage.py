"""The wrapper for the YOLOs and RetinaNet."""

from collections.abc import Sequence

import torch
from mmdet.models import RetinaHead, RetinaNet
from mmdet.models.task_modules.coders.delta_xywh_bbox_coder import delta2bbox
from torch import Tensor

from tbm.models.mmdet.ops import batched_nms, select_candidates
from tbm.models.wrapper import Wrapper
from tbm.models.yolo.detector import Yolo
from tbm.postprocessing.registry import MIN_SCORE

MAX_CANDIDATES = 5000
"""A block with more is reported as capped. An untrained network detects everywhere, and NMS is quadratic."""


class OneStageWrapper(Wrapper):
    family = (Yolo, RetinaNet)

    def decode(self, images: Tensor) -> list[dict[str, Tensor]]:
        block_hw = (int(images.shape[2]), int(images.shape[3]))
        head = self.detector.bbox_head
        maps = self.detector(images)
        all_boxes, all_scores = (
            _decode_retina_candidates(head, *maps) if isinstance(head, RetinaHead) else head.decode_candidates(*maps)
        )
        all_boxes = torch.minimum(all_boxes.clamp(min=0), all_boxes.new_tensor(block_hw[::-1] * 2))
        outputs = []
        for index in range(int(images.shape[0])):
            indices, labels = select_candidates(all_scores[index], MIN_SCORE)
            capped = torch.ones_like(indices).sum() > MAX_CANDIDATES
            top_indices = all_scores[index][indices, labels].argsort(descending=True)[:MAX_CANDIDATES]
            indices = indices[top_indices]
            labels = labels[top_indices]
            boxes = all_boxes[index][indices]
            scores = all_scores[index][indices, labels]
            keep = batched_nms(boxes, scores, labels, self.detector.test_cfg.nms.iou_threshold, block_hw)
            outputs.append({"boxes": boxes[keep], "scores": scores[keep], "labels": labels[keep], "capped": capped})
        return outputs


def _decode_retina_candidates(
    head: RetinaHead, logits: Sequence[Tensor], deltas: Sequence[Tensor]
) -> tuple[Tensor, Tensor]:
    """Returns (N, K, 4) xyxy boxes and (N, K, classes) scores, like `YoloHead.decode_candidates`."""
    batch_size = int(logits[0].shape[0])

    def flatten_levels(levels: Sequence[Tensor], value_count: int) -> Tensor:
        return torch.cat([level.permute(0, 2, 3, 1).reshape(batch_size, -1, value_count) for level in levels], dim=1)

    sizes = [(int(level.shape[2]), int(level.shape[3])) for level in logits]
    anchors = torch.cat(head.prior_generator.grid_priors(sizes, device=logits[0].device)).repeat(batch_size, 1)
    boxes = delta2bbox(anchors, flatten_levels(deltas, 4).flatten(0, 1), head.bbox_coder.means, head.bbox_coder.stds)
    return boxes.reshape(batch_size, -1, 4), flatten_levels(logits, head.num_classes).sigmoid()
