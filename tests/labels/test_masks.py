"""Antialiased, indexed and transparent masks, and the layouts of public datasets."""

import cv2
import numpy as np
import pytest
from label_files import get_boxes_by_frame, write_file, write_noise_image
from PIL import Image

from tbm.labels import load_dataset


def draw_squares(*values):
    pixels = np.zeros((80, 100, *np.shape(values[0])), np.uint8)
    for index, value in enumerate(values):
        pixels[10:20, 15 * index + 5 : 15 * index + 15] = value
    return pixels


def load_mask(directory, pixels, suffix=".png"):
    write_noise_image(directory / "images/a.png")
    (directory / "masks").mkdir()
    Image.fromarray(pixels).save(directory / f"masks/a{suffix}")
    return load_dataset(directory)


@pytest.mark.parametrize("color", [255, 38, (128, 0, 0)])
@pytest.mark.parametrize("suffix", [".png", ".jpg"])
def test_resized_or_jpeg_mask_has_one_class(tmp_path, color, suffix):
    pixels = cv2.line(np.zeros((320, 400, *np.shape(color)), np.uint8), (40, 40), (300, 200), color, 3)
    dataset = load_mask(tmp_path, cv2.resize(pixels, (100, 80), interpolation=cv2.INTER_AREA), suffix)
    assert get_boxes_by_frame(dataset) == {"images/a.png": [pytest.approx(("defect", 10, 10, 75, 50), abs=1)]}


def test_antialiased_mask_keeps_defect_below_half_of_maximum(tmp_path):
    pixels = cv2.GaussianBlur(draw_squares(255, 0, 0, 100), (3, 3), 0)
    assert len(load_mask(tmp_path, pixels).frames[0].labels) == 2


@pytest.mark.parametrize(
    ("values", "class_count", "ignore_region_count"),
    [((42, 85, 127, 170, 212, 255), 6, 0), ((1, 2, 3, 4, 5, 255), 5, 1)],
)
def test_mask_with_flat_values_has_one_class_per_value(tmp_path, values, class_count, ignore_region_count):
    dataset = load_mask(tmp_path, draw_squares(*values))
    (frame,) = dataset.frames
    assert (len(dataset.classes), len(frame.labels)) == (class_count, class_count)
    assert len(frame.ignore_regions) == ignore_region_count


@pytest.mark.parametrize("background", [0, 255])
def test_transparent_mask_pixels_are_background(tmp_path, background):
    pixels = np.dstack([np.full((80, 100, 3), background, np.uint8), draw_squares(255)])
    assert get_boxes_by_frame(load_mask(tmp_path, pixels)) == {"images/a.png": [("defect", 5, 10, 15, 20)]}


def test_mvtec_layout_loads_and_defective_frame_without_mask_is_excluded(tmp_path):
    for name in ("train/good/000", "test/good/000", "test/hole/000", "test/hole/001", "test/scratch/000"):
        write_noise_image(tmp_path / f"{name}.png")
    write_file(tmp_path / "ground_truth/hole/000_mask.png", draw_squares(255))
    dataset = load_dataset(tmp_path)
    assert get_boxes_by_frame(dataset) == {
        "test/good/000.png": [],
        "test/hole/000.png": [("hole", 5, 10, 15, 20)],
        "train/good/000.png": [],
    }
    assert [frame.split for frame in dataset.frames] == ["test", "test", "train"]


def test_copied_mask_belongs_to_copied_frame(tmp_path):
    write_noise_image(tmp_path / "17 (copy).png")
    write_file(tmp_path / "17_GT (copy).png", draw_squares(255))
    assert get_boxes_by_frame(load_dataset(tmp_path)) == {"17 (copy).png": [("defect", 5, 10, 15, 20)]}
