"""Crops a patch and its ground truth from a frame, with random geometric and photometric augmentation."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from tbm.imaging.io import to_rgb
from tbm.structures.boxes import intersect_boxes, to_pixel_boxes
from tbm.structures.defects import Defects
from tbm.tiling.sliding_windows import compute_inside_fractions, create_sliding_windows, crop_defects
from tbm.training.config import PatchSettings
from tbm.training.data.cache import TrainingFrame

MIN_VISIBLE_PIXELS = 24
"""A defect that the patch's edge truncates is labelled if this many of its pixels are inside."""
MIN_MOSAIC_VISIBILITY = 0.1


@dataclass(frozen=True)
class Patch:
    """(H, W, 3) uint8 pixels and the defects in them. Every defect has an outline: a bare box is filled."""

    pixels: np.ndarray
    ground_truth: Defects


def crop_patch(
    frame: TrainingFrame,
    point_xy: np.ndarray,
    settings: PatchSettings,
    rng: np.random.Generator,
    downscale_factor: float = 1,
) -> Patch:
    """Crops a patch that contains `point_xy`: at a random offset, or as one of the sliding windows.

    `downscale_factor` is the number of frame pixels per patch pixel, before the random zoom.
    """
    size = np.array(settings.size_wh)
    # The bounding box of a rotated box is too large, so frames with box-only labels are not rotated.
    has_box_only_labels = any(outline is None for outline in frame.ground_truth.outlines)
    tilt = 180 if settings.spin and rng.random() < settings.spin else settings.tilt
    angle = 0 if has_box_only_labels else np.radians(rng.uniform(-tilt, tilt))
    to_frame = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    to_frame *= (
        downscale_factor * settings.zoom ** rng.uniform(-1, 1) * (rng.choice([-1, 1], 2) if settings.mirror else 1)
    )
    if settings.stretch > 1:
        to_frame *= settings.stretch ** (rng.uniform(-0.5, 0.5) * np.array([1, -1]))

    if settings.window_overlap is None:
        centre = point_xy + to_frame @ (rng.uniform(-0.42, 0.42, 2) * size)
    else:
        windows = create_sliding_windows(frame.pixels.shape[1::-1], settings.size_wh, settings.window_overlap)
        containing_windows = windows[((windows[:, :2] <= point_xy) & (point_xy <= windows[:, 2:])).all(axis=1)]
        centre = rng.choice(containing_windows).reshape(2, 2).mean(axis=0)
    # Keep the patch inside the frame along an axis where it fits, and the frame inside the patch otherwise.
    half_extent = np.abs(to_frame).max(axis=1) * size / 2
    frame_wh = np.array(frame.pixels.shape[1::-1])
    min_centre = np.minimum(half_extent, frame_wh - half_extent)
    max_centre = np.maximum(half_extent, frame_wh - half_extent)
    centre = np.clip(centre, min_centre - settings.overhang, max_centre + settings.overhang)
    if settings.translate:
        centre += to_frame @ (rng.uniform(-settings.translate, settings.translate, 2) * size)
    # A whole-pixel corner keeps a patch at native scale an exact copy.
    corner = np.round(centre - to_frame @ (size / 2))

    pixels = _warp_image(frame.pixels, to_frame, corner, settings.size_wh, cv2.BORDER_REPLICATE)
    if settings.lighting:
        pixels = _jitter_color(pixels, settings.lighting, rng)
    if settings.grain:
        pixels = _jitter_sharpness_and_noise(pixels, settings.grain, rng)
    if settings.salt_and_pepper:
        _add_salt_and_pepper(pixels, settings.salt_and_pepper, rng)
    return Patch(to_rgb(pixels), _warp_labels(frame.ground_truth, to_frame, corner, settings.size_wh, settings.keep))


def compose_mosaic(patches: Sequence[Patch], min_visibility: float, rng: np.random.Generator) -> Patch:
    """Tiles four `patches` in row-major order, and crops a random window of the size of one."""
    height, width = patches[0].pixels.shape[:2]
    x, y = (int(rng.integers(side // 4, side - side // 4 + 1)) for side in (width, height))
    pixels = np.empty_like(patches[0].pixels)
    ground_truths = []
    columns = ((0, width - x, width), (x, 0, width - x))
    rows = ((0, height - y, height), (y, 0, height - y))
    for patch, ((top, y0, y1), (left, x0, x1)) in zip(patches, product(rows, columns), strict=True):
        pixels[top : top + y1 - y0, left : left + x1 - x0] = patch.pixels[y0:y1, x0:x1]
        is_visible = compute_inside_fractions(patch.ground_truth.xyxy, np.array([x0, y0, x1, y1])) > max(
            min_visibility, MIN_MOSAIC_VISIBILITY
        )
        ground_truths.append(crop_defects(patch.ground_truth[is_visible], (x0, y0, x1, y1)).translate(left, top))
    return Patch(pixels, Defects.concatenate(ground_truths))


def _warp_image(
    image: np.ndarray, to_image: np.ndarray, corner: np.ndarray, wh: tuple[int, int], border: int
) -> np.ndarray:
    """`to_image` and `corner` work on pixel edges, OpenCV on pixel centres."""
    matrix = np.column_stack([to_image, corner + to_image.sum(axis=1) / 2 - 0.5])
    return cv2.warpAffine(image, matrix, wh, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, borderMode=border)


def _warp_labels(
    ground_truth: Defects, to_frame: np.ndarray, corner: np.ndarray, wh: tuple[int, int], min_visibility: float
) -> Defects:
    if not len(ground_truth):
        return ground_truth
    corners_in_frame = corner + np.array([[0, 0], [wh[0], 0], [0, wh[1]], wh]) @ to_frame.T
    boxes = to_pixel_boxes(ground_truth.xyxy)
    window = to_pixel_boxes(np.hstack([corners_in_frame.min(axis=0), corners_in_frame.max(axis=0)])[None])
    visible_boxes = intersect_boxes(boxes, window)
    instances = []
    for index in np.flatnonzero(compute_inside_fractions(ground_truth.xyxy, window) > min_visibility).tolist():
        source = ground_truth.rasterize_window(index, visible_boxes[index].tolist()).view(np.uint8) * 255
        warped = _warp_image(source, to_frame, corner - visible_boxes[index, :2], wh, cv2.BORDER_CONSTANT)
        # Relative to the peak, so that a 1 px line survives downscaling.
        outline_mask = (warped > warped.max() // 2).view(np.uint8)
        visible_pixel_count = cv2.countNonZero(outline_mask)
        is_fully_visible = (
            visible_pixel_count and (visible_boxes[index] == boxes[index]).all() and warped.sum() >= 0.4 * source.sum()
        )
        if visible_pixel_count >= MIN_VISIBLE_PIXELS or is_fully_visible:
            x, y, width, height = cv2.boundingRect(outline_mask)
            instances.append(
                (
                    (x, y, x + width, y + height),
                    1,
                    ground_truth.labels[index],
                    outline_mask[y : y + height, x : x + width],
                )
            )
    return Defects(*zip(*instances, strict=True)) if instances else Defects()


def _add_salt_and_pepper(pixels: np.ndarray, max_fraction: float, rng: np.random.Generator) -> None:
    """Sets up to `max_fraction` of the pixels to 0 or 255. Half of the patches stay noise-free, as in inspection."""
    height, width = pixels.shape[:2]
    pixel_count = round(max(0, rng.uniform(-max_fraction, max_fraction)) * height * width)
    indices = rng.choice(height * width, pixel_count, replace=False)
    pixels.reshape(height * width, -1)[indices] = rng.choice([0, 255], (pixel_count, 1))


def _jitter_sharpness_and_noise(pixels: np.ndarray, max_amplitude: float, rng: np.random.Generator) -> np.ndarray:
    """Sharpens or blurs slightly, and adds uniform noise of up to `max_amplitude` grey levels."""
    sharpness = rng.uniform(0.4, 1.8)
    pixels = cv2.addWeighted(pixels, sharpness, cv2.GaussianBlur(pixels, (3, 3), 0), 1 - sharpness, 0)
    noise = np.frombuffer(rng.bytes(pixels.size), np.uint8).reshape(pixels.shape)
    amplitude = max_amplitude * rng.random() ** 2
    return cv2.addWeighted(pixels, 1, noise, amplitude / 127.5, -amplitude)


def _jitter_color(pixels: np.ndarray, strength: float, rng: np.random.Generator) -> np.ndarray:
    """Randomizes gain, gamma, black level and colour balance, by up to the fraction `strength`."""
    gain, gamma = (1 + strength) ** rng.uniform(-1, 1, 2)
    channel_gains = 1 + strength / 6 * rng.uniform(-1, 1, pixels.shape[2:] or 1)
    lookup_table = (np.arange(256)[:, None] / 255) ** gamma * gain * channel_gains + strength / 6 * rng.uniform(-1, 1)
    return cv2.LUT(pixels, (lookup_table * 255).clip(0, 255).astype(np.uint8)[None])
