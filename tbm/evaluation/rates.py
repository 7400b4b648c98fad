"""Binomial rates over parts, with exact (Clopper-Pearson) confidence bounds."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Any

lazy from scipy.special import betaincinv

DEFAULT_CONFIDENCE = 0.95
MAX_PART_COUNT = 10**12


@dataclass(frozen=True)
class Rate:
    """`failure_count` out of `part_count`. With no parts, `value` is None and the bounds are 0 and 1."""

    failure_count: int
    part_count: int
    confidence: float = DEFAULT_CONFIDENCE

    @property
    def value(self) -> float | None:
        return self.failure_count / self.part_count if self.part_count else None

    @property
    def interval(self) -> tuple[float, float]:
        """The two-sided confidence interval."""
        quantile = (1 + self.confidence) / 2
        lower_bound = 1 - _compute_upper_bound(self.part_count - self.failure_count, self.part_count, quantile)
        return lower_bound, _compute_upper_bound(self.failure_count, self.part_count, quantile)

    @property
    def upper_bound(self) -> float:
        """The one-sided confidence bound, which supports a claim of a maximum rate."""
        return _compute_upper_bound(self.failure_count, self.part_count, self.confidence)

    def to_record(self) -> dict[str, Any]:
        return {
            "count": self.failure_count,
            "parts": self.part_count,
            "confidence": self.confidence,
            "rate": self.value,
            "interval": list(self.interval),
            "at_most": self.upper_bound,
        }


def compute_min_part_count(max_rate: float, failure_count: int, confidence: float) -> int:
    """Returns the smallest sample size at which `failure_count` failures have an upper bound <= `max_rate`."""
    return bisect_left(
        range(MAX_PART_COUNT),
        True,
        key=lambda part_count: _compute_upper_bound(failure_count, part_count, confidence) <= max_rate,
    )


def compute_max_failure_count(max_rate: float, part_count: int, confidence: float) -> int:
    """Returns the largest failure count in `part_count` parts with an upper bound <= `max_rate`; -1 if 0 exceeds it."""
    first_exceeding_count = bisect_left(
        range(part_count + 1),
        True,
        key=lambda failure_count: _compute_upper_bound(failure_count, part_count, confidence) > max_rate,
    )
    return first_exceeding_count - 1


def _compute_upper_bound(failure_count: int, part_count: int, confidence: float) -> float:
    if failure_count >= part_count:
        return 1.0
    return float(betaincinv(failure_count + 1, part_count - failure_count, confidence))
