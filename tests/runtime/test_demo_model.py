"""The bundled model must match the current config and generator."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest
from drawing import assert_defects_close

from tbm import Inspector
from tbm.runtime import DEMO_MODEL, open_model, read_card
from tbm.structures.boxes import compute_box_areas, intersect_boxes
from tbm.structures.region import Region
from tbm.synthetic import CLASSES, VIEWS, generate_frame
from tbm.training.config import Config, load_config

REBUILD_HINT = "run `make demo-model`"


def test_demo_model_size_is_under_4_mb():
    assert sum(path.stat().st_size for path in DEMO_MODEL.iterdir()) < 4_000_000


def test_demo_model_matches_scout_config():
    card = read_card(DEMO_MODEL)
    assert sorted(card.classes) == sorted(CLASSES), REBUILD_HINT
    stored_config = Config.model_validate(card.config)
    current_config = load_config("scout").adapt_to_dataset(len(CLASSES))
    assert stored_config.model_dump(mode="json") == current_config.model_dump(mode="json"), REBUILD_HINT


def test_demo_model_matches_generator_signature():
    tool_globals = runpy.run_path(str(Path(__file__).parents[2] / "tools" / "make_demo_model.py"))
    assert tool_globals["generator_signature"]() == pytest.approx(
        json.loads(tool_globals["SIGNATURE"].read_text()), abs=0.5
    ), REBUILD_HINT


@pytest.mark.parametrize("runtime", ["openvino", "torch"])
@pytest.mark.parametrize("view", VIEWS[:3])
@pytest.mark.slow
def test_demo_model_detects_defects_in_unseen_frame(view, runtime):
    frame = generate_frame(view, seed=7, defects=10)
    detections = Inspector.load("demo", mask=view, runtime=runtime).inspect(frame.pixels).defects
    intersects = compute_box_areas(intersect_boxes(frame.defects.xyxy[:, None], detections.xyxy[None])) > 0
    assert np.count_nonzero(intersects.any(axis=1)) >= 9
    assert np.count_nonzero(~intersects.any(axis=0)) <= 4


@pytest.mark.slow
def test_runtimes_agree_on_non_square_frame():
    frame = generate_frame("outer_wall", seed=7, defects=0, size=(1500, 700)).pixels
    expected_boxes = np.array(
        [(120 + 270 * index, 100 + 20 * index, 260 + 270 * index, 400 + 40 * index) for index in range(5)]
    )
    for x0, y0, x1, y1 in expected_boxes.tolist():
        cv2.line(frame, (x0, y0), (x1, y1), 40, 2, cv2.LINE_AA)
    detections = [Inspector.load("demo", runtime=runtime).inspect(frame).defects for runtime in ("openvino", "torch")]
    assert_defects_close(*detections)
    scratches = detections[0][detections[0].labels == read_card(DEMO_MODEL).classes.index("scratch")]
    assert np.array(sorted(scratches.xyxy.tolist())) == pytest.approx(expected_boxes, abs=8)


@pytest.mark.slow
def test_higher_threshold_only_filters_defects():
    frame = generate_frame("skirt", seed=7, defects=10).pixels
    inspector = Inspector.load("demo")
    all_defects, confident_defects = (inspector.inspect(frame, score=score).defects for score in (0.01, 0.6))
    assert len(all_defects) > len(confident_defects) > 0
    assert all_defects[all_defects.scores >= 0.6].xyxy.tolist() == confident_defects.xyxy.tolist()


@pytest.mark.parametrize(("scratch_end", "pass_count"), [(900, 1), (2200, 2)])
@pytest.mark.slow
def test_small_mask_crops_input_without_truncating_defects(scratch_end, pass_count, monkeypatch):
    frame = generate_frame("outer_wall", seed=7, defects=0, size=(2448, 2048)).pixels
    cv2.line(frame, (650, 800), (scratch_end, 1000), 40, 2, cv2.LINE_AA)
    mask_pixels = np.zeros(frame.shape, bool)
    mask_pixels[700:1100, 610:1000] = True
    region = Region.from_pixels(mask_pixels)
    model = open_model("demo", dense=True, anomalies=False)
    inspector = Inspector.from_model(model)
    unmasked_defects = inspector.inspect(frame).defects
    inspector.mask = SimpleNamespace(find=lambda frame: region)
    run_tiles = Mock(wraps=model.detector.backend.run_tiles)
    monkeypatch.setattr(model.detector.backend, "run_tiles", run_tiles)
    detections = inspector.inspect(frame).defects
    window_sizes = [crop.mirrored_wh for call in run_tiles.call_args_list for crop in call.args[1]]
    assert window_sizes == [(768, 768), (2448, 2048)][:pass_count]
    assert detections.xyxy[:, 2].max() == pytest.approx(scratch_end, abs=8)
    assert_defects_close(detections, unmasked_defects[region.intersects_defects(unmasked_defects)])
