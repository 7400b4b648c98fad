"""Sliding windows, and `tbm slice`."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbm.cli import main
from tbm.imaging.io import read_frame, write_image
from tbm.labels import load_dataset
from tbm.labels.export.coco import CocoWriter
from tbm.labels.slicing import assign_defects_to_windows, write_slices
from tbm.structures.defects import Defects
from tbm.tiling.sliding_windows import compute_inside_fractions, create_sliding_windows, crop_defects

PIXELS = np.random.default_rng(0).integers(4096, size=(100, 180), dtype=np.uint16)


def test_sliding_windows_have_expected_coordinates():
    windows = create_sliding_windows((2448, 2048), (640, 640), 0.2)
    assert windows[:5, 0].tolist() == [0, 512, 1024, 1536, 1808]
    assert windows[::5, 1].tolist() == [0, 512, 1024, 1408]
    assert windows[-1].tolist() == [1808, 1408, 2448, 2048]


@given(st.tuples(*[st.integers(1, 200)] * 2), st.tuples(*[st.integers(20, 90)] * 2), st.floats(0, 0.8))
def test_sliding_windows_cover_frame_with_overlap(frame_wh, size_wh, overlap):
    windows = create_sliding_windows(frame_wh, size_wh, overlap)
    covered = np.zeros(frame_wh[::-1], bool)
    for x0, y0, x1, y1 in windows:
        assert covered[y0:y1, x0:x1].shape == tuple(np.minimum(frame_wh, size_wh)[::-1]) == (y1 - y0, x1 - x0)
        covered[y0:y1, x0:x1] = True
    assert covered.all()
    assert len(np.unique(windows, axis=0)) == len(windows)
    for axis in (0, 1):
        assert (np.diff(np.unique(windows[:, axis])) <= size_wh[axis] * (1 - overlap) + 0.5).all()


def test_inside_fraction_is_relative_to_box_clamped_to_window_size():
    boxes = np.array([[10, 10, 20, 20], [90, 0, 130, 10], [95, 95, 105, 105], [-500, 3, 900, 4], [100, 0, 110, 9]])
    assert compute_inside_fractions(boxes, np.array([0, 0, 100, 100])).tolist() == [1, 0.25, 0.25, 1, 0]


def test_crop_defects_recomputes_box_from_outline():
    diagonal = Defects([[0, 0, 100, 100]], [1], [0], [np.eye(100, dtype=bool)])
    cropped = crop_defects(diagonal, (20, 40, 70, 90))
    assert cropped.xyxy.tolist() == [[20, 0, 50, 30]]
    assert np.array_equal(cropped.outlines[0], np.eye(30))
    assert not len(crop_defects(diagonal, (60, 0, 100, 40)))


@pytest.mark.parametrize(
    ("xyxy", "min_inside_fraction", "expected"),
    [
        ([40, 5, 60, 15], 0.3, [1, 1, 0]),
        ([46, 5, 66, 15], 0.3, [None, 1, 0]),
        ([46, 5, 66, 15], 0.1, [1, 1, 0]),
        ([42, 5, 62, 15], 1.0, [None, 1, 0]),  # Below the threshold in all windows: assigned to the largest fraction.
        ([0, 20, 150, 21], 0.9, [1, 1, 1]),
    ],
)
def test_assign_defects_applies_min_inside_fraction(xyxy, min_inside_fraction, expected):
    assignments = assign_defects_to_windows(
        Defects([xyxy], [1], [0]), create_sliding_windows((150, 50), (50, 50), 0), min_inside_fraction
    )
    assert [None if labels is None else len(labels) for _, labels in assignments] == expected


@pytest.fixture
def dataset_directory(tmp_path):
    for split in ("train", "test"):
        directory = tmp_path / "data" / split
        directory.mkdir(parents=True)
        write_image(directory / "größe.1.png", PIXELS)
        with CocoWriter(directory / "labels.json", ["砂眼"]) as coco:
            coco.add("größe.1.png", (180, 100), Defects([[85, 10, 95, 30]], [1], [0]), scored=False)
    return tmp_path / "data"


def run_slice(dataset_directory, output_path, *options):
    with pytest.raises(SystemExit) as exit_info:
        main(["slice", str(dataset_directory), "--out", str(output_path), "--size", "100", *options])
    return exit_info.value.code


@pytest.mark.slow
def test_slice_output_loads_and_does_not_import_torch(dataset_directory, tmp_path):
    program = "import sys; sys.modules['torch'] = None; from tbm.cli import main; main()"
    arguments = ["slice", dataset_directory, "--out", tmp_path / "crops", "--size", "100"]
    subprocess.run([sys.executable, "-c", program, *arguments], check=True)
    crops = load_dataset(tmp_path / "crops")
    assert crops.classes == ("砂眼",)
    assert crops.parts_known
    parts = []
    for split in ("train", "test"):
        left, right = (frame for frame in crops.frames if frame.split == split)
        assert (left.xyxy.tolist(), right.xyxy.tolist()) == ([[85, 10, 95, 30]], [[5, 10, 15, 30]])
        assert np.array_equal(read_frame(right.path), PIXELS[:, 80:])
        assert left.part == right.part
        parts.append(left.part)
    assert parts[0] != parts[1]


def test_defects_only_excludes_clean_crops(dataset_directory, tmp_path):
    assert run_slice(dataset_directory, tmp_path / "all", "--size", "50", "--overlap", "0") == 0
    assert run_slice(dataset_directory, tmp_path / "few", "--size", "50", "--overlap", "0", "--defects-only") == 0
    assert [len(load_dataset(tmp_path / name).frames) for name in ("all", "few")] == [16, 2]


@pytest.mark.parametrize(
    ("output_path", "options", "expected_message"),
    [
        ("data", [], "is not empty"),
        ("data/crops", [], "inside the data set"),
        ("crops", ["--overlap", "20"], "--overlap"),
        ("crops", ["--keep", "nan"], "--keep"),
    ],
)
def test_slice_rejects_invalid_arguments(dataset_directory, tmp_path, capsys, output_path, options, expected_message):
    assert run_slice(dataset_directory, tmp_path / output_path, *options) == 2
    assert expected_message in capsys.readouterr().err


def test_slice_leaves_no_partial_output_on_corrupt_frame(dataset_directory, tmp_path, capsys):
    frame = dataset_directory / "train" / "größe.1.png"
    frame.write_bytes(frame.read_bytes()[:2000])
    assert run_slice(dataset_directory, tmp_path / "crops") == 2
    assert "größe.1.png" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


@pytest.mark.parametrize(
    ("stem", "expected_stem"),
    [("x;=2+2;", "x__2_2_"), ("=a,-1", "_a_-1"), ("a;@SUM(1)", "a__SUM(1)"), ("größe-1 b", "größe-1 b")],
)
def test_crop_names_cannot_start_spreadsheet_formula(tmp_path, stem, expected_stem):
    (tmp_path / "data").mkdir()
    write_image(tmp_path / "data" / f"{stem}.png", PIXELS)
    with CocoWriter(tmp_path / "data/labels.json", ["pore"]) as writer:
        writer.add(f"{stem}.png", (180, 100), Defects([[85, 10, 95, 30]], [1], [0]), scored=False)
    write_slices(load_dataset(tmp_path / "data"), tmp_path / "crops", 200, 0, 0.3, defects_only=False)
    expected_name = f"train/00001_{expected_stem}_0_0.png"
    assert (tmp_path / "crops/parts.csv").read_text("utf-8").splitlines() == ["file,part", f"{expected_name},part1"]
    assert [(frame.name, frame.part) for frame in load_dataset(tmp_path / "crops").frames] == [(expected_name, "part1")]
