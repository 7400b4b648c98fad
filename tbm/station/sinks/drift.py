"""Warns of slow changes in image quality, anomaly scores and the reject rate, before frames start to fail."""

import json
import threading
from collections import defaultdict, deque
from dataclasses import dataclass
from statistics import fmean, median

from scipy.special import betainc

from tbm.imaging.quality.measures import MEASURES
from tbm.station.part_context import ProductVersion
from tbm.station.products import ProductManager
from tbm.station.sinks.base import RecordedFrame, VerdictSink
from tbm.station.storage.product_events import ProductLog
from tbm.structures.result import Result, Verdict

MEDIAN_WINDOW = 51
"""Frames. A median over them ignores a few defective parts and single bad exposures."""
WARNING_MARGIN = 0.7
CLEAR_MARGIN = 0.8
BASELINE_FRAME_COUNT = 200
REJECT_WINDOW = 100
REJECT_SIGNIFICANCE = 1e-5
"""The probability of the limit's reject count at twice the baseline's rate, which allows for its sampling error."""

_LOCAL_MEASURES = frozenset(name for name, measure in MEASURES.items() if measure.is_local)
"""Minima over a frame's tiles. Their typical value depends on the frame size, so it is learned on the line."""


@dataclass(frozen=True)
class DriftIndicator:
    """`margin` is 1 at the baseline and 0 at the limit. For `reject_rate`, the limit is where the warning starts."""

    view: str | None
    measure: str
    value: float
    limit: float
    margin: float
    is_warning: bool

    @property
    def message(self) -> str:
        prefix = f"view {self.view}: " if self.view else ""
        return f"{prefix}{self.measure} has drifted to {self.value:.3g}; the limit is {self.limit:.3g}"


class DriftMonitor(VerdictSink):
    """Keeps separate windows for each model, recipe and view. The service has one, as `service.drift`."""

    def __init__(self, products: ProductManager) -> None:
        self._products = products
        self._views: dict[str, ViewDrift] = {}
        self._lock = threading.Lock()

    @property
    def indicators(self) -> list[DriftIndicator]:
        """The indicators of the active version whose windows are full."""
        version = self._products.active_version
        with self._lock:
            states = [self._views.get(_get_key(version, view)) for view in version.line.inspectors]
            return [indicator for state in states if state for indicator in state.indicators.values()]

    @property
    def warnings(self) -> list[str]:
        return [indicator.message for indicator in self.indicators if indicator.is_warning]

    def publish_frame(self, frame: RecordedFrame) -> None:
        line = frame.version.line
        view = frame.result.view if line.views else None
        if view not in line.inspectors:
            return
        key = _get_key(frame.version, view)
        with self._lock:
            if key not in self._views:
                self._views[key] = ViewDrift(view, key, self._products.log)
            self._views[key].add_result(frame.result)

    def reset_baselines(self) -> None:
        """Learns the active version's anomaly and reject baselines again, and empties its windows."""
        version = self._products.active_version
        keys = [_get_key(version, view) for view in version.line.inspectors]
        self._products.log.delete_baselines(keys, version.number)
        with self._lock:
            for key in keys:
                self._views.pop(key, None)


class ViewDrift:
    """Global quality is compared with the training frames, and the rest with the model's first frames on the line."""

    def __init__(self, view: str | None, key: str, log: ProductLog) -> None:
        self.indicators: dict[str, DriftIndicator] = {}
        self._view = view
        self._key = key
        self._log = log
        self._baseline = log.get_baseline(key)
        self._quality: defaultdict[str, deque[tuple[float, float, float]]] = defaultdict(
            lambda: deque(maxlen=BASELINE_FRAME_COUNT)
        )
        self._anomaly_scores: deque[float] = deque(maxlen=BASELINE_FRAME_COUNT)
        self._rejects: deque[bool] = deque(maxlen=BASELINE_FRAME_COUNT)

    def add_result(self, result: Result) -> None:
        for measurement in result.quality:
            window = self._quality[measurement.name]
            window.append((measurement.margin, measurement.value, measurement.limit))
            if len(window) >= MEDIAN_WINDOW:
                margin, value, limit = sorted(list(window)[-MEDIAN_WINDOW:])[MEDIAN_WINDOW // 2]
                self._check_quality(measurement.name, value, limit, margin)
        if result.verdict is Verdict.ERROR:
            return
        self._rejects.append(result.verdict is not Verdict.OK)
        if result.anomaly_score is not None:
            self._anomaly_scores.append(result.anomaly_score)
        if self._baseline is None and len(self._rejects) == BASELINE_FRAME_COUNT:
            self._baseline = self._compute_baseline()
            self._log.set_baseline(self._key, self._baseline)
        if self._baseline:
            self._check_anomaly_scores(self._baseline.get("anomaly_score"), result.threshold)
            self._check_reject_rate(self._baseline["reject_rate"], self._baseline["reject_rate_limit"])

    def _compute_baseline(self) -> dict[str, float]:
        # One reject is added, since a baseline without any does not show that the rate is 0.
        tolerated_rate = min(2 * (sum(self._rejects) + 1) / BASELINE_FRAME_COUNT, (1 + fmean(self._rejects)) / 2)
        # betainc(k, n - k + 1, p) is the binomial probability of at least k events in n trials.
        significant_counts = (
            count
            for count in range(1, REJECT_WINDOW + 1)
            if betainc(count, REJECT_WINDOW - count + 1, tolerated_rate) < REJECT_SIGNIFICANCE
        )
        limit_count = next(significant_counts, REJECT_WINDOW + 1)
        baseline = {"reject_rate": fmean(self._rejects), "reject_rate_limit": limit_count / REJECT_WINDOW}
        for name in _LOCAL_MEASURES & self._quality.keys():
            baseline[name] = median(margin for margin, _, _ in self._quality[name])
        return baseline | ({"anomaly_score": median(self._anomaly_scores)} if self._anomaly_scores else {})

    def _check_quality(self, name: str, value: float, limit: float, margin: float) -> None:
        baseline_margin = (self._baseline or {}).get(name, 0.0) if name in _LOCAL_MEASURES else 1.0
        if baseline_margin > 0:
            self._update_indicator(name, value, limit, margin / min(baseline_margin, 1.0))

    def _check_anomaly_scores(self, baseline: float | None, threshold: float) -> None:
        if baseline is not None and baseline < threshold and len(self._anomaly_scores) >= MEDIAN_WINDOW:
            value = median(list(self._anomaly_scores)[-MEDIAN_WINDOW:])
            self._update_indicator("anomaly_score", value, threshold, (threshold - value) / (threshold - baseline))

    def _check_reject_rate(self, baseline: float, limit: float) -> None:
        if len(self._rejects) >= REJECT_WINDOW:
            value = fmean(list(self._rejects)[-REJECT_WINDOW:])
            self._update_indicator("reject_rate", value, limit, (limit - value) / (limit - baseline), 0.0, 0.5)

    def _update_indicator(
        self,
        measure: str,
        value: float,
        limit: float,
        margin: float,
        warning_margin: float = WARNING_MARGIN,
        clear_margin: float = CLEAR_MARGIN,
    ) -> None:
        previous = self.indicators.get(measure)
        is_warning = margin <= (clear_margin if previous and previous.is_warning else warning_margin)
        self.indicators[measure] = DriftIndicator(self._view, measure, value, limit, margin, is_warning)


def _get_key(version: ProductVersion, view: str | None) -> str:
    line = version.line
    return json.dumps([version.number, line.get_model_id(view), line.recipe_id, line.inspectors[view].score, view])
