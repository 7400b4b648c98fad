"""Selects a good-only model's threshold from the anomaly values of held-out good parts."""

import math

import numpy as np

from tbm.postprocessing.anomaly import AnomalyCalibration

SCORE_THRESHOLD = 0.5
MIN_TAIL_COUNT = 5
TAIL_FRACTION = 0.2
"""The highest values, from which the scale of an exponential tail is estimated."""
MEDIAN_PART_LOGIT = -3.0
"""The logit of the median good part. It is above that of MIN_SCORE, so that good parts are ranked too."""
MIN_THRESHOLD_MARGIN = 1.0
"""The minimum difference between the threshold and the median part's value, for nearly identical frames."""


def select_raw_threshold(part_values: np.ndarray, false_reject_rate: float) -> float:
    """Returns the value that a new good part exceeds with the probability `false_reject_rate`.

    `part_values` has the highest anomaly value of each of N held-out parts. A new part exceeds the k-th highest of them
    with the probability k / (N + 1), whatever their distribution. A rate below 1 / (N + 1) is extrapolated.
    """
    descending_values = np.sort(part_values)[::-1]
    expected_count = false_reject_rate * (len(part_values) + 1)
    if expected_count >= 1:
        threshold = descending_values[int(expected_count) - 1]
    else:
        tail_count = min(max(MIN_TAIL_COUNT, round(TAIL_FRACTION * len(part_values))), len(part_values) - 1)
        tail_scale = np.mean(descending_values[:tail_count] - descending_values[tail_count])
        threshold = descending_values[0] - tail_scale * math.log(expected_count)
    return float(max(threshold, np.median(part_values) + MIN_THRESHOLD_MARGIN))


def create_calibration(part_values: np.ndarray, raw_threshold: float) -> AnomalyCalibration:
    """Returns the calibration that maps `raw_threshold` to SCORE_THRESHOLD."""
    slope = -MEDIAN_PART_LOGIT / (raw_threshold - float(np.median(part_values)))
    return AnomalyCalibration.from_operating_point(raw_threshold, SCORE_THRESHOLD, slope)
