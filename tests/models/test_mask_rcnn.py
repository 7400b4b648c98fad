"""The TBM paper's detector: its wrapper against MMDetection's own prediction, and its export against the wrapper."""

import copy

import numpy as np
import pytest
import torch
from block_inference import detect_blocks, load_box_graph, run_blocks
lazy from mmdet.structures import DetDataSample

from tbm.models import wrap_detector
from tbm.models.building import build_detector, initialize_weights
from tbm.runtime.backends.torch import TorchBackend
from tbm.runtime.detector import NetworkDetector
from tbm.tiling.layout import Layout
from tbm.training.config import load_config
from tbm.training.export import export_network

pytestmark = pytest.mark.slow

LAYOUT = Layout(block_wh=(288, 224), margin=0)


@pytest.fixture(scope="module")
def detector():
    torch.manual_seed(0)
    # Large anchors send regions to several pyramid levels.
    changes = ["model.rpn_head.anchor_generator.scales=[4,24]", "model.test_cfg.rpn.max_per_img=40"]
    detector = build_detector(load_config("swin_patch", changes).with_pretrained(False).adapt_to_dataset(2).model)
    initialize_weights(detector)
    for layer in (detector.rpn_head.rpn_cls, detector.roi_head.bbox_head.fc_cls, detector.roi_head.bbox_head.fc_reg):
        torch.nn.init.normal_(layer.weight, std=0.05)
    return detector.eval()


@pytest.fixture(scope="module")
def blocks():
    rng = np.random.default_rng(0)
    noise = rng.integers(0, 256, (224, 288, 3), np.uint8)
    return [noise, np.kron(noise[:14, :18], np.ones((16, 16, 1), np.uint8)) // 2 + noise // 8]


def test_the_wrapper_matches_mmdetection(detector, blocks):
    for block, actual in zip(
        blocks, detect_blocks(NetworkDetector(TorchBackend(wrap_detector(detector)), LAYOUT), blocks), strict=True
    ):
        sample = DetDataSample(metainfo={"img_shape": (224, 288), "ori_shape": (224, 288), "scale_factor": (1, 1)})
        with torch.no_grad():
            batch = {"inputs": [torch.from_numpy(block).permute(2, 0, 1)], "data_samples": [sample]}
            expected = detector.test_step(batch)[0].pred_instances
        assert len(actual) == len(expected) > 10
        assert actual.xyxy == pytest.approx(expected.bboxes.numpy(), abs=0.01)
        assert actual.scores == pytest.approx(expected.scores.numpy(), abs=1e-4)
        assert actual.labels.tolist() == expected.labels.tolist()


def test_the_exported_graph_matches_torch(detector, blocks, tmp_path):
    export_network(detector, LAYOUT, tmp_path)
    backends = load_box_graph(tmp_path), TorchBackend(wrap_detector(detector))
    for exported, expected in zip(*(run_blocks(backend, blocks) for backend in backends), strict=True):
        assert exported.keys() == expected.keys()
        for name in expected:
            assert exported[name].astype(float) == pytest.approx(expected[name].astype(float), abs=0.01), name


@pytest.mark.parametrize(("bias", "capped"), [(20, True), (-20, False)])
def test_dropping_confident_proposals_sets_capped(detector, blocks, bias, capped):
    detector = copy.deepcopy(detector)
    torch.nn.init.constant_(detector.rpn_head.rpn_cls.bias, bias)
    assert detect_blocks(NetworkDetector(TorchBackend(wrap_detector(detector)), LAYOUT), blocks[:1])[0].capped is capped
