"""Following defects into skipped blocks, and the contract of a custom detector."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from drawing import CLASSES, create_surface, detect_drawn_defects, draw_defect, encode_grey_level, write_recipe

from tbm import Defects, Inspector, Verdict
from tbm.pipeline.wrappers import CascadeDetector
from tbm.structures.region import Region
from tbm.tiling.layout import Layout

LAYOUTS = {
    "blocks": Layout(),
    "blocks without margin": Layout(margin=0),
    "small blocks": Layout(block_wh=(64, 64), margin=8),
    "bands": Layout(block_wh=(320, 256), bands=True),
    "one band": Layout(block_wh=(2560, 2048), margin=160, bands=True),
    "one band with a narrow margin": Layout(block_wh=(2560, 2048), margin=32, bands=True),
}


def build_cascade(layout, screened_box):
    """Returns a cascade whose screen reports only `screened_box`."""
    inner = build_inspector(detect_drawn_defects, layout).detector
    screen = build_inspector(lambda blocks: [Defects([screened_box], [1], [1])], LAYOUTS["one band"]).detector
    return CascadeDetector(inner, screen, screen_score=0.5)


def build_inspector(detector, layout, mask_box=None, **options):
    inspector = Inspector(detector, CLASSES, layout, score=0.5, **options)
    if mask_box:
        x0, y0, x1, y1 = mask_box
        region = Region(np.array([(y, x0, x1) for y in range(y0, y1)]))
        inspector.mask = SimpleNamespace(find=lambda frame: region)
    return inspector


@pytest.mark.parametrize("outlines", [True, False])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_scratch_is_complete_when_it_extends_beyond_mask(layout, outlines):
    frame = draw_defect(create_surface(1224, 768), 100, 100, 800, 4, "scratch")
    draw_defect(frame, 700, 150, 6, 6)  # Outside the mask, in a block that the scratch crosses.
    inspector = build_inspector(
        lambda blocks: detect_drawn_defects(blocks, outlines), LAYOUTS[layout], (64, 50, 200, 200)
    )
    result = inspector.inspect(frame)
    assert result.defects.xyxy.tolist() == [[100, 100, 900, 104]]
    assert result.blocks_inspected <= max(1, result.blocks / 3)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_scratch_is_one_defect_when_it_reenters_mask(layout):
    frame = create_surface(1224, 768)
    cv2.polylines(
        frame, [np.array([(100, 60), (1100, 60), (1100, 700), (150, 190)])], False, encode_grey_level("scratch"), 3
    )
    defects = build_inspector(detect_drawn_defects, LAYOUTS[layout], (50, 50, 200, 200)).inspect(frame).defects
    assert len(defects) == 1
    assert (defects.rasterize_window(0, (0, 0, 1224, 768)) == (frame == encode_grey_level("scratch"))).all()


def test_defect_outside_mask_selects_no_additional_block():
    frame = draw_defect(create_surface(1224, 768), 250, 100, 800, 4, "scratch")
    result = build_inspector(detect_drawn_defects, Layout(), (50, 50, 200, 200)).inspect(frame)
    assert (result.verdict, result.blocks_inspected) == (Verdict.OK, 1)


def test_low_score_piece_is_merged_with_continuation_outside_mask():
    def detect_with_varying_scores(blocks):
        """Scores the scratch 0.1 in the block that contains its left end."""
        return [
            Defects(defects.xyxy, np.where(defects.xyxy[:, 0] > 0, 0.1, 0.9), defects.labels, defects.outlines)
            for defects in detect_drawn_defects(blocks)
        ]

    frame = draw_defect(create_surface(1224, 768), 100, 100, 800, 4, "scratch")
    result = build_inspector(detect_with_varying_scores, Layout(), (50, 50, 200, 200)).inspect(frame)
    assert (result.verdict, result.defects.xyxy.tolist()) == (Verdict.NOK, [[100, 100, 900, 104]])


@pytest.mark.parametrize("layout", ["blocks", "blocks without margin", "bands"])
def test_cascade_completes_partially_screened_scratch(layout):
    inspector = build_inspector(build_cascade(LAYOUTS[layout], (100, 100, 140, 104)), LAYOUTS[layout])
    result = inspector.inspect(draw_defect(create_surface(1224, 768), 100, 100, 800, 4, "scratch"))
    assert result.defects.xyxy.tolist() == [[100, 100, 900, 104]]
    assert result.blocks_inspected <= result.blocks / 3


@pytest.mark.parametrize("screened", [False, True])
@pytest.mark.parametrize("start_box", [(50, 50, 120, 200), (800, 50, 900, 200)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_scratch_is_merged_across_wraparound_seam(tmp_path, layout, start_box, screened):
    frame = np.roll(draw_defect(create_surface(1224, 512), 0, 100, 800, 4, "scratch"), 724, axis=1)
    recipe = write_recipe(tmp_path, 'wrap = "x"')
    detector = build_cascade(LAYOUTS[layout], start_box) if screened else detect_drawn_defects
    inspector = build_inspector(detector, LAYOUTS[layout], None if screened else start_box, recipe=recipe)
    result = inspector.inspect(frame)
    assert result.defects.xyxy.tolist() == [[724, 100, 1524, 104]]
    assert [measurement.length_mm for measurement in result.measurements] == [16]


BOX = [10, 10, 22, 22]


@pytest.mark.parametrize("recipe_text", ["", 'wrap = "x"\n'])
def test_empty_outline_is_measured_as_box(tmp_path, recipe_text):
    defects = Defects([[110, 10, 122, 22]], [0.9], [0], [np.zeros((12, 12), bool)])
    assert defects.outlines == (None,)
    recipe = write_recipe(tmp_path, recipe_text)
    inspector = build_inspector(lambda blocks: [defects], Layout(block_wh=(640, 512)), (0, 0, 200, 200), recipe=recipe)
    result = inspector.inspect(create_surface())
    assert result.verdict is Verdict.NOK
    assert [(measurement.from_box, measurement.length_mm) for measurement in result.measurements] == [(True, 0.24)]


def negate_scores(defects):
    defects.scores[:] *= -1
    return defects


OVERHANGING_OUTLINE = np.tile(np.arange(20) < 5, (10, 1))
INVALID_DETECTORS = {
    "between 0 and 1, got -2": lambda blocks: [Defects([BOX], [-2], [0])],
    "between 0 and 1, got 90": lambda blocks: [Defects([BOX], [90], [0])],
    "between 0 and 1, got -0.9": lambda blocks: [negate_scores(Defects([BOX], [0.9], [0]))],
    "must be finite": lambda blocks: [Defects([BOX], [np.nan], [0])],
    "labels must be integers": lambda blocks: [Defects([BOX], [0.9], [0.7])],
    "no index into the classes": lambda blocks: [Defects([BOX], [0.9], [3])],
    "answered for 0": lambda blocks: [],
    "returned NoneType, expected a list": lambda blocks: None,
    "returned Defects, expected a list": lambda blocks: Defects([BOX], [0.9], [0]),
    "returned list for a block": lambda blocks: [[]],
    "returned dict for a block": lambda blocks: [{}],
    "ZeroDivisionError": lambda blocks: 1 / 0,
    "KeyError": lambda blocks: ({}[index] for index in range(len(blocks))),
    "xyxy=[300.0, 10.0, 310.0, 20.0], outside": lambda blocks: [Defects([[300, 10, 310, 20]], [0.9], [0])],
    "xyxy=[-10.0, 0.0, 10.0, 10.0], outside": lambda blocks: [
        Defects([[-10, 0, 10, 10]], [1], [0], [OVERHANGING_OUTLINE])
    ],
    "outside its 300x200 block": lambda blocks: [Defects([[0, 0, 1e9, 1e9]], [0.9], [0])],
}


@pytest.mark.parametrize("message", INVALID_DETECTORS)
def test_invalid_detector_output_gives_an_error_verdict(message):
    result = build_inspector(INVALID_DETECTORS[message], Layout(), (0, 0, 200, 200)).inspect(create_surface(300, 200))
    assert result.verdict is Verdict.ERROR
    assert message in result.error


def test_box_overhanging_its_block_is_accepted():
    result = build_inspector(lambda blocks: [Defects([[-2, 190, 9, 203]], [0.9], [0])], Layout()).inspect(
        create_surface(300, 200)
    )
    assert (result.verdict, result.defects.xyxy.tolist()) == (Verdict.NOK, [[-2, 190, 9, 203]])
