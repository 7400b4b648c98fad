"""Label geometry in compact form, rasterized on demand.

Coordinates are pixel edges. A pixel belongs to a shape if its center is inside the shape.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pycocotools import mask as coco_mask

from tbm.imaging.headers import MAX_SIDE
from tbm.labels.rle import decode_rle, parse_coco_counts
from tbm.structures.boxes import to_pixel_boxes

STROKE_WIDTH = 10
"""Width of lines and points in pixels, as in LabelMe's export."""

EMPTY_BOX = (0, 0, 0, 0)
"""The box that exporters write for an annotation without geometry."""

_CIRCLE_ANGLES = np.linspace(0, 2 * np.pi, 96, endpoint=False)
_UNIT_CIRCLE = np.column_stack([np.cos(_CIRCLE_ANGLES), np.sin(_CIRCLE_ANGLES)])


@dataclass(frozen=True, slots=True)
class Bitmap:
    """A zlib-compressed boolean mask whose top left corner is at (`x`, `y`) in the frame."""

    x: int
    y: int
    width: int
    height: int
    compressed_pixels: bytes

    def draw_on_canvas(self, canvas: np.ndarray, left: int, top: int) -> None:
        bits = np.unpackbits(
            np.frombuffer(zlib.decompress(self.compressed_pixels), np.uint8), count=self.width * self.height
        )
        x = self.x - left
        y = self.y - top
        target = canvas[max(y, 0) : max(y + self.height, 0), max(x, 0) : max(x + self.width, 0)]
        target |= bits.reshape(self.height, self.width)[max(-y, 0) :, max(-x, 0) :][: len(target), : target.shape[1]]


@dataclass(frozen=True, slots=True, eq=False)
class Shape:
    """One labelled defect: the union of its `polygons`, `strokes` and `bitmaps`, or else the box `xyxy`."""

    label: str
    xyxy: tuple[float, ...]
    polygons: tuple[np.ndarray, ...] = ()
    strokes: tuple[np.ndarray, ...] = ()
    bitmaps: tuple[Bitmap, ...] = ()

    @property
    def has_outline(self) -> bool:
        return bool(self.polygons or self.strokes or self.bitmaps)

    def scale_to_pixels(self, wh: tuple[int, int]) -> Shape:
        """Converts a normalized box or polygons to pixels of a frame of size `wh`.

        Rounding to 0.01 px removes the quantization error of the stored fractions.
        """
        xyxy = (np.array(self.xyxy) * (wh + wh)).round(2).tolist()
        return Shape(self.label, tuple(xyxy), tuple((corners * wh).round(2) for corners in self.polygons))

    def rasterize_outline(self, window: Sequence[int]) -> np.ndarray | None:
        """Returns the boolean mask of the shape in `window` (x0, y0, x1, y1), or None if it is only a box."""
        if not self.has_outline:
            return None
        left, top, right, bottom = window
        canvas = np.zeros((bottom - top, right - left), np.uint8)
        for vertices in self.polygons:
            local_vertices = vertices - (left, top)
            if _fill_polygons(canvas, [local_vertices]) < max(1, np.ptp(local_vertices, axis=0).max() - 1):
                # A polygon thinner than a pixel can miss every pixel center, so draw its boundary too.
                clipped_vertices = np.minimum(local_vertices, np.array(canvas.shape[::-1]) - 0.5)
                cv2.polylines(canvas, [np.floor(clipped_vertices).astype(np.int32)], True, 1)
        for polyline in self.strokes:
            # OpenCV's thick lines are always an odd number of pixels wide.
            brush_points = ((polyline - (left, top))[:, None] + _UNIT_CIRCLE[::4] * STROKE_WIDTH / 2).astype(np.float32)
            _fill_polygons(
                canvas,
                [cv2.convexHull(brush_points[i : i + 2].reshape(-1, 2)) for i in range(max(1, len(polyline) - 1))],
            )
        for bitmap in self.bitmaps:
            bitmap.draw_on_canvas(canvas, left, top)
        return canvas.view(bool)

    def rasterize_area(self, window: Sequence[int]) -> np.ndarray:
        """Like `rasterize_outline`, but a box is filled."""
        if (outline := self.rasterize_outline(window)) is not None:
            return outline
        left, top, right, bottom = window
        x0, y0, x1, y1 = (to_pixel_boxes(np.array([self.xyxy]))[0] - (left, top, left, top)).clip(0)
        canvas = np.zeros((bottom - top, right - left), bool)
        canvas[y0:y1, x0:x1] = True
        return canvas


def _fill_polygons(canvas: np.ndarray, polygons: list[np.ndarray]) -> int:
    """Fills `polygons` on `canvas` and returns their area in pixels. cv2.fillPoly would add the boundary pixels."""
    rle = coco_mask.merge(coco_mask.frPyObjects([corners.ravel().tolist() for corners in polygons], *canvas.shape))
    columns, first_column = decode_rle(parse_coco_counts(rle["counts"].decode("ascii")), *canvas.shape)
    canvas[:, first_column : first_column + len(columns)] |= columns.T
    return int(np.count_nonzero(columns))


def parse_points(values: ArrayLike) -> np.ndarray:
    """Returns validated (K, 2) coordinates from x, y pairs or from a flat list."""
    points = np.asarray(values, np.float64)
    if not points.size or points.size % 2 or (points.ndim > 1 and points.shape[-1] != 2):
        raise ValueError(f"expected pairs of x and y, got {str(values)[:60]}")
    if not (np.abs(points) <= 2 * MAX_SIDE).all():
        raise ValueError(f"a coordinate is not a number, or far beyond any frame: {str(values)[:60]}")
    return points.reshape(-1, 2)


def _compute_bounds(points: np.ndarray, margin: float = 0) -> tuple[float, ...]:
    return (*(points.min(axis=0) - margin).tolist(), *(points.max(axis=0) + margin).tolist())


def create_box(label: str, corners: ArrayLike) -> Shape:
    """Returns the bounding box of `corners`, which may be in any order."""
    return Shape(label, _compute_bounds(parse_points(corners)))


def create_stroke(label: str, points: ArrayLike) -> Shape:
    """Returns an open polyline, or a dot for a single point, STROKE_WIDTH pixels wide."""
    polyline = parse_points(points)
    return Shape(label, _compute_bounds(polyline, STROKE_WIDTH / 2), strokes=(polyline,))


def create_dots(label: str, points: ArrayLike) -> Shape:
    return merge_shapes([create_stroke(label, point) for point in parse_points(points)])


def create_polygon(label: str, points: ArrayLike) -> Shape:
    corners = parse_points(points)
    return (
        Shape(label, _compute_bounds(corners), polygons=(corners,))
        if len(corners) > 2
        else create_stroke(label, corners)
    )


def rotate_points(points: np.ndarray, center: np.ndarray, degrees: float) -> np.ndarray:
    """Rotates (K, 2) `points` about `center` by `degrees`, clockwise in image coordinates."""
    cos = np.cos(np.radians(degrees))
    sin = np.sin(np.radians(degrees))
    return (points - center) @ np.array([[cos, sin], [-sin, cos]]) + center


def create_rotated_box(label: str, xyxy: Sequence[float], degrees: float, pivot: np.ndarray | None = None) -> Shape:
    """Returns the box `xyxy`, rotated clockwise by `degrees` about `pivot`, which defaults to its center."""
    corners = parse_points(get_box_corners(xyxy))
    if not degrees:
        return create_box(label, corners)
    center = corners.mean(axis=0) if pivot is None else pivot
    return create_polygon(label, rotate_points(corners, center, degrees).round(6))


def create_ellipse(label: str, center: np.ndarray, radii: ArrayLike, degrees: float = 0) -> Shape:
    return create_polygon(label, rotate_points(center + _UNIT_CIRCLE * radii, center, degrees))


def create_bitmap(label: str, pixels: np.ndarray, left: int = 0, top: int = 0) -> Shape:
    foreground = np.ascontiguousarray(pixels, bool)
    x, y, width, height = cv2.boundingRect(foreground.view(np.uint8))
    if not width:
        raise ValueError(f"a mask of '{label}' has no pixels")
    compressed_pixels = zlib.compress(np.packbits(foreground[y : y + height, x : x + width]).tobytes(), 1)
    x = x + left
    y = y + top
    return Shape(label, (x, y, x + width, y + height), bitmaps=(Bitmap(x, y, width, height, compressed_pixels),))


def subtract_shape(shape: Shape, hole: Shape, frame_wh: tuple[int, int]) -> Shape:
    """Returns `shape` without the pixels of `hole`. A box is unchanged, and so is a shape that would be erased."""
    if not shape.has_outline or (np.maximum(shape.xyxy, hole.xyxy)[:2] >= np.minimum(shape.xyxy, hole.xyxy)[2:]).any():
        return shape
    window = to_pixel_boxes(np.clip([shape.xyxy], 0, frame_wh + frame_wh))[0].tolist()
    pixels = shape.rasterize_area(window)
    remaining_pixels = pixels & ~hole.rasterize_area(window)
    if not remaining_pixels.any() or np.array_equal(remaining_pixels, pixels):
        return shape
    return create_bitmap(shape.label, remaining_pixels, window[0], window[1])


def merge_shapes(components: Sequence[Shape]) -> Shape:
    """Merges `components` of one class into one shape. If any has an outline, boxes become filled polygons."""
    if len(components) == 1:
        return components[0]
    label = components[0].label
    xyxy = _compute_bounds(np.reshape([component.xyxy for component in components], (-1, 2)))
    if not any(component.has_outline for component in components):
        return Shape(label, xyxy)
    outlined_components = [
        component if component.has_outline else create_polygon(label, get_box_corners(component.xyxy))
        for component in components
    ]
    return Shape(
        label,
        xyxy,
        tuple(corners for component in outlined_components for corners in component.polygons),
        tuple(polyline for component in outlined_components for polyline in component.strokes),
        tuple(pixels for component in outlined_components for pixels in component.bitmaps),
    )


def merge_groups(shapes_with_group_ids: Sequence[tuple[Shape, object]]) -> list[Shape]:
    """Merges shapes with the same class and group id. Shapes whose group id is None stay separate."""
    groups: dict[object, list[Shape]] = {}
    for index, (shape, group_id) in enumerate(shapes_with_group_ids):
        groups.setdefault(index if group_id is None else (shape.label, group_id), []).append(shape)
    return [merge_shapes(components) for components in groups.values()]


def get_box_corners(xyxy: Sequence[float]) -> np.ndarray:
    x0, y0, x1, y1 = xyxy
    return np.array([[x0, y0], [x1, y0], [x1, y1], [x0, y1]])
