"""timm's networks as MMDetection backbones, with their ImageNet weights."""

from collections.abc import Sequence
from typing import Any

import timm
from mmdet.registry import MODELS
from timm.models.swin_transformer import SwinTransformerStage
from timm.models.vision_transformer import init_weights_vit_timm
from torch import Tensor, nn

from tbm.models.pretrained import create_pretrained_model


@MODELS.register_module()
class TimmBackbone(nn.Module):
    """Feature maps (N, C, H, W) of a timm model.

    name         timm's name with its weights' tag, such as swin_tiny_patch4_window7_224.ms_in1k
    out_indices  indices of the feature maps to return; later stages are not built
    pretrained   True downloads the weights from huggingface.co once; a path reads them from there
    frozen       name prefixes of the modules that are not trained; ignored without pretrained weights
    fifth_stage  for a Swin: one more stage of two blocks, and its map. No pretrained weights exist for it.
    """

    def __init__(
        self,
        name: str,
        out_indices: Sequence[int] = (0, 1, 2, 3),
        pretrained: bool | str = True,
        frozen: Sequence[str] = (),
        drop_path_rate: float = 0.0,
        fifth_stage: bool = False,
    ) -> None:
        super().__init__()
        # timm would fetch a name such as hf-hub:... from the network.
        if ":" in name or not timm.is_model(name):
            raise ValueError(f"timm has no model named {name!r}")
        self.name = name
        self.pretrained = pretrained
        self.is_swin = name.startswith("swin")
        if fifth_stage and not self.is_swin:
            raise ValueError(f"fifth_stage requires a Swin, got {name}")
        self.options: dict[str, Any] = {"out_indices": tuple(out_indices), "drop_path_rate": drop_path_rate}
        if self.is_swin:
            self.options.update(strict_img_size=False, always_partition=True)
        self.body = timm.create_model(name, features_only=True, **self.options)
        widths = self.body.feature_info.channels()
        self.fifth = _build_swin_stage(widths[-1], drop_path_rate) if fifth_stage else None
        if fifth_stage:
            widths.append(2 * widths[-1])
        # timm's Swin has no norms on its outputs; MMDetection's, which the TBM paper used, has.
        norm = nn.LayerNorm if self.is_swin else nn.Identity
        self.norms = nn.ModuleList(norm(channels) for channels in widths)
        self.frozen = tuple(frozen) if pretrained else ()
        for key, parameter in self.body.named_parameters():
            parameter.requires_grad = not key.startswith(self.frozen)

    def init_weights(self) -> None:
        if not self.pretrained:
            return
        weights_file = None if self.pretrained is True else self.pretrained
        source = create_pretrained_model(self.name, weights_file, features_only=True, **self.options)
        self.body.load_state_dict(source.state_dict())

    def train(self, mode: bool = True) -> TimmBackbone:
        super().train(mode)
        for key, module in self.body.named_modules():
            if key.startswith(self.frozen):
                module.eval()
        return self

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        levels = self.body(images)
        if self.fifth is not None:
            levels.append(self.fifth(levels[-1]))
        maps = (norm(level) for norm, level in zip(self.norms, levels, strict=True))
        return tuple(level.permute(0, 3, 1, 2) if self.is_swin else level for level in maps)


def _build_swin_stage(in_channels: int, drop_path_rate: float) -> nn.Module:
    """Like Swin's own stages, it halves the map, doubles the channels, and has a head for every 32 of them."""
    stage = SwinTransformerStage(
        in_channels,
        2 * in_channels,
        input_resolution=(14, 14),
        depth=2,
        num_heads=2 * in_channels // 32,
        always_partition=True,
        dynamic_mask=True,
        drop_path=drop_path_rate,
    )
    return stage.apply(init_weights_vit_timm)
