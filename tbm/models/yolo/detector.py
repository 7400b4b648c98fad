"""The YOLO detector: a backbone, a neck and a head."""

from typing import Any

import torch
from mmdet.models import SingleStageDetector
from mmdet.registry import MODELS
from torch import Tensor


@MODELS.register_module()
class Yolo(SingleStageDetector):
    """Uses the channels-last memory format, in which convolutions are fastest."""

    def __init__(self, **components: Any) -> None:
        super().__init__(**components)
        self.to(memory_format=torch.channels_last)

    def extract_feat(self, images: Tensor) -> tuple[Tensor, ...]:
        return super().extract_feat(images.contiguous(memory_format=torch.channels_last))
