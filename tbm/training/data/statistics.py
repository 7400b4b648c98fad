"""Statistics of the training frames: bit depth, colour, image quality reference, mask range and defect sizes."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tbm.imaging.io import read_frame
from tbm.imaging.preprocessing import Preprocessing, Smoothing, sample_pixels
from tbm.imaging.quality.fitting import fit_quality_reference, sample_quality
from tbm.imaging.quality.reference import QualityReference
from tbm.labels import LabelledFrame
from tbm.masking import Mask
from tbm.runtime import ModelCard
from tbm.structures.boxes import compute_box_lengths
from tbm.training.data.cache import report_frame_errors

PREPROCESSING_FRAME_COUNT = 24
"""Frames that determine bit depth and colour. Another frame that does not match stops the run when it is loaded."""
MAX_SAMPLE_FRAMES = 2000
MAX_SAMPLE_PIXELS = 800_000_000
"""Limits on the sample from which the image quality reference and the mask's range are fitted."""


@dataclass(frozen=True)
class DatasetStatistics:
    """`long_side` is the 95th percentile of the boxes' longer sides, in pixels; 0 without boxes."""

    preprocessing: Preprocessing
    capture: QualityReference
    mask: Mask | None
    outlines: bool
    long_side: float


def is_good_only(card: ModelCard) -> bool:
    """Whether the model was trained from good parts only, and so has no taught class."""
    return card.decoder == "anomaly"


def _fit_preprocessing(frames: Sequence[LabelledFrame], smoothing: Smoothing) -> Preprocessing:
    thumbnails = []
    for frame in _sample_frames(frames, PREPROCESSING_FRAME_COUNT):
        with report_frame_errors(frame):
            thumbnails.append(sample_pixels(read_frame(frame.path)).copy())
    return Preprocessing.from_frames(thumbnails, smoothing)


def compute_dataset_statistics(
    frames: Sequence[LabelledFrame], smoothing: Smoothing, mask: Mask | None, base_card: ModelCard | None
) -> DatasetStatistics:
    """With the `base_card` of a model to fine-tune, its scaling is kept, and its quality reference is merged in."""
    if base_card:
        preprocessing = base_card.preprocessing.model_copy(update={"smoothing": smoothing})
    else:
        preprocessing = _fit_preprocessing(frames, smoothing)
    frame_count_in_budget = math.ceil(MAX_SAMPLE_PIXELS * len(frames) / sum(math.prod(frame.wh) for frame in frames))
    quality_samples = []
    regions = []
    for frame in _sample_frames(frames, min(max(frame_count_in_budget, PREPROCESSING_FRAME_COUNT), MAX_SAMPLE_FRAMES)):
        with report_frame_errors(frame):
            pixels = preprocessing.scale_frame(read_frame(frame.path))
            region = mask.find(pixels) if mask else None
            quality_samples.append(sample_quality(pixels, region, frame.truth(), frame.part))
            if region:
                regions.append(region)
    capture = fit_quality_reference(quality_samples)
    if base_card and isinstance(base_card.capture, QualityReference):
        capture = capture.merge(base_card.capture)
    if mask and not (base_card and mask == base_card.mask):
        mask = mask.fit_expected_range(regions)
    xyxy = np.concatenate([frame.xyxy for frame in frames])
    long_side = float(np.percentile(compute_box_lengths(xyxy), 95)) if len(xyxy) else 0.0
    if base_card and not is_good_only(base_card):
        return DatasetStatistics(preprocessing, capture, mask, base_card.outlines, long_side)
    outlines = any(outline is not None for frame in frames for outline in frame.truth().outlines)
    return DatasetStatistics(preprocessing, capture, mask, outlines, long_side)


def _sample_frames(frames: Sequence[LabelledFrame], max_count: int) -> list[LabelledFrame]:
    # Sample at random: a fixed stride could select the frames of one camera only.
    return random.Random(0).sample(frames, min(max_count, len(frames)))
