"""Every config: its parameter count, loss, gradients and predictions. Nothing is downloaded."""

import ast
import json
import re

import numpy as np
import pytest
import timm
import torch
from block_inference import detect_blocks
from safetensors.torch import save_file

from tbm.cli import main
from tbm.models import pretrained, rebuild_detector, wrap_detector
from tbm.models.building import DetectorLoss, iterate_nested_dicts
from tbm.models.mmdet import timm_backbone
from tbm.runtime.backends.torch import TorchBackend
from tbm.runtime.detector import NetworkDetector
from tbm.structures.defects import Defects
from tbm.training.config import list_shipped_configs, load_config
from tbm.utils.resources import get_resource_directory

pytestmark = pytest.mark.slow

# Computed from the layers' shapes, for four classes.
PARAMETERS = {
    "yolov5s": 7_030_417,
    "yolov5s_640": 7_030_417,
    "yolov5_gsconv": 5_935_233,
    "yolov5_gsconv_bifpn": 5_935_242,
    "yolov5_gsconv_bifpn_simam": 5_935_242,
    "yolov5_gsconv_bifpn_simam_640": 5_935_242,
    "yolov5_gsconv_bifpn_eca": 5_935_242 + 3 * 5,
    "yolov5_shufflenet": 848_529,
    "yolov5_mobilenet": 1_380_903,
    "yolov5_ghostnet": 3_692_633,
    "yolov3": 9_316_993,
    "yolov3_d53": 61_539_889,
    "yolov3_tiny": 8_676_806,
    "yolov8s": 11_137_148,
    "swin_t": 47_380_188 + 5 * 1025 + 257,
}


def test_configs_lists_every_config_with_its_parameters(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["configs", "--classes", "4", "--json"])
    counts = {row["name"]: row["parameters"] for row in json.loads(capsys.readouterr().out)}
    assert list(counts) == list(list_shipped_configs())
    assert {name: counts[name] for name in PARAMETERS} == PARAMETERS


def test_names_are_unique_and_bases_have_no_bases():
    def list_bases(path):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if node.targets[0].id == "_base_":
                return [path.parent / name for name in np.atleast_1d(ast.literal_eval(node.value))]
        return []

    paths = [path for path in get_resource_directory("configs").rglob("*.py") if path.parent.name != "_base_"]
    assert len(paths) == len(list_shipped_configs())
    assert [path.name for path in paths if any(map(list_bases, list_bases(path)))] == []


@pytest.mark.parametrize("name", list_shipped_configs())
def test_loss_backward_and_predict(name, monkeypatch):
    # Drawing a large Swin's weights from the exact distribution takes longer than all the rest.
    monkeypatch.setattr(timm.layers.weight_init, "_trunc_normal_", lambda values, *_: values.uniform_(-0.03, 0.03))
    torch.manual_seed(0)
    config = load_config(name).adapt_to_dataset(class_count=2).with_pretrained(False)
    model = json.loads(config.model_dump_json())["model"]
    for section in iterate_nested_dicts(model):
        if section.get("type") == "Shared2FCBBoxHead":
            section["fc_out_channels"] = 32
        section.update({key: 16 for key in ("num", "max_per_img") if section.get(key, 0) > 16})
    # From JSON, as in a model card, which also checks that every type is registered.
    detector = rebuild_detector(model)

    pixels = np.random.default_rng(0).integers(256, size=(2, 64, 96, 3), dtype=np.uint8)
    ground_truth = Defects([[5, 8, 17, 20], [20, 4, 90, 60]], [1, 1], [0, 1])
    loss = DetectorLoss(detector)(torch.from_numpy(pixels), [ground_truth, Defects()])
    loss.backward()
    assert 0 < loss.item() < np.inf
    gradients = {key: value.grad for key, value in detector.named_parameters() if value.requires_grad}
    assert all(grad.sum().isfinite() for grad in gradients.values() if grad is not None)
    # Only a pyramid level with no assigned region may lack a gradient.
    assert [key for key, grad in gradients.items() if grad is None and not key.startswith("neck.")] == []
    assert next(iter(gradients.values())).any()

    layout = config.layout.model_copy(update={"block_wh": (96, 64), "margin": 0})
    # An untrained head scores below the usual minimum, so remove it.
    monkeypatch.setattr("tbm.models.mmdet.one_stage.MIN_SCORE", 0)
    monkeypatch.setattr("tbm.models.mmdet.one_stage.MAX_CANDIDATES", 50)
    if name == "scout":
        detector.head.defect.bias.data.fill_(5)
    detections = detect_blocks(NetworkDetector(TorchBackend(wrap_detector(detector).eval()), layout), list(pixels))
    assert len(detections) == 2
    for defects in detections:
        assert len(defects) > 0
        assert ((defects.scores > 0) & (defects.scores <= 1)).all()
        assert ((defects.xyxy >= 0) & (defects.xyxy <= [96, 64, 96, 64])).all()
        assert set(defects.labels) <= {0, 1}


def test_failed_download_stops_the_run_and_names_the_options(pores, tmp_path, tbm_command, monkeypatch):
    def raise_os_error(*_):
        raise OSError

    monkeypatch.setattr(pretrained, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(pretrained, "hf_hub_download", raise_os_error)
    status, output = tbm_command("train", "swin_t_1_stage", "--data", pores, "--out", tmp_path / "run")
    assert status == 2
    assert re.search(r"swin_tiny.*could not be downloaded.*--pretrained FILE.*--pretrained none", output)
    assert not (tmp_path / "run").exists()


def test_pretrained_weights_are_read_from_a_local_file(tmp_path):
    source = timm.create_model("resnet10t")
    save_file(source.state_dict(), tmp_path / "weights.safetensors")
    backbone = timm_backbone.TimmBackbone("resnet10t", pretrained=str(tmp_path / "weights.safetensors"))
    backbone.init_weights()
    assert torch.equal(backbone.body.layer2[0].conv1.weight, source.layer2[0].conv1.weight)
