"""Detection of approximately concentric, approximately circular edges.

Gradient directions give a common centre and tilt. Each edge is a peak of radial slope along rays from that centre, and
is fitted as a separate ellipse, since perspective displaces edges at different heights. Every step counts rays rather
than grey levels, which makes the fit robust to shading, chips and glare.
"""

from typing import NamedTuple

import cv2
import numpy as np

from tbm.imaging.io import to_grey
from tbm.masking.definition import MIN_CONTRAST
from tbm.masking.ellipse import Ellipse, compute_unit_vectors

RAY_COUNT = 96
MIN_VISIBLE_FRACTION = 0.4
"""The minimum fraction of an edge that lies inside the frame."""
MIN_SUPPORT = 0.6
"""The minimum fraction of the visible edge that has a radial gradient."""
MIN_RADIUS = 8
"""In preview pixels."""
MIN_CONTRAST_RATIO = 0.15
"""A circle below this fraction of the strongest edge's contrast is discarded as a machining mark."""
MIN_NEIGHBOUR_CONTRAST = 0.3
"""Minimum contrast of a single-polarity edge, as a fraction of the contrast of the edge next to it."""
MIN_NEIGHBOUR_SUPPORT = 0.5
"""Minimum fraction of a single-polarity edge's visible length that has that contrast."""

_DIRECTIONS = compute_unit_vectors(RAY_COUNT)
_COS, _SIN = _DIRECTIONS.T
_HARMONICS = np.column_stack([np.ones(RAY_COUNT), _COS, _SIN, _COS**2 - _SIN**2, 2 * _COS * _SIN])
_DAMPING = np.diag([0.01, 0.1, 0.1, 0.1, 0.1])  # regularizes coefficients that a short arc cannot determine
_MAX_INLIER_RESIDUAL = 0.5
_OUTSIDE_ARCS = compute_unit_vectors(12) @ _DIRECTIONS.T < 0.5  # (12, RAYS): each row leaves out 120 degrees

# Candidate centre offsets, and the radial displacement that each causes along the voting rays.
_VOTING_DIRECTIONS = compute_unit_vectors(48)
_SEARCH_RADIUS = 6
_CENTRE_OFFSETS = (
    np.argwhere(
        np.hypot(*np.ogrid[-_SEARCH_RADIUS : _SEARCH_RADIUS + 1, -_SEARCH_RADIUS : _SEARCH_RADIUS + 1])
        <= _SEARCH_RADIUS
    )
    - _SEARCH_RADIUS
)
_RADIAL_OFFSETS = np.rint(_CENTRE_OFFSETS @ _VOTING_DIRECTIONS.T).astype(int) + _SEARCH_RADIUS
# On a half ring, translation and radius are nearly collinear, so smaller offsets are preferred.
_OFFSET_PRIOR = (1 - 0.015 * np.hypot(*_CENTRE_OFFSETS.T)).astype(np.float32)[:, None]
_RANDOM_SAMPLES = np.random.default_rng(0).random(400)

Gradient = tuple[np.ndarray, np.ndarray]


class Edge(NamedTuple):
    ellipse: Ellipse
    visible_fraction: float
    """The fraction of rays that intersect the ellipse inside the frame."""
    support: float
    """The fraction of the visible rays that have a gradient normal to the ellipse."""
    contrast: float
    """The median change in grey level over two pixels across it."""


def find_edges(preview: np.ndarray) -> list[Edge]:
    """Returns the circular edges of the grey image `preview`, sorted by ascending radius."""
    gradient = cv2.spatialGradient(preview)
    unit_ellipse = _estimate_unit_ellipse(*gradient)
    edges = _find_concentric_edges(unit_ellipse, preview, gradient) if unit_ellipse else []
    if any(edge.visible_fraction < 0.9 for edge in edges):
        # The gradients of a partial ring give an imprecise shape, so repeat with that of the most complete edge.
        best_ellipse = max(
            edges, key=lambda edge: edge.visible_fraction**2 * edge.support * edge.ellipse.radius
        ).ellipse
        best_ellipse, _ = refine_ellipse(
            preview, best_ellipse, 3 * _SEARCH_RADIUS, MIN_CONTRAST
        )  # A search radius that includes a short, disconnected arc.
        edges = _find_concentric_edges(best_ellipse.offset_radius(1 - best_ellipse.radius), preview, gradient)
    return edges


def _find_concentric_edges(unit_ellipse: Ellipse, preview: np.ndarray, gradient: Gradient) -> list[Edge]:
    """Returns the edges that are approximately scaled copies of `unit_ellipse`, which has radius 1."""
    radii = np.arange(MIN_RADIUS - _SEARCH_RADIUS, max(preview.shape) * 3 // 4 + 3 * _SEARCH_RADIUS)
    slopes, is_visible = _sample_slopes(preview, unit_ellipse, radii - 1, _VOTING_DIRECTIONS)
    min_slope = max(3.0, 2.5 * compute_median(slopes[is_visible]), 0.05 * float(slopes.max()))

    # Votes saturate with the slope, so a complete low-contrast edge outscores a short high-contrast arc.
    votes = (slopes / (slopes + 2 * min_slope) * 255).astype(np.uint8)
    windows = np.lib.stride_tricks.sliding_window_view(votes, len(radii) - 2 * _SEARCH_RADIUS, axis=1)
    vote_sums = (
        windows[np.arange(len(_VOTING_DIRECTIONS)), _RADIAL_OFFSETS].sum(axis=1, dtype=np.uint16) * _OFFSET_PRIOR
    )
    visible_counts = np.maximum(
        is_visible.sum(axis=0)[_SEARCH_RADIUS:-_SEARCH_RADIUS], MIN_VISIBLE_FRACTION * len(_VOTING_DIRECTIONS)
    )
    profile = vote_sums.max(axis=0) / visible_counts / 255
    peak_indices = np.flatnonzero((profile == cv2.dilate(profile[None], np.ones((1, 7)))[0]) & (profile > 0.26))

    edges = []
    for peak_index in peak_indices:
        centre = unit_ellipse.centre + unit_ellipse.axes @ _CENTRE_OFFSETS[vote_sums[:, peak_index].argmax()]
        ellipse, points = refine_ellipse(
            preview, Ellipse(centre, unit_ellipse.axes * radii[peak_index + _SEARCH_RADIUS]), 4, min_slope
        )
        edges.append(_score_edge(ellipse, points, gradient, min_slope))
    edges = [edge for edge in edges if edge.support >= MIN_SUPPORT]
    min_contrast = max([MIN_CONTRAST] + [MIN_CONTRAST_RATIO * edge.contrast for edge in edges])
    return sorted((edge for edge in edges if edge.contrast >= min_contrast), key=lambda edge: edge.ellipse.radius)


def fit_single_polarity_edges(preview: np.ndarray, edge: Edge) -> list[tuple[Ellipse, int]]:
    """The rising and the falling edge next to `edge`, with their polarities, if supported and distinct from it.

    `find_edges` ignores polarity, so on a narrow groove its ellipse can run along one wall and then the other.
    """
    min_slope = max(MIN_CONTRAST, MIN_NEIGHBOUR_CONTRAST * edge.contrast)

    def measure_support(ellipse: Ellipse, search_radius: int, polarity: int) -> float:
        slopes, is_visible = _sample_slopes(
            preview, ellipse, np.arange(-search_radius, search_radius + 1), _DIRECTIONS, polarity
        )
        return np.count_nonzero(slopes.max(axis=1) >= min_slope) / max(int(is_visible[:, search_radius].sum()), 1)

    polarities = [
        polarity
        for polarity in (1, -1)
        if measure_support(edge.ellipse, _SEARCH_RADIUS, polarity) >= MIN_NEIGHBOUR_SUPPORT
    ]
    if len(polarities) == 1 and measure_support(edge.ellipse, 0, polarities[0]) > 0.95:
        return []
    fits = []
    for polarity in polarities:
        ellipse, points = refine_ellipse(preview, edge.ellipse, _SEARCH_RADIUS, min_slope, polarity)
        if (
            ellipse.compute_distance(edge.ellipse) < 0.5
            or measure_support(ellipse, 1, polarity) < MIN_NEIGHBOUR_SUPPORT
        ):
            continue
        if _score_edge(ellipse, points, cv2.spatialGradient(preview), min_slope).support >= MIN_NEIGHBOUR_SUPPORT:
            fits.append((ellipse, polarity))
    return fits


def refit_without_arc(image: np.ndarray, ellipse: Ellipse, search_radius: int, min_slope: float) -> list[Ellipse]:
    """A fit that ignores a third of the edge, if clearly more rays agree with it than with `ellipse`; else nothing.

    A long, shallow break can bias `refine_ellipse` into the face. `search_radius` is in pixels.
    """
    slopes, _ = _sample_slopes(image, ellipse, np.arange(-search_radius, search_radius + 1), _DIRECTIONS)
    # The centroid of the slopes around the steepest one locates the edge to a fraction of a pixel.
    columns = np.arange(slopes.shape[1])
    peaks = np.where(np.abs(columns - slopes.argmax(axis=1)[:, None]) <= 1, slopes, 0)
    offsets = peaks @ columns / np.maximum(peaks.sum(axis=1), 1) - search_radius
    has_edge = slopes.max(axis=1) >= min_slope
    min_inlier_count = np.count_nonzero(has_edge & (np.abs(offsets) <= _MAX_INLIER_RESIDUAL)) + RAY_COUNT // 16
    if has_edge.sum() < min_inlier_count:
        return []
    weights = (_OUTSIDE_ARCS & has_edge).astype(float)
    for _ in range(3):
        weighted_design = _HARMONICS.T * weights[:, None]
        coefficients = np.linalg.solve(weighted_design @ _HARMONICS + _DAMPING, weighted_design @ offsets[:, None])[
            ..., 0
        ]
        residuals = coefficients @ _HARMONICS.T - offsets
        weights = (_OUTSIDE_ARCS & has_edge) / (1 + residuals**2)
    inlier_counts = (has_edge & (np.abs(residuals) <= _MAX_INLIER_RESIDUAL)).sum(axis=1)
    return (
        [ellipse.apply_harmonics(coefficients[inlier_counts.argmax()])]
        if inlier_counts.max() >= min_inlier_count
        else []
    )


def refine_ellipse(
    image: np.ndarray, ellipse: Ellipse, search_radius: int, min_slope: float, polarity: int = 0
) -> tuple[Ellipse, np.ndarray]:
    """Fits an ellipse to the slope peaks of at least `min_slope` within about `search_radius` pixels of `ellipse`.

    Returns the fit and the (RAY_COUNT, 2) peak positions. `polarity` is 1 for slopes that rise outward, -1 for slopes
    that fall, and 0 for both.
    """
    offsets = np.arange(-search_radius, search_radius + 1)
    ray_indices = np.arange(RAY_COUNT)
    for _ in range(4):
        slopes, is_visible = _sample_slopes(image, ellipse, offsets, _DIRECTIONS, polarity)
        # Ignore rays that leave the image near the edge: their peak belongs to another feature.
        slopes[~is_visible[:, search_radius // 2 : -(search_radius // 2)].all(axis=1)] = 0
        coefficients = np.zeros(5)
        fitted_offsets = np.zeros(RAY_COUNT)
        for kernel_width in (search_radius, search_radius / 2, max(search_radius / 4, 1.5)):
            proximity_weights = 1 / (1 + ((offsets - fitted_offsets[:, None]) / kernel_width) ** 2)
            peak_indices = (slopes * proximity_weights).argmax(axis=1)
            weighted_design = _HARMONICS.T * (
                (slopes[ray_indices, peak_indices] >= min_slope) * proximity_weights[ray_indices, peak_indices] ** 3
            )
            coefficients = coefficients + _solve_linear_system(
                weighted_design @ _HARMONICS + _DAMPING, weighted_design @ (offsets[peak_indices] - fitted_offsets)
            )
            fitted_offsets = _HARMONICS @ coefficients
        clipped_offsets = offsets[peak_indices].clip(fitted_offsets - kernel_width, fitted_offsets + kernel_width)
        points = ellipse.centre + (_DIRECTIONS @ ellipse.axes.T) * (1 + clipped_offsets[:, None] / ellipse.radius)
        ellipse = ellipse.apply_harmonics(coefficients)
        # After a large update the edge may have been outside the search radius of some rays, so resample.
        if np.abs(fitted_offsets).max() < max(2, 0.25 * search_radius):
            break
    return ellipse, points


def _score_edge(ellipse: Ellipse, points: np.ndarray, gradient: Gradient, min_slope: float) -> Edge:
    """Computes support and contrast from the gradients at `points`. Only normal gradients count, to exclude texture."""
    is_visible = ((points >= 1) & (points < np.subtract(gradient[0].shape[::-1], 1))).all(axis=1)
    x, y = points[is_visible].T.astype(int)
    gx, gy = (component[y, x] / 4 for component in gradient)
    tx, ty = ellipse.axes @ (-_SIN[is_visible], _COS[is_visible])
    tangent_length = np.hypot(tx, ty)
    normal_gradient = np.abs(gx * ty - gy * tx) / tangent_length
    tangential_gradient = np.abs(gx * tx + gy * ty) / tangent_length
    support = np.count_nonzero(normal_gradient >= np.maximum(min_slope, 3 * tangential_gradient)) / max(
        len(x), MIN_VISIBLE_FRACTION * RAY_COUNT
    )
    return Edge(ellipse, len(x) / RAY_COUNT, float(support), compute_median(normal_gradient))


def measure_band_intensity(image: np.ndarray, inner: Ellipse, outer: Ellipse) -> float:
    """Returns the median grey level of `image` midway between `inner` and `outer`."""
    mid_ellipse = Ellipse((inner.centre + outer.centre) / 2, (inner.axes + outer.axes) / 2)
    intensities, is_in_image = sample_rays(image, mid_ellipse, np.zeros(1), _DIRECTIONS)
    return compute_median(intensities[is_in_image])


def sample_rays(
    image: np.ndarray, ellipse: Ellipse, offsets: np.ndarray, directions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Returns (rays, offsets) grey levels at radial `offsets` from `ellipse`, and which of them lie inside `image`."""
    radial_scales = (offsets / ellipse.radius + 1).astype(np.float32)
    radial_vectors = (ellipse.axes @ directions.T).astype(np.float32)
    x, y = radial_vectors[:, :, None] * radial_scales + (ellipse.centre - 0.5).astype(np.float32)[:, None, None]
    is_in_image = (x >= 0) & (y >= 0) & (x <= image.shape[1] - 1) & (y <= image.shape[0] - 1)
    return to_grey(cv2.remap(image, x, y, cv2.INTER_LINEAR)), is_in_image


def _sample_slopes(
    image: np.ndarray, ellipse: Ellipse, offsets: np.ndarray, directions: np.ndarray, polarity: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """As `sample_rays` at consecutive offsets, but the magnitude of the slopes that have `polarity` (0 for both)."""
    intensities, is_in_image = sample_rays(image, ellipse, np.arange(offsets[0] - 1, offsets[-1] + 2), directions)
    is_visible = is_in_image[:, 2:] & is_in_image[:, :-2]
    slopes = intensities[:, 2:].astype(np.float32) - intensities[:, :-2]
    magnitudes = np.maximum(polarity * slopes, 0) if polarity else np.abs(slopes)
    return np.where(is_visible, magnitudes, 0), is_visible


def compute_median(values: np.ndarray) -> float:
    """Returns the upper median of `values`, or 0 if it is empty."""
    return float(np.sort(values)[len(values) // 2]) if len(values) else 0.0


def _solve_linear_system(matrix: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """Solves `matrix @ x = vector` with OpenCV: call overhead dominates at this size, and NumPy's is higher."""
    return cv2.solve(matrix, vector[:, None].astype(float))[1][:, 0]


def _estimate_unit_ellipse(gx: np.ndarray, gy: np.ndarray) -> Ellipse | None:
    """Returns the ellipse of radius 1 whose scaled copies fit most edges of the gradients `gx`, `gy`, or None."""
    canny_threshold = max(12.0, 0.15 * cv2.norm(gx, cv2.NORM_INF))
    edge_indices = np.flatnonzero(cv2.Canny(gx, gy, canny_threshold / 2, canny_threshold).view(bool))
    if len(edge_indices) < 40:
        return None
    edge_indices = edge_indices[(_RANDOM_SAMPLES * len(edge_indices)).astype(int)]
    y, x = np.add(np.divmod(edge_indices, gx.shape[1]), 0.5).astype(np.float32)
    nx = gx.flat[edge_indices].astype(np.float32)
    ny = gy.flat[edge_indices].astype(np.float32)
    nx, ny = (nx, ny) / np.hypot(nx, ny)

    # RANSAC: the normals of two points on concentric circles intersect at the centre.
    moment = x * ny - y * nx
    first_sample = slice(0, 120)
    second_sample = slice(120, 240)
    determinants = nx[first_sample] * ny[second_sample] - ny[first_sample] * nx[second_sample]
    determinants[np.abs(determinants) < 0.2] = np.inf  # Nearly parallel normals are ill-conditioned.
    cx = (nx[first_sample] * moment[second_sample] - moment[first_sample] * nx[second_sample]) / determinants
    cy = (ny[first_sample] * moment[second_sample] - moment[first_sample] * ny[second_sample]) / determinants
    distances = np.abs(moment - cx[:, None] * ny + cy[:, None] * nx)
    best_index = np.minimum(distances, max(gx.shape) / 40).sum(axis=1).argmin()
    x = x - cx[best_index]
    y = y - cy[best_index]

    # On the ellipses (p - c)' Q (p - c) = r * r the normal is parallel to Q (p - c), which is linear in Q and Q c.
    design_matrix = np.column_stack([x * ny + y * nx, y * ny - x * nx, -ny, nx]) / (np.hypot(x, y)[:, None] + 1)
    angles = (y * nx - x * ny) / (np.hypot(x, y) + 1)
    solution = np.zeros(4)
    for kernel_width in (0.2, 0.15, 0.1, 0.1, 0.07):
        weighted_design = design_matrix.T / (1 + ((design_matrix @ solution - angles) / kernel_width) ** 2) ** 2
        solution = _solve_linear_system(
            weighted_design @ design_matrix + np.diag([0.5, 0.5, 1e-6, 1e-6]), weighted_design @ angles
        )
    stretch, shear = solution[:2]
    if np.hypot(stretch, shear) > 0.35:
        return None
    quadratic_form = np.array([[1 + stretch, shear], [shear, 1 - stretch]])
    axes = np.linalg.cholesky(np.linalg.inv(quadratic_form))
    return Ellipse(
        _solve_linear_system(quadratic_form, solution[2:]) + np.array([cx[best_index], cy[best_index]]),
        axes / np.sqrt(np.linalg.det(axes)),
    )
