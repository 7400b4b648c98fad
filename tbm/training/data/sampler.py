"""Samples an infinite sequence of training patches, and batches it."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
import torch
from torch.utils.data import Dataset, Sampler

from tbm.structures.boxes import compute_box_lengths, to_pixel_boxes
from tbm.structures.defects import Defects
from tbm.synthetic.capture_faults import apply_mild_fault
from tbm.training.config import PatchSettings
from tbm.training.data.cache import FrameCache, TrainingFrame
from tbm.training.data.paste import add_synthetic_anomaly, paste_defects
from tbm.training.data.transforms import Patch, compose_mosaic, crop_patch

MAX_REGION_SAMPLING_ATTEMPTS = 20
MAX_ENLARGEMENT = 8
MAX_ENLARGED_FRACTION = 0.85
"""Of the patch's shorter side."""

type PointsByFrame = dict[int, list[list[float]]]
"""The x and y of points, by frame index."""


class PatchSampler(Dataset):
    """A patch depends only on its index, `seed` and the mined false positives, so a run can be repeated or resumed."""

    def __init__(self, cache: FrameCache, settings: PatchSettings, seed: int) -> None:
        self.cache = cache
        self.settings = settings
        self.seed = seed
        self.false_positives: PointsByFrame = {}
        self._window_index: int | None = None

    def add_false_positives(self, false_positives: PointsByFrame) -> None:
        self.false_positives.update(false_positives)
        self._window_index = None

    def __getitem__(self, patch_index: int) -> Patch:
        self._select_window(self.cache.get_window_index(patch_index))
        rng = np.random.default_rng([self.seed, patch_index])
        patch = self._compose_patch(rng)
        if self.settings.anomalies and rng.random() < self.settings.anomalies:
            patch = add_synthetic_anomaly(patch, rng)
        if self.settings.capture_faults and rng.random() < self.settings.capture_faults:
            return Patch(apply_mild_fault(patch.pixels, rng), patch.ground_truth)
        return patch

    def _compose_patch(self, rng: np.random.Generator) -> Patch:
        settings = self.settings
        if settings.mosaic and rng.random() < settings.mosaic:
            patches = [crop_patch(*self._sample_location(rng), settings, rng) for _ in range(4)]
            return compose_mosaic(patches, settings.keep, rng)
        patch = crop_patch(*self._sample_location(rng), settings, rng)
        if settings.paste and rng.random() < settings.paste:
            defect_index = self._sample_defect_index(rng)
            # Downscale to the size of another defect of the class: small defects are the rarest and the most missed.
            target_size = self._sizes[rng.choice(np.flatnonzero(self._labels == self._labels[defect_index]))]
            downscale_factor = np.clip(self._sizes[defect_index] / target_size, 1, settings.shrink)
            if settings.enlarge and rng.random() < settings.enlarge:
                # A defect larger than any labelled one must keep its class.
                largest_size = MAX_ENLARGED_FRACTION * min(settings.size_wh)
                downscale_factor = np.clip(
                    self._sizes[defect_index] / largest_size, 1 / MAX_ENLARGEMENT, 1
                ) ** rng.uniform(0.4, 1)
            source = crop_patch(*self._sample_defect_location(defect_index, rng), settings, rng, downscale_factor)
            return paste_defects(source, patch)
        return patch

    def _select_window(self, window_index: int) -> None:
        if window_index == self._window_index:
            return
        self._window_index = window_index
        self._frame_indices = self.cache.get_frame_indices(window_index).tolist()
        frames = [self.cache.frames[index] for index in self._frame_indices]
        self._defects = [
            (frame_index, index)
            for frame_index, frame in zip(self._frame_indices, frames, strict=True)
            for index in range(len(frame.labels))
        ]
        self._labels = np.concatenate([frame.labels for frame in frames])
        self._sizes = compute_box_lengths(np.concatenate([frame.xyxy for frame in frames])).clip(min=4)
        self._cumulative_weights = np.cumsum(_compute_weights(self._labels, self._sizes, self.settings.by_size))
        self._hard_negatives = [
            (index, point) for index in self._frame_indices for point in self.false_positives.get(index, ())
        ]

    def _sample_defect_index(self, rng: np.random.Generator) -> int:
        return int(self._cumulative_weights.searchsorted(rng.random() * self._cumulative_weights[-1]))

    def _sample_defect_location(self, defect_index: int, rng: np.random.Generator) -> tuple[TrainingFrame, np.ndarray]:
        frame_index, index = self._defects[defect_index]
        frame = self.cache[frame_index]
        return frame, _sample_point_on_defect(frame.ground_truth, index, rng)

    def _sample_location(self, rng: np.random.Generator) -> tuple[TrainingFrame, np.ndarray]:
        """Returns a frame, and the x and y of a point that the patch must contain."""
        random_value = rng.random()
        if random_value < self.settings.near_defects:
            return self._sample_defect_location(self._sample_defect_index(rng), rng)
        if random_value < self.settings.near_defects + self.settings.near_false_alarms and self._hard_negatives:
            frame_index, point = self._hard_negatives[rng.integers(len(self._hard_negatives))]
            return self.cache[frame_index], np.array(point)
        frame = self.cache[self._frame_indices[rng.integers(len(self._frame_indices))]]
        for _ in range(MAX_REGION_SAMPLING_ATTEMPTS):
            x, y = rng.integers(frame.pixels.shape[1::-1]).tolist()
            if frame.region is None or frame.region.intersects_box((x, y, x + 1, y + 1)):
                break
        return frame, np.array([x, y])


def _compute_weights(labels: np.ndarray, sizes: np.ndarray, size_balance: float) -> np.ndarray:
    """Returns each defect's sampling weight. A `size_balance` of 1 equalizes the octaves of size within a class."""
    _, bin_indices = np.unique(np.column_stack([labels, np.log2(sizes).astype(int)]), axis=0, return_inverse=True)
    size_weights = np.bincount(bin_indices)[bin_indices] ** -float(size_balance)
    # A class's total weight is the square root of its defect count.
    return np.bincount(labels)[labels] ** 0.5 * size_weights / np.bincount(labels, size_weights)[labels]


def _sample_point_on_defect(ground_truth: Defects, index: int, rng: np.random.Generator) -> np.ndarray:
    """Samples from the outline and not the box, since most of a long scratch's box is clean surface."""
    x0, y0, x1, y1 = to_pixel_boxes(ground_truth.xyxy[index : index + 1])[0].tolist()
    x = int(rng.integers(x0, x1))
    rows = np.flatnonzero(ground_truth.rasterize_window(index, (x, y0, x + 1, y1)))
    return np.array([x, y0 + rng.choice(rows) if len(rows) else (y0 + y1) // 2]) + 0.5


class Batch(NamedTuple):
    """(N, H, W, 3) uint8 RGB pixels, and the N ground truths."""

    pixels: torch.Tensor
    ground_truths: list[Defects]


def collate_patches(patches: Sequence[Patch]) -> Batch:
    pixels = torch.from_numpy(np.stack([patch.pixels for patch in patches]))
    return Batch(pixels, [patch.ground_truth for patch in patches])


class DistributedBatchSampler(Sampler):
    """Yields the patch indices of each batch of one rank, from `first_step` on."""

    def __init__(self, batch_size: int, rank: int, world_size: int, first_step: int) -> None:
        self.batch_size = batch_size
        self.rank = rank
        self.world_size = world_size
        self.first_step = first_step

    def __iter__(self) -> Iterator[range]:
        for step in count(self.first_step):
            first_index = (step * self.world_size + self.rank) * self.batch_size
            yield range(first_index, first_index + self.batch_size)
