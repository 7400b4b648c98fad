"""Joining the collinear segments of a scratch that the network detects with gaps."""

from collections import defaultdict
from dataclasses import dataclass

import cv2
import numpy as np

from tbm.structures.box_pairs import find_intersecting_pairs
from tbm.structures.boxes import compute_box_lengths, to_pixel_boxes
from tbm.structures.defects import Defects
from tbm.tiling.stitching import merge_pieces
from tbm.utils.graph import find_connected_components

MIN_SEGMENT_LENGTH = 20
MIN_ASPECT_RATIO = 2.5
MAX_GAP = 96
"""Pixels."""
MAX_ANGLE = np.radians(22)
MIN_SCORE_RATIO = 0.4
"""Of the weaker segment to the stronger."""
DIRECTION_FIT_LENGTH = 48
"""Pixels of a segment from which the direction of its end is fitted, since a scratch may curve."""


@dataclass(frozen=True)
class Endpoint:
    """One end of a segment. `direction` is a unit vector that points outward; `length` and `width` are in pixels."""

    defect_index: int
    xy: np.ndarray
    direction: np.ndarray
    length: float
    width: float


def join_lines(defects: Defects) -> Defects:
    """Merges elongated defects of one class that point at each other across a short gap, and fills the gap."""
    if len(defects) < 2:
        return defects
    boxes = to_pixel_boxes(defects.xyxy)
    long_indices = np.flatnonzero(compute_box_lengths(boxes) >= MIN_SEGMENT_LENGTH).tolist()
    endpoints = [endpoint for index in long_indices for endpoint in _find_endpoints(defects, index, boxes[index])]
    matches = _match_endpoints(endpoints, defects) if len(endpoints) > 2 else []
    if not matches:
        return defects
    matches_by_defect = defaultdict(list)
    for first, second in matches:
        matches_by_defect[first.defect_index].append((first, second))
    is_unmerged = np.ones(len(defects), bool)
    merged = []
    for component in find_connected_components((first.defect_index, second.defect_index) for first, second in matches):
        indices = np.array(sorted(component))
        is_unmerged[indices] = False
        xyxy, outline = merge_pieces(defects, boxes, indices)
        assert outline is not None
        for index in component:
            for first, second in matches_by_defect[index]:
                start, end = (np.rint(endpoint.xy - xyxy[:2]).astype(int).tolist() for endpoint in (first, second))
                cv2.line(outline.view(np.uint8), start, end, 1, max(1, int(min(first.width, second.width))))
        merged.append((xyxy, defects.scores[indices].max(), defects.labels[indices[0]], outline))
    return Defects.concatenate([defects[is_unmerged], Defects(*zip(*merged, strict=True))])


def _find_endpoints(defects: Defects, index: int, box: np.ndarray) -> list[Endpoint]:
    """Returns both ends of an elongated defect, and none of any other."""
    pixels = cv2.findNonZero(defects.rasterize_window(index, box.tolist()).view(np.uint8))
    points = pixels.reshape(-1, 2) + box[:2].astype(float)
    projections = points @ _fit_line(points)[1]
    length = float(np.ptp(projections)) + 1
    width = len(points) / length
    if length < MIN_ASPECT_RATIO * width:
        return []
    endpoints = []
    for distances in (projections - projections.min(), projections.max() - projections):
        centre, direction = _fit_line(points.compress(distances <= max(DIRECTION_FIT_LENGTH, 4 * width), axis=0))
        end_xy = points.compress(distances <= width, axis=0).mean(axis=0)
        endpoints.append(Endpoint(index, end_xy, direction * np.sign(direction @ (end_xy - centre)), length, width))
    return endpoints


def _fit_line(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns a point on the least-squares line through (N, 2) `points`, and its unit direction."""
    line = cv2.fitLine(points, cv2.DIST_L2, 0, 0, 0).ravel().astype(float)
    return line[2:], line[:2]


def _match_endpoints(endpoints: list[Endpoint], defects: Defects) -> list[tuple[Endpoint, Endpoint]]:
    """Pairs endpoints greedily by ascending gap. Each is used at most once."""
    defect_indices = np.array([endpoint.defect_index for endpoint in endpoints])
    points = np.array([endpoint.xy for endpoint in endpoints])
    directions = np.array([endpoint.direction for endpoint in endpoints])
    lengths = np.array([endpoint.length for endpoint in endpoints])
    widths = np.array([endpoint.width for endpoint in endpoints])
    scores = defects.scores[defect_indices]
    labels = defects.labels[defect_indices]
    radii = MAX_GAP + widths[:, None]
    i, j = find_intersecting_pairs(np.hstack([points - radii, points + radii]), np.hstack([points - 1, points + 1]))
    gap_vectors = points[j] - points[i]
    gaps = np.hypot(*gap_vectors.T)
    # Both ends must point along the gap, to within half their width.
    projections = np.minimum(np.vecdot(gap_vectors, directions[i]), -np.vecdot(gap_vectors, directions[j]))
    lateral_offsets = np.sqrt(np.maximum(gaps**2 - projections**2, 0))
    is_valid = (defect_indices[j] > defect_indices[i]) & (labels[i] == labels[j])
    is_valid &= (projections > 0) & (lateral_offsets <= widths[i] / 2 + 0.6 * gaps * np.sin(MAX_ANGLE))
    is_valid &= np.vecdot(directions[i], directions[j]) < -np.cos(MAX_ANGLE)
    is_valid &= np.minimum(scores[i], scores[j]) >= MIN_SCORE_RATIO * np.maximum(scores[i], scores[j])
    is_valid &= gaps <= np.minimum(MAX_GAP + widths[i], 0.7 * (lengths[i] + lengths[j]))
    matches = []
    used_indices: set[int] = set()
    for _, first, second in sorted(
        zip(gaps[is_valid].tolist(), i[is_valid].tolist(), j[is_valid].tolist(), strict=True)
    ):
        if not {first, second} & used_indices:
            used_indices |= {first, second}
            matches.append((endpoints[first], endpoints[second]))
    return matches
