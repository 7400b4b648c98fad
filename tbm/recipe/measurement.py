"""Sizes and positions in millimetres, from outlines."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tbm.structures.boxes import to_pixel_boxes
from tbm.structures.defects import Defects
from tbm.structures.measurement import Measurement
from tbm.structures.periodic import Axis
from tbm.structures.region import Ring

MAX_CURVE_SOLIDITY = 0.6
"""An outline that fills more of its convex hull is a blob or a straight stroke, however ragged its edge is."""
MIN_CURVE_ASPECT = 8
"""A curve's span, or its area divided by its maximum width, is at least this many maximum widths."""
MAX_PINHOLE_FRACTION = 0.05
"""A hole below this fraction of the outline's area is filled before the aspect test, so a porous blob is no curve."""
RECTANGLE_FILL = (0.85, 0.95)
"""Over this range of area / (length * width), the length changes linearly from the span to the rectangle's side."""
EXTREME_POINT_TOLERANCE = 0.3
"""Pixel centres within this fraction of a pixel of the outermost one are extreme points of an outline."""
TIP_EXTENSION_PIXELS = 0.3
"""The mean distance from a curve's last pixel centre to its true endpoint."""


@dataclass(frozen=True)
class Geometry:
    """The mapping from one frame's pixel coordinates to millimetres on the part."""

    mm_per_pixel: tuple[float, float]
    frame_wh: tuple[int, int]
    ring: Ring | None = None
    wrap: Axis | None = None

    def to_ring_coordinates(self, xy: np.ndarray) -> np.ndarray:
        """Converts (..., 2) frame coordinates `xy` to offsets in mm from the ring centre."""
        assert self.ring is not None
        return (xy - self.ring.centre_xy) * self.mm_per_pixel


def measure_defects(defects: Defects, geometry: Geometry) -> tuple[Measurement, ...]:
    """Returns one Measurement for each of `defects`: from its outline, or from its box if it has none."""
    scale = np.array(geometry.mm_per_pixel)
    measurements = []
    for xyxy, box, outline in zip(
        defects.xyxy.astype(float), to_pixel_boxes(defects.xyxy), defects.outlines, strict=True
    ):
        if outline is None:
            width, length = sorted((xyxy[2:] - xyxy[:2]) * scale)
            area = length * width
            centre = (xyxy[:2] + xyxy[2:]) / 2
            from_box = True
        else:
            moments = cv2.moments(outline.astype(np.uint8), binaryImage=True)
            area = moments["m00"] * scale.prod()
            from_box = False
            length, width = _measure_length_and_width(outline, area, scale)
            centre = box[:2] + 0.5 + np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        # Rounded, so that 35 pixels of 0.02 mm are not over a limit of 0.7 mm.
        length, width, area = (round(float(size), 9) for size in (length, width, area))
        measurements.append(Measurement(length, width, area, from_box, *_compute_position(centre, geometry)))
    return tuple(measurements)


def _compute_position(centre: np.ndarray, geometry: Geometry) -> tuple[float, float, float | None, float | None]:
    angle = radius = None
    if geometry.wrap:
        centre = centre % geometry.frame_wh
        axis = "xy".index(geometry.wrap)
        angle = float(360 * centre[axis] / geometry.frame_wh[axis])
    elif geometry.ring:
        dx, dy = geometry.to_ring_coordinates(centre).tolist()
        angle = math.degrees(math.atan2(dx, -dy)) % 360
        radius = math.hypot(dx, dy)
    x, y = (centre * geometry.mm_per_pixel).tolist()
    return x, y, angle, radius


def _measure_length_and_width(outline: np.ndarray, area: float, scale: np.ndarray) -> tuple[float, float]:
    """For a blob, its greatest span and its minimum caliper width. For a curve, its path length and maximum width."""
    contours = cv2.findContours(outline.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    boundary = np.vstack(contours)[:, 0]
    hull = cv2.convexHull(boundary)[:, 0] * scale
    boundary = boundary * scale
    rectangle_length, width = _measure_caliper_extents(boundary, hull, scale)
    span = max(rectangle_length, _measure_span(boundary, hull, scale))
    if not _is_curve(outline, area, span, hull, scale):
        # A rectangle's length is its longer side, not its diagonal. Interpolation keeps the length continuous.
        return float(np.interp(area / (rectangle_length * width), RECTANGLE_FILL, (span, rectangle_length))), width
    scaled_contours = [contour[:, 0] * scale for contour in contours]
    pixel_size = float(scale.max())
    thickness = (
        2
        * area
        / (sum(_measure_polyline(contour, pixel_size, closed=True) for contour in scaled_contours) + 2 * pixel_size)
    )
    path_length = _measure_path_length(scaled_contours, thickness, pixel_size)
    # A stroke that is broken into dashes is no shorter for the gaps.
    path_length = path_length if path_length > span - thickness / 2 else span
    return path_length, min(width, max(area / path_length, _measure_inscribed_diameter(outline, scale)))


def _measure_span(boundary: np.ndarray, hull: np.ndarray, scale: np.ndarray) -> float:
    """The maximum Feret diameter in mm, from the pixel centres of the boundary and of its convex hull, in mm."""
    chords = (hull[:, None] - hull).reshape(-1, 2)
    longest_chord = chords[np.vecdot(chords, chords).argmax()]
    if not longest_chord.any():
        return 0.0
    direction = longest_chord / np.linalg.norm(longest_chord)
    return _measure_extent(boundary, direction, scale) + _measure_extent(boundary, -direction, scale)


def _is_curve(outline: np.ndarray, area: float, span: float, hull: np.ndarray, scale: np.ndarray) -> bool:
    """Whether an outline is a slender, bent or branched stroke. The perimeter is not used: ragged edges inflate it."""
    # The hull of the pixel centres is grown by one pixel in x and y, which gives the hull of the pixels.
    hull_area = cv2.contourArea(hull.astype(np.float32)) + np.ptp(hull, axis=0) @ scale[::-1] + scale.prod()
    if area > MAX_CURVE_SOLIDITY * hull_area:
        return False
    max_width = _measure_inscribed_diameter(_fill_pinholes(outline), scale)
    return max(span, area / max_width) >= MIN_CURVE_ASPECT * max_width


def _fill_pinholes(outline: np.ndarray) -> np.ndarray:
    background = np.pad(~outline, 1, constant_values=True).view(np.uint8)
    _, components, stats, _ = cv2.connectedComponentsWithStats(background, connectivity=4)
    is_pinhole = stats[:, cv2.CC_STAT_AREA] < MAX_PINHOLE_FRACTION * np.count_nonzero(outline)
    is_pinhole[components[0, 0]] = False
    return outline | is_pinhole[components[1:-1, 1:-1]]


def _measure_caliper_extents(boundary: np.ndarray, hull: np.ndarray, scale: np.ndarray) -> tuple[float, float]:
    """Returns the length and width in mm of the minimum-width bounding rectangle of the pixel centres `boundary`."""
    hull_edges = np.roll(hull, 1, axis=0) - hull
    tangents = np.vstack([np.eye(2), hull_edges[hull_edges.any(axis=1)]])
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
    normals = tangents[:, ::-1] * (-1, 1)
    best_index = (np.ptp(normals @ hull.T, axis=1) + (np.abs(normals) * scale).max(axis=1) / 2).argmin()
    width, length = sorted(
        _measure_extent(boundary, direction, scale) + _measure_extent(boundary, -direction, scale)
        for direction in (tangents[best_index], normals[best_index])
    )
    return length, width


def _measure_extent(boundary: np.ndarray, direction: np.ndarray, scale: np.ndarray) -> float:
    """Returns the extent in mm along `direction`, to midway between the outermost pixel centre and the next."""
    step = float((np.abs(direction) * scale).max())
    projections = boundary @ direction
    lateral_offsets = boundary @ (direction[1], -direction[0])
    depths = projections.max() - projections
    extreme_offsets = lateral_offsets[depths <= EXTREME_POINT_TOLERANCE * step]
    adjacent_depths = depths[
        (depths < 0.999 * step)
        & (extreme_offsets.min() <= lateral_offsets)
        & (lateral_offsets <= extreme_offsets.max())
    ]
    # One step beyond each adjacent point is a background pixel centre, which is very near on a slanted edge.
    return float(projections.max() + (step - adjacent_depths.max()) / 2)


def _measure_path_length(contours: list[np.ndarray], thickness: float, pixel_size: float) -> float:
    """Returns a stroke's centreline length in mm: half the length of its two sides, plus its tips.

    Branches are summed, and a loop is counted once.
    """
    tolerance = max(pixel_size, thickness / 8)
    tip_window = round((2.2 * thickness + 2 * pixel_size) / pixel_size)
    total_length = 0.0
    for boundary in contours:
        contour = boundary.astype(np.float32)
        if cv2.arcLength(contour, True) <= (2 * tip_window + 1.25) * pixel_size:
            continue  # An isolated spot or a pinhole: at most 4 * tip_window + 2 samples.
        if cv2.contourArea(contour, oriented=True) > 0:  # A hole, which has no tips.
            total_length += _measure_polyline(boundary, tolerance, closed=True) / 2
            continue
        closed_boundary = np.vstack([boundary, boundary[:1]])
        arc_lengths = np.append(0, np.linalg.norm(np.diff(closed_boundary, axis=0), axis=1).cumsum())
        points = np.column_stack(
            [np.interp(np.arange(0, arc_lengths[-1], pixel_size / 2), arc_lengths, side) for side in closed_boundary.T]
        )
        # The contour reverses direction at a tip, so the chord across it is a local minimum.
        chords = np.linalg.norm(np.roll(points, tip_window, axis=0) - np.roll(points, -tip_window, axis=0), axis=1)
        points, chords = (np.roll(values, -chords.argmin(), axis=0) for values in (points, chords))
        second_tip_index = 2 * tip_window + 1 + int(chords[2 * tip_window + 1 : -2 * tip_window].argmin())
        if chords[second_tip_index] > 0.7 * tip_window * pixel_size:
            total_length += _measure_polyline(boundary, tolerance, closed=True) / 2
            continue
        sides = (
            points[tip_window : second_tip_index - tip_window + 1],
            points[second_tip_index + tip_window : len(points) - tip_window + 1],
        )
        total_length += sum(_measure_polyline(side, tolerance, closed=False) for side in sides) / 2
        total_length += sum(
            _measure_tip_length(points[np.arange(tip_index - tip_window, tip_index + tip_window + 1)], pixel_size)
            for tip_index in (0, second_tip_index)
        )
    return total_length


def _measure_tip_length(tip_points: np.ndarray, pixel_size: float) -> float:
    """Returns the distance in mm from the midpoint of the first and last of `tip_points` to the tip."""
    tip_points = tip_points - (tip_points[0] + tip_points[-1]) / 2
    dx, dy = tip_points.mean(axis=0) / max(np.linalg.norm(tip_points.mean(axis=0)), 1e-12)
    lateral_offsets = np.abs(tip_points @ (dy, -dx))
    return (
        float((tip_points @ (dx, dy))[lateral_offsets <= lateral_offsets.min() + pixel_size].max())
        + TIP_EXTENSION_PIXELS * pixel_size
    )


def _measure_polyline(points: np.ndarray, tolerance: float, closed: bool) -> float:
    """Returns the length after Douglas-Peucker simplification, which removes the excess of pixel aliasing."""
    return cv2.arcLength(cv2.approxPolyDP(points.astype(np.float32), tolerance, closed), closed)


def _measure_inscribed_diameter(outline: np.ndarray, scale: np.ndarray) -> float:
    """Returns the diameter in mm of the largest circle inscribed in `outline`."""
    size = np.rint(outline.shape[::-1] * scale / scale.min()).astype(int).tolist()
    isotropic_outline = cv2.resize(outline.astype(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT)
    max_distance = cv2.distanceTransform(np.pad(isotropic_outline, 1), cv2.DIST_L2, cv2.DIST_MASK_PRECISE).max()
    return float((2 * max_distance - 1) * scale.min())
