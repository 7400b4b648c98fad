"""The region of interest of one frame."""

from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from tbm.structures.boxes import Box, to_pixel_boxes
from tbm.structures.defects import Defects


class Ring(NamedTuple):
    """A ring's edges in frame pixels, without the allowance. A tilted edge's radius is that of a circle of its area."""

    centre_xy: tuple[float, float]
    inner_radius: float
    outer_radius: float

    def __str__(self) -> str:
        x, y = self.centre_xy
        return f"centre ({x:.1f}, {y:.1f}), radii {self.inner_radius:.1f} and {self.outer_radius:.1f} px"


@dataclass(frozen=True, eq=False)
class Region:
    """A run-length encoded set of pixels. It is exact, and its size is independent of the frame's width.

    runs  (K, 3) integers y, x0, x1 with x0 < x1, in row-major order and not overlapping; x1 is excluded
    ring  the best-fitting ring, for a ring mask
    measure_ranges  minimum and maximum of each measure over the candidate rings that the region covers
    border_edges  the `tbm.masking.border.BorderEdges` of a drawn or fixed mask; opaque outside that package
    missing_material  the chips and missing sectors along the edges of a fitted ring, each with label 0
    """

    runs: np.ndarray
    ring: Ring | None = None
    measure_ranges: dict[str, tuple[float, float]] = field(default_factory=dict)
    border_edges: object | None = None
    missing_material: Defects = field(default_factory=Defects)

    @staticmethod
    def from_pixels(pixels: np.ndarray) -> Region:
        y, x = np.divmod(np.flatnonzero(np.diff(pixels, prepend=False, append=False)), pixels.shape[1] + 1)
        return Region(np.column_stack([y[::2], x[::2], x[1::2]]))

    @staticmethod
    def from_crossings(x: np.ndarray, width: int, ring: Ring | None = None) -> Region:
        """Builds a region from `x`: the (height, 2n) ascending coordinates at which each row crosses a boundary."""
        spans = np.ceil(x - 0.5).clip(0, width).astype(np.int32).reshape(-1, 2)
        y = np.arange(len(x), dtype=np.int32).repeat(x.shape[1] // 2)
        return Region(np.column_stack([y, spans]).compress(spans[:, 0] < spans[:, 1], axis=0), ring)

    @property
    def area(self) -> int:
        return int((self.runs[:, 2] - self.runs[:, 1]).sum())

    @property
    def box(self) -> Box:
        top, bottom = self.runs[[0, -1], 0].tolist()
        return int(self.runs[:, 1].min()), top, int(self.runs[:, 2].max()), bottom + 1

    def intersects_box(self, box: Box) -> bool:
        return len(self._clip_runs(box)[0]) > 0

    def rasterize_window(self, box: Box) -> np.ndarray:
        """Returns the (H, W) boolean bitmap of the region within `box`, which may extend beyond the frame."""
        left, top, right, bottom = box
        width = right - left
        height = bottom - top
        y, x0, x1 = self._clip_runs(box)
        transitions = (np.column_stack([x0, x1]) - left + (y[:, None].astype(np.int64) - top) * width).ravel()
        run_lengths = np.diff(transitions, prepend=0, append=width * height)
        return (np.arange(len(run_lengths)) % 2 == 1).repeat(run_lengths).reshape(height, width)

    def intersects_defects(self, defects: Defects) -> np.ndarray:
        """Returns (N,) booleans: whether each defect's outline, or its box if it has none, intersects the region."""
        boxes = to_pixel_boxes(defects.xyxy).tolist()
        return np.array(
            [
                self.intersects_box(box) and (outline is None or (self.rasterize_window(box) & outline).any())
                for box, outline in zip(boxes, defects.outlines, strict=True)
            ],
            bool,
        )

    def find_contours(self) -> list[np.ndarray]:
        """Returns the closed outer and hole contours, each (K, 2) x, y in frame pixels."""
        left, top, *_ = box = self.box
        pixels = self.rasterize_window(box).view(np.uint8)
        contours, _ = cv2.findContours(pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top))
        return [contour[:, 0] for contour in contours]

    def _clip_runs(self, box: Box) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Returns y, x0 and x1 of the runs that intersect `box`, clipped to it."""
        left, top, right, bottom = box
        start_index, stop_index = self.runs[:, 0].searchsorted(np.array([top, bottom], self.runs.dtype))
        y, x0, x1 = self.runs[start_index:stop_index].T
        x0 = np.maximum(x0, left)
        x1 = np.minimum(x1, right)
        is_nonempty = x0 < x1
        return y[is_nonempty], x0[is_nonempty], x1[is_nonempty]
