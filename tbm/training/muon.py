"""Muon (Jordan et al., 2024) for spatial convolution kernels, with AdamW for the other parameters.

torch's Muon takes only matrices. timm's always orthogonalizes in bfloat16, which is several times slower on a CPU
without those instructions, and changes each update by about 1%.
"""

import math
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.9
ADAMW_UPDATE_RMS = 0.2
"""The root mean square of a typical AdamW update. Muon's updates are scaled to it, so one learning rate serves both."""


class MuonAdamW(torch.optim.AdamW):
    """Muon equalizes the singular values of a kernel's update, so low-contrast features are learned early."""

    @torch.no_grad()
    def step(self, closure: None = None) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is not None and weight.ndim == 4 and weight.shape[2:] != (1, 1):
                    self._update_kernel(weight, group)
        super().step()

    def _update_kernel(self, weight: Tensor, group: dict[str, Any]) -> None:
        gradient = weight.grad
        assert gradient is not None
        state = self.state[weight]
        if not state:
            # AdamW expects a step count in every state that it loads.
            state.update(step=torch.tensor(0.0), momentum=torch.zeros_like(weight))
        momentum = state["momentum"].lerp_(gradient, 1 - MOMENTUM)
        direction = _orthogonalize_matrix(gradient.lerp(momentum, MOMENTUM).flatten(1))
        step_size = group["lr"] * ADAMW_UPDATE_RMS * math.sqrt(max(direction.shape))
        weight.mul_(1 - group["lr"] * group["weight_decay"])
        weight.sub_(direction.view(weight.shape), alpha=step_size)
        # AdamW skips a parameter without a gradient.
        weight.grad = None


def _orthogonalize_matrix(matrix: Tensor) -> Tensor:
    """Returns `matrix` with all singular values near 1, by five Newton-Schulz iterations."""
    matrix = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), matrix, beta=3.4445)
    return matrix
