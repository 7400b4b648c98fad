"""Anomalies beside taught defects, with a stub backend whose outputs are functions of the pixels."""

import cv2
import numpy as np
import pytest

from tbm import Defects, Inspector, Verdict
from tbm.errors import FrameError
from tbm.imaging.preprocessing import Preprocessing
from tbm.pipeline.anomalies import remove_explained_anomalies
from tbm.postprocessing.anomaly import AnomalyCalibration, decode_anomalies
from tbm.postprocessing.registry import get_decoder
from tbm.runtime import Model, ModelCard
from tbm.runtime.card import OptimizationCheck
from tbm.runtime.detector import NetworkDetector
from tbm.synthetic.anomalies import paint_anomaly
from tbm.tiling.layout import Layout

PIT_LEVEL = 10
STAIN_LEVEL = 60
LAYOUT = Layout(block_wh=(2560, 2048), margin=160, bands=True)


class ThresholdBackend:
    """Pixels of PIT_LEVEL are one taught defect, and every cell with a pixel darker than 100 is anomalous."""

    decoder = get_decoder("boxes")

    def run_tiles(self, frame, crops):
        for x0, y0, x1, y1 in (crop.window for crop in crops):
            tile = frame[y0:y1, x0:x1]
            x, y, width, height = cv2.boundingRect((tile == PIT_LEVEL).view(np.uint8))
            cell_minima = tile.reshape(len(tile) // 8, 8, -1, 8).min(axis=(1, 3))
            yield {
                "boxes": np.array([[x, y, x + width, y + height]], np.float32),
                "scores": np.array([0.9]),
                "labels": np.array([0]),
                "anomaly": np.where(cell_minima < 100, 3.0, -12.0),
            }


def create_model(classes=("pit",), **fields):
    defaults = {"name": "stub", "outlines": True, "mask": None, "score": 0.5, "checksums": {}, "config": {}}
    card = ModelCard(
        classes=classes, preprocessing=Preprocessing(), layout=LAYOUT, anomaly=AnomalyCalibration(), **defaults | fields
    )
    return Model(card, NetworkDetector(ThresholdBackend(), LAYOUT, True, card.anomaly, len(card.reported_classes) - 1))


def draw_frame(*rectangles):
    frame = np.random.default_rng(0).integers(180, 200, (256, 320), np.uint8)
    for x, y, side, level in rectangles:
        frame[y : y + side, x : x + side] = level
    return frame


def get_labels(result):
    return sorted(result.classes[label] for label in result.defects.labels)


PIT = (40, 40, 16, PIT_LEVEL)
STAIN = (160, 96, 64, STAIN_LEVEL)


@pytest.mark.parametrize(
    ("rectangles", "verdict", "labels"),
    [
        ([], Verdict.OK, []),
        ([STAIN], Verdict.REVIEW, ["anomaly"]),
        ([PIT], Verdict.NOK, ["pit"]),
        ([PIT, STAIN], Verdict.NOK, ["anomaly", "pit"]),
    ],
)
def test_an_unexplained_anomaly_gives_review(rectangles, verdict, labels):
    result = Inspector.from_model(create_model()).inspect(draw_frame(*rectangles))
    assert (result.verdict, get_labels(result)) == (verdict, labels)


@pytest.mark.parametrize(
    ("rule", "rectangles", "verdict"),
    [
        ("max_length_mm = 50", [PIT], Verdict.OK),
        ("max_length_mm = 50", [STAIN], Verdict.REVIEW),
        ("max_length_mm = 50", [STAIN, (176, 112, 8, PIT_LEVEL)], Verdict.REVIEW),
        ('label = "anomaly"\nmax_length_mm = 50', [STAIN], Verdict.OK),
        ('label = "anomaly"\nmax_length_mm = 5', [STAIN], Verdict.NOK),
    ],
    ids=["permitted pit", "unlabelled rule", "permitted pit in a stain", "permitted anomaly", "oversize anomaly"],
)
def test_only_a_rule_that_names_anomaly_permits_one(tmp_path, rule, rectangles, verdict):
    (tmp_path / "recipe.toml").write_text(f'mm_per_pixel = 0.1\n[[rule]]\nname = "limit"\n{rule}\n')
    inspector = Inspector.from_model(create_model(), recipe=tmp_path / "recipe.toml")
    assert inspector.inspect(draw_frame(*rectangles)).verdict is verdict


def test_several_small_defects_do_not_explain_one_large_anomaly():
    fragments = [[x, y, x + 10, y + 10] for x in (5, 25, 45) for y in (5, 25, 45)]
    defects = Defects([[0, 0, 60, 60], *fragments], [0.9] * 10, [1] + [0] * 9)
    assert len(remove_explained_anomalies(defects, 1, 0.5)) == 10


def test_an_anomaly_is_nok_for_a_model_without_taught_classes():
    assert Inspector.from_model(create_model(("anomaly",))).inspect(draw_frame(STAIN)).verdict is Verdict.NOK


def test_the_heat_map_and_score_cover_anomalies_below_the_threshold():
    result = Inspector.from_model(create_model(), score=0.99).inspect(draw_frame(STAIN))
    assert result.verdict is Verdict.OK
    assert result.anomaly_score == pytest.approx(0.9526, abs=1e-3)
    assert cv2.boundingRect((result.anomaly_map > 0.9).view(np.uint8)) == (20, 12, 8, 8)


def test_a_screen_that_failed_validation_still_reports_anomalies_and_skips_no_block():
    class EmptyDetector:
        def detect_tiles(self, frame, windows):
            return [Defects() for _ in windows]

    screen = create_model()
    failed_check = OptimizationCheck(passed=False, reason="")
    card = screen.card.model_copy(update={"layout": Layout(block_wh=(64, 64), margin=0), "screen": failed_check})
    result = Inspector.from_model(Model(card, EmptyDetector(), screen=screen)).inspect(draw_frame(STAIN))
    assert (result.verdict, get_labels(result), result.blocks_inspected) == (Verdict.REVIEW, ["anomaly"], 20)


@pytest.mark.parametrize("score", [0.1, 0.42, 0.8])
def test_the_raw_threshold_maps_to_the_models_score(score):
    calibration = AnomalyCalibration.from_operating_point(7.0, score, slope=2)
    values = np.full((4, 12), -50, np.float32)
    values[1, [1, 5, 9]] = 6.5, 7, 7.5
    scores = np.sort(decode_anomalies({"anomaly": values}, (96, 32), 0.01, calibration, 3).scores)
    assert scores[0] < score < scores[2]
    assert scores[1] == pytest.approx(score, abs=1e-5)
    assert calibration.get_raw_threshold(score) == pytest.approx(7)


def test_a_non_finite_anomaly_map_is_an_error():
    with pytest.raises(FrameError, match="not numbers"):
        decode_anomalies({"anomaly": np.full((4, 4), np.nan)}, (32, 32), 0.01, AnomalyCalibration(), 0)


def test_a_synthetic_mark_is_visible_and_changes_only_its_surroundings():
    surface = np.full((192, 192, 3), 120, np.uint8)
    marks = list(filter(None, (paint_anomaly(surface, np.random.default_rng(seed)) for seed in range(40))))
    assert len(marks) >= 25
    for pixels, mask in marks:
        difference = cv2.absdiff(pixels, surface).max(axis=2)
        assert np.median(difference[mask]) > 20
        assert difference[cv2.dilate(mask.view(np.uint8), np.ones((31, 31))) == 0].max(initial=0) <= 12
