"""Pixels that the camera never delivered: dropped or repeated lines, and lost packets."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tbm.imaging.io import to_grey
from tbm.imaging.quality.exposure import BLACK_LEVEL, WHITE_LEVEL
from tbm.structures.boxes import Box
from tbm.structures.region import Region

SAMPLED_LINE_COUNT = 48
MASK_PADDING = 16
"""A mask that is fitted to the frame stops short of a dead band, so a band within this many pixels counts as inside."""
MIN_CLIPPED_FRACTION = 0.9
MIN_ZERO_RUN_LENGTH = 96
"""Pixels. The smallest GigE Vision packet carries about 180 RGB pixels."""
ZERO_RUN_SAMPLE_STEP = MIN_ZERO_RUN_LENGTH // 2

BandLocation = Literal["top", "bottom", "left", "right", "inside"]


@dataclass(frozen=True)
class DeadBand:
    """A run of flat or repeated rows or columns. `location` is the frame edge that it lies along, if any."""

    box: Box
    line_count: int
    location: BandLocation


def sample_rows(frame: np.ndarray) -> np.ndarray:
    """Returns about SAMPLED_LINE_COUNT evenly spaced rows of a frame, in grey."""
    step = max(1, len(frame) // SAMPLED_LINE_COUNT)
    return to_grey(np.ascontiguousarray(frame[step // 2 :: step]))


def find_dead_bands(frame: np.ndarray) -> list[DeadBand]:
    height, width = frame.shape[:2]
    row_bands = [
        DeadBand((0, start, width, end), end - start, "top" if start == 0 else "bottom" if end == height else "inside")
        for start, end in _find_dead_rows(frame)
    ]
    column_bands = [
        DeadBand((start, 0, end, height), end - start, "left" if start == 0 else "right" if end == width else "inside")
        for start, end in _find_dead_rows(frame.swapaxes(0, 1))
    ]
    return row_bands + column_bands


def _find_dead_rows(frame: np.ndarray) -> list[tuple[int, int]]:
    """Returns the start and end of each run of rows that are flat or repeat the row before, background excepted."""
    columns = sample_rows(frame.swapaxes(0, 1))
    candidates = np.ptp(columns, axis=0) <= 1
    candidates[1:] |= (columns[:, 1:] == columns[:, :-1]).all(axis=0)
    is_dead = np.zeros(len(frame) + 2, bool)
    for row in np.flatnonzero(candidates):
        is_repeated = row > 0 and np.array_equal(frame[row], frame[row - 1])
        is_dead[row + 1] = is_repeated or np.ptp(frame[row], axis=0).max() <= 1
    runs = np.flatnonzero(np.diff(is_dead)).reshape(-1, 2).tolist()
    return [(start, end) for start, end in runs if not _is_clipped_background(frame, start, end)]


def _is_clipped_background(frame: np.ndarray, start: int, end: int) -> bool:
    """Whether rows `start` to `end` are black or white like the rows beside them. Lost data ends abruptly."""
    # The adjacent rows are skipped: a lost packet can end in the middle of one.
    lines = to_grey(frame[[max(start - 2, 0), start, min(end + 1, len(frame) - 1)]])
    return any(
        clipped.mean(axis=1).min() >= MIN_CLIPPED_FRACTION for clipped in (lines <= BLACK_LEVEL, lines >= WHITE_LEVEL)
    )


def fit_band_limits(bands: Iterable[DeadBand]) -> dict[BandLocation, int]:
    """Returns the most dead lines to accept at each location, given the bands of the training frames."""
    limits: dict[BandLocation, int] = {}
    for band in bands:
        limit = round(band.line_count * (2 if band.location == "inside" else 1.25)) + 1
        limits[band.location] = max(limits.get(band.location, 0), limit)
    return limits


def describe_dead_band(frame: np.ndarray, region: Region | None, limits: Mapping[BandLocation, int]) -> str | None:
    """Returns an error message for the first band in or next to `region` that exceeds its limit (1 line by default)."""
    for band in find_dead_bands(frame):
        x0, y0, x1, y1 = band.box
        padded_box = (x0 - MASK_PADDING, y0 - MASK_PADDING, x1 + MASK_PADDING, y1 + MASK_PADDING)
        # A ring is fitted right across a dead band, and what lies on the ring is not background.
        is_on_ring = region and region.ring and band.line_count > MASK_PADDING and region.intersects_box(band.box)
        limit = limits.get("inside" if is_on_ring else band.location, 1)
        if band.line_count > limit and (region is None or region.intersects_box(padded_box)):
            lines = f"rows {y0} to {y1 - 1}" if x1 - x0 == frame.shape[1] else f"columns {x0} to {x1 - 1}"
            return f"{lines} hold no picture: lines were dropped, or the file is half written"
    return None


def find_longest_zero_run(frame: np.ndarray, region: Region | None) -> tuple[int, int]:
    """Returns the length and row of the longest run of zeros that crosses lit surface in `region`, or (0, 0).

    A run is lit if the pixels above it and below it are not black, within 2 rows: a packet can span a row's end.
    """
    height = len(frame)
    samples = np.atleast_3d(frame[:, ::ZERO_RUN_SAMPLE_STEP]).any(axis=2)
    is_zero = ~(samples[:, 1:] | samples[:, :-1])
    is_lit = np.pad(samples[:, 1:], ((2, 2), (0, 0)), mode="reflect" if height > 2 else "edge")
    candidates = is_zero & (is_lit[:-4] | is_lit[1:-3]) & (is_lit[3:-1] | is_lit[4:])
    longest = (0, 0)
    for row in np.flatnonzero(candidates.any(axis=1)).tolist():
        above = frame[max(row - 2, 0) : row]
        below = frame[row + 1 : row + 3]
        is_lost = ~np.atleast_3d(frame[row : row + 1]).any(axis=2)[0]
        for neighbours in (above, below):
            if len(neighbours):
                is_lost &= np.atleast_3d(neighbours).max(axis=(0, 2)) > BLACK_LEVEL // 2
        for start, end in np.flatnonzero(np.diff(is_lost, prepend=False, append=False)).reshape(-1, 2).tolist():
            if end - start > longest[0] and (region is None or region.intersects_box((start, row, end, row + 1))):
                longest = (end - start, row)
    return longest


def describe_lost_packet(frame: np.ndarray, region: Region | None, max_length: int) -> str | None:
    """Returns an error message if a run of zeros in `region` is longer than `max_length` pixels."""
    length, row = find_longest_zero_run(frame, region)
    if length <= max_length:
        return None
    return f"row {row} has a run of {length} zero pixels: a packet was lost; check the camera's cable and bandwidth"
