"""Spatial pyramid pooling (He et al.), in YOLOv5's fast form."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from tbm.models.yolo.conv import Conv


class SPPF(nn.Module):
    """Three chained 5x5 pools have the receptive fields of 5x5, 9x9 and 13x13 pools."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.enter = Conv(channels, channels // 2)
        self.mix = Conv(2 * channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        feature_maps = [self.enter(features)]
        for _ in range(3):
            feature_maps.append(functional.max_pool2d(feature_maps[-1], 5, stride=1, padding=2))
        return self.mix(torch.cat(feature_maps, dim=1))
