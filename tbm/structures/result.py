"""The result of inspecting one frame."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from tbm.structures.defects import Defects
from tbm.structures.measurement import Measurement
from tbm.structures.periodic import Axis, split_at_seam
from tbm.structures.quality import QualityMeasurement
from tbm.structures.region import Region


class Verdict(StrEnum):
    OK = "OK"
    NOK = "NOK"
    REVIEW = "REVIEW"
    ERROR = "ERROR"


VERDICTS_BY_SEVERITY = (Verdict.ERROR, Verdict.NOK, Verdict.REVIEW, Verdict.OK)


@dataclass(frozen=True)
class Reason:
    """The cause of a NOK or REVIEW verdict.

    `rule` is the violated rule's name, or None. `defects` are indices into `Result.defects`.
    """

    verdict: Verdict
    rule: str | None
    text: str
    defects: tuple[int, ...] = ()

    def __str__(self) -> str:
        return f"{self.rule}: {self.text}" if self.rule else self.text

    def to_record(self) -> dict[str, Any]:
        return {"rule": self.rule, "text": self.text, "defects": list(self.defects)}


@dataclass(frozen=True)
class Result:
    """`defects` are in frame pixels, sorted by descending score; their labels index `classes`.

    With a recipe there is a measurement for each, and those in its review band, below `threshold`, are listed too.
    `doubt` describes an image quality failure, such as overexposure, that allows inspection but rules out OK.
    """

    file: str
    model: str
    classes: tuple[str, ...]
    verdict: Verdict
    defects: Defects = field(default_factory=Defects)
    error: str | None = None
    notices: tuple[str, ...] = ()
    frame_wh: tuple[int, int] = (0, 0)
    blocks: int = 0
    blocks_inspected: int = 0
    region: Region | None = None
    milliseconds: float = 0.0
    threshold: float = 0.0
    doubt: str | None = None
    reasons: tuple[Reason, ...] = ()
    measurements: tuple[Measurement, ...] = ()
    part: str | None = None
    view: str | None = None
    recipe: str | None = None
    wrap: Axis | None = None
    quality: tuple[QualityMeasurement, ...] = ()
    anomaly_map: np.ndarray | None = None
    anomaly_score: float | None = None

    @property
    def cause(self) -> str | None:
        """The error message without the file name prefix."""
        return self.error and self.error.removeprefix(f"{self.file}: ")

    @property
    def seam_split_defects(self) -> Defects:
        """The defects to draw or export, split where they cross the seam of a 360-degree view."""
        return split_at_seam(self.defects, self.frame_wh, self.wrap)[0]

    def record(self) -> dict[str, Any]:
        """Returns the frame's JSON record in `results.jsonl`."""
        detections = zip(
            self.defects.labels.tolist(), self.defects.scores.tolist(), self.defects.xyxy.tolist(), strict=True
        )
        measurement_records = [measurement.to_record() for measurement in self.measurements] or [{}] * len(self.defects)
        return {
            "file": self.file,
            "part": self.part,
            "view": self.view,
            "model": self.model,
            "recipe": self.recipe,
            "threshold": self.threshold,
            "verdict": self.verdict.value,
            "reasons": [reason.to_record() for reason in self.reasons],
            "error": self.error,
            "notices": list(self.notices),
            "width": self.frame_wh[0],
            "height": self.frame_wh[1],
            "blocks": self.blocks,
            "blocks_inspected": self.blocks_inspected,
            "milliseconds": round(self.milliseconds, 1),
            "quality": {measurement.name: measurement.to_record() for measurement in self.quality},
            "defects": [
                {
                    "label": self.classes[label],
                    "score": round(score, 5),
                    "xyxy": [round(coordinate, 2) for coordinate in box],
                }
                | measurement_record
                for (label, score, box), measurement_record in zip(detections, measurement_records, strict=True)
            ],
        }
