"""The base class of all masks, with the validation that keeps a wrong region from hiding defects."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Self

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict

from tbm.errors import FrameError
from tbm.imaging.io import to_grey
from tbm.imaging.quality.exposure import BLACK_LEVEL, WHITE_LEVEL, check_exposure
from tbm.structures.region import Region

PREVIEW_SIDE = 320
"""The maximum side, in pixels, of the downscaled frame on which parts are located."""
MIN_CONTRAST = 8
"""The minimum contrast of a part's edge, in grey levels."""
RANGE_TOLERANCES = {"area": 0.15, "inner_radius": 0.05, "outer_radius": 0.05}
"""The relative tolerance of each measure beyond its range in the training frames."""


class MaskDefinition(BaseModel):
    """The parameters for locating the region of interest in the frames of one camera view."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    trained_on: dict[str, tuple[float, float]] = {}
    """The minimum and maximum of each measure in the training frames."""

    def find(self, frame: np.ndarray) -> Region:
        """Returns the region of the uint8 grey or RGB `frame`. Raises FrameError if it fails validation."""
        check_exposure(frame)
        region = self._locate_region(frame)
        if not region.area:
            raise FrameError("the mask is empty: it covers no pixel of this frame")
        _check_surface(frame, region)
        self._check_measures(region)
        return self._check_position(frame, region)

    def fit_expected_range(self, regions: Sequence[Region]) -> Self:
        """Returns a copy that rejects frames whose area or radii are outside the range of `regions`."""
        region_measures = [_get_measures(region) for region in regions]
        values_by_name = {
            name: [measures[name] for measures in region_measures if name in measures] for name in RANGE_TOLERANCES
        }
        return self.model_copy(
            update={
                "trained_on": {name: (min(values), max(values)) for name, values in values_by_name.items() if values}
            }
        )

    @abstractmethod
    def _locate_region(self, frame: np.ndarray) -> Region:
        """Returns the unvalidated region of `frame`."""

    def _check_position(self, frame: np.ndarray, region: Region) -> Region:
        """Returns the region to inspect. A mask that follows the part has no position to check."""
        return region

    def _check_measures(self, region: Region) -> None:
        """Raises FrameError if no candidate that `region` covers has a measure near its training range."""
        for name, value in _get_measures(region).items():
            minimum, maximum = self.trained_on.get(name, (value, value))
            min_value, max_value = region.measure_ranges.get(name, (value, value))
            # A small sample underestimates the range of a population, in proportion to its own range.
            extrapolation = (maximum - minimum) / 2 if region.measure_ranges else 0
            lower_limit = minimum * (1 - RANGE_TOLERANCES[name]) - extrapolation
            upper_limit = maximum * (1 + RANGE_TOLERANCES[name]) + extrapolation
            if max_value < lower_limit or min_value > upper_limit:
                raise FrameError(
                    f"the mask's {name.replace('_', ' ')} is {value:,.0f} px, but the training frames had "
                    f"{minimum:,.0f} to {maximum:,.0f}. Is it another part or view, or has the part or camera moved?"
                )


def create_preview(frame: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Returns a downscaled, smoothed, grey copy of `frame`, and its x, y scale in frame pixels per pixel."""
    height, width = frame.shape[:2]
    downscale_factor = max(1, max(height, width) / PREVIEW_SIDE)
    # Bilinear interpolation reads four input pixels per output pixel, so its cost is independent of the frame size.
    resized = cv2.resize(frame, (max(1, round(width / downscale_factor)), max(1, round(height / downscale_factor))))
    return cv2.GaussianBlur(to_grey(resized), (3, 3), 0), np.divide((width, height), resized.shape[1::-1])


def _check_surface(frame: np.ndarray, region: Region) -> None:
    """Raises FrameError if over 90% of `region` is clipped to black or white, whatever the background's exposure."""
    y, x0, x1 = region.runs[:: len(region.runs) // 64 + 1].T[:, :, None]
    samples = to_grey(frame[y, x0 + ((x1 - x0) * np.arange(0.1, 1, 0.2)).astype(int)])
    for is_clipped, state in ((samples <= BLACK_LEVEL, "black"), (samples >= WHITE_LEVEL, "blown out")):
        if is_clipped.mean() > 0.9:
            raise FrameError(f"the surface inside the mask is {state}. Check the light and the exposure.")


def _get_measures(region: Region) -> dict[str, float]:
    ring = region.ring
    radii = {"inner_radius": ring.inner_radius, "outer_radius": ring.outer_radius} if ring else {}
    return {**radii, "area": float(region.area)}
