"""Builds and trains MMDetection detectors. Importing it registers tbm's modules and wrappers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from mmdet.models import BaseDetector
from mmdet.registry import MODELS, OPTIMIZERS, TASK_UTILS
from mmdet.structures import DetDataSample
from mmdet.structures.mask import BitmapMasks
from mmengine import ConfigDict, DefaultScope, MMLogger
from mmengine.optim import build_optim_wrapper
from mmengine.structures import InstanceData
from torch import Tensor, nn

from tbm.models import yolo  # noqa: F401
from tbm.models.mmdet import one_stage, timm_backbone, two_stage  # noqa: F401
from tbm.structures.defects import Defects

OPERATOR_TYPES = {"nms", "RoIAlign"}
"""Types that mmdet resolves outside its registries."""


def list_registered_types() -> set[str]:
    registries = (MODELS, MODELS.parent, TASK_UTILS, TASK_UTILS.parent)
    return OPERATOR_TYPES.union(*(registry.module_dict for registry in registries))


def list_optimizer_types() -> set[str]:
    return set(OPTIMIZERS.parent.module_dict)


def build_detector(model_config: dict[str, Any]) -> BaseDetector:
    with DefaultScope.overwrite_default_scope("mmdet"):
        return MODELS.build(ConfigDict(model_config))


def initialize_weights(detector: BaseDetector) -> None:
    _silence_mmengine()
    with DefaultScope.overwrite_default_scope("mmdet"):
        detector.init_weights()


def build_optimizer(detector: nn.Module, optimizer_config: dict[str, Any]) -> torch.optim.Optimizer:
    """Builds an optimizer whose type or `constructor` exists only in mmengine's or MMDetection's registries."""
    _silence_mmengine()
    with DefaultScope.overwrite_default_scope("mmdet"):
        return build_optim_wrapper(detector, optimizer_config | {"type": "OptimWrapper"}).optimizer


def compute_loss(detector: BaseDetector, pixels: Tensor, ground_truths: Sequence[Defects]) -> Tensor:
    batch = detector.data_preprocessor(pack_batch(pixels, ground_truths), training=True)
    loss, _ = detector.parse_losses(detector(**batch, mode="loss"))
    return loss


def pack_batch(pixels: Tensor, ground_truths: Sequence[Defects]) -> dict[str, Any]:
    """Converts (N, H, W, 3) uint8 `pixels` and N ground truths to the input of a detector's `data_preprocessor`."""
    _, height, width, _ = pixels.shape
    samples = [_pack_sample(ground_truth, width, height) for ground_truth in ground_truths]
    return {"inputs": pixels.permute(0, 3, 1, 2), "data_samples": samples}


def _pack_sample(ground_truth: Defects, width: int, height: int) -> DetDataSample:
    masks = [
        ground_truth.rasterize_window(index, (0, 0, width, height)).view(np.uint8) for index in range(len(ground_truth))
    ]
    sample = DetDataSample(
        metainfo={"img_shape": (height, width), "ori_shape": (height, width), "scale_factor": (1, 1)}
    )
    sample.gt_instances = InstanceData(
        bboxes=torch.tensor(ground_truth.xyxy),
        labels=torch.tensor(ground_truth.labels),
        masks=BitmapMasks(masks, height, width),
    )
    return sample


def _silence_mmengine() -> None:
    """mmengine logs a line for every parameter tensor."""
    MMLogger.get_current_instance().setLevel("ERROR")
