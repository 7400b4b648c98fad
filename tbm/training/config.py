"""Finds and loads configs: MMDetection config files with a few additional keys."""

import ast
import copy
import math
from bisect import bisect_right
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path
from typing import Any, Literal

import torch
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, PositiveInt, ValidationError, model_validator
lazy import mmengine

from tbm.errors import TbmError, format_validation_error
from tbm.imaging.preprocessing import Smoothing
from tbm.models.building import build_detector, iterate_nested_dicts
from tbm.runtime.card import Precision
from tbm.tiling.layout import STRIDE, Layout
from tbm.training.config_keys import check_nested_keys, check_variables
from tbm.utils.resources import get_resource_directory

STEP_DECAY_MILESTONES = (8 / 12, 11 / 12)


class PatchSettings(BaseModel):
    """How patches are sampled; docs/models.md describes each key."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    size_wh: tuple[PositiveInt, PositiveInt]
    batch: PositiveInt
    near_defects: float = Field(gt=0, le=1)
    near_false_alarms: float = Field(default=0, ge=0, le=1)
    overhang: int = Field(default=0, ge=0)
    mirror: bool = True
    zoom: float = Field(default=1, ge=1)
    stretch: float = Field(default=1, ge=1)
    tilt: float = Field(default=0, ge=0, le=180)
    spin: float = Field(default=0, ge=0, le=1)
    paste: float = Field(default=0, ge=0, le=1)
    shrink: float = Field(default=1, ge=1)
    by_size: float = Field(default=0, ge=0, le=1)
    grain: float = Field(default=0, ge=0)
    lighting: float = Field(default=0, ge=0, lt=1)
    capture_faults: float = Field(default=0, ge=0, le=1)
    anomalies: float = Field(default=0, ge=0, le=1)
    enlarge: float = Field(default=0, ge=0, le=1)
    window_overlap: float | None = Field(default=None, ge=0, le=0.9)
    keep: float = Field(default=0, ge=0, lt=1)
    translate: float = Field(default=0, ge=0, le=0.5)
    mosaic: float = Field(default=0, ge=0, le=1)
    salt_and_pepper: float = Field(default=0, ge=0, le=1)

    @model_validator(mode="after")
    def _check_consistency(self) -> PatchSettings:
        if any(side % STRIDE for side in self.size_wh):
            raise ValueError(f"size_wh must be multiples of {STRIDE}")
        if self.near_defects + self.near_false_alarms > 1:
            raise ValueError("near_defects and near_false_alarms are fractions, and add up to more than 1")
        return self


class Schedule(BaseModel):
    """The default length of a run, and its learning rate schedule."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    minutes: PositiveFloat = 20
    epochs: PositiveInt | None = None
    warmup: float = Field(default=0.04, gt=0, lt=1)
    decay: Literal["cosine", "linear", "steps"] = "cosine"
    ema_ramp: PositiveInt | None = None

    def get_lr_factor(self, progress: float) -> float:
        """Returns the factor on the optimizer's learning rate at a `progress` from 0 to 1."""
        if self.decay == "steps":
            decay_factor = 0.1 ** bisect_right(STEP_DECAY_MILESTONES, progress)
        else:
            decay_factor = 0.01 + 0.99 * (
                1 - progress if self.decay == "linear" else (1 + math.cos(math.pi * progress)) / 2
            )
        return decay_factor * min(1, 0.01 + progress / self.warmup)


class Config(BaseModel):
    """A resolved config. Other names in its file are the file's own variables."""

    model_config = ConfigDict(frozen=True)

    name: str
    model: dict[str, Any]
    layout: Layout
    smoothing: Smoothing
    patches: PatchSettings
    schedule: Schedule
    optim_wrapper: dict[str, Any]
    screen: float = Field(default=0, ge=0, le=0.5)
    precisions: tuple[Precision, ...] = ("bfloat16", "float16")

    @model_validator(mode="after")
    def _check_anomaly_head(self) -> Config:
        if bool(self.patches.anomalies) != bool(self.model.get("anomaly_head")):
            raise ValueError("set both model.anomaly_head and patches.anomalies, which trains it, or neither")
        return self

    def adapt_to_dataset(self, class_count: int, has_outlines: bool = True, long_side: float = 0) -> Config:
        """Returns this config for a data set, most of whose boxes are at most `long_side` pixels long.

        Without `has_outlines`, mask heads are removed and scout gets its box head, unless the boxes are too long to fit
        in a patch: a segmentation map of filled boxes has no such limit.
        """
        model = copy.deepcopy(self.model)
        for section in iterate_nested_dicts(model):
            if "num_classes" in section:
                section["num_classes"] = class_count
            if section.get("box_head", False) is None:
                section["box_head"] = not has_outlines and long_side <= 1.25 * max(self.patches.size_wh)
            if "mask_head" in section and not has_outlines:
                section.update(mask_head=None, mask_roi_extractor=None)
        return self.model_copy(update={"model": model})

    def with_pretrained(self, pretrained: str | bool) -> Config:
        """Returns this config with the backbone's weights from the file `pretrained`, or random if it is False."""
        model = copy.deepcopy(self.model)
        backbones = [section for section in iterate_nested_dicts(model) if "pretrained" in section]
        if pretrained and not backbones:
            raise TbmError(f"{self.name} has no pretrained backbone, so pretrained={pretrained} does not apply")
        for backbone in backbones:
            backbone["pretrained"] = pretrained
        return self.model_copy(update={"model": model})


def count_parameters(config: Config) -> int:
    # On the meta device tensors have shapes and no values, so nothing is allocated or initialised.
    with torch.device("meta"):
        return sum(parameter.numel() for parameter in build_detector(config.model).parameters())


def list_shipped_configs() -> dict[str, Path]:
    """Returns the path of each config that comes with tbm, by name."""
    directory = get_resource_directory("configs")
    return {path.stem: path for path in sorted(directory.glob("*.py")) + sorted(directory.glob("paper/*.py"))}


def find_config(spec: str) -> Path:
    """A config by path, or by name. A path that a checkout has, such as configs/scout.py, works anywhere."""
    path = Path(spec)
    shipped = list_shipped_configs()
    if path.is_file():
        return path
    if path.parent.as_posix() in (".", "paper", "configs", "configs/paper") and path.stem in shipped:
        return shipped[path.stem]
    raise TbmError(f"{spec}: no such config. Give a file, or one of: {', '.join(shipped)}")


def _parse_override(override: str) -> tuple[str, Any]:
    key, separator, text = override.partition("=")
    if not separator or key.partition(".")[0] not in Config.model_fields:
        keys = ", ".join(Config.model_fields)
        raise TbmError(f"config override {override}: expected KEY=VALUE, where KEY begins with {keys}")
    try:
        return key, ast.literal_eval({"true": "True", "false": "False", "none": "None"}.get(text, text))
    except ValueError, SyntaxError:
        return key, text


def load_config(spec: str, overrides: Iterable[str] = ()) -> Config:
    """Loads a config by name or path, with `overrides` such as `patches.batch=8`. A config file is executed."""
    path = find_config(spec)
    override_values = dict(map(_parse_override, overrides))
    try:
        source = mmengine.Config.fromfile(path, import_custom_modules=False)
        if custom_imports := source.get("custom_imports"):
            # A custom module can import mmdet, which needs the compatibility patches first.
            import_module("tbm.models.mmdet")
            mmengine.import_modules_from_strings(**custom_imports)
        source.merge_from_dict(override_values)
    except Exception as error:  # the user's code can raise anything
        raise TbmError(f"{path}: not a usable config: {type(error).__name__}: {error}") from error
    try:
        check_variables(path, source.keys(), _list_keys())
        config = Config.model_validate({"name": path.stem, **source.to_dict()})
        check_nested_keys(config.model, config.optim_wrapper)
    except ValidationError as error:
        raise TbmError(f"{path}: {format_validation_error(error)}") from error
    except (ValueError, TypeError, AttributeError) as error:
        raise TbmError(f"{path}: {error}") from error
    return config


def _list_keys() -> dict[str, str]:
    """The dotted path of every key that could be written at the top level by mistake, by its last component."""
    sections = {
        "optim_wrapper": ("optimizer", "paramwise_cfg", "clip_grad"),
        "layout": Layout.model_fields,
        "schedule": Schedule.model_fields,
        "patches": PatchSettings.model_fields,
    }
    nested_keys = {key: f"{section}.{key}" for section, keys in sections.items() for key in keys}
    return nested_keys | {key: key for key in Config.model_fields}
