"""The YOLO paper's two mobile backbones, from torchvision's units. The widths match its parameter counts."""

from itertools import pairwise

from mmdet.registry import MODELS
from torch import nn
from torchvision.models import mobilenetv3, shufflenetv2
from torchvision.ops import Conv2dNormActivation, SqueezeExcitation

from tbm.models.yolo.backbones import StagedBackbone

# Kernel, expanded width, output width, squeeze-and-excitation and activation. A stage's first unit has stride 2.
MOBILENET_STAGES = (
    [(3, 16, 8, True, "RE")],
    [(3, 72, 16, False, "RE"), (3, 88, 16, False, "RE")],
    [(5, expanded_channels, 24, True, "HS") for expanded_channels in (96, 240, 240, 120, 144)],
    [(5, expanded_channels, 48, True, "HS") for expanded_channels in (288, 576, 576)],
)


@MODELS.register_module()
class YoloShuffleNet(StagedBackbone):
    """ShuffleNet V2 (Ma et al.), with 64, 128 and 256 channels."""

    def __init__(self) -> None:
        unit_type = shufflenetv2.InvertedResidual
        stages = [[Conv2dNormActivation(3, 16, stride=2), nn.MaxPool2d(3, stride=2, padding=1)]]
        for (in_channels, out_channels), depth in zip(pairwise((16, 64, 128, 256)), (1, 2, 1), strict=True):
            stages.append(
                [
                    unit_type(in_channels, out_channels, 2),
                    *(unit_type(out_channels, out_channels, 1) for _ in range(depth)),
                ]
            )
        super().__init__(stages)


@MODELS.register_module()
class YoloMobileNet(StagedBackbone):
    """MobileNetV3-Small (Howard et al.) with its outputs halved, to 16, 24 and 48 channels."""

    def __init__(self) -> None:
        in_channels = 8
        stages = [[Conv2dNormActivation(3, in_channels, stride=2, activation_layer=nn.Hardswish)]]
        for unit_specs in MOBILENET_STAGES:
            stages.append([])
            for index, (kernel_size, expanded_channels, out_channels, use_squeeze_excitation, activation) in enumerate(
                unit_specs
            ):
                unit_config = mobilenetv3.InvertedResidualConfig(
                    in_channels,
                    kernel_size,
                    expanded_channels,
                    out_channels,
                    use_squeeze_excitation,
                    activation,
                    1 if index else 2,
                    dilation=1,
                    width_mult=1,
                )
                stages[-1].append(mobilenetv3.InvertedResidual(unit_config, nn.BatchNorm2d, _build_squeeze_excitation))
                in_channels = out_channels
        super().__init__(stages)


def _build_squeeze_excitation(channels: int, _rounded_squeeze_channels: int) -> nn.Module:
    """torchvision rounds the squeezed width up to a multiple of 8; this uses `channels // 4` instead."""
    return SqueezeExcitation(channels, channels // 4, scale_activation=nn.Hardsigmoid)
