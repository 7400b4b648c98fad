from dataclasses import replace

import cv2
import numpy as np
import pytest
from station_rig import create_service, detect_dark_spots, start_client

from tbm import Defects, Inspector, Result, Verdict
from tbm.imaging.quality.fitting import fit_quality_reference, sample_quality
from tbm.line import Line
from tbm.station.sinks.base import RecordedFrame
from tbm.structures.quality import QualityMeasurement

FAULTS = {
    "haze": lambda levels, strength: levels + 0.8 * strength * (140 - levels),
    "defocus": lambda levels, strength: cv2.GaussianBlur(levels, (0, 0), 0.01 + 2.5 * strength),
    "dimming": lambda levels, strength: levels * (1 - 0.7 * strength),
}


def draw_levels(rng):
    texture = cv2.GaussianBlur(rng.standard_normal((128, 128), np.float32), (0, 0), 1.2)
    return rng.uniform(0.93, 1.07) * (140 + rng.uniform(55, 65) * texture)


def add_sensor_noise(levels, rng):
    return (levels + rng.normal(0, 1, levels.shape)).clip(0, 255).astype(np.uint8)


@pytest.fixture(scope="module")
def line():
    rng = np.random.default_rng(0)
    frames = [add_sensor_noise(draw_levels(rng), rng) for _ in range(40)]
    inspector = Inspector(detect_dark_spots, ["pore"])
    inspector.capture = fit_quality_reference(
        [sample_quality(frame, None, Defects(), str(index)) for index, frame in enumerate(frames)]
    )
    return Line(inspector)


def publish_results(service, results):
    """Bypasses the store, whose commit per frame would take most of the time."""
    for result in results:
        service.drift.publish_frame(RecordedFrame({}, result, None, 0.0, True, service.products.active_version))


def make_results(count, reject_interval=0, **fields):
    result = Result("a", "custom", ("pore",), Verdict.OK, threshold=0.5, **fields)
    reject = replace(result, verdict=Verdict.NOK)
    return [reject if reject_interval and index % reject_interval == 0 else result for index in range(count)]


def get_warning_measures(service):
    return [indicator.measure for indicator in service.drift.indicators if indicator.is_warning]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "expected"), [("haze", "contrast"), ("defocus", "sharpness_x"), ("dimming", "brightness")]
)
def test_rising_fault_warns_before_the_first_error_or_escape(tmp_path, line, fault, expected):
    rng = np.random.default_rng(1)
    with create_service(tmp_path, line=line) as service:
        for index in range(500):
            levels = cv2.circle(draw_levels(rng), (64, 64), 4, 10, -1)
            result = line.inspect(add_sensor_noise(FAULTS[fault](levels, index / 500), rng))
            if result.verdict is not Verdict.NOK:
                break
            publish_results(service, [result])
        assert result.verdict is not Verdict.NOK
        assert expected in get_warning_measures(service)


@pytest.mark.slow
def test_ordinary_frames_raise_no_warning(tmp_path, line):
    rng = np.random.default_rng(2)
    with create_service(tmp_path, line=line) as service:
        for _ in range(300):
            publish_results(service, [line.inspect(add_sensor_noise(draw_levels(rng), rng))])
            assert service.drift.warnings == []
        assert {"brightness", "local_sharpness", "reject_rate"} <= {item.measure for item in service.drift.indicators}


def test_reject_rate_is_compared_with_the_baseline_from_before_a_restart(tmp_path):
    with create_service(tmp_path) as service:
        publish_results(service, make_results(200, 50) + make_results(100, 20))
        assert service.drift.warnings == []
    with create_service(tmp_path) as service:
        publish_results(service, make_results(200, 4))
        assert get_warning_measures(service) == ["reject_rate"]
        service.drift.reset_baselines()
        publish_results(service, make_results(300, 4))
        assert service.drift.warnings == []


def test_anomaly_score_warns_below_the_threshold_and_clears_with_hysteresis(tmp_path):
    with create_service(tmp_path) as service:
        publish_results(service, make_results(200, anomaly_score=0.1))
        for score, expected in [(0.2, []), (0.25, ["anomaly_score"]), (0.2, ["anomaly_score"]), (0.15, [])]:
            publish_results(service, make_results(51, anomaly_score=score))
            assert get_warning_measures(service) == expected


def test_warning_reaches_the_api_and_metrics_without_failing_health(tmp_path):
    with start_client(tmp_path) as client:
        publish_results(client.service, make_results(51, quality=(QualityMeasurement("contrast", 0.8, 0.6, 0.5),)))
        assert client.get("/api/drift").json()["warnings"] == ["contrast has drifted to 0.8; the limit is 0.6"]
        metrics = client.get("/metrics").text.splitlines()
        assert {"tbm_drift_warnings 1.0", 'tbm_drift_margin{measure="contrast",view=""} 0.5'} <= set(metrics)
        assert client.get("/healthz").status_code == 200
        assert client.post("/api/drift/reset").json() == {"warnings": [], "indicators": []}
