"""Places marks at random free positions, tracked on a coarse occupancy grid."""

import cv2
import numpy as np
from numpy.random import Generator

from tbm.structures.defects import Defects
from tbm.synthetic.marks import Mark

CELL_SIZE = 8
"""Side of an occupancy grid cell, in pixels."""


def get_cells_inside(polygon: np.ndarray, wh: tuple[int, int]) -> np.ndarray:
    """Returns the boolean grid of cells inside `polygon`, less a margin of 2 cells, for a frame of size `wh`."""
    cells = np.zeros((wh[1] // CELL_SIZE, wh[0] // CELL_SIZE), np.uint8)
    cv2.fillPoly(cells, [np.rint(polygon / CELL_SIZE - 0.5).astype(np.int32)], 1)
    return erode_cells(cells > 0, 2)


def erode_cells(free_cells: np.ndarray, margin: int) -> np.ndarray:
    """Erodes `free_cells` by `margin` cells, including from the frame border."""
    return cv2.erode(free_cells.astype(np.uint8), np.ones((2 * margin + 1,) * 2, np.uint8), borderValue=0) > 0


def place_mark(mark: Mark, label: int, image: np.ndarray, free_cells: np.ndarray, rng: Generator) -> Defects:
    """Applies `mark` to `image` at a random position inside `free_cells`, and marks it and a margin as occupied.

    Returns the defect with class `label`, or empty Defects if none of 200 candidate positions fits.
    """
    left, top, width, height = cv2.boundingRect(mark.outline.view(np.uint8))
    outline = mark.outline[top : top + height, left : left + width].copy()
    # Pad by one cell, so that the footprint is valid for any offset within the first cell.
    padded = np.pad(outline, ((0, CELL_SIZE + -height % CELL_SIZE), (0, CELL_SIZE + -width % CELL_SIZE))).astype(
        np.float32
    )
    cell_mask = cv2.resize(padded, None, fx=1 / CELL_SIZE, fy=1 / CELL_SIZE, interpolation=cv2.INTER_AREA)
    footprint = np.argwhere(cv2.dilate(cell_mask, np.ones((2, 2), np.uint8), anchor=(1, 1)))
    max_offsets = np.subtract(free_cells.shape, cell_mask.shape)
    if (max_offsets < 0).any():
        return Defects()
    candidate_offsets = rng.integers(max_offsets + 1, size=(200, 1, 2))
    rows, columns = np.moveaxis(candidate_offsets + footprint, -1, 0)
    valid_indices = np.flatnonzero(free_cells[rows, columns].all(axis=1))
    if not len(valid_indices):
        return Defects()
    for row, column in zip(rows[valid_indices[0]].tolist(), columns[valid_indices[0]].tolist(), strict=True):
        free_cells[max(row - 2, 0) : row + 3, max(column - 2, 0) : column + 3] = False
    y, x = (candidate_offsets[valid_indices[0], 0] * CELL_SIZE + rng.integers(CELL_SIZE, size=2)).tolist()
    mark.apply_to_image(image, x - left, y - top)
    return Defects([[x, y, x + width, y + height]], [1], [label], [outline])
