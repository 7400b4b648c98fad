"""The tiles of a frame."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from tbm.structures.box_pairs import find_intersecting_pairs
from tbm.structures.boxes import Box, grow_boxes, to_pixel_boxes
from tbm.structures.defects import Defects


@dataclass(frozen=True)
class Block:
    """The cores partition the frame. The window is the core with its context, and is the detector's input."""

    core: Box
    window: Box


def select_intersecting_blocks(blocks: Sequence[Block], defects: Defects, padding: int = 0) -> list[Block]:
    """Returns the blocks whose cores, grown by `padding` pixels, contain a pixel of some defect."""
    cores = grow_boxes(np.array([block.core for block in blocks]).reshape(-1, 4), padding)
    is_selected = np.zeros(len(blocks), bool)
    for block_index, defect_index in zip(*find_intersecting_pairs(cores, to_pixel_boxes(defects.xyxy)), strict=True):
        is_selected[block_index] = is_selected[block_index] or defects.intersects(defect_index, cores[block_index])
    return list(compress(blocks, is_selected))
