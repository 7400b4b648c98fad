"""Opening a model directory."""

import os
from pathlib import Path
from typing import NamedTuple

from tbm.errors import TbmError
from tbm.runtime.backends.base import Backend
from tbm.runtime.card import SCREEN_DIRECTORY, ModelCard, OptimizationCheck, Precision, read_card
from tbm.runtime.detector import NetworkDetector, TileDetector
from tbm.runtime.device import Device, RuntimeName, resolve_device
from tbm.structures.defects import ANOMALY_LABEL
lazy from tbm.runtime.backends.openvino import OpenVinoBackend
lazy from tbm.runtime.backends.torch import TorchBackend

DEMO_MODEL = Path(__file__).parent.parent / "demo_model"


class Model(NamedTuple):
    """An open model. `screen` is the small first stage of a cascade, which selects blocks and reports anomalies."""

    card: ModelCard
    detector: TileDetector
    precision: Precision = "float32"
    screen: Model | None = None


def resolve_model_directory(model: str | os.PathLike[str]) -> Path:
    """A run directory stands for the model in it, and "demo" for the shipped model."""
    directory = DEMO_MODEL if model == "demo" else Path(model)
    return directory / "model" if (directory / "model").is_dir() else directory


def open_model(
    model: str | os.PathLike[str],
    runtime: RuntimeName = "auto",
    dense: bool = False,
    device: str | None = None,
    anomalies: bool = True,
) -> Model:
    """The "auto" `runtime` uses the fastest validated precision. `dense` uses float32 and skips no block.

    Without `anomalies`, the model reports its taught classes only, if it has any.
    """
    target = resolve_device(runtime, device)
    model_directory = resolve_model_directory(model)
    card = read_card(model_directory)
    if not anomalies and card.classes != (ANOMALY_LABEL,):
        card = card.override(anomaly=None)
    if dense:
        card = card.override(screen=OptimizationCheck(passed=False, reason="dense inference was requested"))

    def open_stage(directory: Path, stage_card: ModelCard) -> Model:
        validated = [name for name, check in stage_card.precisions.items() if check.passed]
        candidates = target.fast_precisions if runtime == "auto" and not dense else []
        precision: Precision = next((name for name in candidates if name in validated), "float32")
        return Model(stage_card, open_network(directory, stage_card, target, precision), precision)

    if card.screen_id is None:
        return open_stage(model_directory, card)
    detector = open_stage(model_directory, card.override(anomaly=None))._replace(card=card)
    if not card.anomaly and not (card.screen and card.screen.passed):
        return detector
    screen_directory = model_directory / SCREEN_DIRECTORY
    screen_card = read_card(screen_directory)
    if screen_card.id != card.screen_id:
        raise TbmError(f"{screen_directory}: this is not the screen that the model was checked with")
    return detector._replace(screen=open_stage(screen_directory, screen_card.override(anomaly=card.anomaly)))


def open_network(model_directory: Path, card: ModelCard, device: Device, precision: Precision) -> NetworkDetector:
    backend: Backend
    if device.backend == "torch":
        backend = TorchBackend.load(model_directory, card, precision, device.name)
    else:
        backend = OpenVinoBackend.load(model_directory, card, precision)
    anomaly_label = card.reported_classes.index(ANOMALY_LABEL) if card.anomaly else 0
    return NetworkDetector(backend, card.layout, card.outlines, card.anomaly, anomaly_label)
