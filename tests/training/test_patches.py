"""The training data pipeline (split, frame cache, patch sampler), the time budget and the learning rate schedule."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tbm import Defects
from tbm.imaging.io import read_frame
from tbm.imaging.preprocessing import Preprocessing
from tbm.labels import load_dataset
from tbm.tiling.layout import Layout
from tbm.training import budget
from tbm.training.config import PatchSettings, Schedule
from tbm.training.data.cache import FrameCache, TrainingFrame
from tbm.training.data.paste import paste_defects
from tbm.training.data.sampler import PatchSampler
from tbm.training.data.split import split_frames
from tbm.training.data.transforms import Patch, crop_patch


def create_settings(**overrides):
    return PatchSettings(**{"size_wh": (64, 64), "batch": 1, "near_defects": 1, **overrides})


def create_frame(outline, x=300, y=200):
    pixels = np.full((700, 800), 200, np.uint8)
    height, width = outline.shape
    pixels[y : y + height, x : x + width][outline] = 0
    return TrainingFrame(pixels, Defects([[x, y, x + width, y + height]], [1], [0], [outline]), None)


@pytest.mark.parametrize("seed", range(5))
def test_no_part_is_on_both_sides_of_the_split(pores, seed):
    frames = load_dataset(pores).frames
    training, validation = split_frames(frames, seed)
    assert len(training) + len(validation) == len(frames)
    assert len({frame.part for frame in validation}) >= 2
    assert len(validation) <= 6
    assert not {frame.part for frame in training} & {frame.part for frame in validation}


def test_a_single_part_is_all_trained_on(pores):
    frames = load_dataset(pores).frames[:2]
    assert split_frames(frames, 0) == (list(frames), [])


def test_patches_are_distinct_exact_crops_of_the_smoothed_frame(pores):
    labelled = load_dataset(pores).frames[1]
    preprocessing = Preprocessing(smoothing=5)
    sampler = PatchSampler(FrameCache([labelled], preprocessing, Layout()), create_settings(mirror=False), seed=0)
    windows = np.lib.stride_tricks.sliding_window_view(preprocessing.filter_frame(read_frame(labelled.path)), (64, 64))
    offsets = set()
    for index in range(10):
        patch = sampler[index]
        (offset,) = np.argwhere((windows[..., 0, :] == patch.pixels[0, :, 0]).all(axis=-1))
        assert (windows[tuple(offset)] == patch.pixels[..., 0]).all()
        assert len(patch.ground_truth)
        offsets.add(tuple(offset))
    assert len(offsets) == 10


def test_clean_patch_fraction_follows_near_defects(pores):
    cache = FrameCache(load_dataset(pores).frames, Preprocessing(), Layout())
    sampler = PatchSampler(cache, create_settings(size_wh=(32, 32), near_defects=0.5), seed=0)
    assert 0.35 < np.mean([not len(sampler[index].ground_truth) for index in range(300)]) < 0.55


@given(st.integers(0, 10**6))
def test_the_label_lies_on_the_defect_after_any_augmentation(seed):
    frame = create_frame(np.tri(30, 44, dtype=bool))
    settings = create_settings(size_wh=(128, 96), zoom=1.4, stretch=1.3, tilt=15, spin=0.5, lighting=0.2, grain=6)
    patch = crop_patch(frame, np.array([308.0, 220.0]), settings, np.random.default_rng(seed))
    dark = patch.pixels[..., 0] < patch.pixels.max() / 2
    labelled = patch.ground_truth.rasterize_window(0, (0, 0, 128, 96))
    assert (dark & labelled).sum() / (dark | labelled).sum() > 0.9


@given(st.integers(0, 10**6), st.sampled_from([(1, 400), (400, 1), (2, 2)]))
def test_1_px_line_and_2_px_defect_keep_their_labels(seed, shape):
    frame = create_frame(np.ones(shape, bool))
    settings = create_settings(size_wh=(128, 128), zoom=1.4, tilt=30)
    patch = crop_patch(frame, frame.ground_truth.xyxy.reshape(2, 2).mean(axis=0), settings, np.random.default_rng(seed))
    assert len(patch.ground_truth) == 1
    assert (patch.ground_truth.xyxy[0, 2:] - patch.ground_truth.xyxy[0, :2]).max() >= min(max(shape) / 2, 64)


def create_patch(level, *boxes):
    pixels = np.full((64, 64, 3), level, np.uint8)
    for x0, y0, x1, y1 in boxes:
        pixels[y0:y1, x0:x1] //= 2
    outlines = [np.ones((y1 - y0, x1 - x0), bool) for x0, y0, x1, y1 in boxes]
    return Patch(pixels, Defects(boxes, [1] * len(boxes), [0] * len(boxes), outlines))


def test_pasted_defect_matches_the_target_brightness():
    result = paste_defects(create_patch(200, (20, 20, 30, 26)), create_patch(140))
    assert result.ground_truth.xyxy.tolist() == [[20, 20, 30, 26]]
    assert result.pixels == pytest.approx(create_patch(140, (20, 20, 30, 26)).pixels.astype(int), abs=2)


@pytest.mark.parametrize(
    "patch", [create_patch(20), create_patch(200, (32, 20, 40, 26))], ids=["background", "occupied"]
)
def test_no_defect_is_pasted_on_background_or_another_defect(patch):
    assert paste_defects(create_patch(200, (20, 20, 30, 26)), patch) is patch


def test_cache_stays_within_capacity_and_covers_all_frames(pores, monkeypatch):
    cache = FrameCache(load_dataset(pores).frames, Preprocessing(), Layout(), max_bytes=6 * 320 * 224)
    loaded = []
    load = cache._load_frame
    monkeypatch.setattr(cache, "_load_frame", lambda frame: loaded.append(frame.name) or load(frame))
    sampler = PatchSampler(cache, create_settings(size_wh=(32, 32), near_defects=0.5), seed=0)
    for index in range(1500):
        sampler[index]
        assert len(cache._cached_frames) <= 8
    assert len(set(loaded)) == 24
    assert len(loaded) < 50


def test_a_timed_schedule_ends_with_time_for_export_and_validation(monkeypatch):
    now = [10.0]
    monkeypatch.setattr(budget.time, "monotonic", lambda: now[0])
    timed_budget = budget.Budget(minutes=10, steps=None, start_time=0)
    timed_budget.reserve_export_time(parameter_count=30_000_000, validation_batch_count=1000, optimization_count=0)
    progress_values = [0.0]
    while progress_values[-1] < 1:
        # Every 50th step is followed by a pause, as mining makes.
        now[0] += 2 if len(progress_values) % 50 else 17
        progress_values.append(timed_budget.advance_progress(progress_values[-1], len(progress_values), 2))
    assert np.diff(progress_values).max() < 0.02
    assert now[0] == pytest.approx(600 - 72 - 23 - 2, abs=3)


@pytest.mark.parametrize("decay", ["cosine", "linear", "steps"])
def test_the_rate_warms_up_and_ends_at_a_hundredth(decay):
    get_lr_factor = Schedule(decay=decay).get_lr_factor
    assert [get_lr_factor(0), get_lr_factor(0.04), get_lr_factor(1)] == pytest.approx([0.01, 1, 0.01], rel=0.05)
