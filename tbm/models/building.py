"""Builds a detector from the `model` section of a config, and gives scout and MMDetection detectors one interface."""

from collections.abc import Container, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from tbm.models.good_surface import GoodSurfaceNetwork
from tbm.models.scout.network import Scout
from tbm.structures.defects import Defects
lazy from tbm.models.mmdet import adapter

SCOUT_TYPES = {"Scout", "DetDataPreprocessor"}
CODE_LOADING_KEYS = {"_scope_", "init_cfg", "constructor"}
"""Config keys through which mmengine imports a module or unpickles a file."""


def iterate_nested_dicts(value: Any) -> Iterator[dict[str, Any]]:
    """Yields every dict in a config, at any depth."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from iterate_nested_dicts(item)


def build_detector(model_config: dict[str, Any]) -> nn.Module:
    """Returns a detector with random weights. Nothing is downloaded until `initialize_weights`."""
    if _is_scout(model_config):
        return Scout(**{key: value for key, value in model_config.items() if key != "type"})
    return adapter.build_detector(model_config)


def rebuild_detector(model_config: dict[str, Any]) -> nn.Module:
    """`build_detector` for the config in a model card, which must not be able to execute code."""
    if model_config == {"type": GoodSurfaceNetwork.__name__}:
        return GoodSurfaceNetwork()
    check_model_types(model_config)
    return build_detector(model_config)


def check_model_types(model_config: dict[str, Any]) -> None:
    """Raises ValueError unless `model_config` names only registered types."""
    check_registered_types(model_config, SCOUT_TYPES if _is_scout(model_config) else adapter.list_registered_types())


def check_registered_types(config: dict[str, Any], registered_types: Container[str]) -> None:
    """Raises ValueError for any other `type`, since mmengine would import it as a dotted name."""
    for section in iterate_nested_dicts(config):
        if "type" in section and section["type"] not in registered_types:
            raise ValueError(f"{section['type']!r} is not a registered type")
        if forbidden_keys := sorted(CODE_LOADING_KEYS & section.keys()):
            raise ValueError(f"a model card may not set {forbidden_keys[0]}")


def initialize_weights(detector: nn.Module) -> None:
    """Sets the initial weights, including pretrained ones. Scout's constructor has already set its own."""
    if not isinstance(detector, Scout):
        adapter.initialize_weights(detector)


def autocast_features(detector: nn.Module, dtype: torch.dtype, in_training: bool) -> None:
    """Runs the backbone and neck in `dtype` while `detector.training == in_training`. Boxes and losses need float32."""
    extract_features = detector.extract_feat

    def extract_with_autocast(images: Tensor) -> tuple[Tensor, ...]:
        with torch.autocast(images.device.type, dtype, enabled=detector.training == in_training):
            return tuple(level.float() for level in extract_features(images))

    detector.extract_feat = extract_with_autocast


class DetectorLoss(nn.Module):
    """Computes a detector's loss in `forward`, which is the method that DistributedDataParallel synchronizes."""

    def __init__(self, detector: nn.Module) -> None:
        super().__init__()
        self.detector = detector

    def forward(self, pixels: Tensor, ground_truths: Sequence[Defects]) -> Tensor:
        """Returns the scalar loss for (N, H, W, 3) uint8 RGB `pixels` on the detector's device, and N ground truths."""
        if isinstance(self.detector, Scout):
            return self.detector.compute_loss(pixels, ground_truths)
        return adapter.compute_loss(self.detector, pixels, ground_truths)


def _is_scout(model_config: dict[str, Any]) -> bool:
    return model_config.get("type") == "Scout"
