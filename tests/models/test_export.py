"""Each family's exported graph against its wrapper in torch, and against MMDetection's own prediction."""

import cv2
import numpy as np
import pytest
import torch
from block_inference import load_box_graph, run_blocks

from tbm.models import build_detector, wrap_detector
from tbm.models.mmdet.adapter import pack_batch
from tbm.runtime.backends.torch import TorchBackend
from tbm.structures.defects import Defects
from tbm.tiling.layout import Layout
from tbm.training.config import load_config
from tbm.training.export import export_network

pytestmark = pytest.mark.slow

WIDTHS = [16, 32, 64]
SMALL_YOLO = [
    f"model.backbone.widths={[4, 8, *WIDTHS]}",
    *(f"model.{key}={WIDTHS}" for key in ("neck.in_channels", "neck.out_channels", "bbox_head.in_channels")),
]
SMALL_RESNET = ["model.backbone.name=resnet10t", "model.neck.in_channels=[64, 128, 256, 512]"]
FAMILIES = {
    "yolov5_gsconv_bifpn_simam": SMALL_YOLO,
    "yolov3_tiny": [],
    "yolov8s": SMALL_YOLO,
    "retinanet_r50": [
        *SMALL_RESNET,
        "model.bbox_head.feat_channels=16",
        "model.test_cfg.nms_pre=100000",
        "model.test_cfg.max_per_img=100000",
    ],
    "cascade_rcnn_r50": [*SMALL_RESNET, "model.test_cfg.rpn.max_per_img=30", "model.test_cfg.rcnn.max_per_img=1000"],
}


def generate_blocks(count):
    coarse = np.random.default_rng(0).integers(256, size=(count, 12, 16, 3), dtype=np.uint8)
    return [cv2.resize(block, (128, 96), interpolation=cv2.INTER_CUBIC) for block in coarse]


def preprocess_blocks(detector, blocks):
    return detector.data_preprocessor(pack_batch(torch.from_numpy(np.stack(blocks)), [Defects()] * len(blocks)))


def assert_same_detections(actual, expected):
    """Scores that are nearly equal may come in either order, so each row is paired with its nearest."""
    rows = [
        np.column_stack([outputs["boxes"], 100 * outputs["scores"], outputs["labels"]])
        for outputs in (actual, expected)
    ]
    # MMDetection drops a box that has no area left inside the block; tbm does so after the graph.
    actual_rows, expected_rows = (table[(table[:, 2:4] > table[:, :2]).all(axis=1)] for table in rows)
    assert len(actual_rows) == len(expected_rows)
    if len(actual_rows):
        distances = abs(actual_rows[:, None] - expected_rows[None]).max(axis=2)
        assert max(distances.min(axis=0).max(), distances.min(axis=1).max()) < 0.05


@pytest.mark.parametrize("name", FAMILIES)
@torch.no_grad()
def test_openvino_torch_and_mmdet_agree(name, tmp_path):
    torch.manual_seed(0)
    detector = build_detector(
        load_config(name, FAMILIES[name]).adapt_to_dataset(class_count=2).with_pretrained(False).model
    )
    blocks = generate_blocks(8)
    # With statistics of real inputs, and some spread in the last layers, an untrained network's outputs vary.
    for key, module in detector.named_modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1
        elif key.startswith("bbox_head") and isinstance(module, torch.nn.Conv2d) and module.bias is not None:
            module.weight *= 4
            module.bias.clamp_(min=-5)
    detector(**preprocess_blocks(detector, blocks))
    export_network(detector, Layout(block_wh=(128, 96), margin=0), tmp_path)

    blocks = blocks[:3]
    torch_outputs = run_blocks(TorchBackend(wrap_detector(detector).eval()), blocks)
    for exported, expected in zip(run_blocks(load_box_graph(tmp_path), blocks), torch_outputs, strict=True):
        assert len(expected["boxes"]) >= 3
        assert_same_detections(exported, expected)
    for sample, expected in zip(
        detector(**preprocess_blocks(detector, blocks), mode="predict"), torch_outputs, strict=True
    ):
        instances = sample.pred_instances.numpy()
        assert_same_detections(
            {"boxes": instances.bboxes, "scores": instances.scores, "labels": instances.labels}, expected
        )


ANCHORS = 3 * (12 * 16 + 6 * 8 + 3 * 4)


@pytest.mark.parametrize(("bias", "limit", "count"), [(-20, ANCHORS, 0), (20, ANCHORS, ANCHORS), (20, 500, 500)])
@torch.no_grad()
def test_one_stage_graph_returns_all_boxes_or_sets_capped(bias, limit, count, tmp_path, monkeypatch):
    monkeypatch.setattr("tbm.models.mmdet.one_stage.MAX_CANDIDATES", limit)
    changes = [*SMALL_YOLO, "model.test_cfg.nms.iou_threshold=1.0"]
    detector = build_detector(load_config("yolov5s", changes).adapt_to_dataset(class_count=1).model)
    for conv in detector.bbox_head.convs:
        conv.bias[4::6] = bias
        conv.bias[2::6] = conv.bias[3::6] = -2  # small, so that no two are clipped to the same box
    export_network(detector, Layout(block_wh=(128, 96), margin=0), tmp_path)
    (outputs,) = run_blocks(load_box_graph(tmp_path), generate_blocks(1))
    assert outputs["boxes"].shape == (count, 4)
    assert outputs["capped"] == (limit < ANCHORS)
