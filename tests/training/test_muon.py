import pytest
import torch

from tbm.training.muon import ADAMW_UPDATE_RMS, MuonAdamW


def test_kernel_update_has_nearly_equal_singular_values():
    torch.manual_seed(0)
    kernel = torch.zeros(8, 4, 3, 3, requires_grad=True)
    kernel.grad = torch.randn(8, 4, 3, 3) * torch.logspace(0, -2, 8)[:, None, None, None]
    gradient = kernel.grad.clone()
    MuonAdamW([kernel], lr=1).step()
    singular_values = torch.linalg.svdvals(kernel.detach().flatten(1))
    assert singular_values.min() > 0.5 * singular_values.max()
    assert kernel.detach().square().mean().sqrt() == pytest.approx(ADAMW_UPDATE_RMS, rel=0.3)
    assert ((kernel * gradient).flatten(1).sum(dim=1) < 0).all()


def test_pointwise_kernel_update_equals_adamw():
    weights = [torch.ones(4, 4, 1, 1, requires_grad=True) for _ in range(2)]
    for weight, optimizer_class in zip(weights, (MuonAdamW, torch.optim.AdamW), strict=True):
        weight.grad = torch.arange(16.0).view(4, 4, 1, 1)
        optimizer_class([weight], lr=0.1).step()
    assert torch.equal(*weights)
