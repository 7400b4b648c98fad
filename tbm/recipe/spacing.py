"""Minimum edge-to-edge spacing between defects."""

import math
from functools import cache

import numpy as np
lazy from scipy.spatial import KDTree

from tbm.recipe.measurement import Geometry
from tbm.structures.box_pairs import find_intersecting_pairs
from tbm.structures.boxes import compute_box_areas, intersect_boxes, to_pixel_boxes
from tbm.structures.defects import Defects
from tbm.structures.periodic import get_period

DECIMALS = 9
"""Gaps in mm are rounded, so that 50 pixels of 0.02 mm are not under a limit of 1 mm."""
MAX_UNBOUNDED_COUNT = 32
"""Up to this many defects are paired without upper bounds, so most frames do not import SciPy."""


def find_spacing_violations(defects: Defects, min_spacing_mm: float, geometry: Geometry) -> tuple[float, list[int]]:
    """The smallest gap in mm below `min_spacing_mm` (inf if none), and the indices of the defects with such a gap."""
    defect_count = len(defects)
    scale = np.array(geometry.mm_per_pixel)
    if geometry.wrap:
        defects = Defects.concatenate([defects, defects.translate(*get_period(geometry.frame_wh, geometry.wrap))])
    boxes = to_pixel_boxes(defects.xyxy)
    source_indices = np.arange(len(defects)) % defect_count

    # An upper bound below the limit proves a violation, so a dense cluster is never compared pairwise.
    gaps = np.full(defect_count, math.inf)
    if defect_count > MAX_UNBOUNDED_COUNT:
        np.minimum.at(gaps, source_indices, _compute_gap_upper_bounds(defects, source_indices, scale))
    is_violating = gaps.round(DECIMALS) < min_spacing_mm
    min_gap = min(min_spacing_mm, float(gaps.min().round(DECIMALS)))

    # The search radius is `min_gap` for known violations, and `min_spacing_mm` for the other defects.
    radii = np.where(is_violating[source_indices], min_gap, min_spacing_mm)
    query_indices = np.flatnonzero(radii > 0)
    padding = np.minimum(radii[query_indices, None] / scale, np.ptp(boxes))
    first_indices, second_indices = find_intersecting_pairs(
        boxes[query_indices] + np.hstack([-padding, padding]), boxes
    )
    first_indices = query_indices[first_indices]
    intersections = intersect_boxes(boxes[first_indices], boxes[second_indices])
    box_gaps = np.linalg.norm(np.maximum(intersections[:, :2] - intersections[:, 2:], 0) * scale, axis=1).round(
        DECIMALS
    )

    @cache
    def build_tree(index: int) -> KDTree:
        return KDTree(
            (_find_boundary_corners(defects.rasterize_window(index, boxes[index])) + boxes[index, :2]) * scale
        )

    for pair_index in np.argsort(box_gaps, kind="stable").tolist():
        first_index = int(first_indices[pair_index])
        second_index = int(second_indices[pair_index])
        limit = min_gap if is_violating[source_indices[first_index]] else min_spacing_mm
        if source_indices[first_index] == source_indices[second_index] or box_gaps[pair_index] >= limit:
            continue
        if defects.outlines[first_index] is None and defects.outlines[second_index] is None:
            gap = float(box_gaps[pair_index])
        elif (
            compute_box_areas(intersections[pair_index])
            and (
                defects.rasterize_window(first_index, intersections[pair_index])
                & defects.rasterize_window(second_index, intersections[pair_index])
            ).any()
        ):
            gap = 0.0
        else:
            smaller, larger = sorted((build_tree(first_index), build_tree(second_index)), key=lambda tree: tree.n)
            gap = round(float(larger.query(smaller.data, distance_upper_bound=limit)[0].min()), DECIMALS)
        if gap < limit:
            is_violating[source_indices[[first_index, second_index]]] = True
            min_gap = min(min_gap, gap)
    return min_gap if is_violating.any() else math.inf, np.flatnonzero(is_violating).tolist()


def _compute_gap_upper_bounds(defects: Defects, source_indices: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """The distance in mm from one pixel of each defect to the nearest such pixel of a different source defect."""
    points = (np.array(list(map(_get_first_pixel, defects.outlines))) + to_pixel_boxes(defects.xyxy)[:, :2]) * scale
    distances, neighbours = KDTree(points).query(points, k=2)
    return np.where(source_indices[neighbours] != source_indices[:, None], distances, math.inf).min(axis=1)


def _get_first_pixel(outline: np.ndarray | None) -> tuple[int, int]:
    """The x, y within its box of one pixel that a defect covers."""
    y, x = (0, 0) if outline is None else divmod(int(outline.argmax()), outline.shape[1])
    return x, y


def _find_boundary_corners(pixels: np.ndarray) -> np.ndarray:
    """(K, 2) x, y of the pixel corners on a shape's boundary. The gap between two shapes ends at two such corners."""
    padded = np.pad(pixels, 1).view(np.uint8)
    covered_count = padded[:-1, :-1] + padded[:-1, 1:] + padded[1:, :-1] + padded[1:, 1:]
    return np.argwhere((covered_count > 0) & (covered_count < 4))[:, ::-1]
