"""Prometheus metrics. Counters restart from zero with the process."""

import math
import time
from collections.abc import Callable, Iterator

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from tbm.station.service import StationService
from tbm.station.sinks.base import RecordedFrame, VerdictSink
from tbm.station.sinks.drift import DriftMonitor
from tbm.station.storage.database import StoreError
from tbm.structures.result import Verdict

_QUALITY_FIELDS = {
    "value": "An image quality measure of the view's latest frame",
    "limit": "The limit of that measure",
    "margin": "Its distance to the limit: 1 for a typical training frame, 0 at the limit, negative past it",
}


class DriftCollector(Collector):
    """Reads the monitor at each scrape, so that no series of a previous product remains."""

    def __init__(self, monitor: DriftMonitor) -> None:
        self._monitor = monitor

    def collect(self) -> Iterator[GaugeMetricFamily]:
        margins = GaugeMetricFamily(
            "tbm_drift_margin", "Recent frames: 1 at the baseline, 0 at the limit", labels=["view", "measure"]
        )
        for indicator in self._monitor.indicators:
            margins.add_metric([indicator.view or "", indicator.measure], indicator.margin)
        yield margins
        yield GaugeMetricFamily("tbm_drift_warnings", "Drift warnings in force", len(self._monitor.warnings))


class MetricsSink(VerdictSink):
    def __init__(self, service: StationService) -> None:
        self._service = service
        registry = CollectorRegistry()
        self.registry = registry
        ProcessCollector(registry=registry)
        self._frame_counter = Counter("tbm_frames", "Frames recorded", ["verdict"], registry=registry)
        self._defect_counter = Counter("tbm_defects", "Defects recorded", ["label"], registry=registry)
        self._inspection_seconds = Histogram(
            "tbm_inspection_seconds", "Time to inspect a decoded frame", registry=registry
        )
        self.refused_upload_counter = Counter(
            "tbm_uploads_refused", "Uploads that left no record", ["status"], registry=registry
        )
        self._quality_gauges = {
            field: Gauge(f"tbm_quality_{field}", description, ["view", "measure"], registry=registry)
            for field, description in _QUALITY_FIELDS.items()
        }
        for verdict in Verdict:
            self._frame_counter.labels(verdict.value)
        self._latency_seconds = Histogram(
            "tbm_verdict_latency_seconds", "Time from a frame's arrival to its durable record", registry=registry
        )
        self._add_gauge("tbm_healthy", "1 while /healthz finds no problem", lambda: not service.get_problems())
        self._add_gauge("tbm_watch_backlog", "Files waiting in the watched directory", lambda: service.backlog)
        self._add_gauge("tbm_review_queue", "Frames waiting for an operator", self._count_awaiting_review)
        self._add_gauge("tbm_kept_bytes", "Size of the kept frames", lambda: service.store.archive.total_bytes)
        self._add_gauge("tbm_product", "The active product's number", lambda: service.products.active_number)
        registry.register(DriftCollector(service.drift))

    def publish_frame(self, frame: RecordedFrame) -> None:
        result = frame.result
        self._latency_seconds.observe(time.monotonic() - frame.timestamp)
        self._frame_counter.labels(result.verdict.value).inc()
        for label in result.defects.labels.tolist():
            self._defect_counter.labels(result.classes[label]).inc()
        # Only the recipe's views become labels, since clients could otherwise create any number of time series.
        view = result.view if result.view in frame.version.line.views else ""
        for measurement in result.quality:
            for field, gauge in self._quality_gauges.items():
                gauge.labels(view, measurement.name).set(getattr(measurement, field))
        if result.verdict is not Verdict.ERROR:
            self._inspection_seconds.observe(result.milliseconds / 1000)

    def _count_awaiting_review(self) -> float:
        try:
            return self._service.store.count_awaiting_review()
        except StoreError:
            return math.nan  # The other metrics, tbm_healthy among them, must still be served.

    def _add_gauge(self, name: str, description: str, get_value: Callable[[], float]) -> None:
        Gauge(name, description, registry=self.registry).set_function(get_value)
