"""Implements the `optim_wrapper` section of a config, which has mmengine's keys, with torch.optim and torch.amp."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.modules.instancenorm import _InstanceNorm

from tbm.models.building import check_registered_types
from tbm.training.muon import MuonAdamW
lazy from tbm.models.mmdet import adapter

OPTIMIZER_CLASSES = {
    name: value
    for name, value in vars(torch.optim).items()
    if isinstance(value, type) and issubclass(value, torch.optim.Optimizer)
} | {"MuonAdamW": MuonAdamW}
GRADIENT_CLIPPERS = {"norm": nn.utils.clip_grad_norm_, "value": nn.utils.clip_grad_value_}
WRAPPER_TYPES = ("OptimWrapper", "AmpOptimWrapper")
NORM_LAYERS = (_BatchNorm, _InstanceNorm, nn.GroupNorm, nn.LayerNorm)


def check_optimizer_types(settings: dict[str, Any]) -> None:
    """Raises ValueError unless the `optim_wrapper` of a model card names only registered types."""
    types = {*OPTIMIZER_CLASSES, *GRADIENT_CLIPPERS, *WRAPPER_TYPES}
    if settings.get("optimizer", {}).get("type") not in types:
        types |= adapter.list_optimizer_types()
    check_registered_types(settings, types)


def build_optimizer(detector: nn.Module, settings: dict[str, Any]) -> torch.optim.Optimizer:
    """Builds the optimizer that `optimizer`, `paramwise_cfg` and `constructor` of `settings` describe."""
    arguments = dict(settings["optimizer"])
    optimizer_class = OPTIMIZER_CLASSES.get(arguments.pop("type"))
    if optimizer_class is None or "constructor" in settings:
        keys = ("optimizer", "paramwise_cfg", "constructor")
        return adapter.build_optimizer(detector, {key: settings[key] for key in keys if key in settings})
    if paramwise := settings.get("paramwise_cfg"):
        return optimizer_class(list(_build_parameter_groups(detector, arguments, paramwise)), **arguments)
    return optimizer_class(detector.parameters(), **arguments)


def _build_parameter_groups(
    detector: nn.Module, defaults: dict[str, Any], paramwise: dict[str, Any]
) -> Iterator[dict[str, Any]]:
    """Yields one group for each trainable parameter. The longest matching custom key overrides the other rules."""
    custom_keys = paramwise.get("custom_keys", {})
    ordered_keys = sorted(custom_keys, key=lambda key: (-len(key), key))
    for full_name, parameter in detector.named_parameters():
        if not parameter.requires_grad:
            continue
        module_name, _, name = full_name.rpartition(".")
        custom_key = next((key for key in ordered_keys if key in full_name), None)
        if custom_key is None:
            options = _get_multipliers(detector.get_submodule(module_name), name, parameter, paramwise)
        else:
            options = custom_keys[custom_key]
        group = {"params": [parameter]}
        for key, multiplier_key in (("lr", "lr_mult"), ("weight_decay", "decay_mult")):
            if defaults.get(key) is not None:
                group[key] = defaults[key] * options.get(multiplier_key, 1)
        yield group | options


def _get_multipliers(module: nn.Module, name: str, parameter: Tensor, paramwise: dict[str, Any]) -> dict[str, float]:
    is_norm = isinstance(module, NORM_LAYERS)
    rules = [
        ("lr_mult", "bias_lr_mult", name == "bias" and not is_norm),
        ("decay_mult", "norm_decay_mult", is_norm),
        ("decay_mult", "bias_decay_mult", name == "bias"),
        ("decay_mult", "dwconv_decay_mult", isinstance(module, nn.Conv2d) and module.in_channels == module.groups),
        ("decay_mult", "flat_decay_mult", parameter.ndim == 1),
    ]
    multipliers: dict[str, float] = {}
    for multiplier_key, config_key, applies in rules:
        if applies and paramwise.get(config_key) is not None:
            multipliers.setdefault(multiplier_key, paramwise[config_key])
    return multipliers


class WeightUpdater:
    """An optimizer with loss scaling, gradient accumulation and clipping. Mixed precision applies on CUDA only."""

    def __init__(self, detector: nn.Module, settings: dict[str, Any], device: torch.device) -> None:
        self.optimizer = build_optimizer(detector, settings)
        self._base_rates = [group["lr"] for group in self.optimizer.param_groups]
        self._accumulation_steps = settings.get("accumulative_counts", 1)
        if self._accumulation_steps < 1:
            raise ValueError(f"accumulative_counts must be at least 1, got {self._accumulation_steps}")
        self._clip_arguments = dict(settings.get("clip_grad") or {})
        self._clip_gradients = GRADIENT_CLIPPERS[self._clip_arguments.pop("type", "norm")]

        self._device_type = device.type
        self._use_amp = device.type == "cuda" and settings.get("type") != "OptimWrapper"
        self._amp_dtype = getattr(torch, settings.get("dtype") or "float16")
        loss_scale = settings.get("loss_scale", "dynamic")
        self._static_scale = None
        scaler_arguments = {}
        if isinstance(loss_scale, dict):
            scaler_arguments = loss_scale
        elif loss_scale != "dynamic":
            self._static_scale = float(loss_scale)
            scaler_arguments = {"init_scale": self._static_scale}
        self._scaler = torch.amp.GradScaler(device.type, **{"enabled": self._use_amp, **scaler_arguments})

    def autocast(self) -> torch.autocast:
        """Returns the context for the forward pass."""
        return torch.autocast(self._device_type, self._amp_dtype if self._use_amp else None, enabled=self._use_amp)

    def scale_learning_rates(self, factor: float) -> None:
        """Sets the learning rate of every parameter group to `factor` times its configured value."""
        for group, base_rate in zip(self.optimizer.param_groups, self._base_rates, strict=True):
            group["lr"] = base_rate * factor

    def update_weights(self, loss: Tensor, step: int) -> None:
        """Backpropagates `loss`, and steps the optimizer if `step`, counted from 1, ends an accumulation period."""
        self._scaler.scale(loss / self._accumulation_steps).backward()
        if step % self._accumulation_steps:
            return
        if self._clip_arguments:
            self._scaler.unscale_(self.optimizer)
            parameters = [parameter for group in self.optimizer.param_groups for parameter in group["params"]]
            self._clip_gradients(parameters, **self._clip_arguments)
        self._scaler.step(self.optimizer)
        self._scaler.update(self._static_scale)
        self.optimizer.zero_grad()

    def state_dict(self) -> dict[str, Any]:
        return self.optimizer.state_dict() | {"loss_scaler": self._scaler.state_dict()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.optimizer.load_state_dict(state)
        if state.get("loss_scaler"):
            self._scaler.load_state_dict(state["loss_scaler"])
