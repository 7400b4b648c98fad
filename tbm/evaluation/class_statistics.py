"""Per-class statistics of a data set's ground truth."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tbm.labels import LabelledFrame


class ClassStatistics(NamedTuple):
    """`box_only_count` labels have no outline. A length is the longer side of a box, in pixels; 0 without labels."""

    label_count: int
    frame_count: int
    box_only_count: int
    min_length: float
    median_length: float
    max_length: float


def compute_class_statistics(frames: Sequence[LabelledFrame], class_count: int) -> list[ClassStatistics]:
    """Returns the statistics of each class, by class index."""
    lengths_by_class: list[list[float]] = [[] for _ in range(class_count)]
    frame_counts: Counter[int] = Counter()
    box_only_counts: Counter[int] = Counter()
    for frame in frames:
        frame_counts.update(set(frame.labels.tolist()))
        for label, (x0, y0, x1, y1), shape in zip(frame.labels, frame.xyxy.tolist(), frame.shapes, strict=True):
            lengths_by_class[label].append(max(x1 - x0, y1 - y0))
            if not shape.has_outline:
                box_only_counts[label] += 1
    return [
        ClassStatistics(
            len(lengths), frame_counts[label], box_only_counts[label], *np.percentile(lengths or [0], [0, 50, 100])
        )
        for label, lengths in enumerate(lengths_by_class)
    ]
