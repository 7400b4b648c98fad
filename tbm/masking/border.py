"""Sampling a frame along rays that cross a mask's border at right angles."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np

from tbm.imaging.io import to_grey

RAY_COUNT = 128
HALF_LENGTH = 64
"""A ray extends this many steps to each side of the border."""
POSITION_TOLERANCE = 2
"""Steps by which an edge may cross the border."""
MIN_EDGE_CONTRAST = 12
"""In grey levels."""
POLARITIES = np.array([1, -1])
"""Brighter and darker toward the outside of the mask."""

_SLOPE_SPAN = 4
_LATERAL_OFFSETS = np.array([-1.5, 0, 1.5], np.float32)
OFFSETS = np.arange(-HALF_LENGTH, HALF_LENGTH + 1)
"""The distance, in steps, of each column of `BorderRays.sample_slopes` from a ray's centre."""


@dataclass(frozen=True, eq=False)
class BorderRays:
    """(N, 2) border points and outward unit normals, x and y, and the (N,) index of each point's contour.

    `centre_offsets` is how many steps outside the border each ray's centre lies: (N, 1), or one value for all.
    """

    frame_wh: tuple[int, int]
    points: np.ndarray
    normals: np.ndarray
    contour_indices: np.ndarray
    centre_offsets: np.ndarray | int = 0

    @classmethod
    def from_contours(cls, contours: list[np.ndarray], frame_wh: tuple[int, int]) -> Self:
        """Up to `RAY_COUNT` evenly spaced rays on `contours`, except where those follow the frame's sides."""
        step = compute_step(frame_wh)
        lengths = np.array([cv2.arcLength(contour, True) for contour in contours])
        ray_counts = (lengths / max(lengths.sum() / RAY_COUNT, 2 * step)).astype(int)
        contour_tables = [np.empty((0, 5))]
        for index in np.flatnonzero(ray_counts):
            corners = np.vstack([contours[index], contours[index][:1]]) + 0.5
            corner_distances = np.cumulative_sum(np.hypot(*np.diff(corners, axis=0).T), include_initial=True)
            distances = (np.arange(ray_counts[index]) + 0.5) * lengths[index] / ray_counts[index]
            distances = (distances + step * np.array([[-5], [0], [5]])) % lengths[index]
            x, y = (np.interp(distances, corner_distances, coordinates) for coordinates in corners.T)
            # OpenCV traces outer borders and holes in opposite directions, so this normal always points outward.
            angles = np.arctan2(x[2] - x[0], y[0] - y[2])
            contour_tables.append(
                np.column_stack([x[1], y[1], np.cos(angles), np.sin(angles), np.full(len(angles), index)])
            )
        table = np.vstack(contour_tables)
        table = table[((table[:, :2] > 2 * step) & (table[:, :2] < np.subtract(frame_wh, 2 * step))).all(axis=1)]
        return cls(frame_wh, table[:, :2], table[:, 2:4], table[:, 4].astype(int))

    @property
    def step(self) -> float:
        return compute_step(self.frame_wh)

    @cached_property
    def offsets(self) -> np.ndarray:
        """(N, len(OFFSETS)) distances, in steps, of the slopes from the border. Positive is outside the mask."""
        return np.broadcast_to(OFFSETS + self.centre_offsets, (len(self.points), len(OFFSETS))).astype(np.float32)

    def sample_slopes(self, frame: np.ndarray) -> np.ndarray:
        """(N, len(OFFSETS)) outward changes in grey level, 0 outside the uint8 grey or RGB `frame`."""
        indices, is_visible = self._sample_indices
        samples = to_grey(frame.reshape(-1, *frame.shape[2:]).take(indices, axis=0))
        profiles = samples.reshape(len(_LATERAL_OFFSETS), len(self.points), -1).mean(axis=0, dtype=np.float32)
        profiles = cv2.blur(profiles, (3, 1))
        return np.where(is_visible, profiles[:, _SLOPE_SPAN:] - profiles[:, :-_SLOPE_SPAN], 0)

    @cached_property
    def _sample_indices(self) -> tuple[np.ndarray, np.ndarray]:
        """Flat pixel indices, one row for each lateral offset of each ray, and which slopes lie inside the frame."""
        width, height = self.frame_wh
        offsets = np.arange(-HALF_LENGTH - _SLOPE_SPAN // 2, HALF_LENGTH + _SLOPE_SPAN // 2 + 1, dtype=np.float32)
        centres = self.points + self.normals * self.step * self.centre_offsets
        point_x, point_y = centres.astype(np.float32).T[:, :, None]
        step_x, step_y = (self.normals * self.step).astype(np.float32).T[:, :, None]
        x = point_x + step_x * offsets - step_y * _LATERAL_OFFSETS[:, None, None]
        y = point_y + step_y * offsets + step_x * _LATERAL_OFFSETS[:, None, None]
        is_in_frame = (x[1] >= 0) & (x[1] < width) & (y[1] >= 0) & (y[1] < height)
        indices = y.clip(0, height - 1).astype(np.intp) * width + x.clip(0, width - 1).astype(np.intp)
        return indices.reshape(-1, len(offsets)), is_in_frame[:, _SLOPE_SPAN:] & is_in_frame[:, :-_SLOPE_SPAN]


@dataclass(frozen=True, eq=False)
class BorderEdges:
    """The most prominent edge of each of `POLARITIES` on each ray: (2, N) offsets in steps, and contrasts.

    A contrast is in grey levels, and 0 where the ray has no such edge.
    """

    rays: BorderRays
    offsets: np.ndarray
    contrasts: np.ndarray

    @classmethod
    def from_slopes(cls, rays: BorderRays, slopes: np.ndarray) -> Self:
        peaks = find_slope_peaks(slopes)
        peak_indices = compute_prominence(peaks, rays.offsets).argmax(axis=2)
        contrasts = np.take_along_axis(peaks, peak_indices[..., None], axis=2)[..., 0]
        return cls(rays, rays.offsets[np.arange(len(slopes)), peak_indices], contrasts)


def compute_step(frame_wh: tuple[int, int]) -> float:
    """The distance in pixels between samples on a ray: 3.7 in a 2448x2048 frame."""
    return max(1.0, (frame_wh[0] * frame_wh[1]) ** 0.5 / 600)


def compute_prominence(contrasts: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Contrast, discounted by distance from the border: a near edge is the likeliest to belong to the part."""
    return contrasts / (1 + np.abs(offsets) / 32)


def find_slope_peaks(slopes: np.ndarray) -> np.ndarray:
    """(2, N, len(OFFSETS)) magnitudes of the local maxima of each polarity that exceed the texture, and 0 elsewhere."""
    min_contrast = max(MIN_EDGE_CONTRAST, 6 * float(np.median(np.abs(slopes[:, ::8]))))
    signed_slopes = np.vstack([slopes, -slopes])
    is_peak = (signed_slopes >= min_contrast) & (signed_slopes == cv2.dilate(signed_slopes, np.ones((1, 5), np.uint8)))
    return np.where(is_peak, signed_slopes, 0).reshape(2, *slopes.shape)
