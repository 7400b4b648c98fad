from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbm import Inspector
from tbm.imaging.preprocessing import Preprocessing
from tbm.pipeline.building import build_tiled_detector
from tbm.postprocessing.registry import get_decoder
from tbm.runtime.backends.openvino import crop_tile
from tbm.runtime.detector import NetworkDetector
from tbm.structures.box_pairs import find_intersecting_pairs
from tbm.structures.boxes import compute_box_areas, intersect_boxes
from tbm.tiling.layout import STRIDE, Layout
from tbm.tiling.tilers import create_tiler

LAYOUTS = [Layout(), Layout().to_plain(), Layout(block_wh=(640, 512), margin=160, bands=True), Layout(margin=5)]


def test_default_layout_splits_camera_frame_into_64_blocks():
    blocks = create_tiler(Layout()).split_frame((2448, 2048))
    assert [block.core for block in blocks] == [
        (306 * column, 256 * row, 306 * (column + 1), 256 * (row + 1)) for row in range(8) for column in range(8)
    ]
    assert blocks[0].window == (0, 0, 384, 320)
    assert blocks[9].window == (267, 224, 651, 544)
    assert blocks[63].window == (2064, 1728, 2448, 2048)


def test_plain_layout_has_no_margin():
    assert all(block.core == block.window for block in create_tiler(Layout().to_plain()).split_frame((2448, 2048)))


@given(st.sampled_from(LAYOUTS), st.integers(1, 2500), st.integers(1, 1500))
def test_cores_partition_frame_and_windows_include_margin(layout, width, height):
    coverage_counts = np.zeros((height, width), np.uint8)
    for block in create_tiler(layout).split_frame((width, height)):
        x0, y0, x1, y1 = block.core
        left, top, right, bottom = block.window
        coverage_counts[y0:y1, x0:x1] += 1
        margin = layout.margin
        assert 0 <= left <= max(0, x0 - margin) and min(width, x1 + margin) <= right <= width
        assert 0 <= top <= max(0, y0 - margin) and min(height, y1 + margin) <= bottom <= height
        if layout.bands:
            assert left % STRIDE == top % STRIDE == 0
        else:
            assert right - left <= layout.window_wh[0] and bottom - top <= layout.window_wh[1]
    assert (coverage_counts == 1).all()


@given(st.integers(0, 999), st.integers(0, 300), st.sampled_from([np.int64, np.float32]))
def test_intersecting_pairs_match_brute_force(seed, box_count, dtype):
    rng = np.random.default_rng(seed)
    corners = rng.uniform(-100, 300, (box_count + 100, 2))
    boxes = np.hstack([corners, corners + 5 * rng.pareto(1.2, corners.shape)]).astype(dtype)
    first_boxes, second_boxes = np.split(boxes, [box_count])
    expected = np.nonzero(compute_box_areas(intersect_boxes(first_boxes[:, None], second_boxes[None])) > 0)
    assert np.array_equal(find_intersecting_pairs(first_boxes, second_boxes), expected)


def test_strips_have_equal_padded_size():
    windows = np.array([block.window for block in create_tiler(LAYOUTS[2]).split_frame((8192, 9000))])
    assert len(np.unique(-((windows[:, :2] - windows[:, 2:]) // STRIDE), axis=0)) == 1


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("frame_wh", [(200, 150), (307, 257), (8192, 100), (613, 513)])
def test_cores_have_minimum_size(layout, frame_wh):
    for block in create_tiler(layout).split_frame(frame_wh):
        x0, y0, x1, y1 = block.core
        assert x1 - x0 >= min(frame_wh[0], 128) and y1 - y0 >= min(frame_wh[1], 128)


@pytest.mark.parametrize(("frame_wh", "mode"), [((900, 700), "symmetric"), ((256, 256), "edge")])
def test_patch_is_edge_padded_only_beyond_frame_size(frame_wh, mode):
    frame = np.random.default_rng(0).integers(256, size=(*frame_wh[::-1], 3), dtype=np.uint8)
    tiles = []

    def run_tiles(frame, crops):
        tiles.extend(crop_tile(frame, crop) for crop in crops)
        boxes = np.array([[250, 10, 262, 20], [300, 10, 310, 20]], np.float32)
        return [{"boxes": boxes, "scores": np.ones(2), "labels": np.zeros(2)}]

    backend = SimpleNamespace(decoder=get_decoder("boxes"), run_tiles=run_tiles)
    detector = build_tiled_detector(NetworkDetector(backend, Layout()), Layout(), ["pore"], Preprocessing())
    (detections,) = Inspector(detector, ["pore"]).detect_patches(frame, [(0, 0, 256, 256)])
    assert np.array_equal(tiles[0], np.pad(frame[:256, :256], [(0, 64), (0, 128), (0, 0)], mode))
    assert detections.xyxy.tolist() == [[250, 10, 256, 20]]
