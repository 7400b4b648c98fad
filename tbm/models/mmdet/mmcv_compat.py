"""Lets MMDetection run on mmcv-lite, with no compiler. Import it before `mmdet.models`.

mmcv's operators are in a compiled module that has no wheels for current torch. torchvision has
the three that these detectors need.
"""

import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType, SimpleNamespace
from typing import Any

import torch
import torchvision.ops
from torch import Tensor


class _OperatorStubModule(ModuleType):
    """Replaces `mmcv._ext`. mmcv checks on import that every operator exists, so the others raise when called."""

    @staticmethod
    def nms(boxes: Tensor, scores: Tensor, iou_threshold: float, offset: int) -> Tensor:
        return torchvision.ops.nms(boxes + boxes.new_tensor([0, 0, offset, offset]), scores, iou_threshold)

    def __getattr__(self, name: str) -> Callable[..., None]:
        if name.startswith("__"):
            raise AttributeError(name)

        def raise_not_implemented(*args: Any, **kwargs: Any) -> None:
            raise NotImplementedError(f"mmcv's operator {name} needs the compiled mmcv, and tbm uses mmcv-lite")

        return raise_not_implemented


def _roi_align(
    features: Tensor,
    rois: Tensor,
    size: tuple[int, int],
    scale: float,
    sampling_ratio: int,
    pool_mode: str,
    aligned: bool,
) -> Tensor:
    if pool_mode != "avg":
        raise NotImplementedError("RoIAlign with max pooling needs the compiled mmcv, and tbm uses mmcv-lite")
    return torchvision.ops.roi_align(features, rois, size, scale, sampling_ratio, aligned)


def _compute_focal_loss(
    logits: Tensor, labels: Tensor, gamma: float, alpha: float, weight: None, reduction: str
) -> Tensor:
    # The label after the last class is background.
    targets = torch.nn.functional.one_hot(labels, logits.shape[1] + 1)[:, :-1].float()
    return torchvision.ops.sigmoid_focal_loss(logits.float(), targets, alpha, gamma, reduction)


def _install_patches() -> None:
    has_compiled_ops = find_spec("mmcv._ext") is not None
    if not has_compiled_ops:
        stub_module = _OperatorStubModule("mmcv._ext")
        stub_module.__spec__ = ModuleSpec("mmcv._ext", loader=None)
        sys.modules["mmcv._ext"] = stub_module

    import mmcv.ops
    from mmengine.utils.dl_utils import misc

    # mmengine looks for the compiled module with `pkgutil.find_loader`, which Python no longer has.
    misc.pkgutil = SimpleNamespace(find_loader=lambda name: getattr(find_spec(name), "loader", None))
    if not has_compiled_ops:
        vars(sys.modules["mmcv.ops.roi_align"])["roi_align"] = _roi_align
        mmcv.ops.sigmoid_focal_loss = _compute_focal_loss
    batched_nms = mmcv.ops.batched_nms

    # mmcv separates classes by adding large offsets to the boxes, which half precision rounds away.
    def batched_nms_in_float32(boxes: Tensor, scores: Tensor, *args: Any, **kwargs: Any) -> Any:
        return batched_nms(boxes.float(), scores.float(), *args, **kwargs)

    mmcv.ops.batched_nms = batched_nms_in_float32
    vars(sys.modules["mmcv.ops.nms"])["batched_nms"] = batched_nms_in_float32


_install_patches()
