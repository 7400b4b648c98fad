"""Cross-stage partial blocks (Wang et al., CSPNet): only half of the channels go through the bottlenecks."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from tbm.models.yolo.conv import Conv


class ResidualBlock(nn.Sequential):
    """Layers whose input is added to their output."""

    def forward(self, features: Tensor) -> Tensor:
        return features + super().forward(features)


def build_bottleneck(channels: int, residual: bool, first_kernel_size: int = 1) -> nn.Module:
    return (ResidualBlock if residual else nn.Sequential)(
        Conv(channels, channels, first_kernel_size), Conv(channels, channels, 3)
    )


class C3(nn.Module):
    """YOLOv5's block. `build_unit(channels, residual)` returns one bottleneck."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        depth: int = 1,
        residual: bool = False,
        build_unit: Callable[[int, bool], nn.Module] = build_bottleneck,
    ) -> None:
        super().__init__()
        hidden_channels = out_channels // 2
        self.deep = nn.Sequential(
            Conv(in_channels, hidden_channels), *(build_unit(hidden_channels, residual) for _ in range(depth))
        )
        self.shallow = Conv(in_channels, hidden_channels)
        self.mix = Conv(2 * hidden_channels, out_channels)

    def forward(self, features: Tensor) -> Tensor:
        return self.mix(torch.cat([self.deep(features), self.shallow(features)], dim=1))


class C2f(nn.Module):
    """YOLOv8's block, which concatenates the output of every bottleneck."""

    def __init__(self, in_channels: int, out_channels: int, depth: int = 1, residual: bool = False) -> None:
        super().__init__()
        hidden_channels = out_channels // 2
        self.enter = Conv(in_channels, 2 * hidden_channels)
        self.units = nn.ModuleList(
            build_bottleneck(hidden_channels, residual, first_kernel_size=3) for _ in range(depth)
        )
        self.mix = Conv((2 + depth) * hidden_channels, out_channels)

    def forward(self, features: Tensor) -> Tensor:
        branch_outputs = list(self.enter(features).chunk(2, dim=1))
        for unit in self.units:
            branch_outputs.append(unit(branch_outputs[-1]))
        return self.mix(torch.cat(branch_outputs, dim=1))
