"""Creates a detector for a data set, and fits it."""

import logging
import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import nn

from tbm.errors import TbmError
from tbm.imaging.preprocessing import Preprocessing
from tbm.models.building import build_detector, initialize_weights
from tbm.runtime import read_card
from tbm.training import distributed, fine_tuning
from tbm.training.anchors import fit_anchors
from tbm.training.budget import Budget
from tbm.training.config import Config
from tbm.training.data.cache import MAX_CACHE_BYTES, FrameCache
from tbm.training.data.preparation import TrainingData
from tbm.training.data.sampler import PatchSampler
from tbm.training.hooks import CheckpointHook, EmaHook
from tbm.training.mining import MiningHook
from tbm.training.optimizations import check_validation_size, count_optimization_passes, list_candidate_precisions
from tbm.training.progress import ProgressHook, create_progress_bar
from tbm.training.quantization import sample_calibration_blocks
from tbm.training.trainer import Hook, Trainer, TrainingState, count_loader_workers, get_training_precision

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingJob:
    """A detector with its initial weights. If `checkpoint_path` exists, fitting resumes from it."""

    detector: nn.Module
    config: Config
    preprocessing: Preprocessing
    seed: int
    checkpoint_path: Path
    learning_rate_factor: float

    @property
    def parameter_count(self) -> int:
        return sum(parameter.numel() for parameter in self.detector.parameters())


@dataclass(frozen=True)
class FitResult:
    """`job.detector` has the trained weights. `calibration_blocks` is empty unless INT8 will be validated."""

    job: TrainingJob
    state: TrainingState
    patch_count: int
    calibration_blocks: list[np.ndarray]


def create_job(
    config: Config, data: TrainingData, seed: int, base_directory: Path | None, checkpoint_path: Path
) -> TrainingJob:
    """Builds and initializes the detector. `base_directory` is the model to fine-tune, if any."""
    statistics = data.statistics
    config = config.adapt_to_dataset(len(data.dataset.classes), statistics.outlines, statistics.long_side)
    torch.manual_seed(seed)
    try:
        detector = build_detector(config.model)
    except (KeyError, TypeError, ValueError, AssertionError) as error:
        raise TbmError(f"{config.name}: the config's model cannot be built: {error}") from error
    if base_directory:
        fine_tuning.load_weights(detector, base_directory, read_card(base_directory))
    elif not checkpoint_path.exists():
        initialize_weights(detector)
        fit_anchors(detector, data.training_frames, config)
    preprocessing = statistics.preprocessing.model_copy(update={"smoothing": config.smoothing})
    learning_rate_factor = fine_tuning.LEARNING_RATE_FACTOR if base_directory else 1
    return TrainingJob(detector, config, preprocessing, seed, checkpoint_path, learning_rate_factor)


def reserve_export_time(budget: Budget, job: TrainingJob, data: TrainingData) -> None:
    """Reserves the part of `budget` that the export and validation of `job` will take."""
    config = job.config
    pixel_count: float = sum(math.prod(config.layout.get_resized_wh(frame.wh)) for frame in data.validation_frames)
    if torch.cuda.is_available() and list_candidate_precisions(config):
        # Most precisions are validated on the CPU, whose speed cannot be estimated from GPU steps.
        pixel_count = math.inf
    batch_count = pixel_count / math.prod(config.patches.size_wh) / config.patches.batch
    budget.reserve_export_time(
        job.parameter_count, batch_count, count_optimization_passes(config, data.validation_frames)
    )


def fit_detector(job: TrainingJob, data: TrainingData, budget: Budget) -> FitResult:
    """Trains `job.detector` in place. Every rank calls this."""
    config = job.config
    cache_bytes = MAX_CACHE_BYTES // (1 + count_loader_workers())
    cache = FrameCache(data.training_frames, job.preprocessing, config.layout, data.statistics.mask, cache_bytes)
    sampler = PatchSampler(cache, config.patches, job.seed)
    hooks: list[Hook] = []
    if config.schedule.ema_ramp:
        hooks.append(EmaHook(config.schedule.ema_ramp))
    if config.patches.near_false_alarms:
        hooks.append(MiningHook(data.dataset.classes))
    hooks.append(CheckpointHook(job.checkpoint_path))

    logger.info("Training %s (%.1f M parameters, %s)", config.name, job.parameter_count / 1e6, get_training_precision())
    with create_progress_bar() as progress_bar:
        hooks.append(ProgressHook(progress_bar))
        state = Trainer(job.detector, sampler, config, budget, hooks, job.learning_rate_factor).train()

    calibration_blocks = []
    if "int8" in list_candidate_precisions(config) and not check_validation_size(data.validation_frames):
        calibration_blocks = sample_calibration_blocks(cache, config.layout)
    patch_count = state.step * config.patches.batch * distributed.get_world_size()
    return FitResult(job, state, patch_count, calibration_blocks)
