"""The Darknet backbones of YOLOv3, YOLOv5 and YOLOv8."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from mmdet.registry import MODELS
from torch import Tensor, nn

from tbm.models.yolo.conv import Conv
from tbm.models.yolo.csp import ResidualBlock
from tbm.models.yolo.sppf import SPPF
from tbm.models.yolo.styles import STYLES, get_option


class StagedBackbone(nn.Module):
    """Runs `stages` in sequence, and returns the feature maps of the last `level_count`."""

    def __init__(self, stages: Iterable[Sequence[nn.Module]], level_count: int = 3) -> None:
        super().__init__()
        self.stages = nn.ModuleList(nn.Sequential(*layers) for layers in stages)
        self.level_count = level_count

    def forward(self, features: Tensor) -> tuple[Tensor, ...]:
        feature_maps = []
        for stage in self.stages:
            features = stage(features)
            feature_maps.append(features)
        return tuple(feature_maps[-self.level_count :])


@MODELS.register_module()
class YoloCSPDarknet(StagedBackbone):
    """`widths` are the channels at strides 2 to 32, and `depths` the bottlenecks at the last four."""

    def __init__(self, widths: Sequence[int], depths: Sequence[int], style: str = "c3", stem_kernel: int = 6) -> None:
        conv_type, block_type = get_option("style", style, STYLES)
        stages = [[Conv(3, widths[0], stem_kernel, 2)]]
        for (in_channels, out_channels), depth in zip(pairwise(widths), depths, strict=True):
            stages.append(
                [
                    conv_type(in_channels, out_channels, 3, 2),
                    block_type(out_channels, out_channels, depth, residual=True),
                ]
            )
        stages[-1].append(SPPF(widths[-1]))
        super().__init__(stages)


@MODELS.register_module()
class YoloDarknet(StagedBackbone):
    """YOLOv3's backbone. `widths`: the channels at strides 1 to 32. `depths`: the residual blocks at the last five."""

    def __init__(self, widths: Sequence[int], depths: Sequence[int]) -> None:
        stages = [[Conv(3, widths[0], 3)]]
        for (in_channels, out_channels), depth in zip(pairwise(widths), depths, strict=True):
            blocks = (
                ResidualBlock(Conv(out_channels, out_channels // 2), Conv(out_channels // 2, out_channels, 3))
                for _ in range(depth)
            )
            stages.append([Conv(in_channels, out_channels, 3, 2), *blocks])
        super().__init__(stages)


@MODELS.register_module()
class YoloTinyDarknet(StagedBackbone):
    """YOLOv3-tiny's backbone: 256 channels at stride 16, and 1024 at stride 32."""

    def __init__(self) -> None:
        widths = (16, 32, 64, 128, 256, 512)
        stages = [
            [Conv(3, widths[0], 3)],
            *([nn.MaxPool2d(2), Conv(*channel_pair, 3)] for channel_pair in pairwise(widths)),
        ]
        stages[-1] += [nn.ZeroPad2d((0, 1, 0, 1)), nn.MaxPool2d(2, stride=1), Conv(512, 1024, 3)]
        super().__init__(stages, level_count=2)
