"""Landmarks: reference positions of the part's edges around a fixed mask, and their comparison with a frame."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from tbm.masking.border import POLARITIES, POSITION_TOLERANCE, BorderEdges, BorderRays, compute_prominence, compute_step
from tbm.masking.ellipse import compute_unit_vectors

MIN_FRAME_FRACTION = 0.9
"""An edge is a landmark if this fraction of the reference frames have it within `MAX_DEVIATION` of its median."""
MAX_DEVIATION = 24
"""In steps."""
MIN_FRAMES_FOR_RANGE = 8
"""Fewer reference frames do not establish how far parts ordinarily move."""
MIN_RANGE_TOLERANCE = 4
"""Steps that an edge may lie beyond its range in the reference frames."""
MARGIN_FRACTION = 0.75
"""Without a range, an edge outside the mask may move by this fraction of its distance from the border."""
MIN_CONTRAST_RATIO = 0.3
"""An edge matches a landmark if it has this fraction of the landmark's contrast."""
MIN_SIDE_LANDMARKS = 4
MAX_SIDE_MISS_FRACTION = 0.75
MAX_TOTAL_MISS_FRACTION = 0.5

_ROUNDING_TOLERANCE = 0.01
_SIDE_DIRECTIONS = compute_unit_vectors(16)
_MIN_SIDE_COSINE = np.cos(np.radians(40))


class Landmarks(BaseModel):
    """Edges that a frame of size `frame_wh` must have near the mask's border."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    frame_wh: tuple[PositiveInt, PositiveInt]
    edges: tuple[tuple[float, float, float, float, float, float], ...] = Field(min_length=1, repr=False)
    """Border point x and y; outward direction in radians; minimum and maximum offset in pixels; signed contrast."""

    @classmethod
    def from_observations(cls, observations: Sequence[BorderEdges]) -> Self | None:
        """From one observation for each reference frame. None if they share no long edge, or differ in frame size."""
        if len({observation.rays.frame_wh for observation in observations}) != 1:
            return None
        rays = observations[0].rays
        offsets = np.stack([observation.offsets for observation in observations])
        contrasts = np.stack([observation.contrasts for observation in observations])
        is_inlier = (contrasts > 0) & (np.abs(offsets - np.median(offsets, axis=0)) <= MAX_DEVIATION)
        is_stable = is_inlier.mean(axis=0) >= MIN_FRAME_FRACTION
        median_offsets = np.median(offsets, axis=0)
        if len(observations) < MIN_FRAMES_FOR_RANGE:
            is_stable &= _find_continuous_edges(median_offsets, is_stable)
        stable_contrasts = np.where(is_stable, np.median(contrasts, axis=0), 0)
        prominences = compute_prominence(stable_contrasts, median_offsets)
        ray_indices = _select_rays(rays.normals, prominences.max(axis=0))
        if not len(ray_indices):
            return None
        polarity_indices = prominences.argmax(axis=0)[ray_indices]
        inlier_offsets = np.where(is_inlier, offsets, np.nan)[:, polarity_indices, ray_indices]
        normal_x, normal_y = rays.normals[ray_indices].T
        columns = [
            rays.points[ray_indices],
            np.arctan2(normal_y, normal_x),
            _compute_offset_limits(inlier_offsets) * rays.step,
            POLARITIES[polarity_indices] * stable_contrasts[polarity_indices, ray_indices],
        ]
        table = np.column_stack(columns).round(2)
        # An edge that is permitted to leave the frame proves nothing by its absence.
        outermost_points = table[:, :2] + rays.normals[ray_indices] * table[:, 4:5]
        table = table[((outermost_points > 0) & (outermost_points < rays.frame_wh)).all(axis=1)]
        return cls(frame_wh=rays.frame_wh, edges=table.tolist()) if len(table) >= MIN_SIDE_LANDMARKS else None

    @cached_property
    def rays(self) -> BorderRays:
        table = np.array(self.edges)
        normals = np.column_stack([np.cos(table[:, 2]), np.sin(table[:, 2])])
        centre_offsets = np.rint(table[:, 3:5].mean(axis=1, keepdims=True) / compute_step(self.frame_wh))
        return BorderRays(self.frame_wh, table[:, :2], normals, np.zeros(len(table), int), centre_offsets)

    def describe_mismatch(self, slopes: np.ndarray) -> str | None:
        """Why a frame whose `rays.sample_slopes` are `slopes` does not match, or None if it does.

        A defect or a clamp hides a few landmarks. A displacement moves nearly all of those that face one way.
        """
        min_offsets, max_offsets, contrasts = np.array(self.edges).T[3:, :, None]
        # The largest slope within the limits must be a peak, not the flank of an edge beyond them.
        ratios = slopes / np.copysign(np.maximum(np.abs(contrasts), 1), contrasts)
        is_peak = (ratios[:, 1:-1] >= ratios[:, :-2]) & (ratios[:, 1:-1] >= ratios[:, 2:])
        offsets = self.rays.offsets[:, 1:-1] * self.rays.step
        in_range = (offsets >= min_offsets - _ROUNDING_TOLERANCE) & (offsets <= max_offsets + _ROUNDING_TOLERANCE)
        is_missing = ~(is_peak & in_range & (ratios[:, 1:-1] >= MIN_CONTRAST_RATIO)).any(axis=1)
        sides = _group_by_side(self.rays.normals)
        side_counts = sides.sum(axis=1)
        side_miss_counts = (sides & is_missing).sum(axis=1)
        is_side_displaced = (side_counts >= MIN_SIDE_LANDMARKS) & (
            side_miss_counts > MAX_SIDE_MISS_FRACTION * side_counts
        )
        if not is_side_displaced.any() and is_missing.mean() <= MAX_TOTAL_MISS_FRACTION:
            return None
        return f"{is_missing.sum()} of {len(is_missing)} edge points are not where the reference frames had them"


def _group_by_side(normals: np.ndarray) -> np.ndarray:
    """(16, N) booleans: which rays point within 40 degrees of each of 16 directions."""
    return _SIDE_DIRECTIONS @ normals.T >= _MIN_SIDE_COSINE


def _find_continuous_edges(offsets: np.ndarray, is_present: np.ndarray) -> np.ndarray:
    """Which of the (2, N) edges are in line with those of both adjacent rays. Texture and defects seldom are."""
    curvatures = np.roll(offsets, 1, axis=1) - 2 * offsets + np.roll(offsets, -1, axis=1)
    return np.roll(is_present, 1, axis=1) & np.roll(is_present, -1, axis=1) & (np.abs(curvatures) <= 3)


def _select_rays(normals: np.ndarray, prominences: np.ndarray) -> np.ndarray:
    """Indices of the rays with a prominent edge, on the sides where at least half of the rays have one."""
    has_edge = prominences > 0.25 * np.percentile(prominences, 90) if prominences.any() else prominences > 0
    sides = _group_by_side(normals)
    edge_counts = (sides & has_edge).sum(axis=1)
    is_covered = edge_counts >= np.maximum(MIN_SIDE_LANDMARKS, sides.sum(axis=1) / 2)
    return np.flatnonzero(has_edge & sides[is_covered].any(axis=0))


def _compute_offset_limits(offsets: np.ndarray) -> np.ndarray:
    """(N, 2) minimum and maximum permitted offsets, from (frames, N) observed ones with NaN for outliers. In steps."""
    minimum, median, maximum = np.nanpercentile(offsets, [0, 50, 100], axis=0)
    # An edge inside the mask may move as far as the border: up to there, no surface leaves the mask.
    is_enclosed = median <= POSITION_TOLERANCE
    margin = np.where(is_enclosed, np.maximum(-median, 0) + POSITION_TOLERANCE, MARGIN_FRACTION * median)
    margin = np.maximum(margin, POSITION_TOLERANCE)
    range_tolerance = np.full(len(median), POSITION_TOLERANCE)
    if len(offsets) >= MIN_FRAMES_FOR_RANGE:
        margin = np.where(is_enclosed, margin, 0)
        range_tolerance = np.where(
            is_enclosed, range_tolerance, np.maximum(MIN_RANGE_TOLERANCE, (maximum - minimum) / 2)
        )
    return np.column_stack(
        [np.minimum(median - margin, minimum - range_tolerance), np.maximum(median + margin, maximum + range_tolerance)]
    )
