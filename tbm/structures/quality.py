"""One image quality measure of one frame."""

from dataclasses import dataclass


@dataclass(frozen=True)
class QualityMeasurement:
    """`margin` is 1 for a typical training frame, 0 where `value` is at `limit`, and negative past it."""

    name: str
    value: float
    limit: float
    margin: float

    def to_record(self) -> dict[str, float]:
        return {"value": round(self.value, 4), "limit": round(self.limit, 4), "margin": round(self.margin, 3)}
