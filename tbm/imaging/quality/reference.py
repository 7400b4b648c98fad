"""The stored image quality reference of a model, and the assessment of a frame against it."""

import base64
import zlib
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, model_validator

from tbm.imaging.quality.baseline import Baseline
from tbm.imaging.quality.dropouts import BandLocation, describe_dead_band, describe_lost_packet
from tbm.imaging.quality.measures import MEASURES, QualityReport, create_measurement, format_violation
from tbm.imaging.quality.tiles import THUMBNAIL_SIZE, Channel, TileStatistics, compute_tile_statistics
from tbm.structures.defects import Defects
from tbm.structures.region import Region

MAX_VIEW_COUNT = 32
MAX_GRID_AREA = 2**15
MIN_SIZE_FRACTION = 0.7
"""Of the smallest training frame's side, where that side varied."""
VIEW_DISTANCE_TOLERANCE = 0.1
"""RMS log brightness by which a view's thumbnail may match worse than the best, and the view still be tried."""
QUANTIZATION_STEP = 0.01


def encode_array(values: np.ndarray) -> str:
    """Returns log values as base64 of zlib of little-endian int16 multiples of QUANTIZATION_STEP."""
    return base64.b64encode(zlib.compress(np.rint(values / QUANTIZATION_STEP).astype("<i2").tobytes())).decode()


def decode_array(text: str, shape: tuple[int, ...]) -> np.ndarray:
    try:
        data = zlib.decompressobj().decompress(base64.b64decode(text), 2 * int(np.prod(shape)))
    except zlib.error as error:
        raise ValueError(f"not a compressed array: {error}") from error
    return np.frombuffer(data, "<i2").reshape(shape) * np.float32(QUANTIZATION_STEP)


class Limits(BaseModel):
    """One measure's median over the training frames, and the range that is accepted."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    typical: float
    min: float | None = None
    max: float | None = None


class ViewReference(BaseModel):
    """A group of training frames of like size and appearance. The arrays are `encode_array` text."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    frame_count: PositiveInt
    min_wh: tuple[PositiveInt, PositiveInt]
    max_wh: tuple[PositiveInt, PositiveInt]
    limits: dict[str, Limits]
    grid_hw: tuple[PositiveInt, PositiveInt]
    thumbnail: str = Field(repr=False)
    typical: str = Field(repr=False)
    envelope: str = Field(repr=False)

    @model_validator(mode="after")
    def _validate_arrays(self) -> Self:
        if self.grid_hw[0] * self.grid_hw[1] > MAX_GRID_AREA:
            raise ValueError(f"grid_hw {self.grid_hw} has more than {MAX_GRID_AREA} tiles")
        if not self.limits or any(limits.min is None and limits.max is None for limits in self.limits.values()):
            raise ValueError("limits: expected min or max for every measure")
        if unknown := self.limits.keys() - MEASURES.keys():
            raise ValueError(f"limits: unknown measures {sorted(unknown)}")
        _ = self.baseline, self.thumbnail_pixels
        return self

    @cached_property
    def baseline(self) -> Baseline:
        typical = decode_array(self.typical, (len(Channel), *self.grid_hw))
        return Baseline(typical, decode_array(self.envelope, (2, *self.grid_hw)))

    @cached_property
    def thumbnail_pixels(self) -> np.ndarray:
        return decode_array(self.thumbnail, (THUMBNAIL_SIZE, THUMBNAIL_SIZE))

    def accepts_size(self, frame_wh: tuple[int, int]) -> bool:
        """A side that was the same in all training frames must match. One that varied must not be far shorter."""
        return all(
            side == smallest if smallest == largest else side >= MIN_SIZE_FRACTION * smallest
            for side, smallest, largest in zip(frame_wh, self.min_wh, self.max_wh, strict=True)
        )

    def format_size(self) -> str:
        return " x ".join(
            str(smallest) if smallest == largest else f"({smallest} to {largest})"
            for smallest, largest in zip(self.min_wh, self.max_wh, strict=True)
        )

    def assess(self, statistics: TileStatistics) -> QualityReport:
        baseline = self.baseline if self.accepts_size(statistics.frame_wh) else self.baseline.without_positions
        deviation = baseline.compare(statistics)
        measurements = []
        errors = []
        doubts = []
        for name, measure in MEASURES.items():
            if (limits := self.limits.get(name)) is None:
                continue
            bounds = [bound for bound in (limits.min, limits.max) if bound is not None]
            measurement = create_measurement(name, deviation.values[name], limits.typical, bounds)
            measurements.append(measurement)
            if measurement.margin >= 0:
                continue
            cause = measure.low_cause if measurement.value < measurement.limit else measure.high_cause
            if measure.is_local:
                x, y = deviation.locations[name]
                doubts.append(format_violation(cause, measurement, f" at x={x}, y={y}"))
            else:
                errors.append(format_violation(cause, measurement))
        return QualityReport(
            tuple(measurements), next(iter(errors), None), next(iter(doubts), None), deviation.gain_map
        )


class QualityReference(BaseModel):
    """What the training frames looked like; `capture` in `model.json`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    views: tuple[ViewReference, ...] = Field(min_length=1, max_length=MAX_VIEW_COUNT)
    max_dead_lines: dict[BandLocation, int]
    max_zero_run: int

    def assess(self, frame: np.ndarray, region: Region | None, is_size_stated: bool = False) -> QualityReport:
        """Judges a uint8 frame inside `region`. With `is_size_stated`, a recipe has accepted the frame's size."""
        frame_wh = (frame.shape[1], frame.shape[0])
        views = [view for view in self.views if view.accepts_size(frame_wh)]
        if not views and not is_size_stated:
            sizes = ", ".join(dict.fromkeys(view.format_size() for view in self.views))
            return QualityReport(
                error=f"the frame is {frame_wh[0]} x {frame_wh[1]} px, but the model's training frames were {sizes}; "
                "check the camera's region of interest or, if this size is intended, state it as a recipe's frame_size"
            )
        report = _assess_in_nearest_views(compute_tile_statistics(frame, region), views or list(self.views))
        dropout = describe_dead_band(frame, region, self.max_dead_lines)
        dropout = dropout or describe_lost_packet(frame, region, self.max_zero_run)
        return replace(report, error=dropout or report.error)

    def reassess(self, frame: np.ndarray, region: Region | None, defects: Defects) -> QualityReport:
        """Judges the surface around the `defects` that were found, after `assess` gave a doubt and no error."""
        statistics = compute_tile_statistics(frame, region).exclude_defects(defects)
        views = [view for view in self.views if view.accepts_size(statistics.frame_wh)]
        report = _assess_in_nearest_views(statistics, views or list(self.views))
        return replace(report, error=None, doubt=report.error or report.doubt)

    def merge(self, older: QualityReference) -> QualityReference:
        """Returns a reference that accepts what either accepts. Past MAX_VIEW_COUNT, the oldest views are dropped."""
        locations = self.max_dead_lines.keys() | older.max_dead_lines.keys()
        return QualityReference(
            views=(*self.views, *older.views)[:MAX_VIEW_COUNT],
            max_dead_lines={
                location: max(reference.max_dead_lines.get(location, 0) for reference in (self, older))
                for location in sorted(locations)
            },
            max_zero_run=max(self.max_zero_run, older.max_zero_run),
        )


def _assess_in_nearest_views(statistics: TileStatistics, views: list[ViewReference]) -> QualityReport:
    """Returns the first passing report among the views that resemble the frame, or else the nearest view's."""
    distances = np.array([np.std(view.thumbnail_pixels - statistics.thumbnail) for view in views])
    reports = []
    for index in distances.argsort(kind="stable"):
        if distances[index] > distances.min() + VIEW_DISTANCE_TOLERANCE:
            break
        reports.append(views[index].assess(statistics))
        if not reports[-1].error and not reports[-1].doubt:
            return reports[-1]
    return reports[0]
