"""Locating the part without a reference frame, when one of its edges has the shape of the mask's border."""

from typing import NamedTuple

import cv2
import numpy as np

from tbm.imaging.io import to_grey
from tbm.masking.border import (
    HALF_LENGTH,
    MIN_EDGE_CONTRAST,
    POSITION_TOLERANCE,
    BorderEdges,
    BorderRays,
)

MIN_CONTOUR_RAYS = 16
MIN_SUPPORT = 0.6
"""The fraction of a contour's rays, in every orientation, on which an edge must agree with a match."""
MIN_VISIBLE_FRACTION = 0.5
"""The fraction of the displaced border that must lie inside the frame."""
SEARCH_SIDE = 128
"""The longer side, in pixels, of the copy of the frame that is searched for a large displacement."""

_SEARCH_MARGIN = 3
_RANSAC_SAMPLES = np.random.default_rng(0).random((48, 3))


class OutlineMatch(NamedTuple):
    """An edge that is a contour of the mask, grown by `margin` and moved by `displacement`. All are in pixels."""

    displacement: float
    margin: float
    tolerance: float

    @property
    def crosses_border(self) -> bool:
        return self.displacement > abs(self.margin) + self.tolerance


def match_outline(edges: BorderEdges, shift_xy: tuple[float, float] = (0, 0)) -> list[OutlineMatch]:
    """For each contour that an edge follows, the match nearest to it. `shift_xy` is how far the rays were moved."""
    rays = edges.rays
    matches = []
    for contour_index in np.flatnonzero(np.bincount(rays.contour_indices) >= MIN_CONTOUR_RAYS):
        on_contour = rays.contour_indices == contour_index
        offsets = np.where(edges.contrasts > 0, edges.offsets, np.nan)[:, on_contour]
        fits = [
            fit
            for polarity_offsets in offsets
            if (fit := _fit_offsets(rays.normals[on_contour], polarity_offsets)) is not None
        ]
        if fits:
            x, y, margin = min(fits, key=lambda fit: abs(fit[2])) * rays.step
            displacement = float(np.hypot(x + shift_xy[0], y + shift_xy[1]))
            matches.append(OutlineMatch(displacement, float(margin), POSITION_TOLERANCE * rays.step))
    return matches


def search_outline(frame: np.ndarray, rays: BorderRays) -> list[OutlineMatch]:
    """`match_outline` at the translation, of up to half the frame, that puts most border points near an edge."""
    shift_xy = _find_best_translation(frame, rays) if len(rays.points) >= MIN_CONTOUR_RAYS else None
    if shift_xy is None:
        return []
    points = rays.points + shift_xy
    is_visible = ((points > 0) & (points < rays.frame_wh)).all(axis=1)
    if is_visible.mean() < MIN_VISIBLE_FRACTION:
        return []
    translated_rays = BorderRays(
        rays.frame_wh, points[is_visible], rays.normals[is_visible], rays.contour_indices[is_visible]
    )
    return match_outline(BorderEdges.from_slopes(translated_rays, translated_rays.sample_slopes(frame)), shift_xy)


def _fit_offsets(normals: np.ndarray, offsets: np.ndarray) -> np.ndarray | None:
    """RANSAC fit of x, y and margin to `offsets = normals @ (x, y) + margin`. NaN marks a ray without an edge."""
    valid_indices = np.flatnonzero(~np.isnan(offsets))
    if len(valid_indices) < MIN_SUPPORT * len(offsets):
        return None
    design_matrix = np.column_stack([normals, np.ones(len(normals))])
    samples = valid_indices[(_RANSAC_SAMPLES * len(valid_indices)).astype(int)]
    samples = samples[np.abs(np.linalg.det(design_matrix[samples])) > 0.2]
    if not len(samples):
        return None
    hypotheses = np.linalg.solve(design_matrix[samples], offsets[samples, None])[..., 0]
    inliers = np.abs(hypotheses @ design_matrix.T - offsets) <= POSITION_TOLERANCE
    is_inlier = inliers[inliers.sum(axis=1).argmax()]
    # The smallest generalized eigenvalue is the support in the worst orientation: parallel grooves match only two
    # sides of a rectangle, and are no outline.
    inlier_moments = design_matrix[is_inlier].T @ design_matrix[is_inlier]
    if np.linalg.eigvalsh(inlier_moments - MIN_SUPPORT * design_matrix.T @ design_matrix).min() < 0:
        return None
    fit = np.linalg.solve(inlier_moments, design_matrix[is_inlier].T @ offsets[is_inlier])
    return fit if np.hypot(*fit[:2]) <= HALF_LENGTH else None


def _find_best_translation(frame: np.ndarray, rays: BorderRays) -> tuple[float, float] | None:
    """Generalized Hough transform on a small copy of `frame`. None if no translation matches enough rays."""
    scale = min(1, SEARCH_SIDE / max(rays.frame_wh))
    width, height = (max(1, round(side * scale)) for side in rays.frame_wh)
    preview = cv2.GaussianBlur(to_grey(cv2.resize(frame, (width, height))), (3, 3), 0)
    magnitudes = np.abs(cv2.spatialGradient(preview))
    is_edge = magnitudes.max(axis=0) >= max(4 * MIN_EDGE_CONTRAST, 0.3 * magnitudes.max())
    kernel = np.ones((2 * _SEARCH_MARGIN + 1,) * 2, np.uint8)
    padding = (height // 2, height // 2, width // 2, width // 2)
    # One map of edges for rays that run mostly along x, and one for rays that run mostly along y.
    edge_maps = [
        cv2.copyMakeBorder(
            cv2.dilate((is_edge & (2 * parallel_gradient >= normal_gradient)).view(np.uint8), kernel),
            *padding,
            cv2.BORDER_CONSTANT,
        )
        for parallel_gradient, normal_gradient in (magnitudes, magnitudes[::-1])
    ]
    corners = (rays.points * scale).astype(int).clip(0, (width - 1, height - 1))
    votes = np.zeros((height // 2 * 2 + 1, width // 2 * 2 + 1), np.uint8)
    for (x, y), axis in zip(corners.tolist(), np.abs(rays.normals).argmax(axis=1).tolist(), strict=True):
        votes += edge_maps[axis][y : y + votes.shape[0], x : x + votes.shape[1]]
    if votes.max() < MIN_VISIBLE_FRACTION * len(corners):
        return None
    x, y = cv2.minMaxLoc(cv2.blur(votes.astype(np.float32), kernel.shape))[3]
    return (x - width // 2) / scale, (y - height // 2) / scale
