"""Overlays of defects on a downscaled frame, and enlarged crops of single defects.

Class names are not drawn, because OpenCV's fonts lack most scripts. Pages build a legend with `get_class_colour`.
"""

from collections.abc import Mapping

import cv2
import numpy as np

from tbm.imaging.io import to_rgb
from tbm.structures.boxes import Box, compute_box_lengths, to_pixel_boxes
from tbm.structures.defects import Defects
lazy from tbm.structures.region import Region

Colour = tuple[int, int, int]

# Saturated, for contrast on grey metal. Green is reserved for the mask and the ground truth.
PALETTE: tuple[Colour, ...] = (
    (255, 59, 48),
    (0, 174, 255),
    (255, 196, 0),
    (230, 80, 255),
    (255, 128, 0),
    (0, 229, 214),
    (140, 120, 255),
    (255, 130, 170),
)
GREEN: Colour = (60, 220, 90)
MIN_MARKER_SIZE_PX = 18
"""Minimum side of the box around a defect, in overlay pixels."""
MIN_CROP_SIZE_PX = 48
NO_DEFECTS = Defects()
HEAT_MAP_STOPS = ((0, 120, 255, 0), (255, 214, 0, 110), (255, 40, 20, 170))
"""RGBA at half the threshold, at the threshold, and at a score of 1."""


def get_class_colour(label: int) -> Colour:
    return PALETTE[label % len(PALETTE)]


def draw_overlay(
    frame: np.ndarray,
    defects: Defects = NO_DEFECTS,
    region: Region | None = None,
    longest_side: int = 1024,
    numbers: Mapping[int, int] | None = None,
) -> np.ndarray:
    """Returns a downscaled RGB copy of a uint8 `frame`, with the contour of `region` and a box around each defect.

    `numbers` maps a defect index to the number drawn beside it. A frame within `longest_side` is not upscaled.
    """
    canvas, scale = _resize_to_rgb(frame, min(1.0, longest_side / max(frame.shape[:2])))
    if region is not None:
        contours = [np.rint(contour * scale).astype(np.int32) for contour in region.find_contours()]
        cv2.polylines(canvas, contours, True, GREEN, 1, cv2.LINE_AA)
    boxes = defects.xyxy * np.tile(scale, 2)
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    half_sizes = np.maximum(boxes[:, 2:] - boxes[:, :2] + 6, MIN_MARKER_SIZE_PX) / 2
    marker_boxes = np.rint(np.hstack([centres - half_sizes, centres + half_sizes])).astype(int).tolist()
    for index, ((x0, y0, x1, y1), label) in enumerate(zip(marker_boxes, defects.labels.tolist(), strict=True)):
        cv2.rectangle(canvas, (x0, y0), (x1, y1), get_class_colour(label), 2)
        if numbers and index in numbers:
            text_origin = (max(x0, 0), y0 - 5 if y0 > 18 else min(y1 + 16, len(canvas) - 3))
            cv2.putText(
                canvas, str(numbers[index]), text_origin, cv2.FONT_HERSHEY_SIMPLEX, 0.5, get_class_colour(label), 2
            )
    return canvas


def draw_enlarged(
    frame: np.ndarray, xyxy: np.ndarray, defects: Defects = NO_DEFECTS, truth: Defects = NO_DEFECTS, side: int = 192
) -> np.ndarray:
    """Returns an RGB crop around the box `xyxy`, scaled so that its longer side is `side` pixels.

    `defects` are drawn in their class colours and `truth` in green, as outlines where present, else as boxes.
    """
    window = _compute_crop_window(xyxy, frame.shape[1], frame.shape[0])
    x0, y0, x1, y1 = window
    canvas, scale = _resize_to_rgb(frame[y0:y1, x0:x1], side / max(x1 - x0, y1 - y0))
    for layer_defects, colour in ((truth, GREEN), (defects, None)):
        boxes = to_pixel_boxes(layer_defects.xyxy)
        is_visible = (boxes[:, :2] < (x1, y1)).all(axis=1) & (boxes[:, 2:] > (x0, y0)).all(axis=1)
        for index in np.flatnonzero(is_visible).tolist():
            box = np.rint((boxes[index] - (x0, y0, x0, y0)) * np.tile(scale, 2)).astype(int).tolist()
            _draw_outline(
                canvas, box, layer_defects.outlines[index], colour or get_class_colour(int(layer_defects.labels[index]))
            )
    return canvas


def render_heat_map(anomaly_map: np.ndarray, threshold: float) -> np.ndarray:
    """Returns (H, W, 4) uint8 RGBA, not premultiplied, for (H, W) scores from 0 to 1.

    Scores up to `threshold` / 2 are transparent, `threshold` is yellow and 1 is red, so colours compare across frames.
    """
    stop_scores = (threshold / 2, threshold, 1.0)
    channels = [np.interp(anomaly_map, stop_scores, values) for values in zip(*HEAT_MAP_STOPS, strict=True)]
    return np.rint(np.stack(channels, axis=-1)).astype(np.uint8)


def encode_jpeg(image: np.ndarray, quality: int) -> bytes:
    """Encodes a uint8 greyscale or RGB `image` with a `quality` from 0 to 100."""
    bgr_image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR) if image.ndim == 3 else image
    return cv2.imencode(".jpg", bgr_image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _resize_to_rgb(image: np.ndarray, factor: float) -> tuple[np.ndarray, np.ndarray]:
    """Returns a resized RGB copy of `image`, and the exact x and y scale factors."""
    height, width = image.shape[:2]
    size = max(1, round(width * factor)), max(1, round(height * factor))
    # INTER_LINEAR reads four pixels per output pixel; INTER_AREA would read the whole frame.
    resized = cv2.resize(image, size, interpolation=cv2.INTER_CUBIC if factor > 1 else cv2.INTER_LINEAR)
    return to_rgb(resized), np.array(size) / (width, height)


def _compute_crop_window(xyxy: np.ndarray, width: int, height: int) -> Box:
    """Returns a square window around `xyxy` with a margin, shifted and clipped into the frame."""
    side = max(MIN_CROP_SIZE_PX, round(float(compute_box_lengths(xyxy)) * 1.3) + 24)
    size = np.minimum(side, (width, height))
    x0, y0 = np.clip(np.rint((xyxy[:2] + xyxy[2:] - size) / 2), 0, (width, height) - size).astype(int).tolist()
    return x0, y0, x0 + int(size[0]), y0 + int(size[1])


def _draw_outline(canvas: np.ndarray, box: list[int], outline: np.ndarray | None, colour: Colour) -> None:
    """Draws a contour in place, offset outwards so that it does not occlude the defect."""
    margin_px = 3
    x0, y0, x1, y1 = box
    size = max(1, x1 - x0), max(1, y1 - y0)
    # Use the box if the scaled outline would be much larger than the image, as for a long scratch in a pore's crop.
    if outline is None or max(size) > 4 * max(canvas.shape):
        cv2.rectangle(canvas, (x0 - margin_px, y0 - margin_px), (x1 + margin_px - 1, y1 + margin_px - 1), colour, 1)
        return
    scaled_mask = cv2.resize(outline.astype(np.uint8) * 255, size, interpolation=cv2.INTER_AREA)
    dilated_mask = cv2.dilate(
        np.pad(scaled_mask, margin_px), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * margin_px + 1,) * 2)
    )
    contours, _ = cv2.findContours(
        dilated_mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(x0 - margin_px, y0 - margin_px)
    )
    cv2.polylines(canvas, contours, True, colour, 1, cv2.LINE_AA)
