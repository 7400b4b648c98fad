"""Model directories written by tbm 0.1.0, model ids, and model files that change after loading."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from block_inference import detect_blocks
from drawing import assert_defects_close, write_pores

from tbm import Defects, Inspector, TbmError, Verdict
from tbm.imaging.io import read_frame, to_rgb
from tbm.runtime import ModelCard, open_model, read_card
from tbm.runtime.card import CARD_FILE, GRAPH_FILE, INT8_FILES, WEIGHTS_FILE
from tbm.runtime.device import resolve_device
from tbm.runtime.loading import open_network

FIXTURES = Path(__file__).parents[1] / "data" / "models_v1"
EXPECTED = json.loads((FIXTURES / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture
def model_directory(tmp_path):
    return shutil.copytree(FIXTURES / "int8_mask", tmp_path / "model")


@pytest.mark.parametrize("runtime", ["auto", "openvino", "torch"])
@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.slow
def test_released_model_keeps_its_id_and_detections(name, runtime):
    expected = EXPECTED[name]
    inspector = Inspector.load(FIXTURES / name, runtime=runtime)
    assert inspector.card.id == expected["id"]
    assert (open_model(FIXTURES / name, runtime).screen is not None) == (name == "screened")
    assert (inspector.mask is not None) == (name == "int8_mask")
    assert inspector.inspect(FIXTURES / "clean.png").verdict is Verdict.OK
    result = inspector.inspect(FIXTURES / "defective.png")
    assert result.verdict is Verdict.NOK
    assert_defects_close(result.defects, Defects(expected["xyxy"], expected["scores"], [0] * 4))


@pytest.mark.parametrize("name", EXPECTED)
@pytest.mark.slow
def test_released_model_can_be_fine_tuned(name, tmp_path, tbm_command, monkeypatch):
    monkeypatch.setattr("tbm.training.budget.SCREEN_STEP_RATIO", 2)
    monkeypatch.setattr("tbm.training.quantization.CALIBRATION_PIXELS", 500_000)
    (tmp_path / "data").mkdir()
    for seed, split in ((2, "train"), (3, "val")):
        write_pores(tmp_path / "data" / split, seed, radii=(4, 9))
    arguments = ["--from", FIXTURES / name, "--data", tmp_path / "data", "--out", tmp_path / "run", "--steps", 2]
    status, output = tbm_command("train", *arguments)
    assert status == 0, output
    inspector = Inspector.load(tmp_path / "run")
    assert inspector.card.validation["figures"]["map50"] > 0.9
    assert (open_model(tmp_path / "run").screen is not None) == (name == "screened")
    assert (inspector.mask is not None) == (name == "int8_mask")


def test_id_ignores_indentation_and_line_ends(model_directory):
    path = model_directory / CARD_FILE
    path.write_text(json.dumps(json.loads(path.read_bytes()), indent=4), encoding="utf-8", newline="\r\n")
    assert read_card(model_directory).id == EXPECTED["int8_mask"]["id"]


@pytest.mark.parametrize(("score", "expected_id"), EXPECTED["int8_mask"]["ids_by_score"].items())
def test_edited_score_gives_the_released_id(score, expected_id, model_directory):
    assert read_card(model_directory).model_copy(update={"score": float(score)}).id == expected_id
    path = model_directory / CARD_FILE
    path.write_bytes(path.read_bytes().replace(b'\n "score": 0.5,', f'\n "score": {score},'.encode()))
    assert read_card(model_directory).id == expected_id


def test_new_card_field_changes_no_stored_id(model_directory, monkeypatch):
    class ExtendedCard(ModelCard):
        new_field: int = 1

    monkeypatch.setattr("tbm.runtime.card.ModelCard", ExtendedCard)
    card = read_card(model_directory)
    assert (card.new_field, card.id) == (1, EXPECTED["int8_mask"]["id"])
    assert card.model_copy(update={"new_field": 2}).id != card.id


@pytest.mark.parametrize("update", [{}, {"score": 1}, {"mask": None}, {"validation": {"größe": (1e-7, float("nan"))}}])
def test_id_is_unchanged_by_writing_and_reading(update, model_directory):
    stored_card = read_card(model_directory)
    for card in (stored_card, ModelCard(**dict(stored_card))):
        updated_card = card.model_copy(update=update)
        updated_card.write(model_directory)
        assert read_card(model_directory).id == updated_card.id
        assert (updated_card.id == card.id) == (not update)


@pytest.mark.parametrize("truncate", [False, True])
@pytest.mark.parametrize(
    ("runtime", "precision"), [("openvino", "int8"), ("openvino", "float32"), ("torch", "float32")]
)
@pytest.mark.slow
def test_overwriting_files_does_not_affect_a_loaded_model(runtime, precision, truncate, model_directory):
    device = resolve_device(runtime)
    card = read_card(model_directory)
    detector = open_network(model_directory, card, device, precision)
    frame = to_rgb(read_frame(FIXTURES / "defective.png"))
    detect_blocks(detector, [frame])
    for name in (*INT8_FILES, GRAPH_FILE, WEIGHTS_FILE):
        path = model_directory / name
        path.write_bytes(bytes(0 if truncate else path.stat().st_size))
    reference = open_network(FIXTURES / "int8_mask", card, device, precision)
    # The second shape is compiled only now.
    for block in (frame, np.vstack([frame, frame])):
        (actual,) = detect_blocks(detector, [block])
        (expected,) = detect_blocks(reference, [block])
        assert len(expected) >= 4
        assert actual.scores.tolist() == expected.scores.tolist()
    with pytest.raises(TbmError, match="damaged"):
        open_network(model_directory, card, device, precision)
