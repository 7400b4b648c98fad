"""Escape and false-reject rates, their bounds, and `tbm calibrate`."""

import json

import numpy as np
import pytest
from drawing import (
    CLASSES,
    create_surface,
    detect_drawn_defects,
    draw_defect,
    open_mock_model,
    write_model,
    write_recipe,
)
from scipy.stats import binomtest

from tbm.evaluation.calibration import calibrate_threshold
from tbm.evaluation.parts import PartRates, PartResult
from tbm.evaluation.rates import Rate, compute_min_part_count
from tbm.imaging.hashing import compute_file_fingerprints, compute_fingerprint
from tbm.imaging.io import read_frame, to_rgb, write_image
from tbm.labels.export.labelme import write_labelme
from tbm.runtime import read_card
from tbm.structures.result import Verdict


@pytest.mark.parametrize("confidence", [0.9, 0.95, 0.99])
@pytest.mark.parametrize(("count", "parts"), [(0, 1), (1, 1), (0, 149), (3, 40), (39, 40), (40, 40), (17, 5000)])
def test_rate_bounds_match_scipy_exact_binomial_interval(count, parts, confidence):
    rate = Rate(count, parts, confidence)
    assert rate.interval == pytest.approx(tuple(binomtest(count, parts).proportion_ci(confidence, "exact")))
    assert rate.upper_bound == pytest.approx(binomtest(count, parts, alternative="less").proportion_ci(confidence).high)


def test_min_part_count_for_two_percent_is_149_or_236_with_one_escape():
    assert [compute_min_part_count(0.02, escape_count, 0.95) for escape_count in (0, 1)] == [149, 236]
    assert (Rate(0, 0).value, Rate(0, 0).interval) == (None, (0, 1))


def test_calibration_violation_rate_is_within_confidence_level():
    """With scores uniform on [0, 1], a threshold equals its true escape rate."""
    rng = np.random.default_rng(0)
    violation_count = 0
    for _ in range(200):
        parts = [
            PartResult("", index < 100, Verdict.NOK, True, score, True, ())
            for index, score in enumerate(rng.random(400))
        ]
        if (calibrate_threshold(PartRates(tuple(parts)), 0.2).score or 0) > 0.2:
            violation_count += 1
    assert 0 < violation_count <= 0.05 * 200


@pytest.mark.parametrize(("good_score", "expected"), [(0.1, 0.2), (0.3, 0.6)])
def test_threshold_increases_only_to_avoid_false_reject(good_score, expected):
    parts = [
        PartResult("", score > good_score, Verdict.NOK, True, score, True, ()) for score in [good_score] + [0.9] * 20
    ]
    assert calibrate_threshold(PartRates(tuple(parts)), 0.2, current_threshold=0.2).score == pytest.approx(
        expected, abs=1e-4
    )


def test_fingerprint_ignores_name_and_lossless_format_but_not_pixel_change(tmp_path):
    frame = create_surface()
    paths = [tmp_path / name for name in ("a.png", "b.bmp", "c.tif", "d.png", "missing.png")]
    for path, pixels in zip(paths, (frame, to_rgb(frame), frame, draw_defect(frame.copy(), 7, 7, 1, 1)), strict=False):
        write_image(path, pixels)
    assert [fingerprint == compute_fingerprint(frame) for fingerprint in compute_file_fingerprints(paths)] == [
        True
    ] * 3 + [False] * 2


def write_parts(directory, frames):
    """Each frame is its name, its labelled length or 0, and the score that the detector gives it or 0."""
    directory.mkdir(parents=True)
    for seed, (name, length, score) in enumerate(frames):
        path = directory / f"{name}.png"
        frame = create_surface(64, 48, seed)
        write_image(path, draw_defect(frame.copy(), 5, 5, length or 40, 4, score=score) if score else frame)
        (truth,) = detect_drawn_defects([to_rgb(draw_defect(frame, 5, 5, length, 4))])
        write_labelme(path.with_suffix(".json"), path, (64, 48), truth, CLASSES)
    return directory


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.setattr("tbm.line.open_model", open_mock_model)
    return write_model(tmp_path / "model", training={"fingerprints": {"weights": []}})


@pytest.fixture
def evaluate_command(tmp_path, tbm_command):
    def run_evaluate(model, data, *options):
        output_directory = tmp_path / "evaluation"
        tbm_command("evaluate", "--model", model, "--data", data, "--out", output_directory, *options)
        metrics = json.loads((output_directory / "metrics.json").read_text(encoding="utf-8"))
        counts = [
            (metrics["parts"][key]["count"], metrics["parts"][key]["parts"]) for key in ("escapes", "false_rejects")
        ]
        return counts, metrics, (output_directory / "evaluation.html").read_text(encoding="utf-8")

    return run_evaluate


FRAMES = [
    ("a_1", 40, 0.9),
    ("a_2", 40, 0),
    ("b_1", 40, 0.4),
    ("c_1", 10, 0.9),
    ("d_1", 0, 0.6),
    ("d_2", 0, 0.7),
    ("e_1", 0, 0),
]


def test_evaluate_groups_frames_by_part_and_applies_recipe_to_ground_truth(tmp_path, model, evaluate_command):
    data = write_parts(tmp_path / "data", FRAMES)
    counts, metrics, page = evaluate_command(model, data)
    assert counts == [(2, 4), (2, 3)] and "assume one part a frame" in page and "<svg" in page
    curve = [
        (round(point["threshold"], 3), point["escapes"], point["false_rejects"]) for point in metrics["parts"]["curve"]
    ]
    assert curve == [(0.4, 1, 2), (0.6, 2, 2), (0.7, 2, 1), (0.9, 2, 0), (1, 4, 0)]

    recipe = write_recipe(tmp_path, 'pattern = "{part}_*"\n[[rule]]\nname = "size"\nmax_length_mm = 0.5')
    counts, _, page = evaluate_command(model, data, "--recipe", recipe)
    assert counts == [(0, 2), (1, 3)] and "assume one part" not in page and "max_length_mm = 0.5" in page

    (data / "parts.csv").write_text("file,part\n" + "".join(f"{name}.png,{name[0]}\n" for name, *_ in FRAMES))
    counts, _, page = evaluate_command(model, data)
    assert counts == [(1, 3), (1, 2)] and "assume one part" not in page


def test_escape_rate_excludes_duplicate_and_uninspected_parts(tmp_path, model, evaluate_command):
    data = write_parts(tmp_path / "data", [("a", 40, 0.9), ("copy", 40, 0.9), ("bad", 40, 0.9), ("good", 0, 0)])
    write_image(data / "copy.png", read_frame(data / "a.png"))
    for value, name in enumerate(("bad", "good")):
        write_image(data / f"{name}.png", np.full((48, 64), value, np.uint8))
    assert evaluate_command(model, data)[0] == [(0, 1), (1, 1)]


def test_training_parts_are_excluded(tmp_path, model, evaluate_command, tbm_command):
    data = write_parts(tmp_path / "data", FRAMES)
    (data / "parts.csv").write_text("file,part\n" + "".join(f"{name}.png,{name[0]}\n" for name, *_ in FRAMES))
    fingerprints = compute_file_fingerprints(sorted(data.glob("*.png")))
    trained_model = write_model(
        tmp_path / "seen", training={"fingerprints": {"weights": fingerprints[:1], "threshold": fingerprints[2:3]}}
    )
    counts, metrics, page = evaluate_command(trained_model, data)
    assert (counts, metrics["frames"]) == ([(0, 1), (1, 2)], 5) and "Left out: 2 frames" in page
    _, output = tbm_command(
        "calibrate", "--model", trained_model, "--data", data, "--max-escape", 0.02, "--out", tmp_path / "c"
    )
    assert "label 147 more bad parts" in output
    fully_trained_model = write_model(tmp_path / "all", training={"fingerprints": {"weights": fingerprints}})
    exit_code, output = tbm_command("evaluate", "--model", fully_trained_model, "--data", data, "--out", tmp_path / "e")
    assert exit_code == 2 and "trained on every one" in output


def test_holdout_excludes_part_with_training_frame_in_other_split(tmp_path, model, evaluate_command):
    train = write_parts(tmp_path / "data/train", [("a_1", 30, 0.8)])
    write_parts(tmp_path / "data/test", [("a_2", 40, 0.9), ("b_1", 40, 0.2)])
    trained_model = write_model(
        tmp_path / "seen", training={"fingerprints": {"weights": compute_file_fingerprints([train / "a_1.png"])}}
    )
    counts = evaluate_command(
        trained_model, tmp_path / "data", "--recipe", write_recipe(tmp_path, 'pattern = "{part}_*"')
    )[0]
    assert counts == [(1, 1), (0, 0)]


@pytest.mark.parametrize(("review_band", "threshold"), [(None, 0.25), (0.5, 0.5)])
def test_calibrate_writes_model_only_with_sufficient_bad_parts(
    tmp_path, model, evaluate_command, tbm_command, review_band, threshold
):
    frames = [(f"bad{index}", 40, 0.3 if index == 0 else 0.8) for index in range(14)] + [("g1", 0, 0.2), ("g2", 0, 0.6)]
    data = write_parts(tmp_path / "data", frames)
    output_directory = tmp_path / "new"
    original_card = read_card(model)
    recipe = [] if review_band is None else ["--recipe", write_recipe(tmp_path, f"review_band = {review_band}")]
    arguments = ("calibrate", "--model", model, "--data", data, "--out", output_directory, *recipe, "--max-escape")

    exit_code, output = tbm_command(*arguments, 0.02)
    assert exit_code == 1 and "takes 149 bad parts, and there are 14: label 135 more" in output
    assert [path.name for path in output_directory.iterdir()] == ["calibration.html"]

    exit_code, output = tbm_command(*arguments, 0.2)
    assert exit_code == 0 and "Escapes: 0 of 14" in output and "False rejects: 1 of 2" in output
    assert read_card(output_directory).score == pytest.approx(threshold, abs=1e-4) and read_card(model) == original_card
    assert (output_directory / "weights.safetensors").exists() and "limit 20%" in (
        output_directory / "calibration.html"
    ).read_text("utf-8")
    assert evaluate_command(output_directory, data, *recipe)[0] == [(0, 0), (0, 0)]
    assert tbm_command(*arguments, 0.2)[0] == 2


def test_calibrate_counts_unavoidable_escape_and_excludes_test_split(tmp_path, model, tbm_command):
    write_parts(tmp_path / "data/train", [("missed", 40, 0), ("found", 40, 0.9)])
    write_parts(tmp_path / "data/test", [("other", 30, 0.8)])
    arguments = ("--model", model, "--data", tmp_path / "data", "--out", tmp_path / "new", "--max-escape", 0.02)
    exit_code, output = tbm_command("calibrate", *arguments)
    assert exit_code == 1 and "misses the limit of 2% on these parts: at any threshold, 1 of 2 bad parts" in output
    assert "more bad part" not in output


def test_calibrate_requests_more_parts_if_escape_rate_is_within_limit(tmp_path, model, tbm_command):
    data = write_parts(tmp_path / "data", [("missed", 40, 0), *((f"bad{index}", 40, 0.9) for index in range(10))])
    output = tbm_command("calibrate", "--model", model, "--data", data, "--out", tmp_path / "c", "--max-escape", 0.1)[1]
    assert "With the 1 escape that no threshold prevents that takes 46 bad parts" in output
    assert "label 35 more" in output


@pytest.mark.parametrize("options", [(), ("--score", 0.3, "--max-escape", 0.1)])
def test_calibrate_requires_either_score_or_max_escape(tmp_path, model, tbm_command, options):
    exit_code, output = tbm_command("calibrate", "--model", model, "--data", tmp_path, *options)
    assert exit_code == 2 and "give either --max-escape" in output


@pytest.mark.parametrize("recipe_text", [None, 'review_band = 0.4\n[[rule]]\nname = "size"\nmax_length_mm = 0.5'])
def test_threshold_sweep_equals_evaluation_at_each_score(tmp_path, model, evaluate_command, recipe_text):
    data = write_parts(tmp_path / "data", FRAMES)
    recipe = ("--recipe", write_recipe(tmp_path, recipe_text)) if recipe_text else ()
    points = {
        point["threshold"]: point
        for point in evaluate_command(model, data, *recipe)[1]["thresholds"]
        if point["class"] is None
    }
    for score in (0.6, 0.8):
        counts, metrics, _ = evaluate_command(model, data, *recipe, "--score", score)
        point = points[score]
        assert counts == [(point["escapes"], point["bad_parts"]), (point["false_rejects"], point["good_parts"])]
        assert point["misses"] == len(metrics["misses"])
        assert point["false_alarms_per_frame"] == metrics["false_alarms_per_frame"]


def test_threshold_sweep_attributes_errors_to_classes(tmp_path, model, evaluate_command):
    metrics = evaluate_command(model, write_parts(tmp_path / "data", FRAMES))[1]
    keys = ("escapes", "bad_parts", "false_rejects", "misses", "false_alarms_per_frame")
    points = {point["class"]: point for point in metrics["thresholds"] if point["threshold"] == 0.5}
    assert [points["pit"][key] for key in keys] == [2, 4, 2, 2, 2 / 7]
    assert [points["scratch"][key] for key in keys] == [0, 0, 0, 0, 0]
