"""Merging the detections of neighbouring blocks into whole defects.

The windows of two blocks overlap in a strip. Pieces of one class that cover the same pixels there are one defect.
Pieces from a single block are never merged directly: separating those is the detector's job.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from tbm.structures.box_pairs import find_intersecting_pairs
from tbm.structures.boxes import compute_box_areas, grow_boxes, intersect_boxes, to_pixel_boxes
from tbm.structures.defects import Defects
from tbm.tiling.blocks import Block
from tbm.utils.graph import find_connected_components

SEAM_TOLERANCE = 2
"""Pixels by which two blocks may disagree about a piece's position."""
MIN_OVERLAP = 0.3
"""The fraction of the smaller piece, within the strip, that the other must cover."""
MIN_TRUNCATED_BOX_OVERLAP = 0.05
"""The same for two truncated boxes without outlines: a diagonal line fills little of either."""
MIN_SCORE_RATIO = 0.25
"""A piece with less than this fraction of the best score cannot enlarge a defect that one window contains."""

_OUTWARD_SIGNS = np.array([-1, -1, 1, 1])


def stitch_detections(
    blocks: Sequence[Block], detections: Sequence[Defects], margin: int, trusted_margin: int
) -> Defects:
    """Returns whole defects, each with its best piece's score. All coordinates are frame pixels.

    `detections` has one entry per block. `margin` is the context around each core in pixels. A piece that lies more
    than `trusted_margin` pixels outside its block's core is dropped.
    """
    pieces = Defects.concatenate(detections)
    if len(blocks) < 2 or not len(pieces):
        return pieces
    block_indices = np.repeat(np.arange(len(blocks)), [len(defects) for defects in detections])
    cores = np.array([block.core for block in blocks])
    windows = np.array([block.window for block in blocks])
    boxes = to_pixel_boxes(pieces.xyxy)

    is_trusted = compute_box_areas(intersect_boxes(boxes, grow_boxes(cores[block_indices], trusted_margin))) > 0
    edge_distances = (windows[block_indices] - boxes) * _OUTWARD_SIGNS
    is_inner_edge = (windows != cores)[block_indices] if margin else True
    is_truncated = ((edge_distances <= max(margin // 2, SEAM_TOLERANCE)) & is_inner_edge).any(axis=1)

    links = _find_links(pieces, boxes, is_truncated, windows, np.where(is_trusted, block_indices, -1))
    is_unmerged = is_trusted.copy()
    merged = []
    for component in find_connected_components(links):
        members = np.array(sorted(component))
        is_unmerged[members] = False
        best_index = members[pieces.scores[members].argmax()]
        if not is_truncated[best_index]:
            members = members[pieces.scores[members] >= MIN_SCORE_RATIO * pieces.scores[best_index]]
        extent = np.concatenate([boxes[members, :2].min(axis=0), boxes[members, 2:].max(axis=0)])
        # A window that contains the whole defect gives a better shape than the union of partial ones.
        complete_indices = members[((windows[block_indices[members]] - extent) * _OUTWARD_SIGNS >= 0).all(axis=1)]
        if len(complete_indices) and len(set(block_indices[members].tolist())) == len(members):
            members = complete_indices[[pieces.scores[complete_indices].argmax()]]
        merged.append((*merge_pieces(pieces, boxes, members), pieces.scores[best_index], pieces.labels[best_index]))
    if not merged:
        return pieces[is_unmerged]
    xyxy, outlines, scores, labels = zip(*merged, strict=True)
    return Defects.concatenate([pieces[is_unmerged], Defects(xyxy, scores, labels, outlines)])


def _find_links(
    pieces: Defects, boxes: np.ndarray, is_truncated: np.ndarray, windows: np.ndarray, block_indices: np.ndarray
) -> Iterator[tuple[int, int]]:
    """Yields the index pairs of pieces that are the same defect. Pieces whose block index is -1 are skipped."""
    grown_boxes = grow_boxes(boxes, SEAM_TOLERANCE)
    grown_windows = grow_boxes(windows, SEAM_TOLERANCE)
    pieces_by_block: dict[int, list[int]] = defaultdict(list)
    for piece_index in np.flatnonzero(block_indices >= 0).tolist():
        pieces_by_block[block_indices[piece_index]].append(piece_index)
    members = {block_index: np.array(indices) for block_index, indices in pieces_by_block.items()}
    nonempty_blocks = np.array(sorted(members), int)
    window_pairs = find_intersecting_pairs(grown_windows[nonempty_blocks], grown_windows[nonempty_blocks])
    for first_block, second_block in nonempty_blocks[np.column_stack(window_pairs)].tolist():
        if first_block >= second_block:
            continue
        strip = intersect_boxes(grown_windows[first_block], grown_windows[second_block])
        first_indices, second_indices = (
            indices[compute_box_areas(intersect_boxes(grown_boxes[indices], strip)) > 0]
            for indices in (members[first_block], members[second_block])
        )
        if len(first_indices) and len(second_indices):
            candidates = _rank_pairs(pieces, grown_boxes, is_truncated, first_indices, second_indices, strip)
            yield from _match_pairs(pieces, boxes, candidates, strip)


def _rank_pairs(
    pieces: Defects,
    grown_boxes: np.ndarray,
    is_truncated: np.ndarray,
    first_indices: np.ndarray,
    second_indices: np.ndarray,
    strip: np.ndarray,
) -> list[tuple[int, int]]:
    """Returns the pairs of pieces that overlap enough inside `strip`, by descending IoU times the lower score."""
    first_boxes = intersect_boxes(grown_boxes[first_indices], strip)
    second_boxes = intersect_boxes(grown_boxes[second_indices], strip)
    i, j = find_intersecting_pairs(first_boxes, second_boxes)
    is_same_class = pieces.labels[first_indices[i]] == pieces.labels[second_indices[j]]
    i = i[is_same_class]
    j = j[is_same_class]
    intersections = intersect_boxes(first_boxes[i], second_boxes[j])
    areas = compute_box_areas(np.stack([intersections, first_boxes[i], second_boxes[j]], axis=1))
    masks = StripMasks(pieces, strip, SEAM_TOLERANCE)
    ranked_pairs = []
    for first, second, pair_areas in zip(
        first_indices[i].tolist(), second_indices[j].tolist(), areas.tolist(), strict=True
    ):
        shared_area, first_area, second_area = pair_areas
        min_overlap = MIN_OVERLAP
        if pieces.outlines[first] is not None and pieces.outlines[second] is not None:
            shared_area, first_area, second_area = masks.count_overlap(first, second)
        elif is_truncated[first] and is_truncated[second]:
            min_overlap = MIN_TRUNCATED_BOX_OVERLAP
        if shared_area and shared_area >= min_overlap * min(first_area, second_area):
            iou = shared_area / (first_area + second_area - shared_area)
            ranked_pairs.append((iou * min(pieces.scores[first], pieces.scores[second]), first, second))
    return [(first, second) for _, first, second in sorted(ranked_pairs, reverse=True)]


def _match_pairs(
    pieces: Defects, boxes: np.ndarray, candidates: list[tuple[int, int]], strip: np.ndarray
) -> Iterator[tuple[int, int]]:
    """Accepts `candidates` greedily. A piece may match several others, as a curve can, unless those overlap."""
    indices = np.unique(np.array(candidates, int))
    neighbours: dict[int, set[int]] = defaultdict(set)
    for first, second in indices[np.column_stack(find_intersecting_pairs(boxes[indices], boxes[indices]))].tolist():
        neighbours[first].add(second)
    masks = StripMasks(pieces, strip, 0)

    def overlaps_any(index: int, other_indices: set[int]) -> bool:
        overlaps = (masks.count_overlap(index, other_index) for other_index in other_indices & neighbours[index])
        return any(shared_area > MIN_OVERLAP * min(areas) for shared_area, *areas in overlaps)

    matches: dict[int, set[int]] = defaultdict(set)
    for first, second in candidates:
        if not overlaps_any(second, matches[first]) and not overlaps_any(first, matches[second]):
            matches[first].add(second)
            matches[second].add(first)
            yield first, second


class StripMasks:
    """The pixels of `pieces` inside the box `strip`, dilated by `radius`. Each piece is rasterized at most once."""

    def __init__(self, pieces: Defects, strip: np.ndarray, radius: int) -> None:
        self._pieces = pieces
        self._strip = strip
        self._radius = radius
        self._cache: dict[int, tuple[np.ndarray, np.ndarray, int]] = {}

    def count_overlap(self, first_index: int, second_index: int) -> tuple[int, int, int]:
        """Returns the pixel counts of the intersection of two pieces, of the first, and of the second."""
        first_box, first_mask, first_area = self._get_mask(first_index)
        second_box, second_mask, second_area = self._get_mask(second_index)
        intersection = intersect_boxes(first_box, second_box)
        if not compute_box_areas(intersection):
            return 0, first_area, second_area
        width, height = intersection[2:] - intersection[:2]
        first_crop, second_crop = (
            mask[intersection[1] - box[1] :, intersection[0] - box[0] :][:height, :width]
            for mask, box in ((first_mask, first_box), (second_mask, second_box))
        )
        return cv2.countNonZero(first_crop & second_crop), first_area, second_area

    def _get_mask(self, index: int) -> tuple[np.ndarray, np.ndarray, int]:
        """Returns one piece's box within the strip, its mask over that box, and the mask's pixel count."""
        if index not in self._cache:
            box = grow_boxes(to_pixel_boxes(self._pieces.xyxy[index : index + 1])[0], self._radius)
            box = intersect_boxes(box, self._strip)
            mask = np.zeros((1, 1), np.uint8)
            if compute_box_areas(box):
                kernel = np.ones((2 * self._radius + 1,) * 2, np.uint8)
                mask = cv2.dilate(self._pieces.rasterize_window(index, box.tolist()).view(np.uint8), kernel)
            self._cache[index] = box, mask, cv2.countNonZero(mask)
        return self._cache[index]


def merge_pieces(pieces: Defects, boxes: np.ndarray, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Returns the box and outline of the union of `pieces[indices]`. `boxes` are the pixel boxes of all `pieces`."""
    if len(indices) == 1:
        return pieces.xyxy[indices[0]], pieces.outlines[indices[0]]
    xyxy = np.concatenate([pieces.xyxy[indices, :2].min(axis=0), pieces.xyxy[indices, 2:].max(axis=0)])
    if any(pieces.outlines[index] is None for index in indices):
        return xyxy, None
    left, top = boxes[indices, :2].min(axis=0)
    right, bottom = boxes[indices, 2:].max(axis=0)
    outline = np.zeros((bottom - top, right - left), bool)
    for index in indices:
        x0, y0, x1, y1 = boxes[index]
        outline[y0 - top : y1 - top, x0 - left : x1 - left] |= pieces.outlines[index]
    return xyxy, outline
