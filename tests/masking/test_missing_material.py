"""Chips and missing sectors along the edges of a fitted ring."""

import cv2
import numpy as np
import pytest

from tbm import Defects, Inspector, Verdict
from tbm.imaging.io import read_frame
from tbm.masking import RingMask, load_mask
from tbm.synthetic import generate_frame
from tbm.synthetic.marks import generate_oil_stain

BACKGROUND_LEVEL = 36


@pytest.fixture(scope="module")
def end_face():
    return generate_frame("end_face", 3, defects=12)


def get_edge_point(ring, radius, degrees):
    return (ring.centre_xy + radius * np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])).astype(int)


def draw_chip(frame, centre, diameter=30):
    return cv2.circle(frame.copy(), centre.tolist(), diameter // 2, BACKGROUND_LEVEL, -1)


def find_missing_material(frame):
    return load_mask("end_face").find(frame).missing_material


VARIANTS = {
    "unchanged": lambda frame: frame,
    "dark part": lambda frame: 255 - frame,
    "dim": lambda frame: frame // 4,
    "colour": lambda frame: np.dstack([frame // 2, frame, frame]),
    "cropped": lambda frame: frame[:1800],
}


@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("degrees", [0, 37, 200])
@pytest.mark.parametrize("edge", ["inner_radius", "outer_radius"])
def test_30_px_chip_is_located_on_either_edge(end_face, edge, degrees, variant):
    centre = get_edge_point(end_face.ring, getattr(end_face.ring, edge), degrees)
    defects = find_missing_material(VARIANTS[variant](draw_chip(end_face.pixels, centre)))
    assert (defects.labels.tolist(), defects.scores.tolist()) == ([0], [1])
    assert np.abs(defects.xyxy[0] - np.tile(centre, 2)).max() <= 20
    assert defects.outlines[0].sum() == pytest.approx(np.pi * 15**2 / 2, rel=0.3)


@pytest.mark.parametrize("degrees", [3, 60, 135])
def test_missing_sector_is_one_defect_with_its_area(end_face, degrees):
    centre, inner_radius, outer_radius = end_face.ring
    frame = cv2.ellipse(end_face.pixels.copy(), np.int32(centre), (945, 945), -2, 0, degrees, BACKGROUND_LEVEL, -1)
    (outline,) = find_missing_material(frame).outlines
    assert outline.sum() == pytest.approx(np.pi * (outer_radius**2 - inner_radius**2) * degrees / 360, rel=0.15)


INTACT_VARIANTS = VARIANTS | {
    "shading": lambda frame: cv2.convertScaleAbs(frame * np.linspace(0.12, 1.1, 2448, dtype=np.float32)),
    "bright clamp": lambda frame: cv2.rectangle(frame.copy(), (0, 800), (600, 1200), 230, -1),
}


@pytest.mark.parametrize("variant", INTACT_VARIANTS)
def test_intact_ring_with_oil_and_pores_on_its_edges_has_no_missing_material(end_face, variant):
    frame = end_face.pixels.copy()
    rng = np.random.default_rng(0)
    for radius in end_face.ring[1:]:
        for degrees in range(0, 360, 20):
            stain = generate_oil_stain(rng)
            stain.apply_to_image(frame, *(get_edge_point(end_face.ring, radius, degrees) - len(stain.gain) // 2))
            cv2.circle(frame, get_edge_point(end_face.ring, radius, degrees + 10).tolist(), 7, BACKGROUND_LEVEL, -1)
    assert len(find_missing_material(INTACT_VARIANTS[variant](frame))) == 0


@pytest.mark.slow
@pytest.mark.parametrize("mask", [RingMask(), RingMask(inner_radius=135, outer_radius=212)])
def test_good_impellers_have_no_missing_material(shared_data, mask):
    paths = sorted((shared_data / "rings").glob("cast_ok_*"))
    assert len(paths) == 35
    assert [path.name for path in paths if len(mask.find(read_frame(path)).missing_material)] == []


@pytest.mark.parametrize(("classes", "expected"), [(["pit", "anomaly"], Verdict.NOK), (["pit"], Verdict.ERROR)])
def test_chipped_ring_is_never_ok(end_face, classes, expected):
    inspector = Inspector(lambda blocks: [Defects() for _ in blocks], classes, mask="end_face")
    assert inspector.inspect(end_face.pixels).verdict is Verdict.OK
    result = inspector.inspect(
        draw_chip(end_face.pixels, get_edge_point(end_face.ring, end_face.ring.inner_radius, 90))
    )
    assert result.verdict is expected
    if expected is Verdict.NOK:
        assert (result.defects.labels.tolist(), result.defects.scores.tolist()) == ([1], [1])
    else:
        assert "material is missing from the ring" in result.error
