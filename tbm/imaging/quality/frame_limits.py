"""The whole-frame limits that models of format version 1 store. They have no tile statistics to compare with."""

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict

from tbm.imaging.quality.dropouts import (
    MIN_ZERO_RUN_LENGTH,
    BandLocation,
    describe_dead_band,
    describe_lost_packet,
    sample_rows,
)
from tbm.imaging.quality.measures import MEASURES, QualityReport, create_measurement, format_violation
from tbm.structures.region import Region


class FrameLimits(BaseModel):
    """Each lower limit is a fixed fraction of the training frames' minimum, which stands in for their typical value.

    least_highlight  the grey level that a tenth of the pixels exceed; 0.55 of the minimum
    most_mean        the mean grey level; up to 1.6 times the maximum
    least_contrast   the 5th to 95th percentile range over the highlight; 0.3 of the minimum
    least_sharpness  fine over coarse detail, in the direction that has less; 0.7 of the minimum
    widest_bands     the most dead lines at each location
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    least_highlight: float
    most_mean: float
    least_contrast: float
    least_sharpness: float
    widest_bands: dict[BandLocation, int]

    def assess(self, frame: np.ndarray, region: Region | None, is_size_stated: bool = False) -> QualityReport:
        """Judges a uint8 frame as a whole. These limits include no frame size."""
        rows = sample_rows(frame)
        counts = np.bincount(rows[:, ::4].ravel(), minlength=256).cumsum()
        low, highlight, high = counts.searchsorted(counts[-1] * np.array([0.05, 0.9, 0.95])).tolist()
        contrast = (high - low) / max(highlight, 1)
        sharpness = min(_compute_sharpness(rows), _compute_sharpness(sample_rows(frame.swapaxes(0, 1))))
        checks = [
            ("highlight", highlight, self.least_highlight, 0.55, MEASURES["brightness"].low_cause),
            ("mean", cv2.mean(rows)[0], self.most_mean, 1.6, MEASURES["brightness"].high_cause),
            ("contrast", contrast, self.least_contrast, 0.3, MEASURES["contrast"].low_cause),
            ("sharpness", sharpness, self.least_sharpness, 0.7, MEASURES["sharpness_x"].low_cause),
        ]
        error = describe_dead_band(frame, region, self.widest_bands)
        error = error or describe_lost_packet(frame, region, MIN_ZERO_RUN_LENGTH)
        measurements = []
        for name, value, limit, factor, cause in checks:
            measurement = create_measurement(name, value, limit / factor, [limit])
            measurements.append(measurement)
            if measurement.margin < 0 and not error:
                error = format_violation(cause, measurement)
        return QualityReport(tuple(measurements), error)


def _compute_sharpness(lines: np.ndarray) -> float:
    levels = lines.astype(np.float32)
    fine, middle, coarse = (cv2.blur(levels, (side, 1)) for side in (3, 7, 31))
    fine_energy = cv2.norm(np.square(fine - middle))
    coarse_energy = cv2.norm(np.square(middle - coarse))
    return float(np.sqrt(fine_energy / max(coarse_energy, 1e-6)))
