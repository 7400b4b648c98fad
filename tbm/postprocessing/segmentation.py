"""Decodes a segmentation map into instances."""

from collections.abc import Iterator, Mapping

import cv2
import numpy as np

from tbm.postprocessing.candidates import CELL_SIZE, find_candidate_components
from tbm.postprocessing.line_joining import join_lines
from tbm.structures.boxes import Box
from tbm.structures.defects import Defects

SUBCELL_SIZE = 2
"""The stride of the defect logits, in pixels."""
SUBCELLS_PER_SIDE = CELL_SIZE // SUBCELL_SIZE
OUTLINE_FRACTION = 0.5
"""An outline lies where the probability falls to this fraction of the instance's maximum."""
CONNECTIVITY_FRACTION = 0.2
"""Two maxima are one instance if the probability between them stays above this fraction of the highest."""
THRESHOLD_DECAY = 0.4

_NEIGHBOURHOOD = np.ones((3, 3), np.uint8)


def decode_segmentation(outputs: Mapping[str, np.ndarray], block_wh: tuple[int, int], min_score: float) -> Defects:
    """Returns the defects in block pixels. The maps may extend over padding.

    defect  (H, W, SUBCELLS_PER_SIDE ** 2) logits of each cell's subcells
    peak    (H, W) their maximum
    kind    (H, W, classes) class logits
    """
    instances = []
    components = find_candidate_components(outputs["peak"], outputs["defect"], block_wh, min_score, border=1)
    for cell_probabilities, cell_x, cell_y in components:
        for probabilities, x, y in _split_instances(_pixel_shuffle(cell_probabilities), min_score):
            left = cell_x * SUBCELLS_PER_SIDE + x
            top = cell_y * SUBCELLS_PER_SIDE + y
            threshold = OUTLINE_FRACTION * probabilities.max()
            rows, columns = np.nonzero(probabilities >= threshold)
            score = float(probabilities[rows, columns].sum()) / len(rows)
            if score < min_score:
                continue
            box, outline = _upsample_outline(
                probabilities, threshold, left * SUBCELL_SIZE, top * SUBCELL_SIZE, block_wh
            )
            if outline.size:
                class_logits = outputs["kind"][(rows + top) // SUBCELLS_PER_SIDE, (columns + left) // SUBCELLS_PER_SIDE]
                instances.append((box, score, int(class_logits.sum(axis=0).argmax()), outline))
    return join_lines(Defects(*zip(*instances, strict=True))) if instances else Defects()


def _pixel_shuffle(cells: np.ndarray) -> np.ndarray:
    """Rearranges (H, W, n * n) to (H * n, W * n)."""
    height, width = cells.shape[:2]
    side = SUBCELLS_PER_SIDE
    return cells.reshape(height, width, side, side).swapaxes(1, 2).reshape(height * side, width * side)


def _split_instances(probabilities: np.ndarray, min_score: float) -> Iterator[tuple[np.ndarray, int, int]]:
    """Yields each instance's crop of `probabilities`, with the crop's column and row.

    The threshold is lowered step by step, so that a faint defect is still found beside a strong one.
    """
    is_maximum = (probabilities >= min_score) & (probabilities == cv2.dilate(probabilities, _NEIGHBOURHOOD))
    maximum_indices = np.flatnonzero(is_maximum)
    maxima = probabilities.ravel()[maximum_indices]
    is_assigned = np.zeros(len(maxima), bool)
    threshold = max(CONNECTIVITY_FRACTION * maxima.max(initial=0), min_score / 2)
    while not is_assigned.all():
        is_above = maxima >= threshold
        if (is_above != is_assigned).any():
            _, component_map, stats, _ = cv2.connectedComponentsWithStats((probabilities >= threshold).view(np.uint8))
            component_ids = component_map.ravel()[maximum_indices]
            for component_id in sorted({*component_ids[is_above].tolist()} - {*component_ids[is_assigned].tolist()}):
                x, y, width, height, _ = stats[component_id].tolist()
                left = max(x - 1, 0)
                top = max(y - 1, 0)
                crop = np.s_[top : y + height + 1, left : x + width + 1]
                yield probabilities[crop] * (component_map[crop] == component_id), left, top
        is_assigned = is_above
        threshold = max(threshold * THRESHOLD_DECAY, min_score / 2)


def _upsample_outline(
    probabilities: np.ndarray, threshold: float, left: int, top: int, block_wh: tuple[int, int]
) -> tuple[Box, np.ndarray]:
    """Returns one instance's box and outline in pixels. The outline is empty if the instance lies in the padding."""
    upsampled = cv2.resize(probabilities, None, fx=SUBCELL_SIZE, fy=SUBCELL_SIZE, interpolation=cv2.INTER_LINEAR)
    outline = (upsampled >= threshold)[: max(0, block_wh[1] - top), : max(0, block_wh[0] - left)]
    x, y, width, height = cv2.boundingRect(outline.view(np.uint8))
    return (left + x, top + y, left + x + width, top + y + height), outline[y : y + height, x : x + width].copy()
