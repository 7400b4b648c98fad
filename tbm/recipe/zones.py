"""Zones: the areas of a part to which a rule can be restricted."""

from dataclasses import dataclass

import numpy as np

from tbm.errors import FrameError
from tbm.masking import DrawnMask
from tbm.recipe.measurement import Geometry
from tbm.structures.region import Region


@dataclass(frozen=True)
class RadialZone:
    """An annulus around the ring centre of each frame."""

    min_radius_mm: float
    max_radius_mm: float

    def contains_points(self, points: np.ndarray, geometry: Geometry) -> np.ndarray:
        """Returns (K,) booleans: which of the (K, 2) x, y pixel coordinates `points` lie in the zone."""
        radii = np.hypot(*geometry.to_ring_coordinates(points + 0.5).T)
        return (self.min_radius_mm <= radii) & (radii <= self.max_radius_mm)


class DrawnZone(DrawnMask):
    """A fixed set of pixels, in the file formats of a drawn mask."""

    def check_size(self, name: str, frame_wh: tuple[int, int]) -> None:
        height, width = self._decoded_mask[0]
        if (width, height) != frame_wh:
            raise FrameError(
                f'the zone "{name}" was drawn for {width}x{height} frames, but this one is {frame_wh[0]}x{frame_wh[1]}'
            )

    def contains_points(self, points: np.ndarray, geometry: Geometry) -> np.ndarray:
        return region_contains_points(self._decoded_mask[1], points)


Zone = RadialZone | DrawnZone


def region_contains_points(region: Region, points: np.ndarray) -> np.ndarray:
    """Returns (K,) booleans: which of the (K, 2) x, y pixel coordinates `points` lie in `region`."""
    top_left = points.min(axis=0)
    bottom_right = points.max(axis=0) + 1
    x, y = (points - top_left).T
    return region.rasterize_window((*top_left.tolist(), *bottom_right.tolist()))[y, x]
