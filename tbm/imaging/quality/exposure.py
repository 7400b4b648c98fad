"""Detection of underexposed, overexposed and uniform frames."""

import cv2
import numpy as np

from tbm.errors import FrameError
from tbm.imaging.preprocessing import sample_pixels

BLACK_LEVEL = 16
WHITE_LEVEL = 250
MAX_BLANK_RANGE = 2
"""A frame whose grey levels span at most this range is uniform."""
MIN_FEATURE_CONTRAST = 32
"""The grey level range above which an underexposed or overexposed frame is still inspected."""


def check_exposure(frame: np.ndarray) -> str | None:
    """Raises FrameError if the uint8 `frame` is underexposed, overexposed or uniform.

    If such a frame has a few high-contrast features, returns the cause instead: it is inspected but cannot be OK.
    Returns None for a usable frame.
    """
    sample = sample_pixels(frame)
    if np.count_nonzero(sample > BLACK_LEVEL) < 0.005 * sample.size:
        cause = "the frame is black; check the light and the exposure"
        min_contrast = MIN_FEATURE_CONTRAST
    elif np.count_nonzero(sample < WHITE_LEVEL) < 0.01 * sample.size:
        cause = "the frame is blown out; check the light and the exposure"
        min_contrast = MIN_FEATURE_CONTRAST
    elif _compute_value_range(sample) <= MAX_BLANK_RANGE:
        cause = "the frame is blank: it has one value all over"
        min_contrast = MAX_BLANK_RANGE
    else:
        return None
    # The median removes hot pixels.
    if _compute_value_range(cv2.medianBlur(frame, 3)) <= min_contrast:
        raise FrameError(cause)
    return cause


def _compute_value_range(image: np.ndarray) -> float:
    """Returns the largest difference between maximum and minimum in any channel of `image`."""
    return max(
        maximum - minimum for minimum, maximum, _, _ in map(cv2.minMaxLoc, cv2.split(np.ascontiguousarray(image)))
    )
