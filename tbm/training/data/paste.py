"""Copy-paste augmentation, which keeps the network from memorizing a few defects by their surroundings."""

import cv2
import numpy as np

from tbm.structures.boxes import to_pixel_boxes
from tbm.structures.defects import Defects
from tbm.synthetic.anomalies import SYNTHETIC_LABEL, paint_anomaly
from tbm.training.data.transforms import Patch

BLEND_MARGIN = 8
"""The width, in pixels, of the feathered border of source surface around a pasted defect."""
MAX_GAIN = 1.7
"""The maximum brightness ratio of target and source surface. Beyond it, the target may be background."""


def paste_defects(source_patch: Patch, patch: Patch) -> Patch:
    """Copies each defect of `source_patch` to the same position in `patch`, if that is clean and similarly bright."""
    height, width = patch.pixels.shape[:2]
    pixels = patch.pixels.copy()
    pasted_indices = []
    windows = (to_pixel_boxes(source_patch.ground_truth.xyxy) + BLEND_MARGIN * np.array([-1, -1, 1, 1])).clip(
        0, (width, height) * 2
    )
    for index, window in enumerate(windows.tolist()):
        distance = cv2.distanceTransform(
            (~source_patch.ground_truth.rasterize_window(index, window)).view(np.uint8), cv2.DIST_L2, 3
        )
        blend_mask = distance < BLEND_MARGIN
        other_defects = [(patch.ground_truth, other_index) for other_index in range(len(patch.ground_truth))]
        other_defects += [
            (source_patch.ground_truth, other_index)
            for other_index in range(len(source_patch.ground_truth))
            if other_index != index
        ]
        if any(
            ground_truth.rasterize_window(other_index, window)[blend_mask].any()
            for ground_truth, other_index in other_defects
        ):
            continue
        window_slice = np.s_[window[1] : window[3], window[0] : window[2]]
        source = source_patch.pixels[window_slice].astype(np.float32)
        target = pixels[window_slice].astype(np.float32)
        surface_mask = (distance > BLEND_MARGIN / 3).astype(np.float32)[..., None]
        gain = _compute_local_mean(surface_mask * (target + 4)) / _compute_local_mean(surface_mask * (source + 4))
        if np.mean(np.abs(np.log(gain[blend_mask])) > np.log(MAX_GAIN)) < 0.15:
            alpha = (1.5 * (1 - distance / BLEND_MARGIN)).clip(0, 1)[..., None]
            pixels[window_slice] = (target + alpha * (source * gain - target)).clip(0, 255).round()
            pasted_indices.append(index)
    return (
        Patch(pixels, Defects.concatenate([patch.ground_truth, source_patch.ground_truth[pasted_indices]]))
        if pasted_indices
        else patch
    )


def add_synthetic_anomaly(patch: Patch, rng: np.random.Generator) -> Patch:
    """Paints a foreign mark on `patch`, unless the random mark is too faint or covers a labelled defect."""
    painted = paint_anomaly(patch.pixels, rng)
    if painted is None:
        return patch
    pixels, mask = painted
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    box = (x, y, x + width, y + height)
    outline = mask[y : y + height, x : x + width]
    ground_truth = patch.ground_truth
    if any(ground_truth.rasterize_window(index, box)[outline].any() for index in range(len(ground_truth))):
        return patch
    return Patch(pixels, Defects.concatenate([ground_truth, Defects([box], [1], [SYNTHETIC_LABEL], [outline])]))


def _compute_local_mean(image: np.ndarray) -> np.ndarray:
    """Low-pass filters `image`. A small multiple of its mean is added, which dominates where it is locally zero."""
    height, width = image.shape[:2]
    downscaled = cv2.resize(
        image, (-(-width // BLEND_MARGIN), -(-height // BLEND_MARGIN)), interpolation=cv2.INTER_AREA
    )
    downscaled = cv2.GaussianBlur(downscaled, (0, 0), 2) + 0.02 * downscaled.mean(axis=(0, 1)) + 1e-3
    return cv2.resize(downscaled, (width, height), interpolation=cv2.INTER_LINEAR).reshape(image.shape)
