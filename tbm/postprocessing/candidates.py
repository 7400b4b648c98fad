"""Finding the cells of a dense output map that are worth decoding."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from tbm.errors import FrameError

CELL_SIZE = 8
"""The stride of scout's output maps, in pixels."""
NON_FINITE_OUTPUT = "the network gave values that are not numbers"


def to_logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(np.minimum(-logits, 30)))


def find_candidate_components(
    peak: np.ndarray, logits: np.ndarray, block_wh: tuple[int, int], min_score: float, border: int = 0
) -> Iterator[tuple[np.ndarray, int, int]]:
    """Yields the probabilities, column and row of each connected group of cells whose `peak` exceeds `min_score`.

    `peak` (H, W) is the maximum of `logits` (H, W, C). Cells in the padding beyond `block_wh` are ignored. The
    probabilities span the component's bounding box and `border` cells around it, and are 0 outside the component.
    """
    peak = peak[: -(-block_wh[1] // CELL_SIZE), : -(-block_wh[0] // CELL_SIZE)]
    if np.isnan(peak.max()):
        raise FrameError(NON_FINITE_OUTPUT)
    is_candidate = (peak > to_logit(min_score)).view(np.uint8)
    # Contours cost almost nothing on an empty map, unlike labelling every cell.
    for contour in cv2.findContours(is_candidate, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        x, y, width, height = cv2.boundingRect(contour)
        left = max(x - border, 0)
        top = max(y - border, 0)
        crop = logits[top : y + height + border, left : x + width + border]
        mask = cv2.drawContours(np.zeros(crop.shape[:2], np.uint8), [contour], 0, 1, -1, offset=(-left, -top))
        yield mask[..., None] * sigmoid(crop), left, top
