"""The usual tile statistics of one camera view, and a frame's deviation from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from tbm.imaging.quality.exposure import BLACK_LEVEL
from tbm.imaging.quality.tiles import LEVEL_OFFSET, Channel, TileStatistics

ENVELOPE_QUANTILE = 0.03
MAX_SHIFT_FRACTION = 0.25
"""Of the grid's side: how far the part is searched for."""
MAX_RESIDUAL_FRACTION = 0.6
"""A shift must leave less than this fraction of the squared error, and of the reference's own variance."""
MIN_CORRECTION_GAIN = 1.15
"""A frame needs illumination correction if 3x3 tiles are darker than their envelope by this factor."""
CORRECTION_SURPLUS = 0.1
"""Log units above the envelope, which is the darkest ordinary level, to which correction raises a tile."""
MAX_SURPLUS = 0.3
"""The most, in log units, by which a tile above its envelope can offset a neighbour below it."""
CLIPPING_LEVEL = 215
"""The mean grey level from which part of a tile, or one of its colour channels, is clipped."""
MOSAIC_FLOOR = 0.02
COLOUR_FLOOR = 0.002
"""Added to the two measures that are 0 on many ordinary frames, so that a ratio to the training value exists."""

_NEIGHBOURHOOD = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Deviation:
    """`values` has each of `MEASURES`. `locations` has the x and y, in pixels, of each local measure's worst tile.

    `gain_map` has the factor, at least 1, that brings each tile to an ordinary brightness; None if none needs it.
    """

    values: dict[str, float]
    locations: dict[str, tuple[int, int]]
    gain_map: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Baseline:
    """Log statistics by tile.

    typical   (len(Channel), rows, columns), the median over the training frames
    envelope  (2, rows, columns), the least brightness and sharpness near each tile, relative to their frame's mean
    """

    typical: np.ndarray
    envelope: np.ndarray

    @classmethod
    def fit(cls, frames: Sequence[TileStatistics], grid_hw: tuple[int, int]) -> Baseline:
        """Tiles outside a frame's region of interest are left out of the envelope, unless no frame has them inside."""
        samples = [(_resample_grid(frame.maps, grid_hw), _resample_grid(frame.inside, grid_hw)) for frame in frames]
        unaligned_brightness = np.median([maps[Channel.BRIGHTNESS] for maps, _ in samples], axis=0)
        aligned = []
        for frame_maps, frame_inside in samples:
            shift_yx = _estimate_shift(frame_maps[Channel.BRIGHTNESS], unaligned_brightness)
            aligned.append((_shift_grid(frame_maps, -shift_yx), _shift_grid(frame_inside, -shift_yx)))
        maps = np.stack([frame_maps for frame_maps, _ in aligned])
        inside = np.stack([frame_inside for _, frame_inside in aligned])
        typical = np.median(maps, axis=0)
        offsets = [_average_residual(frame_maps, frame_inside, typical) for frame_maps, frame_inside in aligned]
        local_maps = np.stack([_select_local_maps(*pair) for pair in zip(maps, offsets, strict=True)])
        is_sampled = inside | ~inside.any(axis=0)
        ordered = np.sort(np.where(is_sampled[:, None], local_maps, np.inf), axis=0)
        ranks = (ENVELOPE_QUANTILE * is_sampled.sum(axis=0)).astype(int)
        lowest = np.take_along_axis(ordered, ranks[None, None], axis=0)[0]
        # Alignment is to a whole tile, so an edge of the part can still lie in a neighbouring one.
        return cls(typical, np.stack([cv2.erode(plane, _NEIGHBOURHOOD) for plane in lowest]))

    @cached_property
    def without_positions(self) -> Baseline:
        """The baseline for frames that show another field of view than the training frames did."""
        shape = self.typical.shape[1:]
        typical = np.median(self.typical, axis=(1, 2), keepdims=True)
        envelope = self.envelope.min(axis=(1, 2), keepdims=True)
        return Baseline(typical + np.zeros(shape, np.float32), envelope + np.zeros(shape, np.float32))

    def compare(self, frame: TileStatistics) -> Deviation:
        """The measures that come from tiles are ratios: to the typical frame or, if local, to the envelope."""
        maps = frame.maps
        inside = frame.inside
        rows, columns = inside.shape
        # On the frame's own grid, so that each of its tiles is checked once, whatever its size.
        typical = _resample_grid(self.typical, (rows, columns))
        shift_yx = _estimate_shift(maps[Channel.BRIGHTNESS], typical[Channel.BRIGHTNESS])
        typical = _shift_grid(typical, shift_yx)
        envelope = _shift_grid(_resample_grid(self.envelope, (rows, columns)), shift_yx)
        offsets = _average_residual(maps, inside, typical)
        values = {"mosaic": frame.mosaic + MOSAIC_FLOOR, "colour": frame.colourfulness + COLOUR_FLOOR}
        values |= {channel.name.lower(): float(np.exp(offsets[channel])) for channel in Channel}

        locations = {}
        deficits = np.minimum(_select_local_maps(maps, offsets) - envelope, MAX_SURPLUS) * inside
        # Black background has no detail, and its level does not follow the exposure.
        deficits[:, envelope[0] < np.log(BLACK_LEVEL + LEVEL_OFFSET)] = 0
        # Highlights that a higher exposure drives into clipping lose their detail; the brightness limit bounds that.
        expected_levels = cv2.dilate(typical[Channel.BRIGHTNESS], _NEIGHBOURHOOD) + offsets[Channel.BRIGHTNESS]
        deficits[1, np.minimum(expected_levels, maps[Channel.BRIGHTNESS]) > np.log(CLIPPING_LEVEL + LEVEL_OFFSET)] = 0
        for name, deficit in zip(("local_brightness", "local_sharpness"), deficits, strict=True):
            # The mean of 2x2 tiles has half the sampling error of one.
            lowest, _, (column, row), _ = cv2.minMaxLoc(cv2.blur(deficit, (2, 2)))
            values[name] = float(np.exp(lowest))
            locations[name] = (column * frame.frame_wh[0] // columns, row * frame.frame_wh[1] // rows)
        shortfall = np.maximum(envelope[0] - maps[Channel.BRIGHTNESS], 0) * inside
        if cv2.erode(shortfall, _NEIGHBOURHOOD).max() < np.log(MIN_CORRECTION_GAIN):
            return Deviation(values, locations, None)
        return Deviation(
            values, locations, np.exp(np.maximum(envelope[0] + CORRECTION_SURPLUS - maps[Channel.BRIGHTNESS], 0))
        )


def _estimate_shift(brightness: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Returns the displacement in rows and columns between two log brightness maps, or zeros if none is clear."""
    reach_y, reach_x = (int(MAX_SHIFT_FRACTION * side) for side in reference.shape)
    padded = cv2.copyMakeBorder(
        brightness - brightness.mean(), reach_y, reach_y, reach_x, reach_x, cv2.BORDER_REPLICATE
    )
    errors = cv2.matchTemplate(padded, reference - reference.mean(), cv2.TM_SQDIFF) / reference.size
    # On a featureless reference the best shift would only move a shadow out of view.
    if errors.min() >= MAX_RESIDUAL_FRACTION * min(errors[reach_y, reach_x], reference.var()) - 1e-5:
        return np.zeros(2, int)
    return np.subtract(np.unravel_index(errors.argmin(), errors.shape), (reach_y, reach_x))


def _resample_grid(values: np.ndarray, grid_hw: tuple[int, int]) -> np.ndarray:
    """Resizes the last two axes of `values` by nearest neighbour."""
    rows, columns = (
        ((np.arange(size) + 0.5) * old_size / size).astype(int)
        for size, old_size in zip(grid_hw, values.shape[-2:], strict=True)
    )
    return values[..., rows, :][..., columns]


def _shift_grid(values: np.ndarray, shift_yx: np.ndarray) -> np.ndarray:
    """Moves the last two axes of `values` by `shift_yx`, repeating the edge."""
    rows, columns = (
        np.clip(np.arange(side) - shift, 0, side - 1) for side, shift in zip(values.shape[-2:], shift_yx, strict=True)
    )
    return values[..., rows, :][..., columns]


def _average_residual(maps: np.ndarray, inside: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """Returns each channel's mean of `maps - typical` over the `inside` tiles. Lit tiles outweigh dark background."""
    weights = inside * np.square(np.exp(typical[Channel.BRIGHTNESS]) - LEVEL_OFFSET + 1)
    return ((maps - typical) * weights).sum(axis=(1, 2)) / max(weights.sum(), 1e-6)


def _select_local_maps(maps: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Returns (2, rows, columns) brightness and sharpness, less the frame's own mean `offsets`."""
    relative = maps - offsets[:, None, None]
    sharpness = (relative[Channel.SHARPNESS_X] + relative[Channel.SHARPNESS_Y]) / 2
    return np.stack([relative[Channel.BRIGHTNESS], sharpness])
