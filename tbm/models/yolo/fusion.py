"""BiFPN's fast normalised fusion (Tan et al., EfficientDet)."""

import torch
from torch import Tensor, nn

EPSILON = 0.0001


class Concatenate(nn.Module):
    """The standard YOLO neck's alternative to `Fusion`: channel concatenation. `skip` is ignored."""

    def forward(self, first: Tensor, second: Tensor, skip: Tensor | None = None) -> Tensor:
        return torch.cat([first, second], dim=1)


class Fusion(nn.Module):
    """Scales each input by its learned, normalized weight.

    BiFPN adds its inputs. Here two are concatenated, as YOLO's blocks expect, and a third, the skip
    connection, is added to that: the next block's input channel count is unchanged.
    """

    def __init__(self, input_count: int) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.ones(input_count))

    def forward(self, first: Tensor, second: Tensor, skip: Tensor | None = None) -> Tensor:
        weights = self.weights.relu()
        normalized_weights = weights / (EPSILON + weights.sum())
        fused = torch.cat([normalized_weights[0] * first, normalized_weights[1] * second], dim=1)
        return fused if skip is None else fused + normalized_weights[2] * skip
