"""Evaluation of one view's rules on one frame's measured defects.

The verdict is monotonic: more defects never improve it, so a frame that is rejected at one threshold is rejected at
every lower one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tbm.errors import TbmError
from tbm.masking import Mask
from tbm.recipe.measurement import Geometry, measure_defects
from tbm.recipe.schema import Rule
from tbm.recipe.spacing import find_spacing_violations
from tbm.recipe.zones import DrawnZone, RadialZone, Zone, region_contains_points
from tbm.structures.boxes import to_pixel_boxes
from tbm.structures.defects import ANOMALY_LABEL
from tbm.structures.periodic import Axis
from tbm.structures.result import Reason, Result, Verdict
from tbm.utils.formatting import format_number

SIZE_UNITS = {"length_mm": "mm long", "width_mm": "mm wide", "area_mm2": "mm² in area"}


@dataclass(frozen=True)
class Rules:
    rules: tuple[Rule, ...]
    zones: dict[str, Zone]
    mm_per_pixel: tuple[float, float]
    wrap: Axis | None
    review_band: float

    def check_compatibility(self, error_prefix: str, classes: Sequence[str], mask: Mask | None) -> None:
        """Raises TbmError if a rule names a label outside `classes`, or has a radial zone and `mask` is not a ring."""
        for rule in self.rules:
            for label in rule.label or ():
                if label not in classes:
                    raise TbmError(
                        f'{error_prefix}: rule "{rule.name}": label: the model has no class "{label}"; '
                        f"its classes are {', '.join(classes)}"
                    )
            if rule.zone and isinstance(self.zones[rule.zone], RadialZone) and (mask is None or mask.kind != "ring"):
                raise TbmError(
                    f'{error_prefix}: rule "{rule.name}": zone: "{rule.zone}" is a radial band, '
                    "which needs a ring mask. Set mask, or limit the rule to a view that has one."
                )

    def get_review_score(self, threshold: float) -> float:
        """Returns the lower bound of the review band below `threshold`."""
        return threshold * (1 - self.review_band)

    def add_measurements(self, result: Result) -> Result:
        for name, zone in self.zones.items():
            if isinstance(zone, DrawnZone):
                zone.check_size(name, result.frame_wh)
        return replace(result, measurements=measure_defects(result.defects, self._build_geometry(result)))

    def find_violations(self, result: Result) -> tuple[Reason, ...]:
        """Returns a NOK reason for each violated limit or, if there are none, a REVIEW reason for each possible
        violation.
        """
        confident_indices = np.flatnonzero(result.defects.scores >= result.threshold).tolist()
        if reasons := tuple(self._evaluate_rules(result, confident_indices, Verdict.NOK)):
            return reasons
        candidate_indices = np.flatnonzero(result.defects.scores >= self.get_review_score(result.threshold)).tolist()
        if len(candidate_indices) == len(confident_indices) and not any(
            measurement.from_box for measurement in result.measurements
        ):
            return ()
        return tuple(
            replace(reason, text=f"{reason.text}, counting a score just below the threshold")
            if max(reason.defects) >= len(confident_indices)
            else reason
            for reason in self._evaluate_rules(result, candidate_indices, Verdict.REVIEW)
        )

    def _build_geometry(self, result: Result) -> Geometry:
        return Geometry(self.mm_per_pixel, result.frame_wh, result.region.ring if result.region else None, self.wrap)

    def _evaluate_rules(self, result: Result, indices: Sequence[int], verdict: Verdict) -> Iterator[Reason]:
        indices_by_rule: dict[str, list[int]] = {rule.name: [] for rule in self.rules}
        uncovered_by_label: dict[str, list[int]] = {}
        for defect_index in indices:
            label = result.classes[result.defects.labels[defect_index]]
            rules, is_covered = self._find_applicable_rules(result, defect_index, label)
            for rule in rules:
                if _get_size(result, defect_index, "length_mm", verdict) >= rule.ignore_below_mm:
                    indices_by_rule[rule.name].append(defect_index)
            if not is_covered:
                uncovered_by_label.setdefault(label, []).append(defect_index)
        for rule in self.rules:
            for text, violating_indices in self._find_exceeded_limits(
                rule, result, indices_by_rule[rule.name], verdict
            ):
                yield Reason(verdict, rule.name, text, tuple(violating_indices))
        for label, violating_indices in uncovered_by_label.items():
            yield Reason(verdict, None, f"no rule covers {label} here", tuple(violating_indices))

    def _find_applicable_rules(self, result: Result, defect_index: int, label: str) -> tuple[list[Rule], bool]:
        """Returns the rules for `label` whose zones the defect intersects, and whether they cover all of its pixels."""
        # Only a rule that names the anomaly class can permit an anomaly.
        rules = [rule for rule in self.rules if (label in rule.label if rule.label else label != ANOMALY_LABEL)]
        zones = {rule.zone for rule in rules if rule.zone}
        if not zones:
            return rules, bool(rules)
        box = to_pixel_boxes(result.defects.xyxy[defect_index : defect_index + 1])[0]
        points = np.argwhere(result.defects.rasterize_window(defect_index, box))[:, ::-1] + box[:2]
        points = points % result.frame_wh if self.wrap else points
        if result.region is not None and (is_inspected := region_contains_points(result.region, points)).any():
            points = points[is_inspected]
        membership_by_zone = {
            name: self.zones[name].contains_points(points, self._build_geometry(result)) for name in zones
        }
        rules = [rule for rule in rules if rule.zone is None or membership_by_zone[rule.zone].any()]
        # A rule with a zone does not cover the pixels of a defect that lie outside that zone.
        return rules, any(rule.zone is None for rule in rules) or bool(
            np.any(list(membership_by_zone.values()), axis=0).all()
        )

    def _find_exceeded_limits(
        self, rule: Rule, result: Result, indices: list[int], verdict: Verdict
    ) -> Iterator[tuple[str, list[int]]]:
        for key, unit in SIZE_UNITS.items():
            limit = getattr(rule, f"max_{key}")
            if limit is not None and (
                oversize_indices := [
                    defect_index for defect_index in indices if _get_size(result, defect_index, key, verdict) > limit
                ]
            ):
                largest_index = max(
                    oversize_indices, key=lambda defect_index: _get_size(result, defect_index, key, verdict)
                )
                size = _get_size(result, largest_index, key, verdict)
                measurement = result.measurements[largest_index]
                basis = " by its box" if measurement.from_box else ""
                if size > getattr(measurement, key):
                    basis = " if it runs across its box"
                prefix = "up to " if len(oversize_indices) > 1 else ""
                yield f"{prefix}{_format_against_limit(size, limit)} {unit}{basis}, limit {limit:g}", oversize_indices
        if rule.max_count is not None and len(indices) > rule.max_count:
            yield f"{len(indices)} found, limit {rule.max_count}", indices
        total_area = round(sum(result.measurements[defect_index].area_mm2 for defect_index in indices), 9)
        if rule.max_total_area_mm2 is not None and total_area > rule.max_total_area_mm2:
            yield (
                f"{_format_against_limit(total_area, rule.max_total_area_mm2)} mm² in all, "
                f"limit {rule.max_total_area_mm2:g}",
                indices,
            )
        if rule.min_spacing_mm and len(indices) > 1:
            gap, violating_indices = find_spacing_violations(
                result.defects[indices], rule.min_spacing_mm, self._build_geometry(result)
            )
            if violating_indices:
                gap_text = _format_against_limit(gap, rule.min_spacing_mm)
                text = f"{gap_text} mm apart, at least {rule.min_spacing_mm:g} needed"
                yield text, [indices[index] for index in violating_indices]


def _get_size(result: Result, defect_index: int, key: str, verdict: Verdict) -> float:
    """Returns the measurement `key`. For REVIEW, the length of a box-only defect is its upper bound, the diagonal."""
    measurement = result.measurements[defect_index]
    if key == "length_mm" and measurement.from_box and verdict is Verdict.REVIEW:
        return float(np.hypot(measurement.length_mm, measurement.width_mm))
    return float(getattr(measurement, key))


def _format_against_limit(value: float, limit: float) -> str:
    """Formats `value` with 3 significant digits, or with 9 if rounding would reach or cross `limit`."""
    return format_number(value) if (float(format_number(value)) - limit) * (value - limit) > 0 else f"{value:.9g}"
