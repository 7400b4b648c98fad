"""The YOLO paper's data handling: sliding windows, translation, mosaic and noise."""

import numpy as np
import pytest

from tbm.structures.defects import Defects
from tbm.training.config import PatchSettings
from tbm.training.data.cache import TrainingFrame
from tbm.training.data.transforms import Patch, compose_mosaic, crop_patch

BOX = [90, 20, 110, 40]


def sample_patch(seed, point=(100.5, 30.5), **settings):
    """From a frame of grey 100 with one box of grey 200."""
    pixels = np.full((64, 256), 100, np.uint8)
    pixels[20:40, 90:110] = 200
    frame = TrainingFrame(pixels, Defects([BOX], [1], [0]), None)
    settings = PatchSettings(**{"size_wh": (64, 64), "batch": 1, "near_defects": 1, "mirror": False, **settings})
    return crop_patch(frame, np.array(point), settings, np.random.default_rng(seed))


def rasterize_labels(patch):
    return (
        sum(
            (patch.ground_truth.rasterize_window(index, (0, 0, 64, 64)) for index in range(len(patch.ground_truth))),
            np.zeros((64, 64)),
        )
        > 0
    )


def test_a_patch_is_one_of_the_sliding_windows_that_hold_the_point():
    # Windows begin every 48 px: those at 48 and at 96 hold the point.
    boxes = {tuple(sample_patch(seed, window_overlap=0.25).ground_truth.xyxy[0].tolist()) for seed in range(12)}
    assert boxes == {(42, 20, 62, 40), (0, 20, 14, 40)}


@pytest.mark.parametrize(("keep", "count"), [(0, 1), (0.69, 1), (0.7, 0)])
def test_truncated_box_is_kept_above_the_threshold(keep, count):
    assert len(sample_patch(0, point=(130, 30), window_overlap=0.25, keep=keep).ground_truth) == count


def test_translation_and_mirroring_move_labels_with_the_pixels():
    patches = [sample_patch(seed, window_overlap=0.25, translate=0.1, mirror=True) for seed in range(20)]
    assert all(np.array_equal(rasterize_labels(patch), patch.pixels[..., 0] == 200) for patch in patches)
    tops = {sample_patch(seed, window_overlap=0.25, translate=0.1).ground_truth.xyxy[0, 1] for seed in range(40)}
    assert 14 <= min(tops) < 17
    assert 23 < max(tops) <= 26


def test_noise_is_black_and_white_on_half_the_patches():
    values = [sample_patch(seed, salt_and_pepper=0.1).pixels[..., 0] for seed in range(60)]
    fractions = np.array([np.isin(pixels, (0, 255)).mean() for pixels in values])
    assert set(np.unique(values)) == {0, 100, 200, 255}
    assert 0.08 < fractions.max() <= 0.1
    assert 20 <= (fractions == 0).sum() <= 40


@pytest.mark.parametrize("seed", range(8))
def test_a_mosaic_is_a_window_on_four_patches_and_keeps_their_labels(seed):
    rng = np.random.default_rng(seed)
    patches = []
    for label in range(4):
        pixels = rng.integers(100, size=(64, 64, 3), dtype=np.uint8)
        pixels[8:56, 8:56, 0] = 200 + label
        patches.append(Patch(pixels, Defects([[8, 8, 56, 56]], [1], [label], [np.ones((48, 48), bool)])))
    result = compose_mosaic(patches, 0, rng)

    canvas = np.vstack([np.hstack([patch.pixels for patch in row]) for row in (patches[:2], patches[2:])])
    assert any(
        np.array_equal(canvas[y : y + 64, x : x + 64], result.pixels) for x in range(16, 49) for y in range(16, 49)
    )
    for label in range(4):
        visible_pixels = result.pixels[..., 0] == 200 + label
        class_defects = result.ground_truth[result.ground_truth.labels == label]
        # Less than a tenth of the whole box may be kept, where a quarter of the mosaic could not hold much more.
        assert len(class_defects) == 1 or visible_pixels.sum() <= 0.1 * 48 * 48
        assert not len(class_defects) or np.array_equal(
            class_defects.rasterize_window(0, (0, 0, 64, 64)), visible_pixels
        )
