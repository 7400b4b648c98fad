"""YOLOv3's neck (Redmon and Farhadi)."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from mmdet.registry import MODELS
from torch import Tensor, nn
from torch.nn import functional

from tbm.models.yolo.conv import Conv


@MODELS.register_module()
class YoloTopDown(nn.Module):
    """`widths` lists each level's convolutions, the finest level first. They alternate 1x1 and 3x3, and end in 3x3."""

    def __init__(self, in_channels: Sequence[int], widths: Sequence[Sequence[int]]) -> None:
        super().__init__()
        self.trunks = nn.ModuleList()
        self.exits = nn.ModuleList()
        self.laterals = nn.ModuleList()
        trunk_channels = 0
        for input_channels, level_widths in zip(reversed(in_channels), reversed(widths), strict=True):
            if trunk_channels:
                self.laterals.append(Conv(trunk_channels, trunk_channels // 2))
            channel_pairs = list(pairwise([input_channels + trunk_channels // 2, *level_widths]))
            *trunk, output_conv = (
                Conv(*channel_pair, 3 if (len(channel_pairs) - index) % 2 else 1)
                for index, channel_pair in enumerate(channel_pairs)
            )
            self.trunks.append(nn.Sequential(*trunk))
            self.exits.append(output_conv)
            trunk_channels = channel_pairs[-1][0]

    def forward(self, feature_maps: Sequence[Tensor]) -> tuple[Tensor, ...]:
        trunk_outputs = [self.trunks[0](feature_maps[-1])]
        for lateral, trunk, finer_map in zip(self.laterals, self.trunks[1:], feature_maps[-2::-1], strict=True):
            upsampled = functional.interpolate(lateral(trunk_outputs[-1]), scale_factor=2)
            trunk_outputs.append(trunk(torch.cat([upsampled, finer_map], dim=1)))
        outputs = [output_conv(features) for output_conv, features in zip(self.exits, trunk_outputs, strict=True)]
        return tuple(reversed(outputs))
