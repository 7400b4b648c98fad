"""Trainer hooks for weight averaging and checkpoints."""

import math
import time
from pathlib import Path
from typing import Any

import torch
lazy from timm.utils import ModelEmaV3

from tbm.errors import TbmError
from tbm.training import distributed
from tbm.training.trainer import Hook, Trainer

CHECKPOINT_INTERVAL_SECONDS = 60
MAX_EMA_DECAY = 0.9999


class EmaHook(Hook):
    """Replaces the final weights with their exponential moving average, whose decay rises over `ramp_steps`."""

    def __init__(self, ramp_steps: int) -> None:
        self._ramp_steps = ramp_steps

    def before_training(self, trainer: Trainer) -> None:
        self._ema = ModelEmaV3(trainer.detector)

    def after_step(self, trainer: Trainer) -> None:
        step = trainer.state.step
        # The second term limits the window to a tenth of the run, or the average would lag at the end of a short one.
        self._ema.decay = min(MAX_EMA_DECAY * (1 - math.exp(-step / self._ramp_steps)), step / (step + 10))
        self._ema.update(trainer.detector)

    def after_training(self, trainer: Trainer) -> None:
        trainer.detector.load_state_dict(self.state_dict()["average"], strict=False)

    def state_dict(self) -> dict[str, Any]:
        weights = self._ema.module.state_dict()
        return {"average": {key: value for key, value in weights.items() if value.is_floating_point()}}

    def load_state_dict(self, checkpoint: dict[str, Any]) -> None:
        self._ema.module.load_state_dict(checkpoint["average"], strict=False)


class CheckpointHook(Hook):
    """Resumes from `path` if it exists, and saves to it periodically. List it after the hooks that have state."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._last_save_time = time.monotonic()

    def before_training(self, trainer: Trainer) -> None:
        if not self._path.exists():
            return
        try:
            checkpoint = torch.load(self._path, map_location="cpu", weights_only=True)
        except Exception as error:  # a corrupt archive raises many exception types
            raise TbmError(f"{self._path}: damaged. Delete it, and resuming restarts the run at step 0.") from error
        trainer.load_state_dict(checkpoint)

    def after_step(self, trainer: Trainer) -> None:
        is_due = trainer.state.progress >= 1 or time.monotonic() - self._last_save_time > CHECKPOINT_INTERVAL_SECONDS
        if is_due and distributed.is_main_process():
            temporary_path = self._path.with_suffix(".part")
            torch.save(trainer.state_dict(), temporary_path)
            temporary_path.replace(self._path)
            self._last_save_time = time.monotonic()
