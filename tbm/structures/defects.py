"""The container for detected and ground-truth defects."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike

from tbm.structures.boxes import compute_box_areas, intersect_boxes, to_pixel_boxes

ANOMALY_LABEL = "anomaly"
"""The class of surface that is unlike good surface and that no taught class explains."""


@dataclass(frozen=True, init=False, eq=False)
class Defects:
    """N defects in one image. One index, slice or boolean array filters all fields alike.

    xyxy      (N, 4) float32 pixel edges: a single pixel at column 3, row 5 is (3, 5, 4, 6)
    scores    (N,) float32, from 0 to 1; 1 for ground truth
    labels    (N,) int64 indices into a list of class names
    outlines  N boolean arrays, each the size of its `to_pixel_boxes` box; None for a box-only defect.
              An all-False outline is stored as None, so every stored outline has at least one pixel.
    capped    True if the detector reached its maximum detection count, so the list may be incomplete

    >>> Defects(xyxy=[[3, 5, 9, 8]], scores=[0.9], labels=[0], outlines=[np.ones((3, 6), bool)])
    """

    xyxy: np.ndarray
    scores: np.ndarray
    labels: np.ndarray
    outlines: tuple[np.ndarray | None, ...]
    capped: bool

    def __init__(
        self,
        xyxy: ArrayLike = (),
        scores: ArrayLike = (),
        labels: ArrayLike = (),
        outlines: Sequence[np.ndarray | None] | None = None,
        capped: bool = False,
    ) -> None:
        boxes = np.asarray(xyxy, np.float32)
        boxes = boxes if boxes.size else boxes.reshape(0, 4)
        scores = np.asarray(scores, np.float32)
        labels = np.asarray(labels)
        if labels.dtype.kind == "f" and not (np.isfinite(labels) & (labels == labels.round())).all():
            raise ValueError(f"labels must be integers, got {labels}")
        labels = labels.astype(np.int64, copy=False)
        count = len(boxes)
        if boxes.shape != (count, 4) or scores.shape != (count,) or labels.shape != (count,):
            raise ValueError(
                f"expected xyxy (N, 4), scores (N,) and labels (N,), got {boxes.shape}, {scores.shape}, {labels.shape}"
            )
        if not (np.isfinite(boxes).all() and np.isfinite(scores).all()):
            raise ValueError("boxes and scores must be finite")
        if (out_of_range := (scores < 0) | (scores > 1)).any():
            raise ValueError(f"scores must lie between 0 and 1, got {scores[out_of_range][0]!s}")
        if (boxes[:, 2:] < boxes[:, :2]).any():
            raise ValueError("expected boxes as x0, y0, x1, y1 with x0 <= x1 and y0 <= y1")
        if outlines is None:
            outlines = [None] * count
        elif len(outlines) != count:
            raise ValueError(f"expected {count} outlines, got {len(outlines)}")
        else:
            outlines = list(map(_normalize_outline, outlines, to_pixel_boxes(boxes).tolist(), strict=True))
        self.__dict__.update(xyxy=boxes, scores=scores, labels=labels, outlines=tuple(outlines), capped=bool(capped))

    def __len__(self) -> int:
        return len(self.xyxy)

    def __getitem__(self, index: ArrayLike | slice) -> Defects:
        if isinstance(index, slice) or np.asarray(index).dtype.kind not in "iu":
            index = np.arange(len(self))[index]  # type: ignore[index]
        indices = np.atleast_1d(index)
        outlines = [self.outlines[defect_index] for defect_index in indices]
        return Defects(self.xyxy[indices], self.scores[indices], self.labels[indices], outlines, self.capped)

    @staticmethod
    def concatenate(groups: Sequence[Defects]) -> Defects:
        if not groups:
            return Defects()
        return Defects(
            np.concatenate([group.xyxy for group in groups]),
            np.concatenate([group.scores for group in groups]),
            np.concatenate([group.labels for group in groups]),
            [outline for group in groups for outline in group.outlines],
            any(group.capped for group in groups),
        )

    def translate(self, dx: int, dy: int) -> Defects:
        return Defects(self.xyxy + np.array([dx, dy, dx, dy]), self.scores, self.labels, self.outlines, self.capped)

    def scale_boxes(self, x_factor: float, y_factor: float) -> Defects:
        """Returns a copy with coordinates multiplied by `x_factor` and `y_factor`, and outlines resized to match."""
        return Defects(
            self.xyxy * np.array([x_factor, y_factor, x_factor, y_factor]),
            self.scores,
            self.labels,
            self.outlines,
            self.capped,
        )

    def intersects(self, index: int, window: ArrayLike) -> bool:
        """Returns whether the defect at `index` covers a pixel of `window` (x0, y0, x1, y1)."""
        intersection = intersect_boxes(to_pixel_boxes(self.xyxy[index : index + 1])[0], np.asarray(window))
        return bool(compute_box_areas(intersection) and self.rasterize_window(index, intersection).any())

    def rasterize_window(self, index: int, window: Sequence[int] | np.ndarray) -> np.ndarray:
        """Returns the (H, W) boolean bitmap of the defect at `index` within `window` (x0, y0, x1, y1).

        A defect without an outline fills its box.
        """
        left, top, right, bottom = window
        bitmap = np.zeros((bottom - top, right - left), bool)
        bx0, by0, bx1, by1 = to_pixel_boxes(self.xyxy[index : index + 1])[0].tolist()
        x0 = max(bx0, left)
        y0 = max(by0, top)
        x1 = min(bx1, right)
        y1 = min(by1, bottom)
        if x1 > x0 and y1 > y0:
            outline = self.outlines[index]
            window_pixels = True if outline is None else outline[y0 - by0 : y1 - by0, x0 - bx0 : x1 - bx0]
            bitmap[y0 - top : y1 - top, x0 - left : x1 - left] = window_pixels
        return bitmap


def _normalize_outline(outline: np.ndarray | None, box: list[int]) -> np.ndarray | None:
    """Resizes `outline` to `box`, since a fractional box can be rounded in several ways. Returns None if empty."""
    if outline is None:
        return None
    outline = np.asarray(outline, bool)
    if outline.ndim != 2 or not outline.size:
        raise ValueError(f"expected an outline as a 2-D boolean array the size of its box, got shape {outline.shape}")
    width = box[2] - box[0]
    height = box[3] - box[1]
    if outline.shape != (height, width):
        is_downscaled = width < outline.shape[1] or height < outline.shape[0]
        grey_levels = outline.astype(np.uint8) * 255
        resized = cv2.resize(
            grey_levels, (width, height), interpolation=cv2.INTER_AREA if is_downscaled else cv2.INTER_LINEAR
        )
        outline = resized > resized.max() // 2
    return outline if outline.any() else None
