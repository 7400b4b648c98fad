"""Trains a model from frames of good parts only."""

import logging
import math
import shutil
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

import tbm
from tbm.errors import TbmError
from tbm.imaging.hashing import compute_file_fingerprints
from tbm.labels import LabelledFrame, check_dataset
from tbm.masking import Mask
from tbm.models.good_surface import GoodSurfaceNetwork
from tbm.runtime import ModelCard
from tbm.structures.defects import ANOMALY_LABEL
from tbm.tiling.layout import Layout
from tbm.training import good_threshold
from tbm.training.data.good_frames import load_good_dataset
from tbm.training.data.statistics import compute_dataset_statistics
from tbm.training.data.surface_features import FeatureExtractor, select_frames
from tbm.training.export import export_network
from tbm.training.surface_fitting import fit_and_validate

logger = logging.getLogger(__name__)

MODEL_NAME = "good"
DEFAULT_MINUTES = 5.0
DEFAULT_FALSE_REJECT_RATE = 0.02
MIN_FRAME_COUNT = 20
MIN_PART_COUNT = 5
MARK_COUNT = 2500
EXTRACTION_TIME_FRACTION = 0.5
"""Of the time that remains after the statistics. Cross-validation and the export take the rest."""
LAYOUT = Layout(block_wh=(2560, 2048), margin=160, bands=True)


@dataclass(frozen=True)
class GoodOnlySettings:
    """The settings of a good-only run.

    base_card          that of a good-only model, whose preprocessing and image quality reference are reused
    pretrained         True downloads the backbone's weights once, a path reads them, and False leaves them random
    false_reject_rate  the expected fraction of good parts above the threshold
    """

    directory: Path
    mask: Mask | None = None
    base_card: ModelCard | None = None
    pretrained: bool | str = True
    false_reject_rate: float = DEFAULT_FALSE_REJECT_RATE
    minutes: float = DEFAULT_MINUTES
    seed: int = 0


def train_good_only_model(settings: GoodOnlySettings, run_directory: Path, start_time: float) -> None:
    """Writes `run_directory/model`. `start_time` is the `time.monotonic()` value from which the minutes count."""
    dataset = check_dataset(load_good_dataset(settings.directory))
    frames = dataset.training_frames()
    _check_sample_size(settings.directory, frames)
    torch.manual_seed(settings.seed)
    network = GoodSurfaceNetwork().eval()
    if settings.pretrained:
        network.load_pretrained_weights(None if settings.pretrained is True else settings.pretrained)

    selected_frames = select_frames(frames, MIN_FRAME_COUNT, settings.seed)
    statistics = compute_dataset_statistics(selected_frames, 0, settings.mask, settings.base_card)
    remaining_seconds = start_time + 60 * settings.minutes - time.monotonic()
    deadline = time.monotonic() + EXTRACTION_TIME_FRACTION * remaining_seconds
    marks_per_frame = math.ceil(MARK_COUNT / len(selected_frames))
    extractor = FeatureExtractor(network, statistics, LAYOUT, marks_per_frame, np.random.default_rng(settings.seed))
    samples = []
    for frame in selected_frames:
        samples.append(extractor.extract_frame(frame))
        if len(samples) >= MIN_FRAME_COUNT and time.monotonic() > deadline:
            break
    used_frames = selected_frames[: len(samples)]
    logger.info("Learning good surface from %d of %d frames", len(used_frames), len(frames))
    if not dataset.parts_known:
        logger.info("Split by frame: there is no parts.csv, so a part in several frames makes the threshold too low.")

    network.surface, values_by_part = fit_and_validate(samples)
    part_values = np.array(list(values_by_part.values()))
    raw_threshold = good_threshold.select_raw_threshold(part_values, settings.false_reject_rate)
    validation = _describe_validation(values_by_part, raw_threshold, settings.false_reject_rate)

    # Renamed at the end, so that a directory called `model` is always complete.
    temporary_directory = run_directory / "model.part"
    shutil.rmtree(temporary_directory, ignore_errors=True)
    temporary_directory.mkdir(parents=True)
    fingerprints = sorted(set(filter(None, compute_file_fingerprints([frame.path for frame in selected_frames]))))
    ModelCard(
        name=MODEL_NAME,
        classes=(ANOMALY_LABEL,),
        preprocessing=statistics.preprocessing,
        layout=LAYOUT,
        decoder="anomaly",
        outlines=True,
        capture=statistics.capture,
        mask=statistics.mask,
        score=good_threshold.SCORE_THRESHOLD,
        anomaly=good_threshold.create_calibration(part_values, raw_threshold),
        checksums=export_network(network, LAYOUT, temporary_directory),
        config={"name": MODEL_NAME, "model": {"type": GoodSurfaceNetwork.__name__}},
        training={
            "tbm": tbm.__version__,
            "seed": settings.seed,
            "pretrained": bool(settings.pretrained),
            "data": dataset.root.resolve().name,
            "frames": len(used_frames),
            "defects": 0,
            "split_by": "part" if dataset.parts_known else "frame",
            "fingerprints": {"weights": fingerprints, "threshold": []},
        },
        validation=validation,
    ).write(temporary_directory)
    model_directory = temporary_directory.rename(run_directory / "model")
    logger.info("Wrote %s after %.1f minutes", model_directory, (time.monotonic() - start_time) / 60)


def _check_sample_size(directory: Path, frames: Sequence[LabelledFrame]) -> None:
    part_count = len({frame.part for frame in frames})
    if len(frames) < MIN_FRAME_COUNT or part_count < MIN_PART_COUNT:
        raise TbmError(
            f"{directory}: a good-only model needs at least {MIN_FRAME_COUNT} frames of {MIN_PART_COUNT} different "
            f"parts, got {len(frames)} frames of {part_count}"
        )


def _describe_validation(values_by_part: dict[str, float], raw_threshold: float, rate: float) -> dict[str, Any]:
    """Logs how the threshold was selected, and returns the `validation` field of the model card."""
    rejected_count = sum(value > raw_threshold for value in values_by_part.values())
    reason = f"for a false-reject rate of {100 * rate:g}%, from {len(values_by_part)} held-out good parts"
    if rate * (len(values_by_part) + 1) < 1:
        reason += f"; extrapolated, since measuring that rate takes {math.ceil(1 / rate) - 1} parts"
    logger.info("Score threshold %g, %s", good_threshold.SCORE_THRESHOLD, reason)
    highest_parts = sorted(values_by_part, key=values_by_part.__getitem__, reverse=True)[: max(3, rejected_count)]
    logger.info("The most anomalous of them, to check for defects: %s", ", ".join(highest_parts[:10]))
    return {"reason": reason, "false_reject_rate": rate, "parts": len(values_by_part), "parts_rejected": rejected_count}
