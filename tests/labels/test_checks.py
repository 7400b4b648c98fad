"""Near-duplicates, conflicting labels and suitability for training."""

import cv2
import numpy as np
import pytest
from label_files import create_labelme_shape, write_file, write_labelme_file, write_noise_image

from tbm.labels import check_dataset, load_dataset, near_duplicates


def draw_part(seed):
    """Returns a frame with the same rings and shading for every `seed`, and its own surface texture."""
    rows, columns = np.mgrid[:300, :401]
    rings = 40 * np.sin(np.hypot(rows - 130, columns - 170) / 4)
    texture = cv2.GaussianBlur(np.random.default_rng(seed).normal(0, 25, rings.shape), None, 1)
    return (110 + rings + texture).clip(0, 255).astype(np.uint8)


def check_frames(directory, frames):
    for name, pixels in frames.items():
        write_labelme_file(write_file(directory / name, pixels).with_suffix(".json"), create_labelme_shape())
    return check_dataset(load_dataset(directory))


def get_cases(dataset, prefix):
    return [case for issue in dataset.findings if issue.problem.startswith(prefix) for case in issue.cases]


@pytest.mark.parametrize(
    "transform",
    [lambda pixels: cv2.convertScaleAbs(pixels, alpha=1.2, beta=9), np.fliplr, np.rot90, np.transpose, np.copy],
    ids=["brightened", "flipped", "rotated", "transposed", "recompressed"],
)
def test_near_duplicate_of_validation_frame_is_excluded_from_training(tmp_path, transform):
    frames = {"train/a.png": draw_part(0), "train/b.png": draw_part(1), "val/c.jpg": transform(draw_part(0)).copy()}
    dataset = check_frames(tmp_path, frames)
    assert get_cases(dataset, "Near-duplicates on both sides") == ["train/a.png ~ val/c.jpg"]
    assert [frame.name for frame in dataset.training_frames()] == ["train/b.png", "val/c.jpg"]


def test_near_duplicates_share_a_part_and_similar_parts_do_not(tmp_path):
    dataset = check_frames(tmp_path, {"a.png": draw_part(0), "b.png": draw_part(1), "c.jpg": draw_part(0)[::-1].copy()})
    assert [frame.part for frame in dataset.training_frames()] == ["a.png", "b.png", "a.png"]


def test_search_finds_all_copies_with_a_linear_number_of_comparisons(monkeypatch):
    frames = np.random.default_rng(0).integers(0, 200, (300, 80, 100), np.uint8)
    signatures = [near_duplicates.compute_signature(frame) for frame in (*frames, *(frames[:, ::-1] + 9))]
    assert near_duplicates.find_similar_pairs(signatures) == [(index, index + 300) for index in range(300)]
    comparisons = []
    monkeypatch.setattr(near_duplicates, "_match_signatures", lambda *pair: comparisons.append(pair))
    near_duplicates.find_similar_pairs(signatures[:1] * 600)
    assert 599 <= len(comparisons) <= 3 * 600


def test_identical_pixels_with_different_boxes_are_reported(tmp_path):
    write_noise_image(tmp_path / "a.png", seed=0)
    write_noise_image(tmp_path / "b.bmp", seed=0)
    write_labelme_file(tmp_path / "a.json", create_labelme_shape())
    write_labelme_file(tmp_path / "b.json", create_labelme_shape(points=[[50, 50], [60, 60]]))
    dataset = check_dataset(load_dataset(tmp_path))
    assert get_cases(dataset, "Identical frames with different labels") == ["a.png = b.bmp"]


@pytest.mark.parametrize(
    ("defective_name", "clean_name", "expected_problems"),
    [
        ("test/a", "val/b", ["Cannot be trained on"]),
        ("test/a", "train/b", ["Cannot be trained on, except as good parts"]),
        ("train/a", None, ["No clean frame"]),
        ("train/a", "train/b", []),
    ],
)
def test_check_reports_untrainable_dataset_and_missing_clean_frames(
    tmp_path, defective_name, clean_name, expected_problems
):
    write_labelme_file(
        write_noise_image(tmp_path / f"{defective_name}.png").with_suffix(".json"), create_labelme_shape()
    )
    if clean_name:
        write_labelme_file(write_noise_image(tmp_path / f"{clean_name}.png").with_suffix(".json"))
    assert [issue.problem for issue in check_dataset(load_dataset(tmp_path)).findings] == expected_problems
