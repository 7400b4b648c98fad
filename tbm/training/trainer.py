"""The training loop for every detector. A progress from 0 to 1 drives the learning rate, the hooks and the end."""

import math
import random
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader

from tbm.errors import TbmError
from tbm.models.building import DetectorLoss, autocast_features
from tbm.training import distributed
from tbm.training.budget import Budget
from tbm.training.config import Config
from tbm.training.data.sampler import Batch, DistributedBatchSampler, PatchSampler, collate_patches
from tbm.training.optimizer import WeightUpdater
from tbm.utils.system import disable_heap_trimming, get_usable_cores

MAX_CUDA_LOADER_WORKERS = 4
MAX_NON_FINITE_STEPS = 20


def get_training_precision() -> str:
    if torch.cuda.is_available():
        return "mixed precision on CUDA"
    # Without these instructions bfloat16 is emulated, and slower than float32.
    return "bfloat16" if torch.cpu._is_avx512_bf16_supported() else "float32"


def count_loader_workers() -> int:
    # On a CPU the network needs every core, and sampling patches is a small part of a step.
    return min(MAX_CUDA_LOADER_WORKERS, len(get_usable_cores()) - 1) if torch.cuda.is_available() else 0


@dataclass
class TrainingState:
    """The position of a run. The field names are stored in checkpoints."""

    step: int = 0
    progress: float = 0.0
    mined_rounds: int = 0
    losses: list[float] = field(default_factory=list)


class Hook:
    """Callbacks of a `Trainer`, called on every rank in list order. Each does nothing unless it is overridden."""

    def before_training(self, trainer: Trainer) -> None:
        pass

    def before_step(self, trainer: Trainer) -> None:
        pass

    def after_step(self, trainer: Trainer) -> None:
        pass

    def after_training(self, trainer: Trainer) -> None:
        pass

    def state_dict(self) -> dict[str, Any]:
        """Returns the entries that this hook adds to a checkpoint."""
        return {}

    def load_state_dict(self, checkpoint: dict[str, Any]) -> None:
        pass


class Trainer:
    """Trains `detector` in place until `budget` is spent. `learning_rate_factor` multiplies the config's rate."""

    def __init__(
        self,
        detector: nn.Module,
        sampler: PatchSampler,
        config: Config,
        budget: Budget,
        hooks: Sequence[Hook] = (),
        learning_rate_factor: float = 1,
    ) -> None:
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.detector = detector.to(self.device)
        self.sampler = sampler
        self.budget = budget
        self.state = TrainingState()
        self._schedule = config.schedule
        self._hooks = hooks
        self._learning_rate_factor = learning_rate_factor
        self._batches: Iterator[Batch] | None = None
        try:
            self._updater = WeightUpdater(detector, config.optim_wrapper, self.device)
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise TbmError(f"{config.name}: cannot build optim_wrapper: {type(error).__name__}: {error}") from error
        if get_training_precision() == "bfloat16":
            autocast_features(detector, torch.bfloat16, in_training=True)
        self._compute_loss = DetectorLoss(detector)
        if distributed.is_distributed():
            # A batch of clean patches gives the box and mask heads no gradient.
            self._compute_loss = DistributedDataParallel(
                self._compute_loss, broadcast_buffers=False, find_unused_parameters=True
            )

    def train(self) -> TrainingState:
        disable_heap_trimming()
        # Some MMDetection modules draw from these global generators.
        random.seed(self.sampler.seed)
        np.random.seed(self.sampler.seed)
        for hook in self._hooks:
            hook.before_training(self)
        self.detector.train()
        while self.state.progress < 1:
            for hook in self._hooks:
                hook.before_step(self)
            if self._batches is None:
                self._batches = self._start_loader()
            start_time = time.monotonic()
            self._run_step(next(self._batches))
            progress = self.budget.advance_progress(self.state.progress, self.state.step, time.monotonic() - start_time)
            # Rank 0's clock decides, so that all ranks stop at the same step.
            self.state.progress = distributed.broadcast_object(progress)
            for hook in self._hooks:
                hook.after_step(self)
        self.reset_loader()
        for hook in self._hooks:
            hook.after_training(self)
        return self.state

    def reset_loader(self) -> None:
        """Call this after changing `sampler`: the loader's worker processes hold copies of it."""
        self._batches = None

    def state_dict(self) -> dict[str, Any]:
        """Returns a checkpoint of tensors and plain values, which loads with `weights_only`."""
        checkpoint = {
            "state": asdict(self.state),
            "spent": self.budget.elapsed_seconds,
            "weights": dict(self.detector.state_dict()),
            "optimizer": self._updater.state_dict(),
        }
        for hook in self._hooks:
            checkpoint |= hook.state_dict()
        return checkpoint

    def load_state_dict(self, checkpoint: dict[str, Any]) -> None:
        self.state = TrainingState(**checkpoint["state"])
        self.budget.add_elapsed_time(checkpoint["spent"])
        self.detector.load_state_dict(checkpoint["weights"])
        self._updater.load_state_dict(checkpoint["optimizer"])
        for hook in self._hooks:
            hook.load_state_dict(checkpoint)

    def _start_loader(self) -> Iterator[Batch]:
        batch_sampler = DistributedBatchSampler(
            self.sampler.settings.batch, distributed.get_rank(), distributed.get_world_size(), self.state.step
        )
        worker_count = count_loader_workers()
        loader = DataLoader(
            self.sampler,
            batch_sampler=batch_sampler,
            collate_fn=collate_patches,
            num_workers=worker_count,
            # Forked workers share the frame cache; the default start method would pickle it for each.
            multiprocessing_context="fork" if worker_count and sys.platform == "linux" else None,
        )
        return iter(loader)

    def _run_step(self, batch: Batch) -> None:
        state = self.state
        # Seeded by the step, so that a resumed run draws the same numbers as an uninterrupted one.
        seed_sequence = np.random.SeedSequence([self.sampler.seed, state.step, distributed.get_rank()])
        set_seed = torch.manual_seed if self.device.type == "cuda" else torch.default_generator.manual_seed
        set_seed(int(seed_sequence.generate_state(1)[0]))
        self._updater.scale_learning_rates(self._learning_rate_factor * self._schedule.get_lr_factor(state.progress))
        with self._updater.autocast():
            loss = self._compute_loss(batch.pixels.to(self.device), batch.ground_truths)
        state.step += 1
        self._updater.update_weights(loss, state.step)
        state.losses.append(loss.item())
        if state.step >= MAX_NON_FINITE_STEPS and not any(map(math.isfinite, state.losses[-MAX_NON_FINITE_STEPS:])):
            raise TbmError("training diverged: the loss is not finite. Lower optim_wrapper.optimizer.lr in the config.")
