"""The interface of everything that finds the defects of a whole frame."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tbm.errors import FrameError
from tbm.structures.boxes import Box
from tbm.structures.defects import Defects
from tbm.structures.region import Region
from tbm.tiling.blocks import Block


class FrameDetections(NamedTuple):
    """Whole defects at every score, in frame pixels. Defects outside the region are included, and may be partial."""

    defects: Defects
    block_count: int = 1
    inspected_block_count: int = 1


@dataclass(frozen=True)
class SearchRegion:
    """Where a frame detector must look. A wrapper adapts it for the detector that it wraps.

    mask            the region of interest, or None for the whole frame
    select_blocks   returns the blocks to inspect first
    select_defects  returns the pieces of the defects that will be reported; these must be inspected to their ends
    """

    mask: Region | None
    select_blocks: Callable[[list[Block]], list[Block]]
    select_defects: Callable[[Defects], Defects]

    @classmethod
    def from_mask(cls, mask: Region | None) -> SearchRegion:
        def select_blocks(blocks: list[Block]) -> list[Block]:
            selected = [block for block in blocks if mask is None or mask.intersects_box(block.core)]
            if not selected:
                raise FrameError("the mask is empty")
            return selected

        return cls(mask, select_blocks, lambda defects: defects[mask.intersects_defects(defects)] if mask else defects)


class FrameDetector(ABC):
    """Implementations are immutable and thread-safe. Pass one to `Inspector` in place of a function."""

    @abstractmethod
    def detect(self, frame: np.ndarray, region: SearchRegion) -> FrameDetections:
        """Returns the defects of a uint8 grey or RGB `frame`. Raises FrameError if it could not be inspected."""

    def detect_windows(self, frame: np.ndarray, windows: Sequence[Box]) -> list[Defects]:
        """Returns the defects that each window gives on its own, in frame pixels, for patch-level evaluation."""
        region = SearchRegion.from_mask(None)
        return [self.detect(frame[y0:y1, x0:x1], region).defects.translate(x0, y0) for x0, y0, x1, y1 in windows]


@dataclass(frozen=True)
class DetectorWrapper(FrameDetector):
    """The base class of frame detectors that add one step around another."""

    inner: FrameDetector

    def detect_windows(self, frame: np.ndarray, windows: Sequence[Box]) -> list[Defects]:
        return self.inner.detect_windows(frame, windows)
