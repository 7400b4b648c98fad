"""Selects a new model's score threshold on whole frames, with the pipeline and the graph that production will run."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tbm.batch import inspect_files
from tbm.evaluation import FrameMatches, select_threshold, summarise
from tbm.evaluation.patches import get_defect_patch
from tbm.imaging.io import read_frame
from tbm.labels import LabelledFrame
from tbm.pipeline.inspector import Inspector
from tbm.postprocessing.registry import MIN_SCORE
from tbm.runtime import Model, ModelCard
from tbm.runtime.device import OPENVINO_CPU, has_cuda, resolve_device
from tbm.runtime.loading import open_network

logger = logging.getLogger(__name__)

SANITY_CHECK_FRAME_COUNT = 3
"""Defective training frames to inspect if the model detected none of the validation defects."""
MAX_BACKEND_SCORE_DIFFERENCE = 0.05


@dataclass(frozen=True)
class ThresholdSelection:
    """`card` has the threshold. `outcomes` is the dense float32 pass, on CUDA if `used_cuda`."""

    card: ModelCard
    outcomes: list[FrameMatches]
    used_cuda: bool


def select_model_threshold(
    model_directory: Path,
    card: ModelCard,
    validation_frames: Sequence[LabelledFrame],
    training_frames: Sequence[LabelledFrame],
    deadline: float,
) -> ThresholdSelection:
    """Uses as many of `validation_frames` as fit before `deadline`, a `time.monotonic()` value."""
    logger.info("Validating on %d whole frames", len(validation_frames))
    defective_frames = sorted(training_frames, key=lambda frame: -len(frame.labels))[:SANITY_CHECK_FRAME_COUNT]
    use_cuda = has_cuda() and _do_backends_agree(model_directory, card, defective_frames[0])
    device = resolve_device("torch") if use_cuda else OPENVINO_CPU
    model = Model(card, open_network(model_directory, card, device, "float32"))
    outcomes = inspect_until_deadline(model, validation_frames, deadline)
    threshold = select_threshold(outcomes, card.classes)
    record: dict[str, Any] = {"frames_set_aside": len(validation_frames), "frames_used": len(outcomes)}
    if len(outcomes) < len(validation_frames):
        logger.info("Time allowed %d of them", len(outcomes))
    if errors := [outcome.result.error for outcome in outcomes if outcome.result.error]:
        logger.warning("The model refuses %d of them, as it would on the line. The first: %s", len(errors), errors[0])
    if outcomes:
        summary = summarise(outcomes, card.classes, threshold.score)
        record["figures"] = summary.record()
        if summary.map50 is not None:
            logger.info("Validation mAP50 %.3f", summary.map50)
    record["reason"] = threshold.reason
    logger.info("Score threshold %g, %s", threshold.score, threshold.reason)

    finds_defects = _has_true_positive(outcomes, threshold.score) or any(
        _has_true_positive(inspect_until_deadline(model, [frame], deadline), threshold.score)
        for frame in defective_frames
    )
    if not finds_defects:
        logger.warning(
            "This model found none of the labelled defects, so it will pass no frame as OK. Train for longer."
        )
    card = card.model_copy(update={"score": threshold.score, "finds_defects": finds_defects, "validation": record})
    return ThresholdSelection(card, outcomes, use_cuda)


def inspect_until_deadline(model: Model, frames: Sequence[LabelledFrame], deadline: float) -> list[FrameMatches]:
    """Inspects the first of `frames`, and as many of the next as fit before `deadline`."""
    results = inspect_files(Inspector.from_model(model, score=MIN_SCORE), [frame.path for frame in frames])
    outcomes = []
    max_frame_seconds = 0.0
    for frame, (result, _) in zip(frames, results, strict=True):
        outcomes.append(FrameMatches(frame, result))
        max_frame_seconds = max(max_frame_seconds, result.milliseconds / 1000)
        if time.monotonic() + max_frame_seconds > deadline:
            break
    return outcomes


def _has_true_positive(outcomes: Sequence[FrameMatches], score_threshold: float) -> bool:
    return any((outcome.best_scores >= score_threshold).any() for outcome in outcomes)


def _do_backends_agree(model_directory: Path, card: ModelCard, frame: LabelledFrame) -> bool:
    """Whether torch scores the first defect of `frame` as the exported graph does, so that CUDA may replace it."""
    pixels = read_frame(frame.path)
    window = get_defect_patch(frame.truth(), 0, frame.wh)
    scores = []
    for device in (resolve_device("torch"), OPENVINO_CPU):
        model = Model(card, open_network(model_directory, card, device, "float32"))
        scores.append(Inspector.from_model(model).detect_patches(pixels, [window])[0].scores.max(initial=0))
    return bool(abs(scores[0] - scores[1]) <= MAX_BACKEND_SCORE_DIFFERENCE)
