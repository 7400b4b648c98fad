"""Loads, checks and splits a run's data set, and computes its statistics."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tbm.errors import TbmError
from tbm.imaging.hashing import compute_file_fingerprints
from tbm.labels import Dataset, LabelledFrame, check_dataset, load_dataset
from tbm.runtime import ModelCard, read_card
from tbm.synthetic import get_views_for_mask, replace_frames
from tbm.training import distributed
from tbm.training.data.good_frames import add_good_frames, load_good_dataset
from tbm.training.data.split import split_frames
from tbm.training.data.statistics import DatasetStatistics, compute_dataset_statistics
from tbm.training.fine_tuning import remap_classes
from tbm.training.plan import GENERATED_DIRECTORY, PLAN_FILE, Plan

logger = logging.getLogger(__name__)

GENERATED_FRAME_COUNT = 120
GENERATED_SEED_OFFSET = 1000
"""Added to the run's seed, so that training never sees the frames that `inspect` and `demo` generate."""


@dataclass(frozen=True)
class TrainingData:
    """`provenance` has the entries that describe the data in the `training` field of a model card."""

    dataset: Dataset
    training_frames: Sequence[LabelledFrame]
    validation_frames: Sequence[LabelledFrame]
    statistics: DatasetStatistics
    provenance: dict[str, Any]


def prepare_training_data(plan: Plan, run_directory: Path, base_card: ModelCard | None) -> TrainingData:
    """`base_card` is that of the model to fine-tune, if any. Every rank calls this."""
    dataset = _load_or_generate_dataset(plan, run_directory)
    base_fingerprints = set()
    if base_card:
        dataset = remap_classes(base_card, dataset)
        base_fingerprints = set(base_card.training.get("fingerprints", {}).get("weights", []))
    frames = dataset.training_frames()
    # `check_dataset` has already decoded and hashed the frames, unless they are generated.
    digests = [dataset.fingerprints.get(frame.path) for frame in frames]
    if not dataset.fingerprints and distributed.is_main_process():
        digests = compute_file_fingerprints([frame.path for frame in frames])
    fingerprints = dict(zip(frames, distributed.broadcast_object(digests), strict=True))
    trained_parts = {frame.part for frame in frames if fingerprints[frame] in base_fingerprints}
    training_frames, validation_frames = split_frames(frames, plan.seed, trained_parts)
    if not any(len(frame.labels) for frame in training_frames):
        raise TbmError(f"{dataset.root}: the training frames have no labelled defect to learn from")
    _log_split(dataset, training_frames, validation_frames)
    provenance = {
        "data": dataset.root.resolve().name,
        "frames": len(training_frames),
        "defects": sum(len(frame.labels) for frame in training_frames),
        "split_by": "part" if dataset.parts_known else "frame",
        "fingerprints": {
            "weights": sorted(base_fingerprints.union(filter(None, map(fingerprints.get, training_frames)))),
            "threshold": sorted(set(filter(None, map(fingerprints.get, validation_frames)))),
        },
    }
    reference_card = read_card(plan.good_model) if plan.good_model else base_card
    statistics = compute_dataset_statistics(training_frames, plan.config.smoothing, plan.mask, reference_card)
    return TrainingData(dataset, training_frames, validation_frames, statistics, provenance)


def _load_or_generate_dataset(plan: Plan, run_directory: Path) -> Dataset:
    if plan.data is not None:
        dataset = load_dataset(plan.data, plan.label_format)
        return check_dataset(add_good_frames(dataset, load_good_dataset(plan.good)) if plan.good else dataset)
    logger.info(
        "No data was given, so this run trains on generated liner frames. Its metrics say nothing about real parts."
    )
    data_directory = run_directory / GENERATED_DIRECTORY
    if distributed.is_main_process() and not (run_directory / PLAN_FILE).exists():
        replace_frames(
            data_directory, GENERATED_FRAME_COUNT, GENERATED_SEED_OFFSET + plan.seed, get_views_for_mask(plan.mask)
        )
    distributed.wait_for_ranks()
    return load_dataset(data_directory)


def _log_split(
    dataset: Dataset, training_frames: Sequence[LabelledFrame], validation_frames: Sequence[LabelledFrame]
) -> None:
    for notice in dataset.notices:
        logger.info("note: %s", notice)
    logger.info("Classes: %s", ", ".join(dataset.classes))
    for title, frames in (("Training", training_frames), ("Validation", validation_frames)):
        defect_counts = [len(frame.labels) for frame in frames]
        logger.info(
            "%s: %d frames (%d clean), %d defects", title, len(frames), defect_counts.count(0), sum(defect_counts)
        )
    if any(frame.split == "val" for frame in validation_frames):
        logger.info("Validation uses the data set's own validation split.")
    elif dataset.parts_known:
        logger.info("Split by part, as parts.csv says.")
    else:
        logger.info("Split by frame: there is no parts.csv, so a part in several frames can leak into validation.")
