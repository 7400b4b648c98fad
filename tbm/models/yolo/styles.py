"""The layer types of backbones and necks, by their `style` name in a config."""

from collections.abc import Callable, Mapping
from functools import partial

from torch import nn

from tbm.models.yolo.conv import Conv
from tbm.models.yolo.csp import C3, C2f
from tbm.models.yolo.ghost import GhostConv, build_ghost_bottleneck
from tbm.models.yolo.gsconv import GSConv, VoVGSCSP

Layer = Callable[..., nn.Module]

STYLES: dict[str, tuple[Layer, Layer]] = {
    "c3": (Conv, C3),
    "c2f": (Conv, C2f),
    "ghost": (GhostConv, partial(C3, build_unit=build_ghost_bottleneck)),
    "gsconv": (GSConv, VoVGSCSP),
}
"""The convolution type and the block type of each style."""


def get_option[Option](key: str, name: str, options: Mapping[str, Option]) -> Option:
    if name not in options:
        raise ValueError(f"{key} must be one of {', '.join(options)}, got {name!r}")
    return options[name]
