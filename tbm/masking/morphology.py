"""The morphology mask: threshold, clean up, close, and fill the part's outline.

The paper stops at closing. That excludes large dark defects and edge chips from the mask,
so here the region is the convex hull of the part.
"""

from typing import Literal

import cv2
import numpy as np
from pydantic import Field, PositiveFloat

from tbm.errors import FrameError
from tbm.masking.definition import MIN_CONTRAST, RANGE_TOLERANCES, MaskDefinition, create_preview
from tbm.structures.region import Region

MIN_AREA_FRACTION = 0.02
"""The minimum area of the part, as a fraction of the frame."""
MIN_COMPONENT_AREA_RATIO = 0.05
"""Connected components below this fraction of the largest one's area are discarded."""
MIN_SHARP_FRACTION = 0.85
"""The minimum fraction of the part's outline that is a step edge rather than a shading gradient."""

_KERNEL_3X3, _KERNEL_5X5, _KERNEL_13X13 = (np.ones((side, side), np.uint8) for side in (3, 5, 13))
_CORNER_OFFSETS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])


class MorphologyMask(MaskDefinition):
    """One part that is brighter or darker than its background."""

    kind: Literal["morphology"] = "morphology"
    part: Literal["auto", "bright", "dark"] = "auto"
    threshold: int | None = Field(default=None, gt=0, lt=255)
    """The grey level between part and background. By default it is found in each frame."""
    area: PositiveFloat | None = None
    """The region's approximate area in pixels. A frame outside `RANGE_TOLERANCES["area"]` of it is rejected."""
    allowance: float = Field(default=2, ge=0)
    """Pixels inspected beyond the part's edge."""

    def _locate_region(self, frame: np.ndarray) -> Region:
        preview, preview_scale = create_preview(frame)
        initial_threshold = self.threshold or cv2.threshold(preview, 0, 1, cv2.THRESH_OTSU)[0]
        if self.part == "dark" or (self.part == "auto" and _is_part_dark(preview > initial_threshold)):
            preview = 255 - preview
            initial_threshold = 254 - initial_threshold
        hull = (
            _compute_convex_hull(_find_foreground_boundary(preview, initial_threshold))
            if self.threshold
            else _find_sharp_hull(preview, initial_threshold)
        )
        if cv2.contourArea(hull) < MIN_AREA_FRACTION * preview.size:
            raise FrameError(f"no part found: nothing that stands out covers {MIN_AREA_FRACTION:.0%} of the frame")
        # The true edge lies up to a preview pixel beyond the middle of the last one on the part.
        corners = (hull[:, None] + 0.5) * preview_scale + _CORNER_OFFSETS * (1.5 * preview_scale + self.allowance)
        region = _rasterize_hull(_compute_convex_hull(corners.reshape(-1, 2).astype(np.float32)), *frame.shape[:2])
        if self.area and abs(region.area / self.area - 1) > RANGE_TOLERANCES["area"]:
            raise FrameError(f"the mask's area is {region.area:,} px, but its definition says about {self.area:,.0f}")
        return region


def _is_part_dark(is_bright: np.ndarray) -> bool:
    """Returns whether the part is the dark class. The background is the class that is overrepresented at the border."""
    border_excess = (
        np.concatenate([is_bright[0], is_bright[-1], is_bright[:, 0], is_bright[:, -1]]).mean() - is_bright.mean()
    )
    if abs(border_excess) < MIN_AREA_FRACTION:
        raise FrameError(
            'no part found: it is unclear which is part and which background. Set part = "bright" or "dark" in a mask '
            "definition or, if the part fills the frame, use no mask."
        )
    return bool(border_excess > 0)


def _find_sharp_hull(preview: np.ndarray, initial_threshold: float) -> np.ndarray:
    """Returns the convex hull at the highest threshold, up to `initial_threshold`, whose outline is a step edge."""
    background_mean, part_mean = (
        cv2.mean(preview, selection.view(np.uint8))[0]
        for selection in (preview <= initial_threshold, preview > initial_threshold)
    )
    smoothed = cv2.medianBlur(preview, 5)
    gradient = cv2.morphologyEx(smoothed, cv2.MORPH_GRADIENT, _KERNEL_5X5)
    min_gradient = max(MIN_CONTRAST, 0.12 * (part_mean - background_mean))
    # At a step edge the 5x5 gradient is at least half of the 13x13 gradient; on a shading ramp it is less.
    is_sharp = (gradient >= min_gradient) & (
        gradient >= cv2.morphologyEx(smoothed, cv2.MORPH_GRADIENT, _KERNEL_13X13) // 2
    )
    for threshold in np.linspace(initial_threshold, background_mean, 6, endpoint=False):
        outline = _find_foreground_boundary(preview, threshold)
        hull = _compute_convex_hull(outline)
        hull_border = cv2.polylines(np.zeros_like(preview), [hull], True, 1, 3)
        hull_border[[0, -1]] = hull_border[:, [0, -1]] = 0
        x, y = outline.T
        border_sharpness = is_sharp[y, x][hull_border[y, x] > 0]
        if len(border_sharpness) and border_sharpness.mean() >= MIN_SHARP_FRACTION:
            return _extend_hull(hull, preview, 0.3 * (part_mean - background_mean))
    raise FrameError(
        "no part found: nothing has a sharp outline against a background. Set a threshold in a mask definition or, "
        "if the part fills the frame, use no mask."
    )


def _extend_hull(hull: np.ndarray, preview: np.ndarray, min_contrast: float) -> np.ndarray:
    """Extends `hull` to long edges of `min_contrast` outside it, which can bound surface of background intensity."""
    edges = (cv2.morphologyEx(preview, cv2.MORPH_GRADIENT, _KERNEL_3X3) >= max(min_contrast, 2 * MIN_CONTRAST)).view(
        np.uint8
    )
    cv2.polylines(cv2.fillConvexPoly(edges, hull, 0), [hull], True, 0, 7)
    contours, _ = cv2.findContours(edges, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    long_contours = [
        contour[:, 0] for contour in contours if max(cv2.boundingRect(contour)[2:]) >= max(preview.shape) / 3
    ]
    return _compute_convex_hull(np.vstack([hull, *long_contours]))


def _find_foreground_boundary(preview: np.ndarray, threshold: float) -> np.ndarray:
    """Returns the (K, 2) x, y contour points of the large components above `threshold`."""
    foreground = cv2.morphologyEx((preview > threshold).view(np.uint8), cv2.MORPH_OPEN, _KERNEL_3X3)
    foreground = cv2.morphologyEx(foreground, cv2.MORPH_CLOSE, _KERNEL_5X5)
    contours, _ = cv2.findContours(foreground, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not contours:
        raise FrameError("no part found: the mask is empty after thresholding")
    areas = np.array([cv2.contourArea(contour) for contour in contours])
    return np.vstack(
        [contours[index][:, 0] for index in np.flatnonzero(areas >= MIN_COMPONENT_AREA_RATIO * areas.max())]
    )


def _compute_convex_hull(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points)[:, 0]


def _rasterize_hull(hull: np.ndarray, height: int, width: int) -> Region:
    row_centres = np.arange(height) + 0.5
    crossings = []
    for vertices in (hull, hull[::-1]):
        # Traverse from the top vertex to the bottom vertex, once in each winding direction.
        x, y = np.roll(vertices, -vertices[:, 1].argmin(), axis=0).T
        crossings.append(np.interp(row_centres, y[: y.argmax() + 1], x[: y.argmax() + 1], left=0, right=0))
    return Region.from_crossings(np.sort(np.column_stack(crossings)), width)
