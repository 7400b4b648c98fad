"""The neck of YOLOv5 and YOLOv8, a path aggregation network (Liu et al.), with the improved model's three options."""

from collections.abc import Sequence

from mmdet.registry import MODELS
from timm.layers import EcaModule, SEModule
from timm.layers.cbam import CbamModule
from torch import Tensor, nn
from torch.nn import functional

from tbm.models.yolo.fusion import Concatenate, Fusion
from tbm.models.yolo.simam import SimAM
from tbm.models.yolo.styles import STYLES, Layer, get_option

ATTENTION_TYPES: dict[str, Layer] = {
    "simam": lambda channels: SimAM(),
    "eca": EcaModule,
    "cbam": CbamModule,
    "se": SEModule,
}


@MODELS.register_module()
class YoloPAN(nn.Module):
    """Takes and returns the feature maps P3, P4 and P5, at strides 8, 16 and 32.

    style      c3 (YOLOv5), gsconv (the slim neck), ghost, or c2f (YOLOv8, which has no lateral convolutions)
    bifpn      learned fusion weights, and a skip connection across the middle level
    attention  simam, eca, cbam or se, on each map that goes to the head
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        out_channels: Sequence[int],
        style: str = "c3",
        bifpn: bool = False,
        attention: str | None = None,
    ) -> None:
        super().__init__()
        conv_type, block_type = get_option("style", style, STYLES)
        in_channels_p3, in_channels_p4, in_channels_p5 = in_channels
        out_channels_p3, out_channels_p4, out_channels_p5 = out_channels
        if style == "c2f":
            lateral_channels_p4 = out_channels_p4
            lateral_channels_p5 = in_channels_p5
            self.lateral4 = nn.Identity()
            self.lateral5 = nn.Identity()
        else:
            lateral_channels_p4 = out_channels_p3
            lateral_channels_p5 = out_channels_p4
            self.lateral4 = conv_type(out_channels_p4, lateral_channels_p4)
            self.lateral5 = conv_type(in_channels_p5, lateral_channels_p5)
        if bifpn and in_channels_p4 != out_channels_p3 + lateral_channels_p4:
            raise ValueError(
                f"bifpn adds the middle input to {out_channels_p3 + lateral_channels_p4} channels, "
                f"but that input has {in_channels_p4}"
            )
        self.joins = nn.ModuleList(Fusion(input_count) if bifpn else Concatenate() for input_count in (2, 2, 3, 2))
        self.middle = block_type(lateral_channels_p5 + in_channels_p4, out_channels_p4)
        self.block3 = block_type(lateral_channels_p4 + in_channels_p3, out_channels_p3)
        self.down3 = conv_type(out_channels_p3, out_channels_p3, 3, 2)
        self.block4 = block_type(out_channels_p3 + lateral_channels_p4, out_channels_p4)
        self.down4 = conv_type(out_channels_p4, out_channels_p4, 3, 2)
        self.block5 = block_type(out_channels_p4 + lateral_channels_p5, out_channels_p5)
        attention_type = get_option("attention", attention, ATTENTION_TYPES) if attention else nn.Identity
        self.attention = nn.ModuleList(attention_type(channels) for channels in out_channels)

    def forward(self, feature_maps: Sequence[Tensor]) -> tuple[Tensor, ...]:
        input_p3, input_p4, input_p5 = feature_maps
        lateral_p5 = self.lateral5(input_p5)
        lateral_p4 = self.lateral4(
            self.middle(self.joins[0](functional.interpolate(lateral_p5, scale_factor=2), input_p4))
        )
        output_p3 = self.block3(self.joins[1](functional.interpolate(lateral_p4, scale_factor=2), input_p3))
        output_p4 = self.block4(self.joins[2](self.down3(output_p3), lateral_p4, input_p4))
        output_p5 = self.block5(self.joins[3](self.down4(output_p4), lateral_p5))
        return tuple(
            module(feature_map)
            for module, feature_map in zip(self.attention, (output_p3, output_p4, output_p5), strict=True)
        )
