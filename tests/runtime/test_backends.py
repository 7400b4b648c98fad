"""Device selection, and the parts of the torch backend that must agree with the CPU path."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch

from tbm import TbmError
from tbm.postprocessing.registry import MIN_SCORE, get_decoder
from tbm.runtime.backends.base import TileCrop
from tbm.runtime.backends.openvino import crop_tile
from tbm.runtime.backends.torch import INACTIVE_LOGIT, _crop_tile, download_active_cells
from tbm.runtime.device import Device, resolve_device


def mock_cuda_devices(monkeypatch, device_count):
    monkeypatch.setattr("tbm.runtime.device.has_cuda", lambda: device_count > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: device_count)


@pytest.mark.parametrize(
    ("runtime", "name", "device_count", "expected"),
    [
        ("auto", None, 0, Device("openvino", "cpu")),
        ("auto", None, 1, Device("torch", "cuda")),
        ("auto", "cpu", 1, Device("openvino", "cpu")),
        ("auto", "cuda:1", 2, Device("torch", "cuda:1")),
        ("openvino", None, 1, Device("openvino", "cpu")),
        ("torch", None, 0, Device("torch", "cpu")),
    ],
)
def test_resolve_device_selects_backend(monkeypatch, runtime, name, device_count, expected):
    mock_cuda_devices(monkeypatch, device_count)
    assert resolve_device(runtime, name) == expected


@pytest.mark.parametrize(
    ("runtime", "name", "device_count", "message"),
    [
        ("onnx", None, 0, "unknown runtime 'onnx'"),
        ("auto", "gpu", 1, "unknown device 'gpu'"),
        ("auto", "cuda:-1", 1, "unknown device 'cuda:-1'"),
        ("openvino", "cuda", 1, "runs on the cpu only"),
        ("torch", "cuda", 0, "device cuda is not available.* 0 CUDA devices"),
        ("auto", "cuda:2", 2, "device cuda:2 is not available.* 2 CUDA devices"),
    ],
)
def test_resolve_device_rejects_invalid_selection(monkeypatch, runtime, name, device_count, message):
    mock_cuda_devices(monkeypatch, device_count)
    with pytest.raises(TbmError, match=message):
        resolve_device(runtime, name)


@pytest.mark.parametrize("shape", [(90, 120), (90, 120, 3)], ids=["grey", "RGB"])
@pytest.mark.parametrize(
    "crop",
    [
        TileCrop((10, 20, 74, 52), (64, 32), (64, 32)),
        TileCrop((70, 60, 120, 90), (50, 30), (64, 32)),
        TileCrop((5, 7, 45, 37), (64, 50), (96, 64)),
        TileCrop((3, 4, 10, 5), (64, 64), (64, 96)),
    ],
    ids=["unpadded", "edge padding", "mirror and edge padding", "repeated mirroring"],
)
def test_torch_crop_equals_openvino_crop(shape, crop):
    frame = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    tile = _crop_tile(torch.from_numpy(np.atleast_3d(frame)), crop).expand(-1, -1, 3)
    assert np.array_equal(tile.numpy(), crop_tile(frame, crop))


@pytest.mark.parametrize(
    ("decoder_name", "logit_name", "channel_count", "auxiliary_name"),
    [("segmentation", "defect", 16, "kind"), ("box_voting", "sure", 2, "reach")],
)
def test_active_cells_decode_to_same_defects_as_dense_outputs(decoder_name, logit_name, channel_count, auxiliary_name):
    rng = np.random.default_rng(0)
    noise = cv2.GaussianBlur(rng.normal(size=(48, 64)), (0, 0), 1.5)
    logits = (4 * noise / noise.std() - 10)[..., None] + rng.normal(0, 0.3, (48, 64, channel_count))
    auxiliary = rng.normal(0, 3, (48, 64, 4))
    if decoder_name == "box_voting":
        auxiliary += (-20, -20, 20, 20)
    outputs = {"peak": logits.max(axis=2), logit_name: logits, auxiliary_name: auxiliary}
    dense_outputs = {name: values.astype(np.float32) for name, values in outputs.items()}
    decoder = get_decoder(decoder_name)
    tensors = {name: torch.from_numpy(values) for name, values in dense_outputs.items()}
    sparse_outputs = download_active_cells(tensors, decoder.activity_output)
    assert np.mean(sparse_outputs[logit_name] == INACTIVE_LOGIT) > 0.7

    expected = decoder.decode(dense_outputs, (512, 384), MIN_SCORE)
    actual = decoder.decode(sparse_outputs, (512, 384), MIN_SCORE)
    assert len(expected) > 10
    for field in ("xyxy", "scores", "labels"):
        assert np.array_equal(getattr(actual, field), getattr(expected, field)), field
    assert all(map(np.array_equal, actual.outlines, expected.outlines, strict=True))


@pytest.mark.slow
def test_a_signal_is_handled_after_models_are_released_out_of_order():
    source = """
import gc, signal, tbm
from tbm.synthetic import generate_frame
frame = generate_frame("outer_wall", 0, 0, size=(512, 512)).pixels
inspectors = [tbm.Inspector.load("demo") for _ in range(3)]
assert not any(inspector.inspect(frame).error for inspector in inspectors)
while inspectors:
    del inspectors[0]
    gc.collect()
signal.signal(signal.SIGINT, lambda *_: print("handled"))
signal.raise_signal(signal.SIGINT)
"""
    process = subprocess.run([sys.executable, "-c", source], capture_output=True, text=True)
    assert (process.returncode, process.stdout) == (0, "handled\n"), process.stderr
