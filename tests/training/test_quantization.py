import numpy as np
import openvino as ov
import pytest
import torch
from torch import nn

from tbm.models.yolo.simam import SimAM
from tbm.runtime.card import GRAPH_FILE, INT8_FILES
from tbm.training.quantization import quantize_graph

pytestmark = pytest.mark.slow


class AttentionNetwork(nn.Sequential):
    def forward(self, block):
        return super().forward(block.permute(0, 3, 1, 2).float() / 255)


@pytest.mark.filterwarnings("ignore")
def test_int8_error_after_attention_is_under_5_percent(tmp_path):
    torch.manual_seed(0)
    network = AttentionNetwork(nn.Conv2d(3, 16, 3), nn.SiLU(), SimAM(), nn.Conv2d(16, 16, 3)).eval()
    blocks = np.random.default_rng(0).integers(130, 150, (8, 64, 64, 3), np.uint8)
    blocks[:, 30:36, 30:36] = 20
    example = torch.from_numpy(blocks[:1])
    torch.onnx.export(network, (example,), str(tmp_path / GRAPH_FILE), dynamo=False)
    quantize_graph(tmp_path, list(blocks))
    compiled = ov.compile_model(tmp_path / INT8_FILES[0], "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    expected = network(example).detach().numpy()
    assert np.abs(compiled(blocks[:1])[0] - expected).max() < 0.05 * np.ptp(expected)
