import json
import tracemalloc
from functools import cache
from itertools import combinations
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tbm.cli import main
from tbm.errors import TbmError
from tbm.imaging.io import read_frame
from tbm.labels import load_dataset
from tbm.structures.boxes import to_pixel_boxes
from tbm.synthetic import CLASSES, VIEWS, GeneratedFrame, generate_frame, write_frames
from tbm.synthetic.marks import MARK_GENERATORS, generate_sand_hole
from tbm.synthetic.placement import CELL_SIZE, place_mark
from tbm.synthetic.views import get_bore_polygon

SMALL_SCAN_WH = (512, 512)


@cache
def generate_dense_frame(view: str) -> GeneratedFrame:
    return generate_frame(view, 3, 30)


def get_defect_mask(frame: GeneratedFrame) -> np.ndarray:
    height, width = frame.pixels.shape
    return np.any([frame.defects.rasterize_window(i, (0, 0, width, height)) for i in range(len(frame.defects))], axis=0)


@pytest.mark.parametrize("view", VIEWS)
def test_view_has_expected_size_and_all_classes(view):
    frame = generate_dense_frame(view)
    assert frame.pixels.shape == ((3000, 4096) if view == "outer_wall" else (2048, 2448))
    assert frame.pixels.dtype == np.uint8
    assert len(frame.defects) == 30
    assert {CLASSES[label] for label in frame.defects.labels} == {"sand_hole", "scratch", "wear", "pit"}
    assert (frame.ring is not None) == (view == "end_face")


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.slow
def test_defect_outlines_match_changed_pixels(view):
    frame = generate_dense_frame(view)
    clean_frame = generate_frame(view, 3, 0)
    difference = cv2.absdiff(frame.pixels, clean_frame.pixels)
    for (x0, y0, x1, y1), outline in zip(to_pixel_boxes(frame.defects.xyxy), frame.defects.outlines, strict=True):
        assert np.percentile(difference[y0:y1, x0:x1][outline], 75) >= 15
    dilated_mask = cv2.dilate(get_defect_mask(frame).astype(np.uint8), np.ones((13, 13), np.uint8))
    assert difference[dilated_mask == 0].max() <= 6


def test_defects_do_not_touch():
    defects = generate_dense_frame("end_face").defects
    for first_index, second_index in combinations(range(len(defects)), 2):
        window = (to_pixel_boxes(defects.xyxy)[first_index] + (-8, -8, 8, 8)).tolist()
        dilated_mask = cv2.dilate(
            defects.rasterize_window(first_index, window).astype(np.uint8), np.ones((17, 17), np.uint8)
        )
        assert not dilated_mask[defects.rasterize_window(second_index, window)].any()


def test_ring_matches_strongest_edge_and_contains_defects():
    frame = generate_dense_frame("end_face")
    (center_x, center_y), inner_radius, outer_radius = frame.ring
    for radius in (inner_radius, outer_radius):
        offsets = np.arange(-30, 30, 0.25)
        for quadrant in range(4):
            angles = (quadrant + np.linspace(-0.3, 0.3, 200)[:, None]) * np.pi / 2
            x = center_x - 0.5 + (radius + offsets) * np.cos(angles)
            y = center_y - 0.5 + (radius + offsets) * np.sin(angles)
            profile = cv2.remap(frame.pixels, x.astype(np.float32), y.astype(np.float32), cv2.INTER_LINEAR).mean(0)
            assert abs(offsets[2 + np.abs(profile[4:] - profile[:-4]).argmax()]) <= 0.5
    y, x = np.nonzero(get_defect_mask(frame))
    radii = np.hypot(x + 0.5 - center_x, y + 0.5 - center_y)
    assert inner_radius + 5 < radii.min() < radii.max() < outer_radius - 5


def test_otsu_threshold_segments_skirt():
    frame = generate_dense_frame("skirt")
    _, bright = cv2.threshold(frame.pixels, 0, 1, cv2.THRESH_OTSU)
    contours, _ = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    part = cv2.fillPoly(np.zeros_like(bright), [max(contours, key=cv2.contourArea)], 1)
    assert part.mean() == pytest.approx(0.69, abs=0.02)
    assert part[get_defect_mask(frame)].all()


def test_inner_wall_mask_contains_all_defects():
    (shape,) = json.loads((Path(__file__).parents[2] / "masks/inner_wall.json").read_text("utf-8"))["shapes"]
    assert shape["points"] == get_bore_polygon().tolist()
    frame = generate_dense_frame("inner_wall")
    assert cv2.fillPoly(np.zeros_like(frame.pixels), [np.int32(shape["points"])], 1)[get_defect_mask(frame)].all()


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from(CLASSES))
def test_place_mark_stays_inside_free_cells(seed, name):
    rng = np.random.default_rng(seed)
    free_cells = cv2.circle(np.zeros((64, 64), np.uint8), (20, 40), int(rng.integers(2, 50)), 1, cv2.FILLED) > 0
    allowed_pixels = free_cells.repeat(CELL_SIZE, 0).repeat(CELL_SIZE, 1)
    image = np.full(SMALL_SCAN_WH, 150, np.uint8)
    mark = MARK_GENERATORS[name](rng)
    placed = place_mark(mark, 0, image, free_cells, rng)
    if placed:
        assert allowed_pixels[placed.rasterize_window(0, (0, 0, *SMALL_SCAN_WH))].sum() == mark.outline.sum()
    assert (image != 150).any() == bool(placed)


def test_sand_hole_min_size_is_4_px():
    rng = np.random.default_rng(0)
    sizes = [max(cv2.boundingRect(generate_sand_hole(rng).outline.view(np.uint8))[2:]) for _ in range(500)]
    assert min(sizes) == 4
    assert np.median(sizes) <= 10


@pytest.mark.slow
def test_clean_frame_fraction_is_about_25_percent():
    counts = [len(generate_frame("outer_wall", 0, part=part, size=SMALL_SCAN_WH).defects) for part in range(100)]
    assert set(counts) == {0, *range(2, 9)}
    assert 15 <= counts.count(0) <= 35


def test_generate_frame_is_deterministic_per_seed_and_part():
    keys = [(0, 0), (0, 1), (1, 0), (1, 1), (2**32, 0), (2**32 + 1, 0), (0, 0)]
    frames = [generate_frame("outer_wall", seed, part=part, size=SMALL_SCAN_WH).pixels.tobytes() for seed, part in keys]
    assert frames[-1] == frames[0]
    assert len(set(frames)) == len(keys) - 1


@pytest.mark.slow
def test_large_scan_peak_memory_is_under_twice_frame_size():
    tracemalloc.start()
    frame = generate_frame("outer_wall", 0, 20, size=(8192, 9000))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert frame.pixels.shape == (9000, 8192)
    assert peak_bytes < 2 * frame.pixels.size


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ({"view": "top"}, "choose from end_face, skirt"),
        ({"seed": -1}, "seed of 0 or more"),
        ({"defects": -1}, "0 or more defects"),
        ({"defects": 5000}, "cannot fit 5000"),
        ({"size": (8192, 9001)}, "width and height between"),
        ({"view": "skirt"}, "only outer_wall takes a size"),
    ],
)
def test_generate_frame_rejects_invalid_arguments(arguments, expected_message):
    with pytest.raises(TbmError, match=expected_message):
        generate_frame(**{"view": "outer_wall", "seed": 0, "size": SMALL_SCAN_WH, **arguments})


@pytest.mark.slow
def test_written_frames_load_as_dataset(tmp_path):
    paths = write_frames(tmp_path / "缸套 1", 4, seed=0)
    expected = [(1, "end_face"), (1, "skirt"), (1, "inner_wall"), (2, "end_face")]
    assert [path.name for path in paths] == [f"liner000{part}_{view}.bmp" for part, view in expected]
    dataset = load_dataset(tmp_path / "缸套 1")
    loaded = {frame.name: frame for frame in dataset.frames}
    assert dataset.classes
    for path, (part, view) in zip(paths, expected, strict=True):
        frame = loaded[path.name]
        expected_frame = generate_frame(view, 0, part=part)
        assert frame.part == f"liner000{part}"
        assert np.array_equal(read_frame(path), expected_frame.pixels)
        assert [dataset.classes[i] for i in frame.labels] == [CLASSES[i] for i in expected_frame.defects.labels]
        np.testing.assert_allclose(frame.xyxy, expected_frame.defects.xyxy, atol=1)


@pytest.mark.parametrize("name", ["parts.csv", "liner0001_skirt.bmp", "liner0001_skirt.json"])
def test_write_frames_writes_nothing_if_output_exists(tmp_path, name):
    (tmp_path / name).write_bytes(b"mine")
    with pytest.raises(TbmError, match=f"{name}: already exists"):
        write_frames(tmp_path, 3, 0)
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [(name, b"mine")]


def test_write_frames_reports_file_as_output_directory(tmp_path):
    (tmp_path / "taken").touch()
    with pytest.raises(TbmError, match="taken: cannot write"):
        write_frames(tmp_path / "taken", 1, 0)


def test_generate_command_reports_frames_as_generated(tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["generate", "--out", str(tmp_path), "--frames", "2", "--view", "skirt"])
    assert "2 generated frames" in capsys.readouterr().out
    assert sorted(path.name for path in tmp_path.glob("*.bmp")) == ["liner0001_skirt.bmp", "liner0002_skirt.bmp"]
