"""Validates a new model's inference optimizations, the screen and reduced precisions, against its dense pass."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tbm.evaluation import FrameMatches
from tbm.evaluation.optimizations import check_accuracy_regression, select_screen_threshold
from tbm.evaluation.threshold import check_min_sample_size
from tbm.labels import LabelledFrame
from tbm.runtime import Model, ModelCard, open_model
from tbm.runtime.card import INT8_FILES, SCREEN_DIRECTORY, OptimizationCheck, Precision
from tbm.runtime.device import OPENVINO_CPU, TORCH_CUDA, has_cuda, resolve_device
from tbm.runtime.loading import open_network
from tbm.training.config import Config
from tbm.training.quantization import quantize_graph
from tbm.training.validation import ThresholdSelection, inspect_until_deadline

logger = logging.getLogger(__name__)


def check_validation_size(frames: Sequence[LabelledFrame]) -> OptimizationCheck | None:
    """Returns a failed check if `frames` have too few defects or parts to validate an optimization, else None."""
    reason = check_min_sample_size((frame.part, len(frame.labels)) for frame in frames)
    return OptimizationCheck(passed=False, reason=f"checking it {reason}") if reason else None


def list_candidate_precisions(config: Config) -> list[Precision]:
    """Returns those of `config.precisions` that this machine can validate."""
    precisions = OPENVINO_CPU.fast_precisions
    if has_cuda():
        precisions += TORCH_CUDA.fast_precisions
    return [precision for precision in precisions if precision in config.precisions]


def count_optimization_passes(config: Config, frames: Sequence[LabelledFrame]) -> int:
    """Returns how many of the two kinds of optimization, screen and precision, will be validated on `frames`."""
    if check_validation_size(frames):
        return 0
    return len([kind for kind in (config.screen, list_candidate_precisions(config)) if kind])


def validate_optimizations(
    model_directory: Path,
    selection: ThresholdSelection,
    frames: Sequence[LabelledFrame],
    deadline: float,
    *,
    use_screen: bool = False,
    precisions: Sequence[Precision] = (),
    calibration_blocks: Sequence[np.ndarray] = (),
) -> ModelCard:
    """Returns `selection.card` with the result of each check, and deletes an INT8 graph that failed.

    `frames` are those that `select_model_threshold` was given, and `deadline` is a `time.monotonic()` value.
    With `use_screen`, the screen must be in `model_directory`. Each precision is validated with a screen that passed.
    """
    validator = _Validator(model_directory, selection, frames[: len(selection.outcomes)], deadline)
    card = selection.card
    if use_screen:
        if failed_check := check_validation_size(frames):
            card = card.model_copy(update={"screen": failed_check})
        else:
            card = validator.validate_screen(card)
        assert card.screen is not None
        _log_check("Screen", card.screen)
        if not card.screen.passed:
            card = card.model_copy(update={"screen_score": 0.0, "screen_id": None})
    for precision in precisions:
        card = validator.validate_precision(card, precision, calibration_blocks)
        _log_check(precision, card.precisions[precision])
    return card


@dataclass(frozen=True)
class _Validator:
    """`frames` are those that the dense pass covered."""

    model_directory: Path
    selection: ThresholdSelection
    frames: Sequence[LabelledFrame]
    deadline: float

    def validate_screen(self, card: ModelCard) -> ModelCard:
        screen = open_model(self.model_directory / SCREEN_DIRECTORY, anomalies=False)
        screen_score = select_screen_threshold(self.selection.outcomes, self._inspect_frames(screen), card.score)
        if screen_score is None:
            check = OptimizationCheck(passed=False, reason="it all but misses a defect that the dense pass finds")
            return card.model_copy(update={"screen": check})
        card = card.model_copy(update={"screen_score": screen_score, "screen_id": screen.card.id})
        return card.model_copy(update={"screen": self._check_accuracy_regression(card, "float32", screen)})

    def validate_precision(
        self, card: ModelCard, precision: Precision, calibration_blocks: Sequence[np.ndarray]
    ) -> ModelCard:
        check = check_validation_size(self.frames)
        if check is None:
            screen = open_model(self.model_directory / SCREEN_DIRECTORY, anomalies=False) if card.screen_id else None
            candidate_card = card
            if precision == "int8":
                checksums = card.checksums | quantize_graph(self.model_directory, calibration_blocks)
                candidate_card = card.model_copy(update={"checksums": checksums})
            check = self._check_accuracy_regression(candidate_card, precision, screen)
            if check.passed:
                card = candidate_card
        if precision == "int8" and not check.passed:
            for name in INT8_FILES:
                (self.model_directory / name).unlink(missing_ok=True)
        return card.model_copy(update={"precisions": card.precisions | {precision: check}})

    def _check_accuracy_regression(
        self, card: ModelCard, precision: Precision, screen: Model | None
    ) -> OptimizationCheck:
        use_torch = precision == "float16" or (precision == "float32" and self.selection.used_cuda)
        device = resolve_device("torch") if use_torch else OPENVINO_CPU
        model = Model(card, open_network(self.model_directory, card, device, precision), precision, screen)
        outcomes = self._inspect_frames(model)
        return check_accuracy_regression(self.selection.outcomes, outcomes, card.classes, card.score)

    def _inspect_frames(self, model: Model) -> list[FrameMatches]:
        return inspect_until_deadline(model, self.frames, self.deadline)


def _log_check(optimization_name: str, check: OptimizationCheck) -> None:
    logger.info("%s: %s: %s", optimization_name, "used" if check.passed else "not used", check.reason)
