"""Renders a defect-free part in its fixture for each camera view, before illumination and noise."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from tbm.synthetic.placement import CELL_SIZE, erode_cells, get_cells_inside
from tbm.synthetic.texture import apply_gain_map, apply_tool_marks, generate_smooth_noise, generate_tool_marks, to_uint8

FRAME_WH = (2448, 2048)
SCAN_WH = (4096, 3000)


class TrueRing(NamedTuple):
    """An end face's silhouette, chamfers included. The first pixel's centre is (0.5, 0.5), as in `Defects`."""

    centre_xy: tuple[float, float]
    inner_radius: float
    outer_radius: float


@dataclass(frozen=True)
class Scene:
    """Grey `pixels`, and boolean grids of the cells available for defects and for background clutter."""

    pixels: np.ndarray
    surface_cells: np.ndarray
    background_cells: np.ndarray
    ring: TrueRing | None = None


def render_end_face(rng: Generator) -> Scene:
    """Renders a ring with concentric turning marks and a narrow chamfer at each edge."""
    center_x, center_y = (np.divide(FRAME_WH, 2) + rng.uniform(-36, 36, 2)).tolist()
    inner_radius = 700 + rng.uniform(-4, 4)
    outer_radius = 930 + rng.uniform(-4, 4)
    chamfer_width = rng.uniform(5, 9)
    shadow_width = 12

    # Render in polar coordinates, at two rows per pixel of radius, then remap to Cartesian.
    radii = np.arange(int(inner_radius) - shadow_width - 1, outer_radius + shadow_width + 2, 0.5)
    edge_distance = np.minimum(radii - inner_radius, outer_radius - radii)[:, None]
    marks = generate_tool_marks(rng, (48, len(radii) // 3), rng.uniform(0.028, 0.052), feed_pitch=rng.uniform(3.5, 7))
    marks = cv2.resize(np.hstack([marks, marks[:, :1]]), (49, len(radii)))
    specular_gain = 1 + rng.uniform(0.02, 0.07) * np.cos(np.linspace(0, 4 * np.pi, 49) + rng.uniform(0, 2 * np.pi))
    face = (
        rng.uniform(150, 180)
        * marks
        * specular_gain
        * np.interp(edge_distance, [chamfer_width - 1, chamfer_width + 1], [0.84, 1])
    )
    unrolled = to_uint8(30 + (face - 30) * np.clip(edge_distance + 0.5, 0, 1))

    pixels = _render_fixture(rng, FRAME_WH)
    x, y = (
        np.arange(n, dtype=np.float32) + np.float32(0.5 - c)
        for n, c in zip(FRAME_WH, (center_x, center_y), strict=True)
    )
    columns = slice(int(center_x - radii[-1]), int(center_x + radii[-1]) + 1)
    for top in range(int(center_y - radii[-1]), int(center_y + radii[-1]) + 1, 32):
        radius, angle = cv2.cartToPolar(*np.meshgrid(x[columns], y[top : top + 32]))
        wrapped = cv2.remap(unrolled, angle * (24 / np.pi), (radius - float(radii[0])) * 2, cv2.INTER_LINEAR)
        np.copyto(
            pixels[top : top + 32, columns],
            wrapped,
            where=(radius > inner_radius - shadow_width) & (radius < outer_radius + shadow_width),
        )

    radius = np.hypot(x[CELL_SIZE // 2 :: CELL_SIZE], y[CELL_SIZE // 2 :: CELL_SIZE, None])
    cell_edge_distance = np.minimum(radius - inner_radius, outer_radius - radius)
    return Scene(
        pixels,
        cell_edge_distance > chamfer_width + CELL_SIZE,
        cell_edge_distance < -40,
        TrueRing((center_x, center_y), inner_radius, outer_radius),
    )


def render_skirt(rng: Generator) -> Scene:
    """Renders the turned lower end from the side, with a shoulder, two seal grooves and chamfered corners."""
    right_contour = np.array([(1010, -1100), (1010, -610), (950, -570), (950, 730), (915, 765)])
    tilt = rng.uniform(-0.015, 0.015)
    rotation = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]])
    center = np.divide(FRAME_WH, 2) + rng.uniform(-36, 36, 2)
    silhouette = np.vstack([right_contour, right_contour[::-1] * (-1, 1)]) @ rotation + center

    metal_pixels = _render_cylinder(FRAME_WH, rng.uniform(160, 182), center[0], falloff=0.3)
    apply_tool_marks(metal_pixels, rng, tilt, rng.uniform(0.028, 0.052), feed_pitch=rng.uniform(4, 8))
    surface_cells = get_cells_inside(silhouette, FRAME_WH)
    for y in (-470, -390):
        groove = np.array([(-1100, y - 9), (1100, y - 9), (1100, y + 9), (-1100, y + 9)]) @ rotation + center
        _copy_polygon(metal_pixels, cv2.convertScaleAbs(metal_pixels, alpha=0.8), groove)
        cv2.polylines(surface_cells.view(np.uint8), [np.rint(groove / CELL_SIZE - 0.5).astype(np.int32)], True, 0, 3)
    pixels = _render_fixture(rng, FRAME_WH)
    _copy_polygon(pixels, metal_pixels, silhouette)
    return Scene(pixels, surface_cells, erode_cells(~get_cells_inside(silhouette, FRAME_WH), 9))


def get_bore_polygon(margin: float = 0) -> np.ndarray:
    """Returns the in-focus area of the bore, as in masks/inner_wall.json, expanded by `margin` pixels."""
    normalized_x = np.linspace(-1, 1, 17)
    top = np.column_stack([1224 + (960 + margin) * normalized_x, 400 - margin - 170 * normalized_x**2])
    bottom = np.column_stack([1224 + (820 + margin) * normalized_x, 1820 + margin - 150 * normalized_x**2])
    return np.rint(np.vstack([top, bottom[::-1]]))


def render_inner_wall(rng: Generator) -> Scene:
    """Renders an oblique view of the honed bore, which always covers `get_bore_polygon()`."""
    shift = rng.uniform(-10, 10, 2)
    metal_pixels = _render_cylinder(FRAME_WH, rng.uniform(140, 170), 1224 + shift[0], falloff=0.3)
    hatch_angle = np.radians(rng.uniform(20, 30))
    amplitude = rng.uniform(0.03, 0.048)
    for angle in (hatch_angle, -hatch_angle):
        apply_tool_marks(metal_pixels, rng, angle, amplitude)
    pixels = _render_fixture(rng, FRAME_WH)
    # The rim of the bore is as bright as the wall, so this view needs a drawn mask.
    _copy_polygon(pixels, cv2.blur(metal_pixels, (9, 9)), get_bore_polygon(170) + shift)
    cv2.polylines(pixels, [(get_bore_polygon(48) + shift).astype(np.int32)], True, rng.uniform(40, 70), 22, cv2.LINE_AA)
    _copy_polygon(pixels, metal_pixels, get_bore_polygon(40) + shift)
    return Scene(
        pixels, get_cells_inside(get_bore_polygon(), FRAME_WH), ~get_cells_inside(get_bore_polygon(70), FRAME_WH)
    )


def render_outer_wall(rng: Generator, wh: tuple[int, int] = SCAN_WH) -> Scene:
    """Renders a line scan of size `wh`: x is the axial position on the rotating part, and each row is one exposure."""
    width, height = wh
    # Each sensor pixel has its own gain, and the lamp flickers from row to row.
    columns = _render_cylinder((width, 1), rng.uniform(145, 175), width / 2, falloff=0.15)
    pixels = np.repeat(to_uint8(columns * (1 + 0.008 * rng.standard_normal(width))), height, axis=0)
    apply_tool_marks(
        pixels, rng, np.pi / 2 + rng.uniform(-0.004, 0.004), rng.uniform(0.028, 0.052), feed_pitch=rng.uniform(4, 8)
    )
    apply_gain_map(pixels, 1 + 0.01 * generate_smooth_noise(rng, (2, height // 3), (2, 2)), wh)
    surface_cells = erode_cells(np.ones((height // CELL_SIZE, width // CELL_SIZE), bool), 1)
    return Scene(pixels, surface_cells, np.zeros_like(surface_cells))


def _render_cylinder(wh: tuple[int, int], grey_level: float, axis_x: float, falloff: float) -> np.ndarray:
    """Returns an image of `grey_level` at column `axis_x`, darker by the fraction `falloff` half a width away."""
    normalized_x = (np.arange(wh[0]) - axis_x) / (wh[0] / 2)
    return np.tile(to_uint8(grey_level * (1 - falloff * normalized_x**2)), (wh[1], 1))


def _copy_polygon(image: np.ndarray, layer: np.ndarray, polygon: np.ndarray) -> None:
    """Copies the pixels of `layer` inside `polygon` to `image`."""
    cv2.copyTo(layer, cv2.fillPoly(np.zeros_like(image), [np.rint(polygon).astype(np.int32)], 1), image)


def _render_fixture(rng: Generator, wh: tuple[int, int]) -> np.ndarray:
    """Renders a dark plate with clamps and socket screws."""
    plate = rng.uniform(34, 48) + 3 * generate_smooth_noise(rng, (wh[0] // 8, wh[1] // 8), (20, 20))
    pixels = cv2.resize(to_uint8(plate), wh)
    for _ in range(14):
        x, y = rng.integers(wh).tolist()
        clamp = cv2.boxPoints(((x, y), (rng.uniform(200, 520), rng.uniform(110, 220)), rng.uniform(0, 180)))
        cv2.fillConvexPoly(pixels, clamp.astype(np.int32), rng.uniform(48, 68), cv2.LINE_AA)
        for radius, grey_level in ((40, 24), (34, rng.uniform(58, 76)), (15, 16)):
            cv2.circle(pixels, (x, y), radius, grey_level, cv2.FILLED, cv2.LINE_AA)
    return pixels
