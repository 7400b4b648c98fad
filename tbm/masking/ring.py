"""The ring mask: the annulus between two circular edges."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import combinations, pairwise
from typing import Literal, Self

import numpy as np
from pydantic import Field, PositiveFloat, model_validator

from tbm.errors import FrameError
from tbm.masking.border import POSITION_TOLERANCE, BorderRays
from tbm.masking.definition import create_preview
from tbm.masking.edges import (
    MIN_VISIBLE_FRACTION,
    Edge,
    find_edges,
    fit_single_polarity_edges,
    measure_band_intensity,
    refine_ellipse,
    refit_without_arc,
)
from tbm.masking.ellipse import Ellipse
from tbm.masking.fixed import FixedMaskDefinition
from tbm.masking.missing_material import find_missing_material
from tbm.masking.outline import OutlineMatch
from tbm.structures.region import Region, Ring

MAX_FRAME_SIDE = 32_766
"""The size limit of `cv2.remap`, in pixels."""
MAX_SCORE_GAP = 0.3
"""With approximate radii, a pair of edges whose score is within this of the best pair's is covered too."""
MIN_SCORE_RATIO = 0.6
"""Without approximate radii, a ring that overlaps the best one is covered too if it has this fraction of its score."""
MIN_DISJOINT_SCORE_RATIO = 0.85
"""The same for a ring that does not overlap it. That is usually a recess or the fixture, so it needs more."""

EdgePair = tuple[Edge, Edge]


class RingMask(FixedMaskDefinition):
    """An annulus. Without radii, each frame's dominant ring; with radii, the best match; with `centre` too, fixed."""

    kind: Literal["ring"] = "ring"
    inner_radius: PositiveFloat | None = None
    outer_radius: PositiveFloat | None = None
    centre: tuple[float, float] | None = None
    tolerance: float = Field(default=0.15, gt=0, le=0.5)
    """How far a fitted radius may be from the given one, as a fraction of it."""
    allowance: float = Field(default=2, ge=0)
    """Pixels inspected beyond each edge."""

    @model_validator(mode="after")
    def _check_radii(self) -> Self:
        if not self._radii and (self.inner_radius or self.outer_radius or self.centre):
            raise ValueError("give both inner_radius and outer_radius")
        if self._radii and self._radii[0] >= self._radii[1]:
            raise ValueError(f"inner_radius {self.inner_radius:g} must be less than outer_radius {self.outer_radius:g}")
        return self

    def _locate_region(self, frame: np.ndarray) -> Region:
        height, width = frame.shape[:2]
        if self.centre:
            return _build_fixed_ring(self.centre, self._radii, self.allowance, (width, height))[0]
        inner_ellipses, outer_ellipses = self._fit_ellipses(frame)
        region = _rasterize_annulus(inner_ellipses, outer_ellipses, self.allowance, (width, height))
        inner_radii = [ellipse.radius for ellipse in inner_ellipses]
        outer_radii = [ellipse.radius for ellipse in outer_ellipses]
        min_area_ratio = (min(outer_radii) ** 2 - max(inner_radii) ** 2) / (
            max(outer_radii) ** 2 - min(inner_radii) ** 2
        )
        measure_ranges = {
            "inner_radius": (min(inner_radii), max(inner_radii)),
            "outer_radius": (min(outer_radii), max(outer_radii)),
            "area": (region.area * min_area_ratio, region.area),
        }
        missing_material = find_missing_material(frame, inner_ellipses[0], outer_ellipses[0])
        return replace(region, measure_ranges=measure_ranges, missing_material=missing_material)

    def _get_border_rays(self, frame_wh: tuple[int, int]) -> BorderRays | None:
        return _build_fixed_ring(self.centre, self._radii, self.allowance, frame_wh)[1] if self.centre else None

    def _search_part(self, frame: np.ndarray, rays: BorderRays) -> list[OutlineMatch]:
        """For each radius, the frame's circular edge that is nearest to it, if that is within `tolerance`."""
        preview, preview_scale = create_preview(frame)
        ellipses = [edge.ellipse.scale_coordinates(preview_scale) for edge in find_edges(preview)]
        matches = []
        for radius, border_radius in zip(self._radii, self._radii + self.allowance * np.array([-1, 1]), strict=True):
            nearest = min(ellipses, key=lambda ellipse: abs(ellipse.radius - radius), default=None)
            if nearest and abs(nearest.radius / radius - 1) <= self.tolerance:
                displacement = float(np.hypot(*(nearest.centre - self.centre)))
                matches.append(
                    OutlineMatch(displacement, nearest.radius - border_radius, POSITION_TOLERANCE * rays.step)
                )
        return matches

    @property
    def _radii(self) -> tuple[float, ...]:
        return (self.inner_radius, self.outer_radius) if self.inner_radius and self.outer_radius else ()

    def _fit_ellipses(self, frame: np.ndarray) -> list[list[Ellipse]]:
        """The candidates for the inner edge and those for the outer edge, each list with the best fit first."""
        if max(frame.shape) > MAX_FRAME_SIDE:
            raise FrameError(f"a ring is fitted only in frames of up to {MAX_FRAME_SIDE:,} px a side")
        preview, preview_scale = create_preview(frame)
        edges = find_edges(preview)
        pairs = [
            (inner_edge, outer_edge)
            for inner_edge, outer_edge in combinations(edges, 2)
            if inner_edge.ellipse.is_inside(outer_edge.ellipse, min_gap=1)
        ]
        if not pairs:
            raise FrameError("no ring found: the frame does not show two circular edges, one inside the other")
        pairs = (
            self._select_by_radii(pairs, preview_scale.mean())
            if self._radii
            else _select_dominant(pairs, edges, preview)
        )
        if min(edge.visible_fraction for edge in pairs[0]) < MIN_VISIBLE_FRACTION:
            raise FrameError(f"no ring found: under {MIN_VISIBLE_FRACTION:.0%} of its edge lies inside the frame")
        return [_refine_edges(frame, preview, preview_scale, candidates) for candidates in zip(*pairs, strict=True)]

    def _select_by_radii(self, pairs: list[EdgePair], preview_scale: float) -> list[EdgePair]:
        """The strongest pair of edges near the approximate radii, then the pairs within `MAX_SCORE_GAP` of it."""
        radii = np.array([[edge.ellipse.radius * preview_scale for edge in pair] for pair in pairs])
        relative_errors = radii / self._radii - 1
        is_within_tolerance = np.abs(relative_errors).max(axis=1) <= self.tolerance
        if not is_within_tolerance.any():
            detected_radii = ", ".join(f"{radius:.0f}" for radius in np.unique(radii.round()))
            raise FrameError(
                f"no ring found with radii within {self.tolerance:.0%} of {self.inner_radius:g} and "
                f"{self.outer_radius:g} px: the frame has circular edges at {detected_radii} px. "
                "If it is the right part, correct the definition's radii or raise its tolerance."
            )
        edge_strength = [sum(edge.support + 0.2 * np.log(edge.contrast) for edge in pair) for pair in pairs]
        # A change in camera distance scales both radii equally, so their ratio is weighted more than their size.
        scores = (
            edge_strength
            - 4 * np.abs(relative_errors[:, 0] - relative_errors[:, 1])
            - np.abs(relative_errors.sum(axis=1))
        )
        best_index = np.where(is_within_tolerance, scores, -np.inf).argmax()
        ambiguous_indices = np.flatnonzero(scores >= scores[best_index] - MAX_SCORE_GAP)
        return [pairs[index] for index in (best_index, *ambiguous_indices)]


@lru_cache(maxsize=32)
def _build_fixed_ring(
    centre: tuple[float, float], radii: tuple[float, ...], allowance: float, frame_wh: tuple[int, int]
) -> tuple[Region, BorderRays]:
    inner, outer = (Ellipse(np.array(centre), np.diag([radius, radius])) for radius in radii)
    region = _rasterize_annulus([inner], [outer], allowance, frame_wh)
    return region, BorderRays.from_contours(region.find_contours() if region.area else [], frame_wh)


def _rasterize_annulus(
    inner_ellipses: list[Ellipse], outer_ellipses: list[Ellipse], allowance: float, frame_wh: tuple[int, int]
) -> Region:
    """Returns the pixels inside any of `outer_ellipses` and not inside all of `inner_ellipses`.

    The first ellipse of each list defines the reported ring.
    """
    width, height = frame_wh
    left_crossings, right_crossings = np.stack(
        [outer.offset_radius(allowance).compute_row_crossings(height) for outer in outer_ellipses], axis=1
    )
    left = np.where(left_crossings < right_crossings, left_crossings, width).min(axis=0)
    right = np.maximum(np.where(left_crossings < right_crossings, right_crossings, 0).max(axis=0), left)
    left_crossings, right_crossings = np.stack(
        [inner.offset_radius(-allowance).compute_row_crossings(height) for inner in inner_ellipses], axis=1
    )
    hole_left = left_crossings.max(axis=0).clip(left, right)
    hole_right = right_crossings.min(axis=0).clip(hole_left, right)
    x, y = outer_ellipses[0].centre.tolist()
    ring = Ring((x, y), inner_ellipses[0].radius, outer_ellipses[0].radius)
    return Region.from_crossings(np.column_stack([left, hole_left, hole_right, right]), width, ring)


def _refine_edges(
    frame: np.ndarray, preview: np.ndarray, preview_scale: np.ndarray, edges: Sequence[Edge]
) -> list[Ellipse]:
    """Full-resolution fits of the distinct `edges`, in order, then alternatives to those fits."""
    distinct_edges = dict.fromkeys(edges)
    initial_fits = [(edge.ellipse, 0) for edge in distinct_edges]
    initial_fits += [initial_fit for edge in distinct_edges for initial_fit in fit_single_polarity_edges(preview, edge)]
    search_radius = round(preview_scale.max()) + 2
    ellipses = [
        refine_ellipse(frame, ellipse.scale_coordinates(preview_scale), search_radius, 3, polarity)[0]
        for ellipse, polarity in initial_fits
    ]
    return ellipses + refit_without_arc(frame, ellipses[0], search_radius, 3)


def _select_dominant(pairs: list[EdgePair], edges: list[Edge], preview: np.ndarray) -> list[EdgePair]:
    """The pair with the strongest edges and the most uniform surface between them, then those of nearly its score.

    A narrow groove does not divide a surface.
    """
    areas = np.diff([edge.ellipse.radius**2 for edge in edges])
    band_intensities = np.array(
        [
            measure_band_intensity(preview, inner_edge.ellipse, outer_edge.ellipse)
            for inner_edge, outer_edge in pairwise(edges)
        ]
    )

    def compute_score(pair: EdgePair) -> float:
        inner, outer = pair
        bands = slice(edges.index(inner), edges.index(outer))
        is_similar = np.abs(band_intensities[bands] - band_intensities[bands][areas[bands].argmax()]) < max(
            inner.contrast, outer.contrast
        )
        edge_strength = (inner.support * outer.support) ** 2 * (inner.contrast * outer.contrast) ** 0.25
        return edge_strength * (areas[bands] @ np.where(is_similar, 1, -3))

    scores = np.array([compute_score(pair) for pair in pairs])
    best_index = scores.argmax()
    inner_radii, outer_radii = np.array([[edge.ellipse.radius for edge in pair] for pair in pairs]).T
    overlaps = (inner_radii < outer_radii[best_index]) & (outer_radii > inner_radii[best_index])
    min_scores = scores[best_index] * np.where(overlaps, MIN_SCORE_RATIO, MIN_DISJOINT_SCORE_RATIO)
    return [pairs[index] for index in (best_index, *np.flatnonzero(scores >= min_scores))]
