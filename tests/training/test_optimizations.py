"""A screen or a reduced precision is used only if validation shows that it loses nothing."""

import json
import math
import shutil

import numpy as np
import pytest
from drawing import assert_defects_close, write_pores
from outcomes import CLASSES, make_defects, make_frame_matches

from tbm import Inspector, TbmError, Verdict
from tbm.cli import main
from tbm.evaluation.optimizations import check_accuracy_regression, select_screen_threshold
from tbm.labels import load_dataset
from tbm.runtime import open_model, read_card
from tbm.runtime.card import INT8_FILES
from tbm.runtime.device import has_cuda
from tbm.training.anomaly_calibration import add_anomaly_calibration
from tbm.training.optimizations import validate_optimizations
from tbm.training.validation import select_model_threshold
from tbm.utils.resources import get_resource_directory

PORES = [(40 * n, 0, 40 * n + side, side) for n, side in enumerate([4, 6, 8, 16] * 3)]


def create_outcomes(scores=(0.9,) * 12, false_positive_score=0.0, parts="ab"):
    """Two frames of the twelve pores, of which the first has the given scores, and a clean frame."""
    truth = make_defects(*[(*pore, 1, 0) for pore in PORES])
    detections = [
        make_defects(*[(*pore, score, 0) for pore, score in zip(PORES, frame_values, strict=True)])
        for frame_values in (scores, [0.9] * 12)
    ]
    clean = make_frame_matches(detections=make_defects((0, 0, 9, 9, false_positive_score, 0)))
    return [
        *(make_frame_matches(truth, frame_values, part) for frame_values, part in zip(detections, parts, strict=True)),
        clean,
    ]


@pytest.mark.parametrize(
    ("fast", "passed", "reason"),
    [
        (create_outcomes([0.6] * 12), True, "lost none of 24"),
        (create_outcomes([0.4] + [0.9] * 11), False, "lost 1 of the defects of under 8"),
        (create_outcomes(false_positive_score=0.55), False, "changed 1 of 3 verdicts"),
        (create_outcomes()[:1], False, "takes 20 validation defects"),
    ],
)
def test_optimization_must_keep_every_defect_and_verdict(fast, passed, reason):
    check = check_accuracy_regression(create_outcomes(), fast, CLASSES, 0.5)
    assert check.passed is passed
    assert reason in check.reason


def test_a_borderline_false_positive_may_cross_the_threshold():
    outcomes = create_outcomes(false_positive_score=0.51)
    assert check_accuracy_regression(create_outcomes(false_positive_score=0.49), outcomes, CLASSES, 0.5).passed
    assert not check_accuracy_regression(create_outcomes(false_positive_score=0.42), outcomes, CLASSES, 0.5).passed


def test_an_optimization_may_remove_a_clean_frames_false_positive():
    assert check_accuracy_regression(create_outcomes(false_positive_score=0.55), create_outcomes(), CLASSES, 0.5).passed


def test_one_part_is_below_the_min_sample_size():
    assert not check_accuracy_regression(create_outcomes(parts="aa"), create_outcomes(parts="aa"), CLASSES, 0.5).passed


@pytest.mark.parametrize(("min_score", "threshold"), [(0.9, 0.05), (0.3, 0.03), (0.02, None)])
def test_screen_threshold_is_far_below_the_min_defect_score(min_score, threshold):
    assert select_screen_threshold(create_outcomes(), create_outcomes([min_score] + [0.9] * 11), 0.5) == threshold


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    directory = tmp_path_factory.mktemp("data")
    for seed, name in enumerate(("train", "val")):
        write_pores(directory / name, seed, radii=(2, 9))
    return directory


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    """A small scout in blocks replaces a slow detector, with another as its screen."""
    directory = tmp_path_factory.mktemp("run")
    config_path = directory / "small.py"
    config_path.write_text(
        f"_base_ = {str(get_resource_directory('configs') / 'scout.py')!r}\npatches = dict(size_wh=(96, 96), batch=8)"
    )
    blocks = ["--set", "layout.block_wh=(64,64)", "--set", "layout.margin=32", "--set", "screen=0.5"]
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit, match="0"):
        patch.setattr("tbm.training.run.SCREEN_CONFIG", str(config_path))
        patch.setattr("tbm.training.budget.SCREEN_STEP_RATIO", 2)
        main(
            ["train", str(config_path), "--data", str(data), "--out", str(directory / "run"), "--steps", "250", *blocks]
        )
    return directory / "run"


@pytest.fixture
def model_directory(run, tmp_path):
    return shutil.copytree(run / "model", tmp_path / "model")


@pytest.fixture
def revalidate(model_directory, data):
    """Repeats the dense pass, and returns a function that validates optimizations and writes the card."""
    frames = load_dataset(data / "val").frames
    # With CUDA, `select_model_threshold` compares the backends on a training frame.
    training_frames = load_dataset(data / "train").frames
    selection = select_model_threshold(model_directory, read_card(model_directory), frames, training_frames, math.inf)

    def validate_and_write(**options):
        card = validate_optimizations(model_directory, selection, frames, math.inf, **options)
        card.write(model_directory)
        return card

    return validate_and_write


@pytest.mark.slow
def test_the_screen_skips_blocks_and_finds_the_same(run, data):
    assert read_card(run / "model").screen.passed
    screened, dense = (Inspector.load(run, runtime="openvino", dense=dense) for dense in (False, True))
    clean, pitted = (screened.inspect(data / "val" / name) for name in ("00.png", "01.png"))
    assert (clean.verdict, clean.blocks_inspected) == (Verdict.OK, 0)
    dense_result = dense.inspect(data / "val" / "01.png")
    assert 0 < pitted.blocks_inspected < pitted.blocks == dense_result.blocks_inspected
    assert_defects_close(pitted.defects, dense_result.defects)


@pytest.mark.slow
def test_the_command_can_be_dense(run, data, tmp_path, tbm_command):
    assert tbm_command("inspect", data / "val" / "00.png", "--model", run, "--dense", "--out", tmp_path)[0] == 0
    record = json.loads((tmp_path / "results.jsonl").read_text())
    assert record["blocks_inspected"] == record["blocks"] > 1


@pytest.mark.slow
def test_a_screen_that_was_swapped_or_removed_is_refused(run, tmp_path):
    screen = shutil.copytree(run / "model", tmp_path / "model") / "screen"
    read_card(screen).model_copy(update={"name": "another"}).write(screen)
    with pytest.raises(TbmError, match="not the screen"):
        Inspector.load(screen.parent)
    shutil.rmtree(screen)
    with pytest.raises(TbmError, match="screen: not a model directory"):
        Inspector.load(screen.parent)


@pytest.mark.slow
@pytest.mark.parametrize("has_anomaly_head", [False, True])
def test_failed_screen_is_kept_only_for_its_anomalies(revalidate, model_directory, monkeypatch, has_anomaly_head):
    monkeypatch.setattr("tbm.runtime.detector.MIN_SCORE", 1 - 1e-12)
    card = revalidate(use_screen=True).model_copy(update={"anomaly": None})
    assert not card.screen.passed
    screen_directory = model_directory / "screen"
    if not has_anomaly_head:
        read_card(screen_directory).model_copy(update={"anomaly": None}).write(screen_directory)
        card = card.model_copy(update={"config": {"model": {}}})
    add_anomaly_calibration(model_directory, card, [], math.inf).write(model_directory)
    assert screen_directory.exists() is has_anomaly_head
    assert (open_model(model_directory).screen is not None) is has_anomaly_head


@pytest.mark.skipif(has_cuda(), reason="a CUDA device takes the place of OpenVINO")
@pytest.mark.slow
def test_int8_is_checked_and_then_used_unless_float32_is_asked_for(run, data):
    check = read_card(run / "model").precisions["int8"]
    assert check.passed, check.reason
    choices = [{}, {"dense": True}, {"runtime": "openvino"}]
    assert [Inspector.load(run, **choice).precision for choice in choices] == ["int8", "float32", "float32"]
    result = Inspector.load(run, score=0.3).inspect(data / "val" / "01.png")
    assert [result.classes[label] for label in result.defects.labels].count("pore") == 4


@pytest.mark.parametrize("cuda", [False, True])
@pytest.mark.slow
def test_int8_calibrated_without_defects_fails_and_is_deleted(cuda, model_directory, request, monkeypatch):
    # Without a device, the torch backend runs the CUDA branch on the CPU.
    monkeypatch.setattr("tbm.training.validation.has_cuda", lambda: cuda)
    flat_blocks = [np.full((64, 64, 3), 140, np.uint8)]
    card = request.getfixturevalue("revalidate")(precisions=["int8"], calibration_blocks=flat_blocks)
    assert "lost" in card.precisions["int8"].reason
    assert not any((model_directory / name).exists() for name in INT8_FILES)
    assert Inspector.load(model_directory).precision != "int8"
