"""The YOLO layers against their formulas, written out again in NumPy."""

import numpy as np
import pytest
import torch

from tbm.models.yolo.fusion import Fusion
from tbm.models.yolo.gsconv import GSConv
from tbm.models.yolo.pan import YoloPAN
from tbm.models.yolo.simam import SimAM
from tbm.models.yolo.sppf import SPPF


@pytest.fixture(autouse=True)
def seeded_no_grad():
    torch.manual_seed(0)
    with torch.no_grad():
        yield


def test_gsconv_interleaves_its_dense_and_depthwise_halves():
    layer = GSConv(6, 8, 3, 2).eval()
    features = torch.randn(2, 6, 10, 14)
    dense = layer.dense(features)
    result = layer(features)
    assert result.shape == (2, 8, 5, 7)
    assert torch.equal(result[:, 0::2], dense)
    assert torch.equal(result[:, 1::2], layer.depthwise(dense))
    assert layer.depthwise[0].weight.shape == (4, 1, 5, 5)


@pytest.mark.parametrize(
    ("weights", "normalized_weights"),
    [
        ([1, 1, 1], [1 / 3.0001] * 3),
        ([3, -2, 1], [3 / 4.0001, 0, 1 / 4.0001]),
        ([0.0001, 0, 0], [0.5, 0, 0]),
        ([-1, -1, -1], [0, 0, 0]),
    ],
)
def test_fusion_weights_are_rectified_and_normalised(weights, normalized_weights):
    fusion = Fusion(3)
    fusion.weights.copy_(torch.tensor(weights))
    first, second, skip = torch.randn(1, 2, 3, 3), torch.randn(1, 3, 3, 3), torch.randn(1, 5, 3, 3)
    expected = (
        np.hstack([normalized_weights[0] * first.numpy(), normalized_weights[1] * second.numpy()])
        + normalized_weights[2] * skip.numpy()
    )
    np.testing.assert_allclose(fusion(first, second, skip), expected, atol=1e-6)


def test_simam_matches_energy_formula():
    features = torch.randn(2, 3, 4, 5) * torch.tensor([0.01, 1, 10])[:, None, None]
    expected = np.empty(features.shape)
    for image, channel in np.ndindex(2, 3):
        x = features[image, channel].double().numpy()
        variance = x.var(ddof=1)
        energy = 4 * (variance + 1e-4) / ((x - x.mean()) ** 2 + 2 * variance + 2e-4)
        expected[image, channel] = x / (1 + np.exp(-1 / energy))
    np.testing.assert_allclose(SimAM()(features), expected, rtol=1e-5)
    assert not list(SimAM().parameters())


def test_simam_supports_single_cell_and_float16():
    assert SimAM()(torch.ones(1, 1, 1, 1)).item() == pytest.approx(1 / (1 + np.exp(-0.5)))
    large_features = (torch.randn(1, 1, 80, 80) * 100).half()
    np.testing.assert_allclose(SimAM()(large_features), SimAM()(large_features.float()), rtol=1e-3)


def test_sppf_equals_pools_of_5_9_and_13():
    layer = SPPF(4).eval()
    features = torch.randn(1, 4, 15, 15)
    pools = [torch.nn.functional.max_pool2d(layer.enter(features), side, 1, side // 2) for side in (1, 5, 9, 13)]
    torch.testing.assert_close(layer(features), layer.mix(torch.cat(pools, dim=1)))


@pytest.mark.parametrize("style", ["c3", "gsconv"])
@pytest.mark.parametrize("attention", [None, "simam"])
def test_bifpn_adds_nine_trainable_weights_with_any_options(style, attention):
    default_neck, bifpn_neck = (YoloPAN([8, 16, 32], [8, 16, 32], style, bifpn, attention) for bifpn in (False, True))
    assert sum(p.numel() for p in bifpn_neck.parameters()) - sum(p.numel() for p in default_neck.parameters()) == 9
    maps = [torch.randn(2, 8 << level, 8 >> level, 12 >> level) for level in range(3)]
    with torch.enable_grad():
        outputs = bifpn_neck(maps)
        sum((level * torch.randn_like(level)).sum() for level in outputs).backward()
    assert [level.shape for level in outputs] == [level.shape for level in maps]
    assert all(join.weights.grad.abs().min() > 0 for join in bifpn_neck.joins)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"attention": "simm"}, "attention must be one of simam, eca, cbam, se, got 'simm'"),
        ({"style": "slim"}, "style must be one of"),
        ({"style": "c2f", "bifpn": True}, "24 channels, but that input has 16"),
    ],
)
def test_invalid_neck_option_raises_value_error(settings, message):
    with pytest.raises(ValueError, match=message):
        YoloPAN([8, 16, 32], [8, 16, 32], **settings)
