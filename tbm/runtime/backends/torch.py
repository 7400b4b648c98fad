"""Runs a model's wrapper in torch, on a CPU or a CUDA device. Imported only when used."""

import threading
from collections.abc import Iterator, Sequence
from itertools import batched, groupby
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load
from torch import Tensor

from tbm.errors import TbmError
from tbm.models import Wrapper, rebuild_detector, wrap_detector
from tbm.models.building import autocast_features
from tbm.postprocessing.candidates import to_logit
from tbm.postprocessing.registry import MIN_SCORE, NetworkOutputs, get_decoder
from tbm.runtime.backends.base import TileCrop, compute_batch_size
from tbm.runtime.card import CARD_FILE, WEIGHTS_FILE, ModelCard, Precision

MIN_ACTIVE_LOGIT = to_logit(MIN_SCORE / 4)
"""Decoders follow an outline down to half of MIN_SCORE, so cells below this have no effect."""
INACTIVE_LOGIT = -30.0


class TorchBackend:
    """Uploads the frame once, crops on the device, and downloads only the active cells of dense outputs."""

    def __init__(self, wrapper: Wrapper) -> None:
        self.wrapper = wrapper
        self.decoder = get_decoder(wrapper.decoder_name)
        self._device = next(wrapper.parameters()).device
        # Some networks cache tensors between calls.
        self._lock = threading.Lock()

    @classmethod
    def load(cls, model_directory: Path, card: ModelCard, precision: Precision, device: str) -> TorchBackend:
        weights = load(card.read_verified_file(model_directory, WEIGHTS_FILE))
        try:
            detector = rebuild_detector(card.config["model"])
            detector.load_state_dict(weights)
        except (KeyError, TypeError, ValueError, RuntimeError, AssertionError) as error:
            raise TbmError(f"{model_directory / CARD_FILE}: the network cannot be rebuilt: {error}") from error
        if precision == "float16":
            autocast_features(detector, torch.float16, in_training=False)
        return cls(wrap_detector(detector).to(device).eval())

    def run_tiles(self, frame: np.ndarray, crops: Sequence[TileCrop]) -> Iterator[NetworkOutputs]:
        pixels = torch.from_numpy(np.atleast_3d(np.require(frame, requirements=["C", "W"]))).to(self._device)
        for (width, height), same_size_crops in groupby(crops, key=lambda crop: crop.input_wh):
            for batch in batched(same_size_crops, compute_batch_size(width * height), strict=False):
                tiles = torch.stack([_crop_tile(pixels, crop) for crop in batch]).expand(-1, -1, -1, 3).contiguous()
                with self._lock, torch.no_grad():
                    batch_outputs = self.wrapper.detect(tiles)
                yield from map(self._download_outputs, batch_outputs)

    def _download_outputs(self, outputs: dict[str, Tensor]) -> NetworkOutputs:
        activity_name = self.decoder.activity_output
        if activity_name is None or self._device.type == "cpu":
            return {name: values.cpu().numpy() for name, values in outputs.items()}
        return download_active_cells(outputs, activity_name)


def download_active_cells(outputs: dict[str, Tensor], activity_name: str) -> NetworkOutputs:
    """Returns dense arrays. (H, W, C) outputs have their values only where `outputs[activity_name]` is active."""
    activity = outputs[activity_name]
    cells = torch.nonzero(activity > MIN_ACTIVE_LOGIT, as_tuple=True)
    host_cells = tuple(indices.cpu().numpy() for indices in cells)
    arrays = {name: values.cpu().numpy() for name, values in outputs.items() if values.ndim == 2}
    for name in outputs.keys() - arrays.keys():
        arrays[name] = np.full(outputs[name].shape, INACTIVE_LOGIT, np.float32)
        arrays[name][host_cells] = outputs[name][cells].cpu().numpy()
    return arrays


def _crop_tile(pixels: Tensor, crop: TileCrop) -> Tensor:
    """Returns one (H, W, C) tile of (H, W, C) `pixels`."""
    x0, y0, x1, y1 = crop.window
    tile = pixels[y0:y1, x0:x1]
    for dimension, mirrored_size, input_size in zip((1, 0), crop.mirrored_wh, crop.input_wh, strict=True):
        size = tile.shape[dimension]
        if size < input_size:
            indices = np.pad(np.arange(size), (0, mirrored_size - size), "symmetric")
            indices = np.pad(indices, (0, input_size - mirrored_size), "edge")
            tile = tile.index_select(dimension, torch.from_numpy(indices).to(tile.device))
    return tile
