"""Per-tile statistics of a frame. Each one changes in one direction as its capture fault grows."""

from dataclasses import dataclass, replace
from enum import IntEnum

import cv2
import numpy as np

from tbm.imaging.io import to_grey
from tbm.imaging.preprocessing import sample_pixels
from tbm.structures.boxes import to_pixel_boxes
from tbm.structures.defects import Defects
from tbm.structures.region import Region

MIN_TILE_SIZE = 32
MAX_TILE_COUNT = 6000
"""The tile size doubles until a frame has no more tiles than this, which bounds the size of a stored reference."""
BIN_SIZE = 4
"""Detail is measured on bins of this many pixels a side, which attenuates sensor noise by the same factor."""
LEVEL_OFFSET = 8.0
"""Grey levels added before taking a ratio or logarithm, so that black background has stable values."""
DETAIL_FLOOR = 0.25
"""Grey levels. Less detail than this cannot be told from rounding."""
NOISE_FLOOR = 3.0
"""Grey levels, added in quadrature: noise well below this has no effect on detection."""
THUMBNAIL_SIZE = 16


class Channel(IntEnum):
    """Indices into the first axis of `TileStatistics.maps`."""

    BRIGHTNESS = 0
    """Mean grey level."""
    CONTRAST = 1
    """Standard deviation of the bins, over the mean level."""
    SHARPNESS_X = 2
    """RMS second difference of the bins along x, less the contribution of white noise, over the mean level."""
    SHARPNESS_Y = 3
    NOISE = 4
    """Standard deviation of the pixel noise in grey levels, from the diagonal Haar coefficients."""


@dataclass(frozen=True, eq=False)
class TileStatistics:
    """The statistics of one frame.

    maps             (len(Channel), rows, columns) float32 natural logarithms; the tiles divide the frame evenly
    inside           (rows, columns) bool, true for the tiles that lie in the region of interest
    thumbnail        (THUMBNAIL_SIZE, THUMBNAIL_SIZE) log brightness with zero mean, which identifies the camera view
    mosaic           range of the mean levels of the four Bayer phases, over the mean level
    colourfulness    mean range of a pixel's channels, over the mean level; 0 for a grey frame
    """

    frame_wh: tuple[int, int]
    maps: np.ndarray
    inside: np.ndarray
    thumbnail: np.ndarray
    mosaic: float
    colourfulness: float

    def exclude_defects(self, defects: Defects) -> TileStatistics:
        """Returns a copy without the tiles that `defects` touch: a dark or smooth defect is no capture fault."""
        rows, columns = self.inside.shape
        width, height = self.frame_wh
        inside = self.inside.copy()
        for index, box in enumerate(to_pixel_boxes(defects.xyxy).tolist()):
            y, x = np.nonzero(defects.rasterize_window(index, box))
            # In a view that wraps, a defect can run past the frame's far edge.
            inside[(y + box[1]) % height * rows // height, (x + box[0]) % width * columns // width] = False
        return replace(self, inside=inside) if inside.any() else self


def compute_tile_statistics(frame: np.ndarray, region: Region | None) -> TileStatistics:
    """Measures a uint8 grey or RGB frame."""
    height, width = frame.shape[:2]
    tile_size = MIN_TILE_SIZE
    while (width // tile_size) * (height // tile_size) > MAX_TILE_COUNT:
        tile_size *= 2
    grid_wh = (max(1, round(width / tile_size)), max(1, round(height / tile_size)))

    grey = to_grey(frame)
    if min(height, width) < 2 * BIN_SIZE:
        grey = cv2.copyMakeBorder(grey, 0, 2 * BIN_SIZE, 0, 2 * BIN_SIZE, cv2.BORDER_REFLECT)
    phases = _sample_bayer_phases(grey, row_step=tile_size // 2)
    diagonal = cv2.absdiff(phases[0] + phases[3], phases[1] + phases[2])
    # The mean absolute value resists edges; sqrt(pi / 2) / 2 converts it to the pixel noise's standard deviation.
    noise = 0.627 * _average_tiles(diagonal, grid_wh)
    level, variance, *energies = _compute_bin_moments(grey, grid_wh)

    noise_variance = np.square(noise / BIN_SIZE)
    # A second difference has 6 times the variance of white noise.
    variances = np.stack([variance, energies[0] / 6, energies[1] / 6])
    detail = np.sqrt(np.maximum(variances - noise_variance, 0.2 * noise_variance) + DETAIL_FLOOR**2)
    level += LEVEL_OFFSET
    maps = np.log(np.stack([level, *(detail / level), np.hypot(noise, NOISE_FLOOR)]))

    thumbnail = cv2.resize(maps[Channel.BRIGHTNESS], (THUMBNAIL_SIZE,) * 2, interpolation=cv2.INTER_AREA)
    mean_level = float(level.mean())
    channel_range = np.ptp(cv2.split(sample_pixels(frame).copy()), axis=0).mean() if frame.ndim == 3 else 0
    return TileStatistics(
        frame_wh=(width, height),
        maps=maps,
        inside=_select_tiles(region, (width, height), grid_wh),
        thumbnail=thumbnail - thumbnail.mean(),
        mosaic=float(np.ptp([cv2.mean(phase)[0] for phase in phases])) / mean_level,
        colourfulness=float(channel_range) / mean_level,
    )


def _sample_bayer_phases(grey: np.ndarray, row_step: int) -> list[np.ndarray]:
    """Returns the four pixels of the 2x2 cells on every `row_step`th row, as float32 arrays in reading order."""
    height, width = grey.shape
    # JPEG blocks end at multiples of 8, and their edges are not noise.
    return [
        grey[2 + y : height - 1 + y : row_step, x : width - 1 + x : 2].astype(np.float32) for y, x in np.ndindex(2, 2)
    ]


def _compute_bin_moments(grey: np.ndarray, grid_wh: tuple[int, int]) -> list[np.ndarray]:
    """Returns each tile's mean, variance, and mean squared second difference along x and y, over its bins."""
    bins = grey[: grey.shape[0] // BIN_SIZE * BIN_SIZE, : grey.shape[1] // BIN_SIZE * BIN_SIZE]
    # OpenCV halves a uint8 image several times faster than it divides it by 4.
    for _ in range(2):
        bins = cv2.resize(bins, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    mean = _average_tiles(bins, grid_wh)
    variance = _average_tiles(cv2.multiply(bins, bins, dtype=cv2.CV_32F), grid_wh) - np.square(mean)
    differences = (cv2.Sobel(bins, cv2.CV_32F, dx, dy, ksize=1) for dx, dy in ((2, 0), (0, 2)))
    return [mean, variance, *(_average_tiles(np.square(values, out=values), grid_wh) for values in differences)]


def _average_tiles(values: np.ndarray, grid_wh: tuple[int, int]) -> np.ndarray:
    """Returns the float32 mean of each tile. An integral image is several times faster than `cv2.INTER_AREA`."""
    rows, columns = (
        np.arange(count + 1) * length // count for count, length in zip(grid_wh[::-1], values.shape, strict=True)
    )
    corners = cv2.integral(values, sdepth=cv2.CV_64F)[rows][:, columns]
    areas = np.outer(np.diff(rows), np.diff(columns))
    return (np.diff(np.diff(corners, axis=0), axis=1) / areas).astype(np.float32)


def _select_tiles(region: Region | None, frame_wh: tuple[int, int], grid_wh: tuple[int, int]) -> np.ndarray:
    """Returns the tiles that lie in `region` or, for a region too thin to hold any, those that it covers most."""
    columns, rows = grid_wh
    if region is None:
        return np.ones((rows, columns), bool)
    y, x0, x1 = region.runs.T
    row_indices = y * rows // frame_wh[1]
    # A difference array along each row of tiles, with each end of a run split between two neighbouring entries.
    steps = np.zeros((rows, columns + 2))
    for x, sign in ((x0, 1), (x1, -1)):
        column_indices, fractions = np.divmod(x * columns / frame_wh[0], 1)
        np.add.at(steps, (row_indices, column_indices.astype(int)), sign * (1 - fractions))
        np.add.at(steps, (row_indices, column_indices.astype(int) + 1), sign * fractions)
    coverage = steps.cumsum(axis=1)[:, :columns]
    return coverage >= 0.9 * coverage.max()
