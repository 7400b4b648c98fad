"""The image quality measures: which side each is limited on, by how much, and what an excess means."""

from dataclasses import dataclass

import numpy as np

from tbm.structures.quality import QualityMeasurement


@dataclass(frozen=True)
class Measure:
    """`min_factor` and `max_factor` multiply the extremes of the training frames to give the limits.

    A local measure belongs to the worst tiles of a frame, and a large defect can exceed its limit as well.
    """

    min_factor: float | None = None
    low_cause: str = ""
    max_factor: float | None = None
    high_cause: str = ""
    is_local: bool = False


_LIGHT = "check the light and the exposure"
_BLURRED = "the frame is far blurrier than the model's training frames; check the focus, and that the part was still"

MEASURES = {
    "mosaic": Measure(
        max_factor=1.5, high_cause="the frame looks like a raw Bayer mosaic; check the camera's pixel format"
    ),
    "colour": Measure(
        min_factor=0.3,
        low_cause="the frame has far less colour than the model's training frames; check the camera's pixel format",
    ),
    "brightness": Measure(
        min_factor=0.66,
        low_cause=f"the frame is far darker than the model's training frames; {_LIGHT}, and that a part is there",
        max_factor=1.35,
        high_cause=f"the frame is far brighter than the model's training frames; {_LIGHT}",
    ),
    "noise": Measure(
        max_factor=1.35, high_cause="the frame is far noisier than the model's training frames; check the camera's gain"
    ),
    "contrast": Measure(
        min_factor=0.7,
        low_cause="the frame has far less contrast than the model's training frames; check the window for haze, "
        "the focus, and that a part is there",
    ),
    "sharpness_x": Measure(min_factor=0.7, low_cause=_BLURRED),
    "sharpness_y": Measure(min_factor=0.7, low_cause=_BLURRED),
    "local_brightness": Measure(
        min_factor=0.95,
        low_cause="an area is far darker than in the model's training frames; check for a shadow or a failed lamp",
        is_local=True,
    ),
    "local_sharpness": Measure(
        min_factor=0.95,
        low_cause="an area has far less detail than in the model's training frames; check for glare, and the lens "
        "for oil or dirt",
        is_local=True,
    ),
}
"""In the order in which causes are reported: an earlier fault also moves later measures."""


@dataclass(frozen=True)
class QualityReport:
    """`error` rules out inspection. `doubt` allows it, but the frame cannot be OK.

    `gain_map` is given for a frame with a dim area: see `correct_illumination`.
    """

    measurements: tuple[QualityMeasurement, ...] = ()
    error: str | None = None
    doubt: str | None = None
    gain_map: np.ndarray | None = None


def create_measurement(name: str, value: float, typical: float, limits: list[float]) -> QualityMeasurement:
    """Returns the measurement against whichever of `limits` it has the smaller margin to."""
    margin, limit = min(((value - limit) / ((typical - limit) or 1e-9), limit) for limit in limits)
    return QualityMeasurement(name, value, limit, margin)


def format_violation(cause: str, measurement: QualityMeasurement, location: str = "") -> str:
    """Returns `cause`, which reads "finding; advice", with the measured value and its limit after the finding."""
    finding, advice = cause.split("; ", 1)
    return f"{finding} ({measurement.name} {measurement.value:.3g}{location}, limit {measurement.limit:.3g}); {advice}"
