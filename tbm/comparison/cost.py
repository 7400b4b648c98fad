"""The FLOPs and latency of a config's network on one defect-free frame, measured with random weights."""

import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode
lazy from mmdet.models import BaseDetector, BBoxHead, RetinaHead  # lazy, so that tbm.models.mmdet comes first

import tbm.models.mmdet  # noqa: F401
from tbm.models import build_detector, wrap_detector
from tbm.postprocessing.registry import get_decoder
from tbm.runtime.backends.base import TileCrop
from tbm.runtime.backends.openvino import OpenVinoBackend
from tbm.runtime.card import GRAPH_FILE
from tbm.runtime.detector import get_input_wh
from tbm.tiling.layout import round_up
from tbm.tiling.tilers import create_tiler
from tbm.training.config import Config
from tbm.training.export import export_network

WARMUP_RUN_COUNT = 1
TIMED_RUN_COUNT = 3
SATURATING_LOGIT = 100
"""A bias large enough to decide the classification whatever the random weights are."""


def _create_random_tile(config: Config, frame_wh: tuple[int, int]) -> tuple[np.ndarray, int]:
    """Returns a random (H, W, 3) uint8 tile of the network's input size, and the tile count of a `frame_wh` frame."""
    tiles = create_tiler(config.layout).split_frame(config.layout.get_resized_wh(frame_wh))
    width, height = map(round_up, tiles[0].window[2:]) if config.layout.bands else get_input_wh(config.layout)
    return np.random.default_rng(0).integers(256, size=(height, width, 3), dtype=np.uint8), len(tiles)


@torch.no_grad()
def _build_detector_without_detections(config: Config) -> BaseDetector:
    """Builds the detector with random weights, and biases it to return no detections.

    A YOLO is initialized that way. MMDetection's heads would return every anchor or proposal, and NMS and mask
    prediction for all of them would cost far more than the network.
    """
    detector = build_detector(config.model)
    for module in detector.modules():
        if isinstance(module, RetinaHead):
            module.retina_cls.bias.fill_(-SATURATING_LOGIT)
        elif isinstance(module, BBoxHead):
            module.fc_cls.bias[-1] = SATURATING_LOGIT  # background
    return detector


def count_gflops(config: Config, frame_wh: tuple[int, int]) -> float:
    """Returns the GFLOPs for all tiles of a `frame_wh` frame, counting two operations per multiply-add."""
    tile, tile_count = _create_random_tile(config, frame_wh)
    wrapper = wrap_detector(_build_detector_without_detections(config)).eval().requires_grad_(False)
    with FlopCounterMode(display=False) as flop_counter:
        wrapper.detect(torch.from_numpy(tile)[None])
    return round(flop_counter.get_total_flops() * tile_count / 1e9, 1)


def measure_untrained_latency(config: Config, frame_wh: tuple[int, int]) -> float:
    """Returns the network's OpenVINO latency in milliseconds for all tiles of a `frame_wh` frame, without stitching."""
    tile, tile_count = _create_random_tile(config, frame_wh)
    with TemporaryDirectory(ignore_cleanup_errors=True) as export_directory:
        detector = _build_detector_without_detections(config)
        export_network(detector, config.layout, Path(export_directory))
        backend = OpenVinoBackend(
            get_decoder(wrap_detector(detector).decoder_name), Path(export_directory, GRAPH_FILE).read_bytes()
        )
        durations_seconds = []
        for _ in range(WARMUP_RUN_COUNT + TIMED_RUN_COUNT):
            start_time = time.perf_counter()
            list(backend.run_tiles(tile, [TileCrop.from_frame(tile)]))
            durations_seconds.append(time.perf_counter() - start_time)
    return round(statistics.median(durations_seconds[WARMUP_RUN_COUNT:]) * tile_count * 1000, 1)
