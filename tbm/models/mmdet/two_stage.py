"""The wrapper for Faster, Mask and Cascade R-CNN.

mmdet's own prediction code cannot be exported as it is: its region extractor drops the pyramid levels
that the example did not use, and its NMS skips the score threshold.
"""

from collections.abc import Sequence

import torch
from mmdet.models import TwoStageDetector
from mmdet.models.task_modules.coders.delta_xywh_bbox_coder import DeltaXYWHBBoxCoder, delta2bbox
from torch import Tensor, nn

from tbm.models.mmdet.ops import batched_nms, select_candidates
from tbm.models.wrapper import Wrapper
from tbm.postprocessing.registry import MIN_SCORE

MIN_CAPPED_OBJECTNESS = 0.5
"""A block is reported as capped if the proposal limit dropped a proposal with at least this objectness."""


class TwoStageWrapper(Wrapper):
    family = TwoStageDetector

    def decode(self, images: Tensor) -> list[dict[str, Tensor]]:
        block_hw = (int(images.shape[2]), int(images.shape[3]))
        pyramid = self.detector.extract_feat(images)
        objectness, deltas = self.detector.rpn_head(pyramid)
        sizes = [(int(level.shape[2]), int(level.shape[3])) for level in pyramid]
        anchors = self.detector.rpn_head.prior_generator.grid_priors(sizes, device=images.device)
        outputs = []
        for index in range(int(images.shape[0])):
            block_pyramid, block_objectness, block_deltas = (
                [level[index : index + 1] for level in levels] for levels in (pyramid, objectness, deltas)
            )
            proposals, capped = self._generate_proposals(block_objectness, block_deltas, anchors, block_hw)
            outputs.append({**self._classify_proposals(block_pyramid, proposals, block_hw), "capped": capped})
        return outputs

    def _generate_proposals(
        self, objectness: list[Tensor], deltas: list[Tensor], anchors: list[Tensor], block_hw: tuple[int, int]
    ) -> tuple[Tensor, Tensor]:
        settings = self.detector.test_cfg.rpn
        boxes = []
        scores = []
        levels = []
        dropped_scores = []
        for level, (logits, offsets, priors) in enumerate(zip(objectness, deltas, anchors, strict=True)):
            top_count = min(settings.nms_pre, int(priors.shape[0]))
            top_scores, indices = logits.permute(0, 2, 3, 1).flatten().sigmoid().topk(top_count)
            offsets = offsets.permute(0, 2, 3, 1).reshape(-1, 4)[indices]
            boxes.append(_decode_boxes(self.detector.rpn_head.bbox_coder, priors[indices], offsets, block_hw))
            scores.append(top_scores)
            levels.append(torch.full_like(indices, level))
            if top_count < int(priors.shape[0]):
                dropped_scores.append(top_scores[-1:])
        all_boxes = torch.cat(boxes)
        all_scores = torch.cat(scores)
        valid_indices = torch.nonzero((all_boxes[:, 2] > all_boxes[:, 0]) & (all_boxes[:, 3] > all_boxes[:, 1]))[:, 0]
        keep = valid_indices[
            batched_nms(
                all_boxes[valid_indices],
                all_scores[valid_indices],
                torch.cat(levels)[valid_indices],
                settings.nms.iou_threshold,
                block_hw,
            )
        ]
        dropped_scores += [all_scores[keep[settings.max_per_img :]], all_scores.new_zeros(1)]
        return all_boxes[keep[: settings.max_per_img]], torch.cat(dropped_scores).max() >= MIN_CAPPED_OBJECTNESS

    def _classify_proposals(
        self, pyramid: list[Tensor], proposals: Tensor, block_hw: tuple[int, int]
    ) -> dict[str, Tensor]:
        roi_head = self.detector.roi_head
        stages = list(zip(_list_stages(roi_head.bbox_roi_extractor), _list_stages(roi_head.bbox_head), strict=True))
        logits = []
        for extractor, head in stages:
            class_logits, offsets = head(_extract_roi_features(extractor, pyramid, proposals))
            logits.append(class_logits)
            # A cascade's stages share one box for all classes, so the shape is (N, 4) again.
            proposals = _decode_boxes(head.bbox_coder, proposals, offsets, block_hw)
        probabilities = torch.stack(logits).mean(dim=0).softmax(dim=1)[:, :-1]
        indices, labels = select_candidates(probabilities, MIN_SCORE)
        boxes_by_class = proposals.reshape(-1, int(proposals.shape[1]) // 4, 4)
        boxes = boxes_by_class[indices, torch.zeros_like(labels) if head.reg_class_agnostic else labels]
        scores = probabilities[indices, labels]
        keep = batched_nms(boxes, scores, labels, self.detector.test_cfg.rcnn.nms.iou_threshold, block_hw)
        outputs = {"boxes": boxes[keep], "scores": scores[keep], "labels": labels[keep]}
        if roi_head.with_mask:
            features = _extract_roi_features(roi_head.mask_roi_extractor, pyramid, outputs["boxes"])
            channels = torch.zeros_like(keep) if roi_head.mask_head.class_agnostic else outputs["labels"]
            masks = roi_head.mask_head(features)[torch.arange(keep.shape[0], device=keep.device), channels]
            outputs["masks"] = masks.sigmoid()
        return outputs


def _list_stages(module: nn.Module) -> Sequence[nn.Module]:
    return module if isinstance(module, nn.ModuleList) else [module]


def _decode_boxes(coder: DeltaXYWHBBoxCoder, boxes: Tensor, offsets: Tensor, block_hw: tuple[int, int]) -> Tensor:
    """Applies (N, 4K) `offsets` to (N, 4) `boxes`, and returns (N, 4K) boxes clipped to the block."""
    decoded_boxes = delta2bbox(boxes, offsets, coder.means, coder.stds).clamp(min=0)
    return torch.minimum(decoded_boxes, decoded_boxes.new_tensor(block_hw[::-1] * (int(offsets.shape[1]) // 2)))


def _extract_roi_features(extractor: nn.Module, pyramid: list[Tensor], boxes: Tensor) -> Tensor:
    rois = torch.cat([torch.zeros_like(boxes[:, :1]), boxes], dim=1)
    levels = extractor.map_roi_levels(rois, extractor.num_inputs)
    indices = [torch.nonzero(levels == level)[:, 0] for level in range(extractor.num_inputs)]
    features = [align(pyramid[level], rois[indices[level]]) for level, align in enumerate(extractor.roi_layers)]
    return torch.cat(features)[torch.cat(indices).argsort()]
