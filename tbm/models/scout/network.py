"""Scout: a very small fully convolutional network that reads every pixel and computes at a stride of 8 or more."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from tbm.models.scout.anomaly_head import AnomalyHead, dilate_cells, rasterize_cells
from tbm.models.scout.heads import BoxHead, MapHead
from tbm.models.wrapper import Wrapper, normalize_pixels
from tbm.postprocessing.anomaly import ANOMALY_OUTPUT
from tbm.structures.defects import Defects
from tbm.synthetic.anomalies import SYNTHETIC_LABEL

DC_GAIN = 0.1
"""The stem's gain for the mean of a 4x4 square, relative to its gain for the deviations from that mean."""


def _build_conv_block(in_channels: int, out_channels: int, kernel_size: int = 3, stride: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(in_channels, out_channels, kernel_size, stride, kernel_size // 2, bias=False)
    return nn.Sequential(conv, nn.BatchNorm2d(out_channels), nn.ReLU(inplace=True))


class Stem(nn.Module):
    """A 4x4 convolution of stride 4. It has no padding and ends in batch norm, so its input needs no normalization."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = nn.Conv2d(3, channels, 4, 4, bias=False)
        self.norm = nn.BatchNorm2d(channels)

    def forward(self, images: Tensor) -> Tensor:
        # Brightness varies far more than texture. At full gain it dominates every channel and masks faint scratches.
        weight = self.conv.weight - (1 - DC_GAIN) * self.conv.weight.mean(dim=(2, 3), keepdim=True)
        # The same convolution with four pixels of a row as twelve channels, which OpenVINO reads without a reorder.
        rows = images.permute(0, 2, 3, 1).reshape(images.shape[0], images.shape[2], -1, 12).permute(0, 3, 1, 2)
        kernel = weight.permute(0, 3, 1, 2).reshape(-1, 12, 4, 1)
        if self.training:
            return self.norm(functional.conv2d(rows, kernel, stride=(4, 1))).relu_()
        # Export folds batch norm only into constant weights, and INT8 would quantize the activations before it.
        gain = self.norm.weight * (self.norm.running_var + self.norm.eps).rsqrt()
        bias = self.norm.bias - gain * self.norm.running_mean
        return functional.conv2d(rows, kernel * gain.view(-1, 1, 1, 1), bias, stride=(4, 1)).relu_()


class ResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.conv = _build_conv_block(channels, channels)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.conv(features)


class Scout(nn.Module):
    """The method and attribute names that it shares with MMDetection's detectors have the same meaning.

    num_classes        number of defect classes
    widths             channels at strides 4, 8, 16 and 32
    depths             residual blocks at strides 8, 16 and 32
    box_head           predict boxes and not a segmentation map
    anomaly_head       also predict an anomaly map
    data_preprocessor  optionally `mean` and `std` for each RGB channel
    """

    def __init__(
        self,
        num_classes: int,
        widths: Sequence[int],
        depths: Sequence[int],
        box_head: bool | None,
        data_preprocessor: dict[str, Any],
        anomaly_head: bool = False,
    ) -> None:
        super().__init__()
        self.data_preprocessor = nn.Module()
        if data_preprocessor.get("mean") is not None:
            for name in ("mean", "std"):
                values = torch.tensor(data_preprocessor[name]).view(-1, 1, 1)
                self.data_preprocessor.register_buffer(name, values, persistent=False)
        self.stem = Stem(widths[0])
        self.stages = nn.ModuleList(
            nn.Sequential(
                _build_conv_block(in_channels, out_channels, stride=2),
                *(ResidualBlock(out_channels) for _ in range(depth)),
            )
            for (in_channels, out_channels), depth in zip(pairwise(widths), depths, strict=True)
        )
        top_down_widths = list(pairwise(widths[:0:-1]))
        self.laterals = nn.ModuleList(_build_conv_block(coarse, fine, 1) for coarse, fine in top_down_widths)
        self.blends = nn.ModuleList(_build_conv_block(fine, fine) for _, fine in top_down_widths)
        self.head = (BoxHead if box_head else MapHead)(widths[1], num_classes)
        self.anomaly_head = AnomalyHead(widths[1]) if anomaly_head else None
        self.to(memory_format=torch.channels_last)

    def extract_feat(self, images: Tensor) -> tuple[Tensor]:
        """Returns the (N, widths[1], H / 8, W / 8) features of (N, 3, H, W) `images`."""
        features = self.stem(images)
        levels = []
        for stage in self.stages:
            features = stage(features)
            levels.append(features)
        for lateral, blend, finer_level in zip(self.laterals, self.blends, levels[-2::-1], strict=True):
            features = blend(finer_level + functional.interpolate(lateral(features), scale_factor=2))
        return (features,)

    def forward(self, images: Tensor) -> dict[str, Tensor]:
        (features,) = self.extract_feat(images)
        outputs = self.head(features)
        if self.anomaly_head is not None:
            outputs[ANOMALY_OUTPUT] = self.anomaly_head(features)
        return outputs

    def compute_loss(self, pixels: Tensor, ground_truths: Sequence[Defects]) -> Tensor:
        """Returns the scalar loss for (N, H, W, 3) uint8 RGB `pixels` and N ground truths.

        A ground truth's synthetic marks have the label SYNTHETIC_LABEL. They train the anomaly head, and the detection
        head ignores them: some look like a taught class, and some do not.
        """
        (features,) = self.extract_feat(normalize_pixels(pixels, self.data_preprocessor))
        defects = [truth[truth.labels != SYNTHETIC_LABEL] for truth in ground_truths]
        if self.anomaly_head is None:
            return self.head.compute_loss(features, defects, torch.ones_like(features[:, 0]))
        marks = [truth[truth.labels == SYNTHETIC_LABEL] for truth in ground_truths]
        mark_cells, defect_cells = (
            torch.from_numpy(rasterize_cells(groups, features.shape[2:])).to(features.device)
            for groups in (marks, defects)
        )
        valid_cells = torch.maximum(1 - dilate_cells(mark_cells), defect_cells)
        detection_loss = self.head.compute_loss(features, defects, valid_cells)
        return detection_loss + self.anomaly_head.compute_loss(features, mark_cells, defect_cells)


class ScoutWrapper(Wrapper):
    family = Scout

    def __init__(self, detector: Scout) -> None:
        super().__init__(detector)
        self.decoder_name = detector.head.decoder_name

    def decode(self, images: Tensor) -> list[dict[str, Tensor]]:
        maps = self.detector(images)
        return [{name: batch[index] for name, batch in maps.items()} for index in range(int(images.shape[0]))]
