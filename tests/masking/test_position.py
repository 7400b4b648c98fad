"""Drawn masks and fixed rings reject a frame in which the part is displaced."""

import base64
import json

import cv2
import numpy as np
import pytest
from pydantic import TypeAdapter

from tbm import Inspector, Verdict
from tbm.errors import FrameError, TbmError
from tbm.imaging.io import encode_image, write_image
from tbm.masking import DrawnMask, Mask, RingMask, load_mask
from tbm.synthetic import generate_frame

DISPLACEMENT_MESSAGE = "the part has moved away from the mask"
DIRECTIONS = [(1, 0), (0, 1), (-1, 0), (0, -1), (0.7, 0.7)]
RING_PARAMETERS = {"centre": (400, 300), "inner_radius": 120, "outer_radius": 200}
ADAPTER = TypeAdapter(Mask)
TEXTURE = np.random.default_rng(0).integers(0, 12, (600, 800), np.uint8)


def draw_plate(x=0, y=0):
    frame = np.full((600, 800), 40, np.uint8)
    return cv2.rectangle(frame, (round(200 + x), round(150 + y)), (round(600 + x), round(450 + y)), 160, -1) + TEXTURE


def draw_ring(x=0, y=0):
    centre = (round(400 + x), round(300 + y))
    frame = cv2.circle(np.full((600, 800), 40, np.uint8), centre, 200, 160, -1)
    return cv2.circle(frame, centre, 120, 40, -1) + TEXTURE


def translate_frame(frame, x, y):
    return cv2.warpAffine(frame, np.float32([[1, 0, x], [0, 1, y]]), frame.shape[::-1], borderValue=40)


def write_drawing(directory, xyxy=(230, 160, 560, 430), **fields):
    """By default the margins to the plate's edges are uneven, so only a reference frame locates the plate."""
    shapes = [{"label": "inspect", "shape_type": "rectangle", "points": [xyxy[:2], xyxy[2:]]}]
    document = {"shapes": shapes, "imageWidth": 800, "imageHeight": 600} | fields
    (directory / "drawing.json").write_text(json.dumps(document), encoding="utf-8")
    return directory / "drawing.json"


def write_definition(directory, text):
    (directory / "mask.toml").write_text(text, encoding="utf-8")
    return directory / "mask.toml"


def train_and_reload(mask, frames):
    trained = mask.fit_expected_range([mask.find(frame) for frame in frames])
    reloaded = ADAPTER.validate_json(ADAPTER.dump_json(trained))
    reloaded.find(frames[0])
    assert reloaded == trained
    return reloaded


def assert_shift_limits(mask, draw_part, accepted_shift, rejected_shifts):
    for x, y in DIRECTIONS:
        for gain in (0.75, 1.25):
            assert mask.find(cv2.convertScaleAbs(draw_part(accepted_shift * x, accepted_shift * y), alpha=gain)).area
        for shift in rejected_shifts:
            with pytest.raises(FrameError, match=DISPLACEMENT_MESSAGE):
                mask.find(draw_part(shift * x, shift * y))


@pytest.mark.parametrize(("margin", "accepted_shift", "rejected_shift"), [(0, 2, 8), (20, 18, 30), (-15, 12, 22)])
def test_fixed_ring_rejects_shift_larger_than_margin(margin, accepted_shift, rejected_shift):
    mask = RingMask(centre=(400, 300), inner_radius=120 - margin, outer_radius=200 + margin)
    assert_shift_limits(mask, draw_ring, accepted_shift, (rejected_shift, 80, 180))


@pytest.mark.parametrize(("margin", "accepted_shift"), [(0, 1), (15, 12), (-15, 12)])
def test_outline_shaped_drawing_detects_shift_without_reference(tmp_path, margin, accepted_shift):
    mask = load_mask(write_drawing(tmp_path, (200 - margin, 150 - margin, 600 + margin, 450 + margin)))
    assert_shift_limits(mask, draw_plate, accepted_shift, (abs(margin) + 8, 120))


@pytest.mark.parametrize("source", ["imagePath", "imageData", "reference", "16-bit reference", "training"])
def test_each_reference_source_detects_displaced_or_missing_part(tmp_path, source):
    write_image(tmp_path / "good.png", draw_plate() * np.uint16(257) if "16" in source else draw_plate())
    fields = {
        "imagePath": {"imagePath": "C:\\frames\\good.png"},
        "imageData": {"imageData": base64.b64encode(encode_image(draw_plate(), ".png")).decode()},
    }
    write_drawing(tmp_path, **fields.get(source, {}))
    reference = 'reference = "good.png"' if "reference" in source else ""
    mask = load_mask(write_definition(tmp_path, f'kind = "drawn"\nfile = "drawing.json"\n{reference}'))
    if source == "training":
        mask = train_and_reload(mask, [draw_plate(x, y) for x in (-3, 0, 3) for y in (-3, 0, 3)])
    assert_shift_limits(mask, draw_plate, 5, (30, 150, 900))
    assert mask.find(np.dstack([draw_plate()] * 3)).area


def test_training_learns_position_range(tmp_path):
    mask = load_mask(write_drawing(tmp_path, (250, 190, 570, 400)))
    mask = train_and_reload(mask, [draw_plate(x, y) for x in (-15, 0, 15) for y in (-15, 0, 15)])
    assert_shift_limits(mask, draw_plate, 25, (50,))


@pytest.mark.parametrize("is_trained", [False, True])
def test_edge_defects_do_not_trigger_position_check(is_trained):
    mask = train_and_reload(RingMask(**RING_PARAMETERS), [draw_ring()]) if is_trained else RingMask(**RING_PARAMETERS)
    broken = cv2.ellipse(draw_ring(), (400, 300), (220, 220), 0, 20, 80, 45, -1)
    for frame in (broken, cv2.circle(draw_ring(), (600, 300), 50, 230, -1)):
        assert mask.find(frame).ring == ((400, 300), 120, 200)


def test_drawing_on_featureless_surface_accepts_any_shift(tmp_path):
    write_image(tmp_path / "good.png", cv2.circle(draw_plate(), (450, 300), 15, 30, -1))
    mask = load_mask(write_drawing(tmp_path, (360, 270, 440, 330), imagePath="good.png"))
    assert_shift_limits(mask, draw_plate, 60, ())
    assert_shift_limits(train_and_reload(mask, [draw_plate()] * 8), draw_plate, 60, ())


def test_check_position_false_disables_the_check():
    assert train_and_reload(RingMask(**RING_PARAMETERS, check_position=False), [draw_ring()]).find(draw_ring(50)).area


def test_inner_wall_mask_returns_error_for_displaced_part():
    mask = load_mask("inner_wall")
    frame = generate_frame("inner_wall", 3, defects=8).pixels
    assert_shift_limits(mask, lambda x, y: translate_frame(frame, x, y), 10, (55, 130))
    result = Inspector(lambda blocks: [], ["pit"], mask=mask).inspect(translate_frame(frame, 300, 0))
    assert result.verdict == Verdict.ERROR
    assert DISPLACEMENT_MESSAGE in result.error


def test_mask_dump_omits_unset_position_fields():
    stored = (
        '{"trained_on":{"area":[1.0,2.0]},"kind":"ring","inner_radius":120.0,"outer_radius":200.0,'
        '"centre":[400.0,300.0],"tolerance":0.15,"allowance":2.0}'
    )
    assert ADAPTER.validate_json(stored).model_dump_json() == stored
    mask = load_mask("inner_wall")
    assert mask.model_dump() == {"trained_on": {}, "kind": "drawn", "png": mask.png}
    assert mask == load_mask("inner_wall") != DrawnMask(png=mask.png)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('kind = "drawn"\nfile = "drawing.json"\nreference = "absent.png"', r"absent\.png: cannot be the mask's"),
        ('kind = "drawn"\nfile = "drawing.json"\nreference = "small.png"', r"small\.png: .*drawn for 800x600"),
        ('kind = "drawn"\nfile = "drawing.json"\nreference = "flat.png"', r"flat\.png: .*no long edge"),
        ('kind = "drawn"\nfile = "drawing.json"\nreference = 3', "reference must name a frame"),
        ('kind = "ring"\nreference = "flat.png"', "a ring with a centre"),
    ],
)
def test_invalid_reference_error_names_file_and_cause(tmp_path, text, cause):
    write_drawing(tmp_path)
    write_image(tmp_path / "small.png", draw_plate()[:100])
    write_image(tmp_path / "flat.png", TEXTURE + 100)
    with pytest.raises(TbmError, match=cause):
        load_mask(write_definition(tmp_path, text))


def test_corrupt_embedded_frame_error_names_file_and_key(tmp_path):
    with pytest.raises(TbmError, match=r"drawing\.json: .*imageData cannot be read"):
        load_mask(write_drawing(tmp_path, imageData="AAAA"))
