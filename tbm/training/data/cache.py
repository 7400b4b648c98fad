"""An LRU cache of decoded training frames."""

from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import numpy as np

from tbm.errors import FrameError, TbmError
from tbm.imaging.io import read_frame
from tbm.imaging.preprocessing import Preprocessing, resize_frame
from tbm.labels import LabelledFrame
from tbm.labels.ignore_regions import erase_ignore_regions
from tbm.masking import Mask
from tbm.structures.defects import Defects
from tbm.structures.region import Region
from tbm.tiling.layout import Layout

MAX_CACHE_BYTES = 2_000_000_000
"""The pixel data that one rank holds, whatever the size of the data set."""
PATCHES_PER_WINDOW = 96


@contextmanager
def report_frame_errors(frame: LabelledFrame) -> Iterator[None]:
    """Converts a FrameError, which inspection would report as an ERROR verdict, to a TbmError that names `frame`."""
    try:
        yield
    except FrameError as error:
        raise TbmError(f"{frame.path}: {error}. Fix or remove this frame, and train again.") from error


@dataclass(frozen=True)
class TrainingFrame:
    """A preprocessed frame, with its ground truth at the same scale."""

    pixels: np.ndarray
    ground_truth: Defects
    region: Region | None


class FrameCache:
    """Decodes frames on demand, and holds about `max_bytes` of them.

    Decoding a frame costs as much as cropping dozens of patches. So if the frames do not all fit, patches are sampled
    from a window of frames that advances by one frame every `PATCHES_PER_WINDOW` patches.
    """

    def __init__(
        self,
        frames: Sequence[LabelledFrame],
        preprocessing: Preprocessing,
        layout: Layout,
        mask: Mask | None = None,
        max_bytes: int = MAX_CACHE_BYTES,
    ) -> None:
        self.frames = frames
        self.preprocessing = preprocessing
        self.layout = layout
        self.mask = mask
        channel_count = 3 if preprocessing.colour else 1
        frame_bytes = [np.prod(layout.get_resized_wh(frame.wh)) * channel_count for frame in frames]
        window_size = max(2, int(max_bytes / np.mean(frame_bytes)))
        # Defective and clean frames have separate windows, so that there are always defects to sample.
        is_defective = np.array([len(frame.labels) > 0 for frame in frames])
        defective_indices = np.random.default_rng(0).permutation(np.flatnonzero(is_defective))
        clean_indices = np.random.default_rng(0).permutation(np.flatnonzero(~is_defective))
        clean_count = min(len(clean_indices), max(window_size // 3, window_size - len(defective_indices), 1))
        defective_count = min(len(defective_indices), window_size - clean_count)
        self._windows = [(defective_indices, defective_count), (clean_indices, clean_count)]
        self._capacity = window_size + 2
        self._cached_frames: OrderedDict[int, TrainingFrame] = OrderedDict()

    def get_window_index(self, patch_index: int) -> int:
        """Patches with the same window index are sampled from the same frames."""
        if all(len(indices) == size for indices, size in self._windows):
            return 0
        return patch_index // PATCHES_PER_WINDOW

    def get_frame_indices(self, window_index: int) -> np.ndarray:
        return np.concatenate(
            [indices.take(np.arange(size) + window_index, mode="wrap") for indices, size in self._windows]
        )

    def __getitem__(self, index: int) -> TrainingFrame:
        if index not in self._cached_frames:
            self._cached_frames[index] = self._load_frame(self.frames[index])
            if len(self._cached_frames) > self._capacity:
                self._cached_frames.popitem(last=False)
        self._cached_frames.move_to_end(index)
        return self._cached_frames[index]

    def _load_frame(self, frame: LabelledFrame) -> TrainingFrame:
        with report_frame_errors(frame):
            pixels = self.preprocessing.scale_frame(read_frame(frame.path))
        region = None
        # A whole-frame baseline has no region of interest, and neither has an outlier frame that the mask rejects.
        if self.mask and not self.layout.shrink:
            with suppress(FrameError):
                region = self.mask.find(pixels)
        pixels = erase_ignore_regions(pixels, frame)
        width, height = self.layout.get_resized_wh(frame.wh)
        ground_truth = frame.truth().scale_boxes(width / frame.wh[0], height / frame.wh[1])
        return TrainingFrame(
            self.preprocessing.filter_frame(resize_frame(pixels, (width, height))), ground_truth, region
        )
