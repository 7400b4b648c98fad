import json

import cv2
import numpy as np
import pytest

from tbm.cli.train import train
from tbm.errors import TbmError
from tbm.pipeline.inspector import Inspector
from tbm.runtime import open_model, read_card
from tbm.training import good_only, surface_fitting
from tbm.training.config import load_config
from tbm.training.data.good_frames import load_good_dataset
from tbm.training.data.preparation import prepare_training_data
from tbm.training.good_threshold import create_calibration, select_raw_threshold
from tbm.training.plan import Plan


def create_frame(seed, has_defect=False):
    frame = np.random.default_rng(seed).normal(130, 6, (120, 152)).astype(np.uint8)
    return cv2.circle(frame, (100, 50), 7, 30, -1) if has_defect else frame


def write_frames(directory, seeds, has_defect=False):
    directory.mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        cv2.imwrite(str(directory / f"{seed}.png"), create_frame(seed, has_defect))
        if has_defect:
            shapes = [{"label": "pit", "shape_type": "rectangle", "points": [[93, 43], [107, 57]]}]
            labels = {"imagePath": f"{seed}.png", "imageWidth": 152, "imageHeight": 120, "shapes": shapes}
            (directory / f"{seed}.json").write_text(json.dumps(labels))
    return directory


@pytest.fixture(scope="module")
def model_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("good_only")
    with pytest.MonkeyPatch.context() as monkeypatch:
        monkeypatch.setattr(good_only, "MARK_COUNT", 60)
        monkeypatch.setattr(surface_fitting, "STEP_COUNT", 30)
        monkeypatch.setattr(surface_fitting, "FOLD_COUNT", 2)
        train(good=write_frames(directory / "frames", range(20)), out=directory / "run", pretrained="none")
    return directory / "run" / "model"


@pytest.mark.slow
def test_good_only_model_scores_good_frames_as_calibrated_and_locates_defect_on_both_runtimes(model_directory):
    assert read_card(model_directory).validation["parts"] == 20
    scores = []
    for runtime in ("openvino", "torch"):
        inspector = Inspector.from_model(open_model(model_directory, runtime))
        good_results = [inspector.inspect(create_frame(seed)) for seed in range(100, 115)]
        median_result = sorted(good_results, key=lambda result: result.anomaly_score)[7]
        # The calibration gives the median held-out part a logit of -3, which is a score of 0.047.
        assert median_result.verdict == "OK"
        assert 0.02 < median_result.anomaly_score < 0.15
        result = inspector.inspect(create_frame(104, has_defect=True))
        assert result.verdict == "NOK"
        x0, y0, x1, y1 = result.defects.xyxy[result.defects.scores.argmax()]
        assert x0 < 100 < x1 and y0 < 50 < y1 and x1 - x0 < 100
        scores.append(median_result.anomaly_score)
    assert scores[0] == pytest.approx(scores[1], abs=0.02)


@pytest.mark.slow
def test_supervised_run_adds_good_frames_and_reuses_quality_reference(model_directory, tmp_path):
    plan = Plan(
        config=load_config("scout"),
        data=write_frames(tmp_path / "bad", range(30, 34), has_defect=True),
        good=write_frames(tmp_path / "good", range(40, 47)),
        good_model=model_directory,
    )
    data = prepare_training_data(plan, tmp_path / "run", None)
    assert data.dataset.classes == ("pit",)
    assert sorted(len(frame.labels) for frame in data.dataset.frames) == [0] * 7 + [1] * 4
    assert not data.statistics.outlines
    independent_data = prepare_training_data(plan.model_copy(update={"good_model": None}), tmp_path / "run", None)
    assert data.statistics.capture == independent_data.statistics.capture.merge(read_card(model_directory).capture)


def test_train_rejects_too_few_good_frames(tmp_path):
    with pytest.raises(TbmError, match="at least 20 frames of 5 different parts, got 19 frames"):
        train(good=write_frames(tmp_path / "frames", range(19)), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_train_names_good_option_for_data_without_labels(tmp_path):
    with pytest.raises(TbmError, match=r"no labels found.*--good"):
        train(data=write_frames(tmp_path / "frames", range(2)), out=tmp_path / "run")


def test_load_good_dataset_rejects_labelled_defects(tmp_path):
    with pytest.raises(TbmError, match=r"1 frames have labelled defects, such as 7\.png"):
        load_good_dataset(write_frames(tmp_path, [7], has_defect=True))


def test_load_good_dataset_reads_parts_and_excludes_test_split(tmp_path):
    write_frames(tmp_path / "train", [1, 2])
    write_frames(tmp_path / "test", [3])
    (tmp_path / "parts.csv").write_text("file,part\n1.png,a\n2.png,a\n")
    frames = load_good_dataset(tmp_path).frames
    assert [(frame.name, frame.part) for frame in frames] == [("train/1.png", "a"), ("train/2.png", "a")]


@pytest.mark.parametrize("part_count", [20, 99, 499])
def test_threshold_has_requested_false_reject_rate_on_new_parts(part_count):
    samples = np.random.default_rng(0).gumbel(size=(1000, part_count))
    thresholds = np.array([select_raw_threshold(values, 0.02) for values in samples])
    assert np.mean(1 - np.exp(-np.exp(-thresholds))) == pytest.approx(0.02, abs=0.005)


def test_threshold_exceeds_identical_values():
    values = np.full(200, -4.0)
    calibration = create_calibration(values, select_raw_threshold(values, 0.02))
    assert calibration.slope * -4 + calibration.intercept == pytest.approx(-3)
