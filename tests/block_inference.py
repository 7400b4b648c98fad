"""Runs backends and tile detectors on lists of equally sized blocks."""

import numpy as np

from tbm.postprocessing.registry import get_decoder
from tbm.runtime.backends.base import TileCrop
from tbm.runtime.backends.openvino import OpenVinoBackend
from tbm.runtime.card import GRAPH_FILE


def load_box_graph(model_directory):
    return OpenVinoBackend(get_decoder("boxes"), (model_directory / GRAPH_FILE).read_bytes())


def run_blocks(backend, blocks):
    frame, windows = _stack_blocks(blocks)
    block_wh = blocks[0].shape[1::-1]
    return list(backend.run_tiles(frame, [TileCrop(window, block_wh, block_wh) for window in windows]))


def detect_blocks(detector, blocks):
    return detector.detect_tiles(*_stack_blocks(blocks))


def _stack_blocks(blocks):
    height, width = blocks[0].shape[:2]
    return np.vstack(blocks), [(0, index * height, width, (index + 1) * height) for index in range(len(blocks))]
