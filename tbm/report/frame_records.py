"""The JSON records that `templates/items.html` lists and opens in the viewer.

A frame record has its images, its `contours` and `shapes` in frame pixels, and its `items`: the cards of the list.
"""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import cv2
import numpy as np

from tbm.recipe import Recipe
from tbm.recipe.zones import DrawnZone, RadialZone
from tbm.report.overlay import GREEN, get_class_colour
from tbm.structures.defects import Defects
from tbm.structures.periodic import split_at_seam
from tbm.structures.region import Region, Ring
from tbm.structures.result import Result
from tbm.utils.formatting import format_number

TRUTH_COLOUR = f"rgb{GREEN}"
ZONE_COLOUR = "rgb(70, 110, 255)"


@dataclass
class Shape:
    """A defect in the viewer. It has two `boxes` if it crosses the seam of a 360-degree view."""

    boxes: list[list[float]]
    colour: str
    title: str
    lines: list[str]
    crop: str | None = None


@dataclass
class Item:
    """A card: the whole frame, or the box `xyxy`, shown as the image `crop` if there is one.

    `facets` has the values of each filter. `keys` has a number for each sort order, which is descending.
    `tone` is the verdict whose colour the `badge` has.
    """

    title: str
    lines: list[str]
    facets: dict[str, list[str]]
    keys: dict[str, float]
    badge: str | None = None
    tone: str = "REVIEW"
    xyxy: list[float] | None = None
    crop: str | None = None
    id: str | None = None


@dataclass
class FrameRecord:
    """`image` is the URL of the full-resolution frame, `preview` of a downscaled one, `heat_map` of an RGBA overlay."""

    file: str
    wh: tuple[int, int]
    shapes: list[Shape]
    items: list[Item] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    contours: list[dict[str, Any]] = field(default_factory=list)
    image: str | None = None
    preview: str | None = None
    heat_map: str | None = None

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def round_box(xyxy: np.ndarray) -> list[float]:
    return [round(coordinate, 1) for coordinate in xyxy.tolist()]


def format_box(xyxy: Iterable[float]) -> str:
    x0, y0, x1, y1 = xyxy
    return f"{x1 - x0:.0f}×{y1 - y0:.0f} px at {(x0 + x1) / 2:.0f}, {(y0 + y1) / 2:.0f}"


def format_defect_size(result: Result, index: int) -> list[str]:
    """Returns the size and position of a defect: in millimetres if `result` has measurements, else in pixels."""
    if not result.measurements:
        return [format_box(result.defects.xyxy[index].tolist())]
    measurement = result.measurements[index]
    length, width, area = map(format_number, (measurement.length_mm, measurement.width_mm, measurement.area_mm2))
    position = [] if measurement.angle_deg is None else [f"{measurement.angle_deg:.0f}°"]
    if measurement.radius_mm is None:
        position.insert(0, f"{measurement.x_mm:.1f}, {measurement.y_mm:.1f} mm")
    else:
        position.append(f"radius {measurement.radius_mm:.1f} mm")
    return [
        f"{length} × {width} mm, {area} mm²{', by its box' if measurement.from_box else ''}",
        f"at {', '.join(position)}",
    ]


def build_detection_shapes(result: Result, min_score: float = 0) -> list[Shape]:
    """Returns a shape for each defect of a judged `result` that scores at least `min_score`."""
    shapes = [
        Shape(
            boxes=[],
            colour=f"rgb{get_class_colour(label)}",
            title=f"{index + 1}. {result.classes[label]} {score:.2f}",
            lines=format_defect_size(result, index) + (["below the threshold"] if is_below else []),
        )
        for index, (label, score, is_below) in enumerate(
            zip(
                result.defects.labels.tolist(),
                result.defects.scores,
                result.defects.scores < result.threshold,
                strict=True,
            )
        )
    ]
    fragments, defect_indices = split_at_seam(result.defects, result.frame_wh, result.wrap)
    for xyxy, index in zip(fragments.xyxy, defect_indices, strict=True):
        shapes[index].boxes.append(round_box(xyxy))
    for reason in result.reasons if result.recipe else ():
        for index in reason.defects:
            shapes[index].lines.append(str(reason))
    return [shape for shape, score in zip(shapes, result.defects.scores, strict=True) if score >= min_score]


def build_label_shapes(ground_truth: Defects, classes: Sequence[str]) -> list[Shape]:
    return [
        Shape([round_box(xyxy)], TRUTH_COLOUR, f"label: {classes[label]}", [format_box(xyxy.tolist())])
        for xyxy, label in zip(ground_truth.xyxy, ground_truth.labels, strict=True)
    ]


class ContourBuilder:
    """Builds the SVG paths of a frame's mask and of its view's zones. A drawn zone is traced once."""

    def __init__(self, recipe: Recipe | None) -> None:
        self._rules_by_view = {name: view.rules for name, view in recipe.by_view.items()} if recipe else {}
        self._drawn_contours = {
            name: trace_region(name, zone._decoded_mask[1], ZONE_COLOUR)
            for rules in self._rules_by_view.values()
            for name, zone in rules.zones.items()
            if isinstance(zone, DrawnZone) and any(rule.zone == name for rule in rules.rules)
        }

    def build_contours(self, result: Result) -> list[dict[str, Any]]:
        contours = [trace_region("mask", result.region, TRUTH_COLOUR)] if result.region else []
        rules = self._rules_by_view.get(result.view)
        if rules is None or result.error:
            return contours
        for name in dict.fromkeys(rule.zone for rule in rules.rules if rule.zone):
            zone = rules.zones[name]
            if not isinstance(zone, RadialZone):
                contours.append(self._drawn_contours[name])
            elif result.region and result.region.ring:
                contours.append(_trace_radial_zone(name, zone, result.region.ring, rules.mm_per_pixel))
        return contours


def trace_region(name: str, region: Region, colour: str) -> dict[str, Any]:
    """Returns the contour record of `region`, simplified with a tolerance of 1 px."""
    polygons = [cv2.approxPolyDP(contour, 1, True)[:, 0] for contour in region.find_contours()]
    path = "".join(f"M{' '.join(map(str, polygon.ravel().tolist()))}Z" for polygon in polygons)
    top, left, _ = region.runs[0].tolist()
    return {"name": name, "path": path, "colour": colour, "origin": [left, top]}


def _trace_radial_zone(name: str, zone: RadialZone, ring: Ring, mm_per_pixel: tuple[float, float]) -> dict[str, Any]:
    x, y = ring.centre_xy
    radii_mm = [radius for radius in (zone.min_radius_mm, zone.max_radius_mm) if np.isfinite(radius)]
    radii_px = np.divide.outer(radii_mm, mm_per_pixel).tolist()
    path = "".join(
        f"M{x - rx:.1f} {y:.1f}a{rx:.1f} {ry:.1f} 0 0 0 {2 * rx:.1f} 0a{rx:.1f} {ry:.1f} 0 0 0 {-2 * rx:.1f} 0"
        for rx, ry in radii_px
    )
    return {"name": name, "path": path, "colour": ZONE_COLOUR, "origin": [round(x), round(y + radii_px[-1][1])]}
