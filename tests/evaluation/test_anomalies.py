import math
from dataclasses import replace

import pytest
from outcomes import CLASSES, make_defects, make_frame_matches

from tbm.evaluation import select_threshold, summarise
from tbm.evaluation.ranking import compute_ranking_metrics
from tbm.structures.result import Verdict

SUPERVISED_CLASSES = (*CLASSES, "anomaly")
TRUTH = make_defects((0, 0, 10, 10, 1, 0), (50, 50, 60, 60, 1, 1))


def test_summarise_counts_supervised_anomalies_separately():
    detections = make_defects((0, 0, 10, 10, 0.9, 2), (0, 0, 10, 10, 0.6, 0), (50, 50, 60, 60, 0.8, 2))
    frames = [
        make_frame_matches(TRUTH, detections, classes=SUPERVISED_CLASSES),
        make_frame_matches(detections=make_defects((0, 0, 9, 9, 0.7, 2)), classes=SUPERVISED_CLASSES),
    ]
    summary = summarise(frames, CLASSES, 0.5)
    assert list(summary.classes) == list(CLASSES)
    assert (summary.map50, summary.total.found, summary.classes["scratch"].stopped_as_anomaly) == (0.5, 1, 1)
    assert (summary.false_alarms, summary.anomaly_false_alarms, summary.clean_frames_flagged) == (0, 1, 1)
    assert summary.confusion == {("pore", "pore"): 1, ("scratch", "anomaly"): 1, (None, "anomaly"): 1}


def test_summarise_matches_good_only_anomalies_to_any_class():
    detections = make_defects((0, 0, 10, 10, 0.9, 0), (50, 50, 60, 60, 0.8, 0), (90, 90, 99, 99, 0.6, 0))
    summary = summarise([make_frame_matches(TRUTH, detections, classes=("anomaly",))], CLASSES, 0.5)
    assert (summary.map50, summary.total.found, summary.false_alarms, summary.stopped_as_anomaly) == (1, 2, 1, 0)
    assert all(metrics.in_model for metrics in summary.classes.values())


def test_select_threshold_ignores_supervised_anomalies():
    def select_with(*anomalies):
        detections = make_defects((0, 0, 10, 10, 0.6, 0), *anomalies)
        frames = [make_frame_matches(TRUTH, detections, str(part), SUPERVISED_CLASSES) for part in range(10)]
        return select_threshold(frames, CLASSES)

    assert select_with((50, 50, 60, 60, 0.2, 2), (90, 90, 99, 99, 0.9, 2)) == select_with()
    assert select_with().score == 0.42


def test_frame_auroc_uses_anomaly_score_and_ranks_error_frames_highest():
    defective = make_frame_matches(TRUTH)
    defective = replace(defective, result=replace(defective.result, anomaly_score=0.004))
    summary = summarise([defective, make_frame_matches(), make_frame_matches(verdict=Verdict.ERROR)], CLASSES, 0.5)
    assert (summary.frame_auroc, summary.frame_ap) == (0.5, 0.5)


@pytest.mark.parametrize(
    ("scores", "is_positive", "expected"),
    [
        ([0.1, 0.4, 0.35, 0.8], [0, 0, 1, 1], (0.75, 5 / 6)),
        ([math.inf, math.inf, 0], [1, 0, 0], (0.75, 0.5)),
        ([0.2, 0.3], [1, 1], (None, None)),
    ],
)
def test_compute_ranking_metrics(scores, is_positive, expected):
    assert compute_ranking_metrics(scores, is_positive) == pytest.approx(expected)
