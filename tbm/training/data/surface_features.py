"""Selects the frames of a good-only run, and extracts their features and those of marks painted on them."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from tbm.imaging.io import read_frame, to_rgb
from tbm.labels import LabelledFrame
from tbm.models.good_surface import GoodSurfaceNetwork, merge_feature_maps
from tbm.models.wrapper import normalize_pixels
from tbm.postprocessing.candidates import CELL_SIZE
from tbm.runtime.backends.base import TileCrop
from tbm.runtime.backends.openvino import crop_tile
from tbm.structures.region import Region
from tbm.synthetic.anomalies import paint_anomaly
from tbm.tiling.blocks import Block
from tbm.tiling.layout import Layout, round_up
from tbm.tiling.tilers import create_tiler
from tbm.training.data.cache import report_frame_errors
from tbm.training.data.statistics import DatasetStatistics

MAX_FRAME_COUNT = 500
MAX_PIXEL_COUNT = 150_000_000
"""Limits on the frames that are used. Their features take 2.75 bytes a pixel."""
CROP_SIZE = 128
MARK_WINDOW_SIZE = 64
"""A mark lies in the centre of its crop, since features near the crop's edge differ from those of a whole frame."""
MIN_MARK_CONTRAST = 8
MAX_CELLS_PER_MARK = 8


@dataclass(frozen=True)
class BlockFeatures:
    """The float16 feature maps of a block. `is_inspected` (H, W) marks the cells in its core and in the mask."""

    maps: tuple[Tensor, ...]
    is_inspected: Tensor

    def get_cell_features(self) -> Tensor:
        return merge_feature_maps(*self.maps)


@dataclass(frozen=True)
class FrameFeatures:
    """`mark_features` and `surround_features` are (N, C): the cells on painted marks, and those clear of them."""

    part: str
    blocks: list[BlockFeatures]
    mark_features: Tensor
    surround_features: Tensor


def select_frames(frames: Sequence[LabelledFrame], min_count: int, seed: int) -> list[LabelledFrame]:
    """Returns a random sample within the limits, but at least `min_count`. One frame of each part comes first."""
    shuffled_frames = random.Random(seed).sample(frames, len(frames))
    first_frames = {frame.part: frame for frame in shuffled_frames}
    shuffled_frames.sort(key=lambda frame: first_frames[frame.part] is not frame)
    mean_pixel_count = np.mean([math.prod(frame.wh) for frame in frames])
    return shuffled_frames[: max(min_count, min(MAX_FRAME_COUNT, int(MAX_PIXEL_COUNT / mean_pixel_count)))]


@dataclass(frozen=True)
class FeatureExtractor:
    """Runs the backbone on the strips that inspection uses, and on `marks_per_frame` painted crops."""

    network: GoodSurfaceNetwork
    statistics: DatasetStatistics
    layout: Layout
    marks_per_frame: int
    rng: np.random.Generator

    @torch.no_grad()
    def extract_frame(self, frame: LabelledFrame) -> FrameFeatures:
        with report_frame_errors(frame):
            pixels = self.statistics.preprocessing.scale_frame(read_frame(frame.path))
            region = self.statistics.mask.find(pixels) if self.statistics.mask else None
        pixels = self.statistics.preprocessing.filter_frame(pixels)
        blocks = create_tiler(self.layout).split_frame((pixels.shape[1], pixels.shape[0]))
        blocks = [block for block in blocks if region is None or region.intersects_box(block.core)]
        block_features = []
        painted_crops = []
        for block in blocks:
            x0, y0, x1, y1 = block.window
            tile = crop_tile(pixels, TileCrop(block.window, (x1 - x0, y1 - y0), (round_up(x1 - x0), round_up(y1 - y0))))
            maps = tuple(feature_map.half() for feature_map in self._run_backbone(tile[None]))
            block_features.append(BlockFeatures(maps, _find_inspected_cells(block, region, tile.shape[:2])))
            centres = self._sample_mark_centres(block_features[-1], math.ceil(self.marks_per_frame / len(blocks)))
            painted_crops += [self._paint_crop(tile, centre) for centre in centres]
        return FrameFeatures(frame.part, block_features, *self._extract_marks(painted_crops))

    def _run_backbone(self, tiles: np.ndarray) -> tuple[Tensor, ...]:
        return self.network.extract_feat(normalize_pixels(torch.from_numpy(tiles), self.network.data_preprocessor))

    def _sample_mark_centres(self, block: BlockFeatures, count: int) -> list[list[int]]:
        """Returns y, x in pixels. Cells far from the mean are preferred, since a part can be small in its frame."""
        features = block.maps[0][0].permute(1, 2, 0)[block.is_inspected].float()
        weights = (features - features.mean(0)).square().sum(1) + 1e-6
        cells = block.is_inspected.nonzero()[torch.multinomial(weights, count, replacement=True)]
        return (cells * CELL_SIZE).tolist()

    def _paint_crop(self, tile: np.ndarray, centre_yx: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Returns a CROP_SIZE crop around `centre_yx` with a mark, and the (H, W) absolute change of its pixels."""
        rows, columns = (np.arange(CROP_SIZE) + centre - CROP_SIZE // 2 for centre in centre_yx)
        crop = tile.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
        start = (CROP_SIZE - MARK_WINDOW_SIZE) // 2
        window = np.s_[start : start + MARK_WINDOW_SIZE, start : start + MARK_WINDOW_SIZE]
        # Marks are painted on an enlarged copy and then faded, so that they are smaller and fainter than scout's.
        enlarged = cv2.resize(crop[window], None, fx=(zoom := int(self.rng.integers(1, 5))), fy=zoom)
        change = np.zeros(crop.shape, np.float32)
        if painted := paint_anomaly(enlarged, self.rng):
            difference = painted[0].astype(np.float32) - enlarged
            taper = np.minimum(1, 4 * np.hanning(MARK_WINDOW_SIZE))
            opacity = self.rng.uniform(0.4, 1) * np.outer(taper, taper)[..., None]
            change[window] = opacity * cv2.resize(difference, (MARK_WINDOW_SIZE,) * 2, interpolation=cv2.INTER_AREA)
        painted_crop = np.rint(crop + change).clip(0, 255).astype(np.uint8)
        if not self.statistics.preprocessing.colour:
            painted_crop = to_rgb(self.statistics.preprocessing.filter_frame(painted_crop))
        return painted_crop, cv2.absdiff(painted_crop, crop).max(axis=2)

    def _extract_marks(self, painted_crops: list[tuple[np.ndarray, np.ndarray]]) -> tuple[Tensor, Tensor]:
        crops, changes = map(np.stack, zip(*painted_crops, strict=True))
        features = merge_feature_maps(*self._run_backbone(crops))
        contrast = functional.max_pool2d(functional.avg_pool2d(torch.from_numpy(changes).float(), 2), CELL_SIZE // 2)
        is_mark = contrast >= (contrast.amax((1, 2), keepdim=True) / 2).clamp(min=MIN_MARK_CONTRAST)
        # A large mark must not outweigh the small ones.
        is_mark &= torch.rand(is_mark.shape) * is_mark.sum((1, 2), keepdim=True) < MAX_CELLS_PER_MARK
        is_surround = functional.max_pool2d(contrast, 7, 1, 3) < 1
        border = (CROP_SIZE - MARK_WINDOW_SIZE) // 2 // CELL_SIZE
        centre = np.s_[:, border:-border, border:-border]
        return features[is_mark], features[centre][is_surround[centre]]


def _find_inspected_cells(block: Block, region: Region | None, tile_shape: tuple[int, ...]) -> Tensor:
    """Returns (H, W) booleans. Cells beside the mask count, since an anomaly that only touches it is reported."""
    left, top = block.window[:2]
    x0, y0, x1, y1 = block.core
    is_inspected = torch.zeros(tile_shape[0] // CELL_SIZE, tile_shape[1] // CELL_SIZE, dtype=torch.bool)
    rows = slice((y0 - top) // CELL_SIZE, math.ceil((y1 - top) / CELL_SIZE))
    columns = slice((x0 - left) // CELL_SIZE, math.ceil((x1 - left) / CELL_SIZE))
    is_inspected[rows, columns] = True
    if region:
        pixels = torch.from_numpy(region.rasterize_window((left, top, left + tile_shape[1], top + tile_shape[0])))
        cells = pixels.view(len(is_inspected), CELL_SIZE, -1, CELL_SIZE).any(3).any(1)
        is_inspected &= functional.max_pool2d(cells[None].float(), 5, 1, 2)[0] > 0
    return is_inspected
