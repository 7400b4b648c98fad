"""Fits a good-only model's memory bank and discriminator, and measures them on held-out parts."""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from tbm.errors import TbmError
from tbm.models.good_surface import CENTRE_COUNT, FEATURE_COUNT, SurfaceModel
from tbm.training.data.surface_features import FrameFeatures

FOLD_COUNT = 4
MIN_HOLDOUT_PART_COUNT = 100
"""With this many parts, one fold is held out, and the model that was measured on it is the one that is exported."""
SAMPLE_CELL_COUNT = 30_000
KMEANS_ITERATION_COUNT = 3
WHITENING_REGULARIZATION = 0.01
"""Added to the eigenvalues of the features' correlation matrix."""
STEP_COUNT = 500
"""Discriminator steps before hard-negative mining, and again after it."""
BATCH_SIZE = 128
"""Cells a step from each group: marks, their surround, and each sample of good cells."""
FEATURE_NOISE = 0.2


def fit_and_validate(frames: Sequence[FrameFeatures]) -> tuple[SurfaceModel, dict[str, float]]:
    """Returns the model to export, and the highest anomaly value of each part under a model that has not seen it."""
    parts = list(dict.fromkeys(frame.part for frame in frames))
    values_by_part: dict[str, float] = {}
    for fold_index in range(FOLD_COUNT):
        held_out_parts = set(parts[fold_index::FOLD_COUNT])
        model = fit_surface_model([frame for frame in frames if frame.part not in held_out_parts])
        for frame in frames:
            if frame.part in held_out_parts:
                value = _compute_frame_value(model, frame)
                values_by_part[frame.part] = max(value, values_by_part.get(frame.part, value))
        if len(parts) >= MIN_HOLDOUT_PART_COUNT:
            return model, values_by_part
    return fit_surface_model(frames), values_by_part


def fit_surface_model(frames: Sequence[FrameFeatures]) -> SurfaceModel:
    model = SurfaceModel()
    mark_features = torch.cat([frame.mark_features for frame in frames])
    if not len(mark_features):
        raise TbmError("no painted mark was visible in the good frames; check that they are not black")
    random_features = _sample_cells(frames, lambda features: torch.ones(len(features)))
    _fit_memory_bank(model, random_features)
    # Most cells are plain surface or background. Sampling by distance gives edges and holes enough centres.
    rare_features = _sample_cells(
        frames, lambda features: model.compute_squared_distances(model.whiten_features(features)).square()
    )
    _fit_memory_bank(model, torch.cat([rare_features, random_features[::3]]))
    good_groups = [random_features, rare_features, torch.cat([frame.surround_features for frame in frames])]
    _train_discriminator(model, mark_features, good_groups)
    hard_features = _sample_cells(frames, lambda features: model(features).sigmoid(), SAMPLE_CELL_COUNT // 4)
    _train_discriminator(model, mark_features, [*good_groups, hard_features])
    return model.eval()


@torch.no_grad()
def _compute_frame_value(model: SurfaceModel, frame: FrameFeatures) -> float:
    return max(
        float(model.compute_anomaly_map(block.get_cell_features())[0][block.is_inspected].max())
        for block in frame.blocks
    )


@torch.no_grad()
def _sample_cells(
    frames: Sequence[FrameFeatures], compute_weights: Callable[[Tensor], Tensor], count: int = SAMPLE_CELL_COUNT
) -> Tensor:
    """Returns about (`count`, C) features of inspected cells, sampled without replacement by weight in each block."""
    blocks = [block for frame in frames for block in frame.blocks]
    samples = []
    for block in blocks:
        features = block.get_cell_features()[0][block.is_inspected]
        block_count = min(math.ceil(count / len(blocks)), math.ceil(len(features) / 4))
        samples.append(features[torch.multinomial(compute_weights(features) + 1e-12, block_count)])
    return torch.cat(samples)


@torch.no_grad()
def _fit_memory_bank(model: SurfaceModel, features: Tensor) -> None:
    """Sets the whitening transform, and the k-means centres of the whitened (N, C) `features`."""
    deviations = features.std(0) + 1e-3 * features.std()
    eigenvalues, eigenvectors = torch.linalg.eigh(torch.cov((features / deviations).T))
    model.mean = features.mean(0)
    model.whitening = eigenvectors / deviations[:, None] / (eigenvalues + WHITENING_REGULARIZATION).sqrt()
    whitened = model.whiten_features(features)
    centres = whitened[torch.randint(len(whitened), (CENTRE_COUNT,))]
    for _ in range(KMEANS_ITERATION_COUNT):
        assignments = torch.cdist(whitened, centres).argmin(1)
        indices = assignments[:, None].expand(-1, FEATURE_COUNT)
        centres = centres.scatter_reduce(0, indices, whitened, "mean", include_self=False)
    model.centres = centres


def _train_discriminator(model: SurfaceModel, mark_features: Tensor, good_groups: Sequence[Tensor]) -> None:
    whitened_groups = [model.whiten_features(group) for group in (mark_features, *good_groups) if len(group)]
    # The last column is the squared distance.
    groups = [torch.column_stack([group, model.compute_squared_distances(group)]) for group in whitened_groups]
    targets = torch.zeros(len(groups) * BATCH_SIZE)
    targets[:BATCH_SIZE] = 1
    optimizer = torch.optim.AdamW(model.discriminator.parameters(), weight_decay=0.1, fused=True)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, STEP_COUNT, pct_start=0.1)
    for _ in range(STEP_COUNT):
        batch = torch.cat([group[torch.randint(len(group), (BATCH_SIZE,))] for group in groups])
        whitened = batch[:, :-1] + FEATURE_NOISE * torch.randn(len(batch), FEATURE_COUNT)
        loss = functional.binary_cross_entropy_with_logits(model.compute_logits(whitened, batch[:, -1]), targets)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        scheduler.step()
