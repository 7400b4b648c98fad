"""The size and position of one defect, in millimetres."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Measurement:
    """The position is the centroid's: x and y from the frame's top left corner, the radius from the ring's centre.

    The angle runs clockwise from 12 o'clock on a ring, and from the frame's first row or column in a view that wraps.
    """

    length_mm: float
    width_mm: float
    area_mm2: float
    from_box: bool
    x_mm: float
    y_mm: float
    angle_deg: float | None
    radius_mm: float | None

    def to_record(self) -> dict[str, Any]:
        return {key: float(f"{value:.6g}") if isinstance(value, float) else value for key, value in vars(self).items()}
