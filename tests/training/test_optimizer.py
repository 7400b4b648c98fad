"""`optim_wrapper` has mmengine's meaning, although mmengine does not implement it here."""

import copy

import pytest
import torch
from mmengine.optim import build_optim_wrapper
from torch import nn

from tbm.models.mmdet import adapter
from tbm.training.optimizer import WeightUpdater, build_optimizer

pytestmark = pytest.mark.slow

PARAMWISE = {
    "bias_lr_mult": 2,
    "bias_decay_mult": 0.1,
    "norm_decay_mult": 0.2,
    "dwconv_decay_mult": 0.3,
    "custom_keys": {"3": {"lr_mult": 5}, "3.bias": {"decay_mult": 0, "momentum": 0.5}},
}


def create_network():
    torch.manual_seed(0)
    return nn.Sequential(nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.Conv2d(4, 4, 3, groups=4), nn.Conv2d(4, 2, 1))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"paramwise_cfg": PARAMWISE},
        {"paramwise_cfg": {"flat_decay_mult": 0}, "clip_grad": {"max_norm": 0.01}},
        {"accumulative_counts": 2, "clip_grad": {"type": "value", "clip_value": 0.01}},
        {"paramwise_cfg": PARAMWISE, "constructor": "DefaultOptimWrapperConstructor"},
    ],
)
def test_weights_equal_mmengine_after_four_steps(options):
    settings = {"optimizer": {"type": "SGD", "lr": 0.1, "momentum": 0.9, "weight_decay": 0.5}, **options}
    network = create_network()
    reference_network = create_network()
    updater = WeightUpdater(network, settings, torch.device("cpu"))
    reference_updater = build_optim_wrapper(reference_network, copy.deepcopy(settings))
    for step, images in enumerate(torch.randn(4, 2, 3, 8, 8), 1):
        updater.update_weights(network(images).square().mean(), step)
        reference_updater.update_params(reference_network(images).square().mean())
    assert not torch.equal(network[0].weight, create_network()[0].weight)
    torch.testing.assert_close(network.state_dict(), reference_network.state_dict(), rtol=0, atol=0)


def test_optimizer_registered_with_mmengine_is_built(monkeypatch):
    class CustomSgd(torch.optim.SGD):
        pass

    monkeypatch.setitem(adapter.OPTIMIZERS.parent.module_dict, "CustomSgd", CustomSgd)
    assert isinstance(build_optimizer(create_network(), {"optimizer": {"type": "CustomSgd", "lr": 1}}), CustomSgd)
