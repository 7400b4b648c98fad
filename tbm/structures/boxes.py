"""Axis-aligned boxes as x0, y0, x1, y1."""

import numpy as np

Box = tuple[int, int, int, int]
"""Integer pixel coordinates x0, y0, x1, y1; x1 and y1 are exclusive."""


def to_pixel_boxes(xyxy: np.ndarray) -> np.ndarray:
    """Rounds (N, 4) boxes outward to integer coordinates, with a minimum size of 1x1."""
    top_left = np.floor(xyxy[:, :2]).astype(np.int64)
    return np.hstack([top_left, np.maximum(np.ceil(xyxy[:, 2:]).astype(np.int64), top_left + 1)])


def compute_box_areas(xyxy: np.ndarray) -> np.ndarray:
    """Returns the areas of (..., 4) boxes; 0 where x1 < x0 or y1 < y0."""
    return np.maximum(xyxy[..., 2:] - xyxy[..., :2], 0).prod(axis=-1)


def compute_box_lengths(xyxy: np.ndarray) -> np.ndarray:
    """Returns the longer side of each of the (..., 4) boxes."""
    return (xyxy[..., 2:] - xyxy[..., :2]).max(axis=-1)


def intersect_boxes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Returns the broadcast intersections of (..., 4) boxes; x1 <= x0 or y1 <= y0 where they are disjoint."""
    return np.concatenate(
        [np.maximum(first[..., :2], second[..., :2]), np.minimum(first[..., 2:], second[..., 2:])], axis=-1
    )


def grow_boxes(xyxy: np.ndarray, padding: int) -> np.ndarray:
    """(..., 4) boxes with each edge moved outwards by `padding` pixels."""
    return xyxy + np.array([-padding, -padding, padding, padding])
