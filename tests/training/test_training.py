"""Complete runs through `tbm train`, and the model directories that they write."""

import json
import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from drawing import assert_defects_close

from tbm import Inspector, TbmError, Verdict
from tbm.cli import main
from tbm.imaging.io import read_frame
from tbm.labels import load_dataset
from tbm.runtime import open_model, read_card
from tbm.tiling.layout import Layout
from tbm.training import hooks, trainer

pytestmark = pytest.mark.slow

SMALL = ["--set", "patches.size_wh=(96,96)", "--set", "patches.batch=8"]


@pytest.fixture(scope="module")
def run(pores, tmp_path_factory):
    directory = tmp_path_factory.mktemp("run")
    with pytest.raises(SystemExit, match="0"):
        main(["train", "--data", str(pores), "--out", str(directory), "--steps", "250", *SMALL])
    return directory


@pytest.fixture
def model(run, tmp_path):
    return shutil.copytree(run / "model", tmp_path / "model")


def read_weights(directory):
    return (directory / "model" / "weights.safetensors").read_bytes()


def test_run_reaches_map50_and_records_its_settings(run):
    card = read_card(run / "model")
    assert {path.name for path in run.iterdir()} == {"model", "loss.png", "plan.json"}
    assert (card.name, card.classes, card.training["split_by"], card.training["steps"]) == (
        "scout",
        ("pore",),
        "part",
        250,
    )
    assert card.validation["figures"]["map50"] > 0.9
    assert "cautious" in card.validation["reason"]


def test_inspect_detects_pores_and_continues_after_a_corrupt_frame(run, pores, tmp_path, tbm_command):
    (tmp_path / "cut.png").write_bytes((pores / "01.png").read_bytes()[:3000])
    frames = [pores / "00.png", tmp_path / "cut.png", pores / "01.png"]
    status, output = tbm_command("inspect", *frames, "--model", run, "--out", tmp_path / "out", "--score", 0.5)
    records = [json.loads(line) for line in (tmp_path / "out" / "results.jsonl").read_text().splitlines()]
    assert status == 1
    assert "cut.png" in output
    assert [record["verdict"] for record in records] == ["OK", "ERROR", "NOK"]
    boxes = sorted(defect["xyxy"] for defect in records[2]["defects"])
    assert np.array(boxes) == pytest.approx(load_dataset(pores).frames[1].xyxy, abs=2.5)


def load_for_any_frame_size(run, runtime="auto", **card_fields):
    """Returns an inspector without the image quality reference, which accepts only the training frames' size."""
    model = open_model(run, runtime)
    card = model.card.model_copy(update={"capture": None, **card_fields})
    return Inspector.from_model(model._replace(card=card), score=0.3)


def test_both_runtimes_and_many_threads_agree(run, pores):
    frames = [read_frame(path)[: 224 - 20 * (n % 3)] for n, path in enumerate(sorted(pores.glob("*.png")))]
    torch_inspector = load_for_any_frame_size(run, "torch")
    with ThreadPoolExecutor(8) as threads:
        results = list(threads.map(load_for_any_frame_size(run, "openvino").inspect, frames * 4))
    assert sum(len(result.defects) for result in results) > 200
    for result, expected in zip(results, [torch_inspector.inspect(frame) for frame in frames] * 4, strict=True):
        assert_defects_close(result.defects, expected.defects)


def test_tiling_into_bands_does_not_change_the_result(run, pores):
    tiles = [read_frame(path) for path in sorted(pores.glob("*.png"))]
    frame = np.block([tiles[row * 4 : row * 4 + 4] for row in range(6)])[:-5, :-11]
    inspector = load_for_any_frame_size(run)
    whole = inspector.inspect(frame)
    layout = Layout(block_wh=(320, 256), margin=inspector.layout.margin, bands=True)
    tiled = load_for_any_frame_size(run, layout=layout).inspect(frame)
    assert (whole.blocks, tiled.blocks) == (1, 12)
    assert len(whole.defects) > 50
    assert_defects_close(tiled.defects, whole.defects)


def test_trained_model_rejects_dark_and_12_bit_frames(run, pores):
    frame = read_frame(pores / "00.png")
    inspector = Inspector.load(run)
    assert "darker" in inspector.inspect(frame // 3).error
    assert "12-bit" in inspector.inspect(frame.astype(np.uint16) * 16).error


def test_a_killed_run_resumes_to_the_same_weights(pores, tmp_path, tbm_command, monkeypatch):
    arguments = ["train", "--data", pores, "--steps", 14, *SMALL, "--set", "schedule.ema_ramp=10", "--out"]
    assert tbm_command(*arguments, tmp_path / "whole")[0] == 0
    run_step = trainer.Trainer._run_step

    def interrupt_at_step_8(self, batch):
        if self.state.step == 8:
            raise KeyboardInterrupt
        run_step(self, batch)

    with monkeypatch.context() as patch:
        patch.setattr(hooks, "CHECKPOINT_INTERVAL_SECONDS", -1)
        patch.setattr(trainer.Trainer, "_run_step", interrupt_at_step_8)
        assert tbm_command(*arguments, tmp_path / "killed")[0] != 0
    assert "--resume" in tbm_command(*arguments, tmp_path / "killed")[1]
    assert (
        "steps=99 differs from steps=14"
        in tbm_command("train", "--resume", "--steps", 99, "--out", tmp_path / "killed")[1]
    )
    assert tbm_command("train", "--resume", "--out", tmp_path / "killed")[0] == 0
    assert read_weights(tmp_path / "killed") == read_weights(tmp_path / "whole")


def test_a_finished_run_is_never_overwritten(run, pores, tbm_command):
    before = read_weights(run)
    assert tbm_command("train", "--data", pores, "--out", run, "--steps", 1)[0] == 2
    assert "has finished" in tbm_command("train", "--resume", "--out", run)[1]
    assert read_weights(run) == before


def test_fine_tuning_starts_from_the_model(run, pores, tmp_path, tbm_command):
    assert tbm_command("train", "--from", run, "--data", pores, "--out", tmp_path, "--steps", 3, "--seed", 5)[0] == 0
    tuned = read_card(tmp_path / "model")
    base = read_card(run / "model")
    assert tuned.validation["figures"]["map50"] > 0.9
    assert not set(tuned.training["fingerprints"]["threshold"]) & set(base.training["fingerprints"]["weights"])


def test_a_model_that_finds_nothing_passes_no_frame(pores, tmp_path, tbm_command, monkeypatch):
    monkeypatch.setattr(
        "tbm.training.fitting.initialize_weights", lambda scout: scout.head.defect.bias.data.fill_(-1000)
    )
    assert "found none" in tbm_command("train", "--data", pores, "--out", tmp_path, "--steps", 2, *SMALL)[1]
    assert Inspector.load(tmp_path).inspect(pores / "01.png").verdict is Verdict.REVIEW


def test_boxes_alone_train_in_bfloat16_and_give_no_outlines(pores, tmp_path, tbm_command, monkeypatch):
    data = shutil.copytree(pores, tmp_path / "data")
    (data / "parts.csv").unlink()
    for path in data.glob("*.json"):
        labels = json.loads(path.read_text())
        for shape in labels["shapes"]:
            corners = [np.min(shape["points"], axis=0).tolist(), np.max(shape["points"], axis=0).tolist()]
            shape.update(points=corners, shape_type="rectangle")
        path.write_text(json.dumps(labels))
    monkeypatch.setattr(trainer.torch.cpu, "_is_avx512_bf16_supported", lambda: True)
    status, output = tbm_command("train", "--data", data, "--out", tmp_path / "run", "--steps", 2, *SMALL)
    assert status == 0
    assert "Split by frame" in output
    assert "bfloat16" in output or "CUDA" in output
    defects = Inspector.load(tmp_path / "run", score=0).inspect(data / "01.png").defects
    assert len(defects) and not any(outline is not None for outline in defects.outlines)


@pytest.mark.skipif(sys.platform != "linux", reason="names Linux's loopback interface")
def test_two_cpu_ranks_train_one_model(pores, tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    launcher = ["-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    command = ["-m", "tbm", "train", "--data", pores, "--out", tmp_path, "--steps", "8", *SMALL]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    process = subprocess.run(
        [sys.executable, *launcher, *command], env=environment, capture_output=True, text=True, timeout=300
    )
    assert process.returncode == 0, process.stderr
    assert process.stdout.count("Wrote") == 1
    assert read_card(tmp_path / "model").training["patches"] == 8 * 8 * 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["no_such_model"], "swin_patch"),
        (["--data", "no/such/folder"], "no/such/folder"),
        (["--minutes", 1, "--steps", 1], "not both"),
        (["--set", "patches.size_wh=(100,100)"], "multiples of 32"),
        (["--set", "smoothing=4"], "smoothing"),
        (["--set", "colour=red"], "KEY=VALUE"),
        (["--resume"], "no run to resume"),
    ],
)
def test_invalid_arguments_give_an_error_and_no_run_directory(arguments, message, tmp_path, tbm_command):
    status, output = tbm_command("train", *arguments, "--out", tmp_path / "run")
    assert status == 2
    assert message in output
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("model.json", lambda data: data[:100], "not JSON"),
        ("model.json", lambda data: b"[]", "damaged"),
        ("model.json", lambda data: data.replace(b'"format_version": 2', b'"format_version": 99'), "newer tbm"),
        ("model.json", lambda data: data.replace(b'"classes"', b'"classis"'), "classes"),
        ("model.onnx", lambda data: data[:-9000] + bytes(4000) + data[-5000:], "damaged"),
    ],
)
def test_corrupt_model_directory_is_rejected(model, name, damage, message):
    (model / name).write_bytes(damage((model / name).read_bytes()))
    with pytest.raises(TbmError, match=f"{name}.*{message}"):
        Inspector.load(model)


def test_model_card_cannot_execute_code(model, pores, tmp_path, tbm_command):
    card = json.loads((model / "model.json").read_text())
    card["config"]["model"] = {"type": "os.mkdir", "path": str(tmp_path / "made")}
    (model / "model.json").write_text(json.dumps(card))
    with pytest.raises(TbmError, match="not a registered type"):
        Inspector.load(model, runtime="torch")
    assert tbm_command("train", "--from", model, "--data", pores, "--out", tmp_path / "run")[0] == 2
    assert not (tmp_path / "made").exists()
    assert Inspector.load(model).inspect(pores / "01.png").verdict is Verdict.NOK
