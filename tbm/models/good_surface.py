"""The network of a good-only model: frozen ImageNet features, a memory bank and a small discriminator.

The memory bank follows PatchCore (Roth et al., 2022), at full resolution and with k-means centres of whitened features
in place of a coreset. The discriminator follows SimpleNet (Liu et al., 2023), but learns from painted marks.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional
lazy import timm

from tbm.models.wrapper import Wrapper
from tbm.postprocessing.anomaly import ANOMALY_OUTPUT
lazy from tbm.models.pretrained import create_pretrained_model

BACKBONE_NAME = "mobilenetv4_conv_small.e2400_r224_in1k"
COARSE_BLOCK_COUNT = 2
"""Blocks of the stride-16 stage that are used. With these, the network sees less than 100 px to each side."""
FEATURE_COUNT = 64 + 96
CENTRE_COUNT = 256
DISTANCE_WEIGHT = 4.0
"""Logits per unit of log squared distance."""
MAX_CORRECTION = 8.0
"""Bounds the discriminator's logit, so that it cannot cancel the distance of a cell that is unlike any it has seen."""


class SurfaceModel(nn.Module):
    """Maps (..., FEATURE_COUNT) cell features to (...) anomaly logits."""

    mean: Tensor
    whitening: Tensor
    centres: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(FEATURE_COUNT))
        self.register_buffer("whitening", torch.eye(FEATURE_COUNT))
        self.register_buffer("centres", torch.zeros(CENTRE_COUNT, FEATURE_COUNT))
        self.discriminator = nn.Sequential(
            nn.Linear(FEATURE_COUNT, 96), nn.ReLU(), nn.Linear(96, 32), nn.ReLU(), nn.Linear(32, 1)
        )

    def whiten_features(self, features: Tensor) -> Tensor:
        return features @ self.whitening - self.mean @ self.whitening

    def compute_squared_distances(self, whitened: Tensor) -> Tensor:
        """Returns each cell's squared distance to its nearest centre, plus 1 so that its logarithm is finite."""
        similarities = functional.linear(whitened, 2 * self.centres, -self.centres.square().sum(1))
        return (whitened.square().sum(-1) - similarities.amax(-1)).relu() + 1

    def compute_logits(self, whitened: Tensor, squared_distances: Tensor) -> Tensor:
        correction = MAX_CORRECTION * torch.tanh(self.discriminator(whitened)[..., 0] / MAX_CORRECTION)
        return DISTANCE_WEIGHT * torch.log(squared_distances / FEATURE_COUNT) + correction

    def forward(self, features: Tensor) -> Tensor:
        whitened = self.whiten_features(features)
        return self.compute_logits(whitened, self.compute_squared_distances(whitened))

    def compute_anomaly_map(self, features: Tensor) -> Tensor:
        """Returns the smoothed (N, H, W) logits of (N, H, W, FEATURE_COUNT) `features`."""
        padded_logits = functional.pad(self(features)[:, None], (1, 1, 1, 1), mode="replicate")
        # Two 2x2 means are one 3x3 binomial filter.
        return functional.avg_pool2d(functional.avg_pool2d(padded_logits, 2, 1), 2, 1)[:, 0]


class ImageNetPreprocessor(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("mean", 255 * torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1), persistent=False)
        self.register_buffer("std", 255 * torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1), persistent=False)


class GoodSurfaceNetwork(nn.Module):
    """Its weights are random until `load_pretrained_weights` or `load_state_dict`."""

    def __init__(self) -> None:
        super().__init__()
        self.data_preprocessor = ImageNetPreprocessor()
        self._set_backbone(timm.create_model(BACKBONE_NAME))
        self.surface = SurfaceModel()

    def load_pretrained_weights(self, weights_file: str | None = None) -> None:
        self._set_backbone(create_pretrained_model(BACKBONE_NAME, weights_file))

    def extract_feat(self, images: Tensor) -> tuple[Tensor, ...]:
        """Returns the maps of strides 8 and 16 of normalized (N, 3, H, W) `images`."""
        fine_map = self.fine_stages(images)
        return fine_map, self.coarse_stage(fine_map)

    def _set_backbone(self, model: nn.Module) -> None:
        self.fine_stages = nn.Sequential(model.conv_stem, model.bn1, *model.blocks[:2]).eval()
        self.coarse_stage = model.blocks[2][:COARSE_BLOCK_COUNT].eval()


def merge_feature_maps(fine_map: Tensor, coarse_map: Tensor) -> Tensor:
    """Returns the (N, H, W, FEATURE_COUNT) float32 features of the cells of stride 8."""
    upsampled_map = functional.interpolate(coarse_map.float(), scale_factor=2, mode="bilinear")
    return torch.cat([fine_map.float(), upsampled_map], 1).permute(0, 2, 3, 1)


class GoodSurfaceWrapper(Wrapper):
    family = GoodSurfaceNetwork
    decoder_name = "anomaly"

    def decode(self, images: Tensor) -> list[dict[str, Tensor]]:
        maps = self.detector.surface.compute_anomaly_map(merge_feature_maps(*self.detector.extract_feat(images)))
        return [{ANOMALY_OUTPUT: maps[index]} for index in range(len(images))]
