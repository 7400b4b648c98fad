"""One training run: prepare the data, fit, export, select the threshold, and validate the optimizations."""

import logging
import math
import shutil
import time
from collections.abc import Sequence
from pathlib import Path

from tbm.labels import LabelledFrame
from tbm.runtime import read_card
from tbm.runtime.card import SCREEN_DIRECTORY
from tbm.training import distributed
from tbm.training.anomaly_calibration import add_anomaly_calibration
from tbm.training.budget import Budget
from tbm.training.config import load_config
from tbm.training.data.preparation import TrainingData, prepare_training_data
from tbm.training.export import export_model
from tbm.training.fine_tuning import load_model_config
from tbm.training.fitting import FitResult, TrainingJob, create_job, fit_detector, reserve_export_time
from tbm.training.optimizations import (
    check_validation_size,
    count_optimization_passes,
    list_candidate_precisions,
    validate_optimizations,
)
from tbm.training.plan import Plan, store_plan
from tbm.training.progress import plot_losses
from tbm.training.validation import select_model_threshold

logger = logging.getLogger(__name__)

CHECKPOINT_FILE = "checkpoint.pt"
SCREEN_CHECKPOINT_FILE = "screen.pt"
SCREEN_CONFIG = "scout"
SCREEN_VALIDATION_FRACTION = 0.4
"""The maximum fraction of the time after training that the screen's own validation takes."""
DENSE_PASS_FRACTION = 0.6
"""The fraction of a model's validation time for the dense pass, if optimizations are validated after it."""


def train_model(plan: Plan, run_directory: Path, start_time: float, resume: bool = False) -> None:
    """Trains, or resumes from the run's checkpoints, and writes `run_directory/model`. Every rank calls this.

    `start_time` is the `time.monotonic()` value from which `plan.minutes` counts.
    """
    data = prepare_training_data(plan, run_directory, read_card(plan.base) if plan.base else None)
    # Before the plan is stored, so that missing pretrained weights leave the run directory free.
    job = create_job(plan.config, data, plan.seed, plan.base, run_directory / CHECKPOINT_FILE)
    screen_job = _create_screen_job(plan, data, run_directory)
    if distributed.is_main_process():
        store_plan(run_directory, plan, data.dataset.training_frames(), resume)

    logger.info("The run directory is %s", run_directory)
    budget = _create_budget(plan, data.training_frames, start_time)
    screen_result = None
    if screen_job:
        logger.info("First the screen, which selects the blocks that the detector inspects")
        screen_budget = budget.split_screen_budget(plan.config.screen)
        screen_result = fit_detector(screen_job, data, screen_budget)
        if not job.checkpoint_path.exists():
            budget.add_elapsed_time(screen_budget.elapsed_seconds - budget.elapsed_seconds)
    reserve_export_time(budget, job, data)
    result = fit_detector(job, data, budget)
    is_main_process = distributed.is_main_process()
    distributed.destroy_process_group()
    if is_main_process:
        _write_outputs(run_directory, result, screen_result, data, budget)


def _write_outputs(
    run_directory: Path, result: FitResult, screen_result: FitResult | None, data: TrainingData, budget: Budget
) -> None:
    plot_losses(result.state.losses, run_directory / "loss.png")
    # Renamed at the end, so that a directory called `model` is always complete.
    temporary_directory = run_directory / "model.part"
    shutil.rmtree(temporary_directory, ignore_errors=True)
    if screen_result:
        logger.info("The screen, as a detector on its own:")
        screen_seconds = SCREEN_VALIDATION_FRACTION * budget.remaining_seconds
        _write_model(temporary_directory / SCREEN_DIRECTORY, screen_result, data, screen_seconds)
        logger.info("%s:", result.job.config.name)
    _write_model(temporary_directory, result, data, budget.remaining_seconds)
    model_directory = temporary_directory.rename(run_directory / "model")
    for name in (CHECKPOINT_FILE, SCREEN_CHECKPOINT_FILE):
        (run_directory / name).unlink(missing_ok=True)
    minutes = budget.elapsed_seconds / 60
    logger.info("Wrote %s after %.1f minutes and %d steps", model_directory, minutes, result.state.step)


def _write_model(model_directory: Path, result: FitResult, data: TrainingData, timeout_seconds: float) -> None:
    deadline = time.monotonic() + timeout_seconds
    config = result.job.config
    card = export_model(result, data, model_directory)
    dense_deadline = deadline
    if count_optimization_passes(config, data.validation_frames):
        dense_deadline = time.monotonic() + DENSE_PASS_FRACTION * (deadline - time.monotonic())
    selection = select_model_threshold(
        model_directory, card, data.validation_frames, data.training_frames, dense_deadline
    )
    card = validate_optimizations(
        model_directory,
        selection,
        data.validation_frames,
        deadline,
        use_screen=config.screen > 0,
        precisions=list_candidate_precisions(config),
        calibration_blocks=result.calibration_blocks,
    )
    add_anomaly_calibration(model_directory, card, data.validation_frames, deadline).write(model_directory)


def _create_screen_job(plan: Plan, data: TrainingData, run_directory: Path) -> TrainingJob | None:
    if not plan.config.screen or check_validation_size(data.validation_frames):
        return None
    if plan.base and read_card(plan.base).screen_id:
        base_directory = plan.base / SCREEN_DIRECTORY
        config = load_model_config(base_directory, read_card(base_directory))
    else:
        base_directory = None
        config = load_config(SCREEN_CONFIG)
    return create_job(config, data, plan.seed, base_directory, run_directory / SCREEN_CHECKPOINT_FILE)


def _create_budget(plan: Plan, training_frames: Sequence[LabelledFrame], start_time: float) -> Budget:
    if plan.steps or plan.minutes:
        return Budget(plan.minutes, plan.steps, start_time)
    schedule = plan.config.schedule
    if schedule.epochs is None:
        return Budget(schedule.minutes, None, start_time)
    # An epoch has one patch for each defect, and clean patches in the config's proportion.
    settings = plan.config.patches
    patches_per_epoch = sum(len(frame.labels) for frame in training_frames) / settings.near_defects
    step_count = math.ceil(schedule.epochs * patches_per_epoch / settings.batch / distributed.get_world_size())
    return Budget(None, step_count, start_time)
