"""Matching, AP and thresholds, on boxes alone."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from outcomes import CLASSES, make_defects, make_frame_matches

from tbm.evaluation import select_threshold, summarise
from tbm.evaluation.patches import get_defect_patch
from tbm.structures.defects import Defects
from tbm.structures.region import Region
from tbm.structures.result import Verdict


@pytest.mark.slow
def test_map_is_one_for_400_exact_detections():
    pores = make_defects(*[(x, y, x + 6, y + 6, 0.9, 0) for x in range(0, 400, 20) for y in range(0, 400, 20)])
    summary = summarise([make_frame_matches(pores, pores)], CLASSES, 0.5)
    assert (summary.map50, summary.map50_95, summary.total.recall, summary.total.defects) == (1, 1, 1, 400)


def test_ap_integrates_precision_over_all_scores():
    truth = make_defects((0, 0, 10, 10, 1, 0), (50, 0, 60, 10, 1, 0))
    detections = make_defects((0, 0, 10, 10, 0.9, 0), (90, 90, 99, 99, 0.8, 0), (50, 0, 60, 7.2, 0.1, 0))
    summary = summarise([make_frame_matches(truth, detections)], CLASSES, 0.5)
    two_hit_ap = (51 + 50 * 2 / 3) / 101
    one_hit_ap = 51 / 101
    assert summary.map50 == pytest.approx(two_hit_ap)
    assert summary.map50_95 == pytest.approx(
        (two_hit_ap + one_hit_ap) / 2
    )  # IoU 0.72 passes five of the ten IoU thresholds.
    assert (summary.total.found, summary.false_alarms) == (1, 1)
    assert summary.classes["scratch"].ap50 is None


def test_classes_match_by_name_and_unknown_class_has_zero_ap():
    truth = make_defects((0, 0, 10, 10, 1, 0), (20, 0, 30, 10, 1, 1), (40, 0, 50, 10, 1, 2))
    detections = make_defects((0, 0, 10, 10, 0.9, 1), (20, 0, 30, 10, 0.9, 0), (40, 0, 50, 10, 0.8, 0))
    summary = summarise([make_frame_matches(truth, detections)], ("scratch", "pore", "dent"), 0.5)
    class_metrics = {name: (metrics.ap50, metrics.in_model) for name, metrics in summary.classes.items()}
    assert class_metrics == {"pore": (1, True), "scratch": (1, True), "dent": (0, False)}
    assert summary.confusion == {("scratch", "scratch"): 1, ("pore", "pore"): 1, ("dent", "pore"): 1}


def test_confusion_is_diagonal_for_overlapping_defects_of_two_classes():
    defects = make_defects((0, 0, 100, 10, 0.9, 1), (40, 0, 50, 10, 0.6, 0))
    assert summarise([make_frame_matches(defects, defects)], CLASSES, 0.5).confusion == {
        (name, name): 1 for name in CLASSES
    }


def test_detection_inside_box_but_off_outline_is_false_positive():
    scratch = Defects([[0, 0, 100, 100]], [1], [1], [np.eye(100, dtype=bool)])
    matches = make_frame_matches(scratch, make_defects((80, 10, 86, 16, 0.9, 0), (48, 48, 54, 54, 0.3, 0)))
    assert matches.best_scores.tolist() == pytest.approx([0.3])
    assert matches.find_false_positives(0.1).tolist() == [True, False]


def test_summary_reports_recall_by_size_and_clean_frame_false_positives():
    truth = make_defects((0, 0, 4, 7, 1, 0), (20, 0, 28, 4, 1, 0), (40, 0, 55, 4, 1, 0), (0, 50, 400, 51, 1, 1))
    false_positives = make_defects((0, 0, 5, 5, 0.9, 0), (9, 9, 15, 15, 0.5, 1), (30, 30, 35, 35, 0.4, 0))
    record = summarise(
        [make_frame_matches(truth, truth[2:]), make_frame_matches(detections=false_positives), make_frame_matches()],
        CLASSES,
        0.5,
    ).record()
    assert json.loads(json.dumps(record)) == record
    assert [size["recall"] for size in record["sizes"].values()] == [0, 0.5, None, None, None, 1]
    assert (record["clean_frames"], record["clean_frames_flagged"], record["false_alarms_per_clean_frame"]) == (2, 1, 1)


def test_uninspected_defects_are_misses_and_error_frames_are_not_clean():
    truth = make_defects((10, 10, 20, 20, 1, 0), (70, 10, 80, 20, 1, 0))
    left_half = Region.from_pixels(np.tile(np.arange(100) < 50, (100, 1)))
    error_frames = [make_frame_matches(truth, verdict=Verdict.ERROR), make_frame_matches(verdict=Verdict.ERROR)]
    summary = summarise([make_frame_matches(truth, truth[0], region=left_half), *error_frames], CLASSES, 0.5)
    assert (summary.defects_outside_mask, summary.error_frames, summary.defects_in_error_frames) == (1, 2, 2)
    assert (summary.total.recall, summary.map50, summary.clean_frames) == (0.25, pytest.approx(26 / 101), 0)


def test_map_is_zero_without_detections_and_none_without_ground_truth():
    pore = make_defects((0, 0, 9, 9, 1, 0))
    assert summarise([make_frame_matches(truth=pore)], CLASSES, 0.5).map50 == 0
    assert summarise([make_frame_matches(detections=pore)], CLASSES, 0.5).map50 is None


def make_validation_matches(defect_scores, false_positive_scores=(), part_count=2):
    """Each detection is of the wrong class and far below IoU 0.5, and still stops the part."""
    truth = make_defects((0, 0, 20, 20, 1, 0))
    true_positives = [
        make_frame_matches(truth, make_defects((15, 15, 25, 25, score, 1)), part=index % part_count)
        for index, score in enumerate(defect_scores)
    ]
    return [
        *true_positives,
        make_frame_matches(
            detections=make_defects(*[(0, 0, 5, 5, score, 0) for score in false_positive_scores]), part="clean"
        ),
    ]


@pytest.mark.parametrize(
    ("min_score", "false_positives", "expected"),
    [
        pytest.param(0.9, [], 0.5, id="never above 0.5"),
        pytest.param(0.4, [], 0.28, id="margin below the minimum score"),
        pytest.param(0.06, [], 0.05, id="never below 0.05"),
        pytest.param(0.2, [0.3] * 10, 0.14, id="a miss costs 10 false positives"),
        pytest.param(0.2, [0.3] * 11, 0.5, id="11 false positives exceed the miss cost"),
    ],
)
def test_select_threshold_minimizes_weighted_cost(min_score, false_positives, expected):
    assert (
        select_threshold(make_validation_matches([0.9] * 19 + [min_score], false_positives), CLASSES).score == expected
    )


@pytest.mark.parametrize(
    ("scores", "part_count", "cause"),
    [([0.9] * 19, 2, "had 19 on 2"), ([0.9] * 30, 1, "had 30 on 1"), ([], 1, "had 0 on 0"), ([0.02] * 20, 2, "none")],
)
def test_select_threshold_returns_fallback_for_small_sample(scores, part_count, cause):
    threshold = select_threshold(make_validation_matches(scores, part_count=part_count), CLASSES)
    assert threshold.score == 0.1
    assert "cautious" in threshold.reason
    assert cause in threshold.reason


@given(st.integers(1, 900), st.integers(1, 900), st.lists(st.floats(0, 0.99), min_size=4, max_size=4))
def test_defect_patch_is_inside_frame_and_contains_defect(width, height, box_fractions):
    corner_outline = np.zeros((50, 50), bool)
    corner_outline[:3] = corner_outline[:, :3] = True
    box = np.sort(np.reshape(box_fractions, (2, 2)), axis=0) * (width, height)
    truth = Defects([box.ravel()], [1], [0], [corner_outline])
    x0, y0, x1, y1 = window = get_defect_patch(truth, 0, (width, height))
    assert (x1 - x0, y1 - y0) == (min(256, width), min(256, height))
    assert min(x0, y0, width - x1, height - y1) >= 0
    assert truth.rasterize_window(0, window).any()
