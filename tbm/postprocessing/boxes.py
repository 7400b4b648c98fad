"""Decodes the output of a detector that runs its own non-maximum suppression."""

from collections.abc import Mapping

import cv2
import numpy as np

from tbm.errors import FrameError
from tbm.postprocessing.candidates import NON_FINITE_OUTPUT
from tbm.structures.boxes import to_pixel_boxes
from tbm.structures.defects import Defects


def decode_boxes(outputs: Mapping[str, np.ndarray], block_wh: tuple[int, int], min_score: float) -> Defects:
    """Returns the defects in block pixels. The network has already applied `min_score`.

    boxes (N, 4), scores (N,), labels (N,)
    masks   optional (N, M, M) probabilities that span each box
    capped  optional scalar, true if the network reached its limit on candidates
    """
    if not (np.isfinite(outputs["boxes"]).all() and np.isfinite(outputs["scores"]).all()):
        raise FrameError(NON_FINITE_OUTPUT)
    clipped_boxes = outputs["boxes"].clip(0, np.array(block_wh * 2, np.float32))
    indices = np.flatnonzero((clipped_boxes[:, 2:] > clipped_boxes[:, :2]).all(axis=1))
    outlines = None
    if "masks" in outputs:
        pairs = zip(indices, to_pixel_boxes(clipped_boxes[indices]), strict=True)
        outlines = [_paste_mask(outputs["masks"][index], outputs["boxes"][index], box) for index, box in pairs]
    is_capped = bool(outputs.get("capped", False))
    return Defects(clipped_boxes[indices], outputs["scores"][indices], outputs["labels"][indices], outlines, is_capped)


def _paste_mask(mask: np.ndarray, xyxy: np.ndarray, pixel_box: np.ndarray) -> np.ndarray:
    """Resamples probabilities that span `xyxy` to a boolean outline over `pixel_box`, which is never empty."""
    scale = np.array(mask.shape[::-1]) / (xyxy[2:] - xyxy[:2])
    offset = (pixel_box[:2] + 0.5 - xyxy[:2]) * scale - 0.5
    probabilities = cv2.warpAffine(
        mask,
        np.array([[scale[0], 0, offset[0]], [0, scale[1], offset[1]]]),
        (pixel_box[2:] - pixel_box[:2]).tolist(),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return probabilities >= min(0.5, 0.7 * probabilities.max())
