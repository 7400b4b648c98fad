"""Fitting a `QualityReference` to training frames."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy from scipy.cluster import hierarchy

from tbm.imaging.quality.baseline import Baseline
from tbm.imaging.quality.dropouts import (
    MIN_ZERO_RUN_LENGTH,
    DeadBand,
    find_dead_bands,
    find_longest_zero_run,
    fit_band_limits,
)
from tbm.imaging.quality.measures import MEASURES, Measure
from tbm.imaging.quality.reference import MAX_VIEW_COUNT, Limits, QualityReference, ViewReference, encode_array
from tbm.imaging.quality.tiles import THUMBNAIL_SIZE, TileStatistics, compute_tile_statistics
from tbm.structures.defects import Defects
from tbm.structures.region import Region

MIN_FIXED_SIZE_FRACTION = 0.1
"""A size that at least this fraction of the frames have is a camera's fixed size."""
MAX_VIEW_DISTANCE = 0.3
"""Mean RMS difference in log brightness between the thumbnails of one view."""
MAX_VIEWS_PER_SIZE = 6
MIN_VIEW_FRAME_COUNT = 5
FOLD_COUNT = 4
MAX_LOCAL_LIMIT = 0.74
"""Of the envelope. However uniform the training frames were, an area may fall this far below them."""
OUTLIER_QUANTILE = 0.004
"""Of the training frames, on each side of a measure: a few spoilt ones must not set its limit."""


@dataclass(frozen=True)
class QualitySample:
    """All that fitting needs of one training frame. `part` identifies the physical part."""

    part: str
    statistics: TileStatistics
    dead_bands: list[DeadBand]
    zero_run_length: int


def sample_quality(frame: np.ndarray, region: Region | None, defects: Defects, part: str) -> QualitySample:
    statistics = compute_tile_statistics(frame, region).exclude_defects(defects)
    return QualitySample(part, statistics, find_dead_bands(frame), find_longest_zero_run(frame, region)[0])


def fit_quality_reference(samples: Sequence[QualitySample]) -> QualityReference:
    groups = [view for size_group in _group_by_size(samples) for view in _group_by_appearance(size_group)]
    return QualityReference(
        views=tuple(map(_fit_view, sorted(groups, key=len, reverse=True)[:MAX_VIEW_COUNT])),
        max_dead_lines=fit_band_limits(band for sample in samples for band in sample.dead_bands),
        max_zero_run=max(MIN_ZERO_RUN_LENGTH, 2 * max(sample.zero_run_length for sample in samples)),
    )


def _group_by_size(samples: Sequence[QualitySample]) -> list[list[QualitySample]]:
    """Returns a group for each fixed size, and one for all other frames."""
    counts = Counter(sample.statistics.frame_wh for sample in samples)
    groups = defaultdict(list)
    for sample in samples:
        frame_wh = sample.statistics.frame_wh
        is_fixed = counts[frame_wh] >= max(3, MIN_FIXED_SIZE_FRACTION * len(samples))
        groups[frame_wh if is_fixed else None].append(sample)
    return list(groups.values())


def _group_by_appearance(samples: list[QualitySample]) -> list[list[QualitySample]]:
    """Clusters frames by thumbnail. Those of clusters too small to set limits join the nearest large one."""
    if len(samples) < 2 * MIN_VIEW_FRAME_COUNT:
        return [samples]
    # Scaled so that Euclidean distance is the RMS difference.
    thumbnails = np.stack([sample.statistics.thumbnail.ravel() for sample in samples]) / THUMBNAIL_SIZE
    labels = hierarchy.fclusterdata(thumbnails, MAX_VIEW_DISTANCE, "distance", method="average")
    largest = Counter(labels.tolist()).most_common(MAX_VIEWS_PER_SIZE)
    centres = [thumbnails[labels == label].mean(axis=0) for label, count in largest if count >= MIN_VIEW_FRAME_COUNT]
    if not centres:
        return [samples]
    groups = defaultdict(list)
    for sample, thumbnail in zip(samples, thumbnails, strict=True):
        groups[np.linalg.norm(centres - thumbnail, axis=1).argmin()].append(sample)
    return list(groups.values())


def _fit_view(samples: list[QualitySample]) -> ViewReference:
    frames = [sample.statistics for sample in samples]
    grid_hw = sorted((frame.inside.shape for frame in frames), key=np.prod)[len(frames) // 2]
    baseline = Baseline.fit(frames, grid_hw)
    values = _cross_validate(samples, grid_hw) or [baseline.compare(frame).values for frame in frames]
    sizes = np.array([frame.frame_wh for frame in frames])
    return ViewReference(
        frame_count=len(frames),
        min_wh=sizes.min(axis=0).tolist(),
        max_wh=sizes.max(axis=0).tolist(),
        limits={name: _fit_limits(measure, [row[name] for row in values]) for name, measure in MEASURES.items()},
        grid_hw=grid_hw,
        thumbnail=encode_array(np.mean([frame.thumbnail for frame in frames], axis=0)),
        typical=encode_array(baseline.typical),
        envelope=encode_array(baseline.envelope),
    )


def _cross_validate(samples: list[QualitySample], grid_hw: tuple[int, int]) -> list[dict[str, float]]:
    """Returns each frame's measures against a baseline fitted to other parts; nothing if there is only one part."""
    parts = sorted({sample.part for sample in samples})
    if len(parts) < 2:
        return []
    values = []
    for fold in range(min(FOLD_COUNT, len(parts))):
        held_out = set(parts[fold::FOLD_COUNT])
        baseline = Baseline.fit([sample.statistics for sample in samples if sample.part not in held_out], grid_hw)
        values += [baseline.compare(sample.statistics).values for sample in samples if sample.part in held_out]
    return values


def _fit_limits(measure: Measure, values: list[float]) -> Limits:
    logs = np.log(values)
    typical = np.median(logs)
    lowest, highest = np.quantile(logs, [OUTLIER_QUANTILE, 1 - OUTLIER_QUANTILE])
    # The range of a few frames underestimates that of production.
    allowance = (highest - lowest + 0.1) * min(1, 3 / len(values))
    lowest -= allowance
    if measure.is_local:
        lowest = min(lowest, np.log(MAX_LOCAL_LIMIT))
    return Limits(
        typical=round(float(np.exp(typical)), 5),
        min=measure.min_factor and round(measure.min_factor * float(np.exp(lowest)), 5),
        max=measure.max_factor and round(measure.max_factor * float(np.exp(highest + allowance)), 5),
    )
