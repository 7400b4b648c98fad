"""Finds frames that are brightened, flipped, rotated or recompressed copies of each other.

Two frames match if the detail of their thumbnails correlates, and so does their texture at full resolution. Different
parts in one fixture can share the former, but not the latter. Locality-sensitive hashing (Charikar, 2002) selects a
fixed number of candidates per frame, so no step compares all pairs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

MIN_THUMBNAIL_CORRELATION = 0.8
MIN_CORRELATION_SUM = 1.42
"""For the thumbnail and texture correlations together."""
MIN_RESIZED_CORRELATION = 0.97
"""For the thumbnails of frames of different sizes, whose textures cannot be compared."""

_THUMBNAIL_SIDE = 64
_NOISE_LEVEL = 0.002
"""Detail below this fraction of the thumbnail's maximum is attenuated, since compression does not preserve it."""
_GRID_SIDE = 8
_PATCH_SIDE = 8
_HASH_TABLE_COUNT = 32
_HASH_BIT_COUNT = 32
_NEIGHBOR_COUNT = 3
_CANDIDATE_COUNT = 3
_MIN_CANDIDATE_CORRELATION = 0.7


@dataclass(frozen=True)
class Signature:
    """Two 64x64 int8 high-pass images, which flip and rotate with their frame, and its `sides` in ascending order.

    `thumbnail` covers the whole frame. `texture` is a mosaic of patches from a regular grid, binned 2x2.
    """

    sides: tuple[int, ...]
    thumbnail: np.ndarray
    texture: np.ndarray


def compute_signature(grey: np.ndarray) -> Signature:
    """Returns the signature of the (H, W) frame `grey`."""
    return Signature(tuple(sorted(grey.shape)), _compute_thumbnail_detail(grey), _compute_texture_mosaic(grey))


def find_similar_pairs(signatures: Sequence[Signature]) -> list[tuple[int, int]]:
    """Returns index pairs of `signatures` that match in one of 8 orientations; enough to connect each group."""
    if len(signatures) < 2:
        return []
    descriptors = np.array([_compute_invariant_descriptor(signature.thumbnail) for signature in signatures])
    return [(i, j) for i, j in _find_candidate_pairs(descriptors) if _match_signatures(signatures[i], signatures[j])]


def _compute_thumbnail_detail(grey: np.ndarray) -> np.ndarray:
    # The last reduction is in float32, which preserves detail below one grey level.
    if min(grey.shape) > 4 * _THUMBNAIL_SIDE:
        grey = cv2.resize(grey, (4 * _THUMBNAIL_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    thumbnail = cv2.resize(grey.astype(np.float32), (_THUMBNAIL_SIDE,) * 2, interpolation=cv2.INTER_AREA)
    detail = thumbnail - cv2.blur(thumbnail, (3, 3))
    # Normalize locally, so that the part's edges weigh no more than its surface.
    local_energy = cv2.blur(detail**2, (3, 3)) + (_NOISE_LEVEL * max(float(thumbnail.max()), 1)) ** 2
    return np.rint(32 * detail / np.sqrt(local_energy)).astype(np.int8)


def _compute_texture_mosaic(grey: np.ndarray) -> np.ndarray:
    padded_side = _PATCH_SIDE + 2
    rows, columns = (_list_patch_indices(length, 2 * padded_side) for length in grey.shape)
    mosaic = grey[np.ix_(rows, columns)].astype(np.float32)
    mosaic = cv2.resize(mosaic, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    detail = (mosaic - cv2.blur(mosaic, (3, 3))).reshape(_GRID_SIDE, padded_side, _GRID_SIDE, padded_side)
    patches = detail[:, 1:-1, :, 1:-1]
    peaks = np.abs(patches).max(axis=(1, 3), keepdims=True)
    return np.rint(127 * patches / np.maximum(peaks, 0.1)).astype(np.int8).reshape(_GRID_SIDE * _PATCH_SIDE, -1)


def _list_patch_indices(length: int, patch_length: int) -> np.ndarray:
    """Returns the indices of evenly spaced patches along an axis of `length` pixels, symmetric about its center."""
    starts = (np.arange(_GRID_SIDE // 2) + 0.5) * (length - patch_length) // _GRID_SIDE
    indices = (starts.astype(int)[:, None] + np.arange(patch_length)).ravel().clip(0, length - 1)
    return np.concatenate([indices, length - 1 - indices[::-1]])


def _match_signatures(first: Signature, second: Signature) -> bool:
    thumbnail_correlations = _correlate_patches(first.thumbnail, second.thumbnail, _THUMBNAIL_SIDE)[:, 0]
    if first.sides != second.sides:
        return bool((thumbnail_correlations >= MIN_RESIZED_CORRELATION).any())
    # A majority of the patches must match, since few are on edges. Patches that are uniform in either frame are NaN.
    sums = thumbnail_correlations[:, None] + _correlate_patches(first.texture, second.texture, _PATCH_SIDE)
    has_majority = 2 * (sums >= MIN_CORRELATION_SUM).sum(axis=1) > (~np.isnan(sums)).sum(axis=1)
    return bool((has_majority & (thumbnail_correlations >= MIN_THUMBNAIL_CORRELATION)).any())


def _correlate_patches(first: np.ndarray, second: np.ndarray, patch_side: int) -> np.ndarray:
    """Returns (8, P) cosine similarities of the P square patches of `first` and each orientation of `second`."""
    grid_side = len(first) // patch_side
    images = np.concatenate([first[None], _list_orientations(second)]).astype(np.float32)
    patches = (
        images.reshape(9, grid_side, patch_side, grid_side, patch_side).swapaxes(2, 3).reshape(9, grid_side**2, -1)
    )
    with np.errstate(invalid="ignore"):
        patches = patches / np.linalg.norm(patches, axis=2, keepdims=True)
    return (patches[0] * patches[1:]).sum(axis=2)


def _list_orientations(image: np.ndarray) -> np.ndarray:
    return np.array([view[::dy, ::dx] for view in (image, image.T) for dy in (1, -1) for dx in (1, -1)])


def _compute_invariant_descriptor(image: np.ndarray) -> np.ndarray:
    """Returns a unit vector that flips and right-angle rotations of `image` do not change."""
    half_side = len(image) // 2
    quadrant = _list_orientations(image)[:, :half_side, :half_side].sum(axis=0, dtype=np.float32)
    descriptor = quadrant[np.tri(half_side, dtype=bool)]
    return descriptor / max(np.linalg.norm(descriptor), 1)


def _find_candidate_pairs(descriptors: np.ndarray) -> list[tuple[int, int]]:
    """Returns, for each of the (N, D) unit `descriptors`, pairs with its most similar neighbors in hash order."""
    rng = np.random.default_rng(0)
    rows = np.arange(len(descriptors))
    best_indices = np.full((len(rows), _CANDIDATE_COUNT), -1)
    best_scores = np.full(best_indices.shape, _MIN_CANDIDATE_CORRELATION, np.float32)
    for _ in range(_HASH_TABLE_COUNT):
        bits = descriptors @ rng.standard_normal((descriptors.shape[1], _HASH_BIT_COUNT), np.float32) > 0
        order = np.argsort(bits @ (1 << np.arange(_HASH_BIT_COUNT)), kind="stable")
        sorted_descriptors = descriptors[order]
        for offset in range(1, _NEIGHBOR_COUNT + 1):
            scores = np.einsum("ij,ij->i", sorted_descriptors[offset:], sorted_descriptors[:-offset])
            for sources, targets in ((order[offset:], order[:-offset]), (order[:-offset], order[offset:])):
                columns = best_scores[sources].argmin(axis=1)
                is_new = (best_indices[sources] != targets[:, None]).all(axis=1)
                is_better = is_new & (scores > best_scores[sources, columns])
                best_indices[sources[is_better], columns[is_better]] = targets[is_better]
                best_scores[sources[is_better], columns[is_better]] = scores[is_better]
    return sorted(
        {(min(i, j), max(i, j)) for i, indices in enumerate(best_indices.tolist()) for j in indices if j >= 0}
    )
