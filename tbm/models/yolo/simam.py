"""SimAM (Yang et al.): parameter-free attention, weighted by each value's deviation from its channel mean."""

from torch import Tensor, nn

LAMBDA = 0.0001


class SimAM(nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        # Sums of squares overflow float16.
        values = features.float()
        squared_deviation = (values - values.mean(dim=(2, 3), keepdim=True)).square()
        degrees_of_freedom = max(1, int(features.shape[2]) * int(features.shape[3]) - 1)
        variance = squared_deviation.sum(dim=(2, 3), keepdim=True) / degrees_of_freedom
        return features * (squared_deviation / (4 * (variance + LAMBDA)) + 0.5).sigmoid()
