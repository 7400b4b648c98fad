"""What a backend does: crop and pad a frame's tiles, and run the network on them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

import numpy as np

from tbm.postprocessing.registry import Decoder, NetworkOutputs
from tbm.structures.boxes import Box

DEFAULT_BATCH_SIZE = 16
MAX_BATCH_PIXELS = 8_000_000
"""Large tiles run in smaller batches, which bounds the memory that a scan needs."""


def compute_batch_size(tile_area: int, max_batch_size: int = DEFAULT_BATCH_SIZE) -> int:
    return max(1, min(max_batch_size, MAX_BATCH_PIXELS // tile_area))


class TileCrop(NamedTuple):
    """The pixels of `window`, mirrored at the right and bottom up to `mirrored_wh`, then edge-padded to `input_wh`."""

    window: Box
    mirrored_wh: tuple[int, int]
    input_wh: tuple[int, int]

    @classmethod
    def from_frame(cls, frame: np.ndarray) -> TileCrop:
        """Returns the crop that passes `frame` to the network as it is."""
        height, width = frame.shape[:2]
        return cls((0, 0, width, height), (width, height), (width, height))


class Backend(Protocol):
    decoder: Decoder

    def run_tiles(self, frame: np.ndarray, crops: Sequence[TileCrop]) -> Iterable[NetworkOutputs]:
        """Returns the network's outputs for each of the `crops` of a uint8 grey or RGB `frame`."""
