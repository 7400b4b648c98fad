"""A spatial join of two sets of boxes, on a uniform grid."""

import numpy as np

from tbm.structures.boxes import compute_box_areas, intersect_boxes

BRUTE_FORCE_MAX_PAIRS = 4096
"""Up to this many pairs, comparing all of them is faster than building the grid."""


def find_intersecting_pairs(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Indices i into `first` and j into `second` of all boxes that share a positive area, sorted by i, then j.

    Both arguments are (N, 4) xyxy boxes with x0 <= x1 and y0 <= y1. Time and memory are about linear in the number of
    boxes plus the number of intersecting pairs.
    """
    if len(first) * len(second) <= BRUTE_FORCE_MAX_PAIRS:
        i, j = np.nonzero(compute_box_areas(intersect_boxes(first[:, None], second[None])) > 0)
        return i, j
    boxes = np.vstack([first, second]).astype(np.float64)
    boxes -= np.tile(boxes[:, :2].min(axis=0), 2)
    # With the root mean square size as the cell size, a box covers at most 9 cells on average.
    cell_wh = np.maximum(np.sqrt(np.square(boxes[:, 2:] - boxes[:, :2]).mean(axis=0)), 1)
    cells = (boxes // np.tile(cell_wh, 2)).astype(np.int64)
    column_count = int(cells[:, 2].max()) + 1
    first_cells, second_cells = np.split(cells, [len(first)])
    first_indices, first_keys = _list_cells(first_cells, column_count)
    second_indices, second_keys = _list_cells(second_cells, column_count)

    order = np.argsort(second_keys)
    starts = np.searchsorted(second_keys, first_keys, "left", order)
    entries, offsets = _expand_counts(np.searchsorted(second_keys, first_keys, "right", order) - starts)
    i = first_indices[entries]
    j = second_indices[order[starts[entries] + offsets]]
    # A pair that shares several cells is reported only in the top left one.
    is_selected = np.maximum(first_cells[i, :2], second_cells[j, :2]) @ (1, column_count) == first_keys[entries]
    is_selected[is_selected] = compute_box_areas(intersect_boxes(first[i[is_selected]], second[j[is_selected]])) > 0
    i = i[is_selected]
    j = j[is_selected]
    order = np.lexsort((j, i))
    return i[order], j[order]


def _list_cells(cells: np.ndarray, column_count: int) -> tuple[np.ndarray, np.ndarray]:
    """The box index and the row-major cell key of every cell in the (N, 4) inclusive cell ranges."""
    sizes = cells[:, 2:] - cells[:, :2] + 1
    indices, offsets = _expand_counts(sizes.prod(axis=1))
    rows, columns = np.divmod(offsets, sizes[indices, 0])
    return indices, (cells[indices, 1] + rows) * column_count + cells[indices, 0] + columns


def _expand_counts(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each index i repeated counts[i] times, and the offsets 0 to counts[i] - 1 within each repetition."""
    indices = np.repeat(np.arange(len(counts)), counts)
    return indices, np.arange(len(indices)) - (counts.cumsum() - counts)[indices]
