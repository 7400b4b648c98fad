"""Tilers split a frame into blocks, and merge the blocks' detections."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from tbm.structures.boxes import Box
from tbm.structures.defects import Defects
from tbm.tiling.blocks import Block
from tbm.tiling.layout import STRIDE, Layout, round_up
from tbm.tiling.stitching import SEAM_TOLERANCE, stitch_detections

CROP_SIZE_STEP = 256
"""A cropped strip's sides are multiples of this, since a graph is compiled for each input size."""


class Span(NamedTuple):
    """A block's extent along one axis."""

    core_start: int
    core_end: int
    window_start: int
    window_end: int


@dataclass(frozen=True)
class Tiler(ABC):
    layout: Layout

    @property
    def merges_across_seams(self) -> bool:
        return True

    def split_frame(self, frame_wh: tuple[int, int]) -> list[Block]:
        """Returns the blocks of a frame in row-major order."""
        column_spans, row_spans = (self.split_axis(length, axis) for axis, length in enumerate(frame_wh))
        return [
            Block((x0, y0, x1, y1), (left, top, right, bottom))
            for y0, y1, top, bottom in row_spans
            for x0, x1, left, right in column_spans
        ]

    def get_enclosing_window(self, box: Box, frame_wh: tuple[int, int]) -> Box:
        """Returns a window of a single-block frame that gives the same detections in `box` as the whole frame."""
        return 0, 0, *frame_wh

    @abstractmethod
    def split_axis(self, length: int, axis: int) -> list[Span]:
        """Returns the spans along a frame side of `length` pixels. `axis` is 0 for x and 1 for y."""

    @abstractmethod
    def merge_detections(self, blocks: Sequence[Block], detections: Sequence[Defects]) -> Defects:
        """Returns a frame's defects from the `detections` of each of `blocks`, all in frame pixels."""


class GridTiler(Tiler):
    """Windows of one fixed size, for networks with a fixed input."""

    def split_axis(self, length: int, axis: int) -> list[Span]:
        window_size = self.layout.window_wh[axis]
        block_count = 1 if length <= window_size else -(-length // self.layout.block_wh[axis])
        spans = []
        for start, end in pairwise(length * index // block_count for index in range(block_count + 1)):
            size = window_size if self.layout.margin else end - start
            window_start = max(0, min((start + end - size) // 2, length - size))
            spans.append(Span(start, end, window_start, min(length, window_start + size)))
        return spans

    def merge_detections(self, blocks: Sequence[Block], detections: Sequence[Defects]) -> Defects:
        # The outer half of a margin lacks context, so the neighbouring block is more reliable there.
        return stitch_detections(blocks, detections, self.layout.margin, trusted_margin=self.layout.margin // 2)


class StripTiler(Tiler):
    """Large windows aligned to the network's stride, for fully convolutional networks.

    All strips of a frame have one size, so that a scan needs one compiled graph and one set of buffers.
    """

    def split_axis(self, length: int, axis: int) -> list[Span]:
        if length <= self.layout.window_wh[axis]:
            return [Span(0, length, 0, length)]
        margin = round_up(self.layout.margin)
        padded_length = round_up(length)
        strip_count = -(-(padded_length - 2 * margin) // round_up(self.layout.block_wh[axis]))
        size = round_up(-(-(padded_length + 2 * margin * (strip_count - 1)) // strip_count))
        starts = [
            (padded_length - size) * index // max(strip_count - 1, 1) // STRIDE * STRIDE for index in range(strip_count)
        ]
        cores = pairwise([0, *(start + margin for start in starts[1:]), length])
        return [Span(*core, start, min(length, start + size)) for core, start in zip(cores, starts, strict=True)]

    def merge_detections(self, blocks: Sequence[Block], detections: Sequence[Defects]) -> Defects:
        # A strip's output in its core equals that of one pass over the frame, so a neighbour cannot improve on it.
        trusted_margin = min(SEAM_TOLERANCE, self.layout.margin)
        return stitch_detections(blocks, detections, self.layout.margin, trusted_margin)

    def get_enclosing_window(self, box: Box, frame_wh: tuple[int, int]) -> Box:
        margin = self.layout.margin
        ranges = []
        for start, end, length in zip(box[:2], box[2:], frame_wh, strict=True):
            size = min(round_up(end - start + 2 * margin + STRIDE, CROP_SIZE_STEP), round_up(length))
            window_start = max(0, min((start - margin) // STRIDE * STRIDE, round_up(length) - size))
            ranges.append((window_start, min(length, window_start + size)))
        (x0, x1), (y0, y1) = ranges
        return x0, y0, x1, y1


@dataclass(frozen=True)
class UnstitchedTiler(Tiler):
    """The TBM paper's ablation: the blocks of `inner`, with a defect on a seam left in pieces."""

    inner: Tiler

    @property
    def merges_across_seams(self) -> bool:
        return False

    def split_axis(self, length: int, axis: int) -> list[Span]:
        return self.inner.split_axis(length, axis)

    def merge_detections(self, blocks: Sequence[Block], detections: Sequence[Defects]) -> Defects:
        return Defects.concatenate(detections)

    def get_enclosing_window(self, box: Box, frame_wh: tuple[int, int]) -> Box:
        return self.inner.get_enclosing_window(box, frame_wh)


def create_tiler(layout: Layout) -> Tiler:
    tiler = StripTiler(layout) if layout.bands else GridTiler(layout)
    return tiler if layout.stitch else UnstitchedTiler(layout, tiler)
