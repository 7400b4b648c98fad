"""Ellipses: the images of circular edges under perspective."""

from dataclasses import dataclass

import numpy as np


def compute_unit_vectors(count: int) -> np.ndarray:
    """Returns (count, 2) unit vectors at evenly spaced angles."""
    angles = np.arange(count) * (2 * np.pi / count)
    return np.column_stack([np.cos(angles), np.sin(angles)])


@dataclass(frozen=True, eq=False)
class Ellipse:
    """The points `centre + axes @ u` for unit vectors u. The first pixel's centre is (0.5, 0.5)."""

    centre: np.ndarray
    axes: np.ndarray

    @property
    def radius(self) -> float:
        """The radius of the circle with the same area."""
        (a, b), (c, d) = self.axes.tolist()
        return abs(a * d - b * c) ** 0.5

    def is_inside(self, other: Ellipse, min_gap: float) -> bool:
        """Returns whether this ellipse lies inside the similarly shaped `other` by at least `min_gap` pixels."""
        return self.radius + float(np.hypot(*(self.centre - other.centre))) + min_gap < other.radius

    def compute_distance(self, other: Ellipse) -> float:
        """An upper bound, in pixels, on the distance between corresponding points of the two ellipses."""
        return float(np.linalg.norm(self.centre - other.centre) + np.linalg.norm(self.axes - other.axes))

    def offset_radius(self, distance: float) -> Ellipse:
        return Ellipse(self.centre, self.axes * max(1 + distance / self.radius, 1e-6))

    def scale_coordinates(self, factor_xy: np.ndarray) -> Ellipse:
        return Ellipse(self.centre * factor_xy, self.axes * factor_xy[:, None])

    def apply_harmonics(self, coefficients: np.ndarray) -> Ellipse:
        """Returns the ellipse displaced radially by `coefficients` (px) of 1, cos t, sin t, cos 2t and sin 2t."""
        dilation, x, y, stretch, shear = coefficients / self.radius
        transform = np.array([[1 + dilation + stretch, shear], [shear, 1 + dilation - stretch]])
        return Ellipse(self.centre + self.axes @ (x, y), self.axes @ transform)

    def compute_row_crossings(self, height: int) -> tuple[np.ndarray, np.ndarray]:
        """Returns the (height,) left and right x at each row's centre line; equal where the row misses the ellipse."""
        (_, xy), (_, yy) = self.axes @ self.axes.T
        y = np.arange(height) + 0.5 - self.centre[1]
        midpoints = self.centre[0] + y * (xy / yy)
        half_widths = np.sqrt(np.maximum(yy - y * y, 0)) * (self.radius**2 / yy)
        return midpoints - half_widths, midpoints + half_widths
