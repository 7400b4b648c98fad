"""Fine-tuning: starts a run from the config, classes and weights of a model directory."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load
from torch import nn

from tbm.errors import TbmError
from tbm.labels import Dataset
from tbm.models.building import check_model_types
from tbm.models.scout.network import Scout
from tbm.runtime import ModelCard
from tbm.runtime.card import CARD_FILE, WEIGHTS_FILE
from tbm.training.config import Config
from tbm.training.errors import UnknownClassError
from tbm.training.optimizer import check_optimizer_types

LEARNING_RATE_FACTOR = 0.25
"""Multiplies the config's learning rate. The full rate would cause catastrophic forgetting."""
UPGRADED_PATCH_SETTINGS = {"anomalies": 0.45, "capture_faults": 0.3, "enlarge": 0.15}
"""What the config of a format version 1 scout gains."""


def load_model_config(model_directory: Path, card: ModelCard) -> Config:
    """Returns the config that a model was trained with, after checking that it cannot execute code.

    A scout of format version 1 gains the anomaly head, and the augmentations that today's checks rely on.
    """
    try:
        config = Config.model_validate(_upgrade_scout_config(card))
        check_model_types(config.model)
        check_optimizer_types(config.optim_wrapper)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise TbmError(f"{model_directory / CARD_FILE}: its config cannot be trained on: {error}") from error
    return config


def _upgrade_scout_config(card: ModelCard) -> dict[str, Any]:
    if card.format_version > 1 or card.config["model"]["type"] != "Scout":
        return card.config
    model = card.config["model"] | {"anomaly_head": True}
    return card.config | {"model": model, "patches": card.config["patches"] | UPGRADED_PATCH_SETTINGS}


def remap_classes(card: ModelCard, dataset: Dataset) -> Dataset:
    """Returns `dataset` with its labels as indices into `card.classes`, of which it may use a subset.

    For scout, the data set's other classes are appended.
    """
    unknown_classes = [name for name in dataset.classes if name not in card.classes]
    if unknown_classes and card.config["model"]["type"] != "Scout":
        raise UnknownClassError(
            f"{dataset.root}: the model has no class {unknown_classes[0]!r}, only {', '.join(card.classes)}."
        )
    classes = (*card.classes, *unknown_classes)
    class_indices = np.array([classes.index(name) for name in dataset.classes], np.int64)
    frames = tuple(replace(frame, labels=class_indices[frame.labels]) for frame in dataset.frames)
    return replace(dataset, classes=classes, frames=frames)


def load_weights(detector: nn.Module, model_directory: Path, card: ModelCard) -> None:
    """A scout keeps the initial weights of a new class, and of an anomaly head that the stored model lacks."""
    weights = load(card.read_verified_file(model_directory, WEIGHTS_FILE))
    try:
        for key, initial in detector.state_dict().items() if isinstance(detector, Scout) else ():
            if key.startswith("anomaly_head."):
                weights.setdefault(key, initial)
            elif key.startswith(("head.kind.", "head.sure.")) and key in weights:
                weights[key] = torch.cat([weights[key], initial[len(weights[key]) :]])
        detector.load_state_dict(weights)
    except RuntimeError as error:
        raise TbmError(f"{model_directory}: {WEIGHTS_FILE} does not match the network of the config") from error
