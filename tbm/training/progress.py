"""The console output of a run, and its loss plot."""

import logging
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn
lazy from matplotlib.figure import Figure

from tbm.training import distributed
from tbm.training.trainer import Hook, Trainer

logger = logging.getLogger(__name__)

LOSS_WINDOW_STEPS = 50


def create_progress_bar() -> Progress:
    """Returns a bar that is disabled unless this is rank 0 on a terminal."""
    console = Console()
    is_visible = console.is_terminal and distributed.is_main_process()
    columns = (TextColumn("training"), BarColumn(), TaskProgressColumn(), TextColumn("{task.description}"))
    return Progress(*columns, console=console, disable=not is_visible, refresh_per_second=2)


class ProgressHook(Hook):
    """Updates `progress_bar`, or if that is disabled, logs a line for every tenth of the run."""

    def __init__(self, progress_bar: Progress) -> None:
        self._progress_bar = progress_bar
        self._task_id = progress_bar.add_task("", total=1)
        self._logged_tenths = 0

    def after_step(self, trainer: Trainer) -> None:
        state = trainer.state
        remaining_time = timedelta(seconds=round(trainer.budget.estimate_remaining_time(state.progress)))
        status = f"step {state.step}, loss {np.mean(state.losses[-LOSS_WINDOW_STEPS:]):.3f}, {remaining_time} left"
        self._progress_bar.update(self._task_id, completed=state.progress, description=status)
        if self._progress_bar.disable and int(state.progress * 10) > self._logged_tenths:
            self._logged_tenths = int(state.progress * 10)
            logger.info("%3.0f%% %s", 100 * state.progress, status)


def plot_losses(losses: Sequence[float], path: Path) -> None:
    figure = Figure(figsize=(7, 3.5), layout="constrained")
    axes = figure.subplots()
    window_size = max(1, min(LOSS_WINDOW_STEPS, len(losses) // 10))
    axes.plot(range(1, len(losses) + 1), losses, color="#b8c7d9", linewidth=0.6, label="each step")
    means = np.convolve(losses, np.full(window_size, 1 / window_size), "valid")
    axes.plot(range(window_size, len(losses) + 1), means, color="#17456e", label=f"mean of {window_size}")
    axes.set(xlabel="step", ylabel="training loss", ylim=(0, None))
    axes.legend(frameon=False)
    figure.savefig(path, dpi=110)
