"""Converts a run's steps or elapsed time to its progress, a fraction from 0 to 1."""

import math
import time

MAX_VALIDATION_FRACTION = 0.12
"""Of a timed run. Each kind of optimization to validate adds half as much again."""
INFERENCE_COST_RATIO = 0.5
"""The time to inspect a pixel, including margins and decoding, relative to the time to train on one."""
SHUTDOWN_SECONDS = 2
OPTIMIZATION_SETUP_SECONDS = 12
"""The time to prepare the validation of a screen or of a reduced precision."""
SCREEN_STEP_RATIO = 40
"""The approximate number of screen steps that take as long as one detector step."""
MAX_SCREEN_STEPS = 8000


class Budget:
    """A run's length in `steps`, or if that is None, in `minutes` from the `time.monotonic()` value `start_time`."""

    def __init__(self, minutes: float | None, steps: int | None, start_time: float) -> None:
        self.seconds = math.inf if minutes is None else minutes * 60
        self.steps = steps
        self._start_time = start_time
        self._export_seconds = 0.0
        self._validation_batch_count = 0.0
        self._validation_pass_count = 0.0
        self._mean_step_seconds = 0.0

    @property
    def elapsed_seconds(self) -> float:
        return time.monotonic() - self._start_time

    @property
    def remaining_seconds(self) -> float:
        return self.seconds - SHUTDOWN_SECONDS - self.elapsed_seconds

    def estimate_remaining_time(self, progress: float) -> float:
        """Returns the seconds until the run ends."""
        if self.steps is None:
            return max(0.0, self.remaining_seconds)
        return max(0.0, (1 - progress) * self.steps * self._mean_step_seconds)

    def add_elapsed_time(self, seconds: float) -> None:
        """Counts the time that an interrupted run had used."""
        self._start_time -= seconds

    def split_screen_budget(self, fraction: float) -> Budget:
        """Returns the budget of a screen that trains for the first `fraction` of the run."""
        if self.steps is None:
            return Budget(fraction * self.seconds / 60, None, self._start_time)
        step_count = min(math.ceil(fraction * SCREEN_STEP_RATIO * self.steps), MAX_SCREEN_STEPS)
        return Budget(None, step_count, self._start_time)

    def reserve_export_time(self, parameter_count: int, validation_batch_count: float, optimization_count: int) -> None:
        """Reserves time for export and validation. `validation_batch_count` is the frames' area in training batches."""
        self._export_seconds = 3 + parameter_count / 1.5e6 + optimization_count * OPTIMIZATION_SETUP_SECONDS
        self._validation_batch_count = validation_batch_count
        self._validation_pass_count = 1 + optimization_count / 2

    def advance_progress(self, progress: float, step: int, step_seconds: float) -> float:
        """Returns the progress after `step`, counted from 1, which took `step_seconds`."""
        self._mean_step_seconds += (step_seconds - self._mean_step_seconds) / min(step, 50)
        if self.steps is not None:
            return step / self.steps
        validation_seconds = min(
            MAX_VALIDATION_FRACTION * self.seconds,
            self._validation_batch_count * self._mean_step_seconds * INFERENCE_COST_RATIO,
        )
        training_seconds = (
            self.remaining_seconds - self._export_seconds - validation_seconds * self._validation_pass_count
        )
        if training_seconds <= step_seconds:
            return 1.0
        # The remaining schedule is spread over the remaining time, which absorbs pauses and resumptions.
        return progress + (1 - progress) * step_seconds / (training_seconds + step_seconds)
