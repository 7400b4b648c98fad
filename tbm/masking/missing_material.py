"""Finds chips and missing sectors along the fitted edges of a ring.

Material is missing where, just inside an edge, the grey level is that of the background beside it. The level must also
change abruptly at both ends of that arc, which shading, oil and objects beside the part do not cause.
"""

from collections.abc import Iterator
from functools import lru_cache

import cv2
import numpy as np

from tbm.masking.edges import compute_median, sample_rays
from tbm.masking.ellipse import Ellipse, compute_unit_vectors
from tbm.structures.box_pairs import find_intersecting_pairs
from tbm.structures.boxes import to_pixel_boxes
from tbm.structures.defects import Defects
from tbm.tiling.stitching import merge_pieces
from tbm.utils.graph import find_connected_components

RAY_SPACING = 4
"""Pixels along the edge."""
SAMPLE_DEPTHS = np.array([-5, 4, 7, 10, 22])
"""Pixels into the face: one sample of the background, those that a chip must cover, and one of the interior."""
MIN_RAY_COUNT = 4
"""The shortest reported arc. A semicircular chip of 30 px is 22 px wide at a depth of 10 px."""
FLANK_RAY_COUNT = 6
"""The rays beyond each end of an arc within which the face must resume."""
MAX_MISSING_CONTRAST = 0.4
MIN_FLANK_CONTRAST = 0.5
"""Both are fractions of the edge's median contrast."""
MIN_EDGE_CONTRAST = 16
"""Grey levels."""
MIN_CONTRAST_TO_NOISE = 8
"""The edge's median contrast over its median change from one ray to the next."""
MIN_INTACT_FRACTION = 0.7
"""An edge is checked if this fraction of its visible rays has `MIN_FLANK_CONTRAST` up to the interior."""
MIN_INTACT_REMAINDER = 0.98
"""It is also checked if this fraction of the rays that are not missing has, as beside a large missing sector."""

_get_directions = lru_cache(maxsize=32)(compute_unit_vectors)


def find_missing_material(frame: np.ndarray, inner: Ellipse, outer: Ellipse) -> Defects:
    """Returns each area that is missing from the face between `inner` and `outer`, with label 0 and a score of 1."""
    face_width = int(outer.radius - inner.radius)
    if face_width <= SAMPLE_DEPTHS[-1] + 2 or inner.radius <= -SAMPLE_DEPTHS[0]:
        return Defects()
    pieces = [*_find_along_edge(frame, inner, 1, face_width), *_find_along_edge(frame, outer, -1, face_width)]
    return _merge_overlapping(Defects.concatenate(pieces))


def _find_along_edge(frame: np.ndarray, edge: Ellipse, face_side: int, face_width: int) -> Iterator[Defects]:
    """`face_side` is 1 if the face lies outside the ellipse `edge`, and -1 if inside. `face_width` is in pixels."""
    # A multiple of 16 rays, so that the directions of similar parts are cached.
    directions = _get_directions(16 * int(np.ceil(2 * np.pi * edge.radius / RAY_SPACING / 16)))
    samples, is_in_frame = sample_rays(frame, edge, face_side * SAMPLE_DEPTHS, directions)
    is_visible = is_in_frame[:, 0] & is_in_frame[:, -1]
    levels = np.ascontiguousarray(samples.T, np.float32)
    # With the polarity applied, the face is always above the background.
    polarity = np.sign(compute_median((levels[-2] - levels[0])[is_visible]))
    levels *= polarity
    face_levels = levels[1:-1].max(axis=0)
    contrasts = face_levels - levels[0]
    edge_contrast = compute_median(contrasts[is_visible])
    # On the wall of a groove, the contrast does not extend to the interior.
    sustained_contrasts = levels[-2:].min(axis=0) - levels[0]
    is_missing = is_visible & (contrasts < MAX_MISSING_CONTRAST * edge_contrast)
    if not _is_edge_clean(sustained_contrasts[is_visible], is_missing[is_visible], edge_contrast):
        return
    for ray_indices in _find_arcs(is_missing):
        flank_offsets = np.arange(1, FLANK_RAY_COUNT + 1)
        flanks = np.array([ray_indices[0] - flank_offsets, ray_indices[-1] + flank_offsets]) % len(directions)
        end_levels = np.array([face_levels[ray_indices[:MIN_RAY_COUNT]], face_levels[ray_indices[-MIN_RAY_COUNT:]]])
        flank_steps = face_levels[flanks].max(axis=1) - end_levels.min(axis=1)
        visible_steps = flank_steps[is_visible[flanks].all(axis=1)]
        if len(visible_steps) and visible_steps.min() >= MIN_FLANK_CONTRAST * edge_contrast:
            outline_directions = directions[np.r_[flanks[0, 0], ray_indices, flanks[1, 0]]]
            profiles, _ = sample_rays(frame, edge, face_side * np.arange(face_width), outline_directions)
            is_face = polarity * profiles > compute_median(face_levels[ray_indices]) + visible_steps.min() / 2
            is_face[:, : SAMPLE_DEPTHS[1]] = False
            depths = np.where(is_face.any(axis=1), is_face.argmax(axis=1), face_width)
            yield _rasterize_arc(edge, outline_directions, face_side * depths, frame.shape[1::-1])


def _is_edge_clean(contrasts: np.ndarray, is_missing: np.ndarray, edge_contrast: float) -> bool:
    """Returns whether the `contrasts` of an edge's visible rays are uniform, and near a high `edge_contrast`."""
    noise = compute_median(np.abs(np.diff(contrasts)))
    if edge_contrast < max(MIN_EDGE_CONTRAST, MIN_CONTRAST_TO_NOISE * noise):
        return False
    is_intact = contrasts > MIN_FLANK_CONTRAST * edge_contrast
    return bool(is_intact.mean() >= MIN_INTACT_FRACTION or is_intact[~is_missing].mean() >= MIN_INTACT_REMAINDER)


def _find_arcs(is_missing: np.ndarray) -> Iterator[np.ndarray]:
    """Yields the indices of each cyclic run of at least `MIN_RAY_COUNT` true values. Some value must be false."""
    if not is_missing.any():
        return
    first_intact_index = is_missing.argmin()
    transitions = np.flatnonzero(np.diff(np.roll(is_missing, -first_intact_index), prepend=False, append=False))
    for start, stop in transitions.reshape(-1, 2).tolist():
        if stop - start >= MIN_RAY_COUNT:
            yield (np.arange(start, stop) + first_intact_index) % len(is_missing)


def _rasterize_arc(edge: Ellipse, directions: np.ndarray, offsets: np.ndarray, frame_wh: tuple[int, ...]) -> Defects:
    """Returns the defect between `edge` and the points at radial `offsets` from it along the (N, 2) `directions`."""
    radial_vectors = directions @ edge.axes.T
    polygon = edge.centre + np.vstack([radial_vectors, (radial_vectors * (1 + offsets[:, None] / edge.radius))[::-1]])
    vertices = polygon.clip(0, np.subtract(frame_wh, 1)).astype(np.int32)
    x, y, width, height = cv2.boundingRect(vertices)
    outline = cv2.fillPoly(np.zeros((height, width), np.uint8), [vertices], 1, offset=(-x, -y))
    return Defects([(x, y, x + width, y + height)], [1], [0], [outline.view(bool)])


def _merge_overlapping(pieces: Defects) -> Defects:
    """Merges `pieces` whose boxes intersect, since a missing sector is found from both edges."""
    if len(pieces) < 2:
        return pieces
    boxes = to_pixel_boxes(pieces.xyxy)
    components = find_connected_components(zip(*find_intersecting_pairs(boxes, boxes), strict=True))
    xyxy, outlines = zip(*(merge_pieces(pieces, boxes, np.array(sorted(group))) for group in components), strict=True)
    return Defects(xyxy, np.ones(len(xyxy)), np.zeros(len(xyxy), int), outlines)
