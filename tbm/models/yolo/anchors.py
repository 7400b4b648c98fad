"""Anchor matching, and anchor optimization by k-means and mutation."""

import torch
from torch import Tensor

MIN_SIDE_RATIO = 0.25
"""A predicted side is at most 4 times the anchor's, so an anchor matches boxes within that factor."""
TARGET_RECALL = 0.98
MIN_ANCHOR_SIDE = 2.0
KMEANS_ITERATIONS = 30
MUTATION_COUNT = 1000
MAX_SAMPLE_SIZE = 5000


def compute_side_ratios(sizes: Tensor, anchors: Tensor) -> Tensor:
    """Returns the (N, A) minimum of the width and height ratios, from 0 to 1, of (N, 2) sizes to (A, 2) anchors."""
    ratios = sizes[:, None] / anchors[None]
    return torch.minimum(ratios, 1 / ratios).amin(dim=2)


def match_anchors(sizes: Tensor, anchors: Tensor) -> Tensor:
    """Returns (N, levels, A) booleans: which of the (levels, A, 2) `anchors` match each of the (N, 2) `sizes`.

    YOLOv5 trains a box that matches no anchor as background. Here it is assigned the closest one.
    """
    side_ratios = compute_side_ratios(sizes, anchors.flatten(0, 1))
    is_matched = (side_ratios > MIN_SIDE_RATIO) | (side_ratios == side_ratios.amax(dim=1, keepdim=True))
    return is_matched.unflatten(1, anchors.shape[:2])


def select_positive_cells(centres: Tensor, grid_wh: Tensor) -> tuple[Tensor, Tensor]:
    """Selects the cell of each of the (N, 2) `centres`, in cell units, and its nearest neighbour along x and y.

    Returns (K,) indices into `centres`, and (K, 2) cells as x, y, all inside `grid_wh`.
    """
    centre_cells = torch.minimum(centres.long(), grid_wh - 1)
    # At the exact centre of a cell the offset is 0: neither neighbour can regress to that point.
    neighbour_offsets = torch.diag_embed((centres - centre_cells - 0.5).sign().long())
    cells = torch.cat([centre_cells[:, None], centre_cells[:, None] + neighbour_offsets], dim=1)
    is_valid = ((cells >= 0) & (cells < grid_wh)).all(dim=2)
    is_valid[:, 1:] &= neighbour_offsets.any(dim=2)
    return is_valid.nonzero()[:, 0], cells[is_valid]


def optimize_anchors(sizes: Tensor, anchors: Tensor) -> Tensor:
    """Returns (A, 2) anchors by ascending area for (N, 2) box `sizes`, or `anchors` if their recall is no lower."""

    def compute_recall(candidate: Tensor) -> float:
        return (compute_side_ratios(sizes, candidate).amax(dim=1) > MIN_SIDE_RATIO).float().mean().item()

    def compute_fitness(candidate: Tensor) -> float:
        max_ratios = compute_side_ratios(sampled_sizes, candidate).amax(dim=1)
        return max_ratios.where(max_ratios > MIN_SIDE_RATIO, 0).mean().item()

    # Seeded, so that every rank finds the same anchors.
    generator = torch.Generator().manual_seed(0)
    sampled_sizes = sizes[sizes.amax(dim=1) >= MIN_ANCHOR_SIDE]
    if not len(sampled_sizes) or compute_recall(anchors) > TARGET_RECALL:
        return anchors
    sampled_sizes = sampled_sizes[torch.randperm(len(sampled_sizes), generator=generator)[:MAX_SAMPLE_SIZE]]
    best_anchors = _compute_kmeans(sampled_sizes, len(anchors)).clamp(min=MIN_ANCHOR_SIDE)
    best_fitness = compute_fitness(best_anchors)
    for _ in range(MUTATION_COUNT):
        perturbations = torch.randn(best_anchors.shape, generator=generator)
        perturbations = perturbations.where(torch.rand(best_anchors.shape, generator=generator) < 0.9, 0)
        mutated_anchors = (best_anchors * (1 + 0.1 * torch.rand((), generator=generator) * perturbations)).clamp(
            min=MIN_ANCHOR_SIDE
        )
        if (fitness := compute_fitness(mutated_anchors)) > best_fitness:
            best_anchors = mutated_anchors
            best_fitness = fitness
    return (
        best_anchors[best_anchors.prod(dim=1).argsort()]
        if compute_recall(best_anchors) > compute_recall(anchors)
        else anchors
    )


def _compute_kmeans(sizes: Tensor, cluster_count: int) -> Tensor:
    """Returns `cluster_count` centroids, even for fewer `sizes`, initialized at evenly spaced area quantiles."""
    standard_deviations = sizes.std(dim=0, correction=0).clamp(min=1)
    points = sizes[sizes.prod(dim=1).argsort()] / standard_deviations
    centroids = points[torch.linspace(0, len(points) - 1, cluster_count).long()]
    for _ in range(KMEANS_ITERATIONS):
        cluster_indices = torch.cdist(points, centroids).argmin(dim=1)
        centroids = centroids.scatter_reduce(
            0, cluster_indices[:, None].expand(-1, 2), points, "mean", include_self=False
        )
    return centroids * standard_deviations
