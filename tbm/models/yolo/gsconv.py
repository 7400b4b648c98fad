"""The slim neck's layers (Li et al., Slim-neck by GSConv). They use YOLOv5's SiLU, where the authors have Mish."""

from functools import partial

import torch
from torch import Tensor, nn

from tbm.models.yolo.conv import Conv
from tbm.models.yolo.csp import C3
from tbm.models.yolo.ghost import GhostConv


class GSConv(GhostConv):
    """A ghost convolution whose two halves are shuffled: dense, depthwise, dense, depthwise."""

    def forward(self, features: Tensor) -> Tensor:
        concatenated = super().forward(features)
        channels, height, width = map(int, concatenated.shape[1:])
        # Written as the reshape, transpose and reshape that OpenVINO runs as one operation.
        shuffled = concatenated.reshape(-1, 2, channels // 2, height, width).transpose(1, 2)
        return shuffled.reshape(-1, channels, height, width).contiguous(memory_format=torch.channels_last)


class GSBottleneck(nn.Module):
    """`residual` is ignored: this bottleneck always has a convolutional skip connection."""

    def __init__(self, channels: int, residual: bool) -> None:
        super().__init__()
        self.deep = nn.Sequential(GSConv(channels, channels // 2), GSConv(channels // 2, channels, 3, activate=False))
        self.shortcut = Conv(channels, channels, activate=False)

    def forward(self, features: Tensor) -> Tensor:
        return self.deep(features) + self.shortcut(features)


VoVGSCSP = partial(C3, build_unit=GSBottleneck)
