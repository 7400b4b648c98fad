"""Ghost layers (Han et al., GhostNet): half of the channels are a depthwise convolution of the other half."""

import torch
from torch import Tensor, nn

from tbm.models.yolo.conv import Conv
from tbm.models.yolo.csp import ResidualBlock


class GhostConv(nn.Module):
    def __init__(
        self, in_channels: int, out_channels: int, kernel_size: int = 1, stride: int = 1, activate: bool = True
    ) -> None:
        super().__init__()
        hidden_channels = out_channels // 2
        self.dense = Conv(in_channels, hidden_channels, kernel_size, stride, activate=activate)
        self.depthwise = Conv(hidden_channels, hidden_channels, 5, groups=hidden_channels, activate=activate)

    def forward(self, features: Tensor) -> Tensor:
        dense_features = self.dense(features)
        return torch.cat([dense_features, self.depthwise(dense_features)], dim=1)


def build_ghost_bottleneck(channels: int, residual: bool) -> nn.Module:
    """`residual` is ignored: this bottleneck always has a skip connection."""
    return ResidualBlock(GhostConv(channels, channels // 2), GhostConv(channels // 2, channels, activate=False))
