import cv2
import numpy as np
import pytest

from tbm.errors import FrameError
from tbm.imaging.io import read_frame
from tbm.labels import load_dataset
from tbm.masking import MorphologyMask, load_mask
from tbm.synthetic import generate_frame

FRAME_BOX = (0, 0, 800, 600)
PART_SLICE = np.s_[100:500, 150:650]


def create_part_frame(surface_level=170):
    frame = np.full((600, 800), 30.0)
    frame[PART_SLICE] = surface_level
    return (frame + np.random.default_rng(0).normal(0, 3, frame.shape)).clip(0, 255).astype(np.uint8)


def assert_region_matches_part(region):
    assert region.rasterize_window(FRAME_BOX)[PART_SLICE].all()
    assert region.area < 1.07 * 400 * 500


@pytest.mark.parametrize("is_dark", [False, True])
def test_region_includes_dark_defects_and_excludes_small_components(is_dark):
    frame = create_part_frame()
    cv2.circle(frame, (350, 300), 90, 25, -1)
    cv2.circle(frame, (650, 250), 50, 30, -1)
    frame[100:500, 520:550] = 30
    frame[20:50, 20:50] = 220
    assert_region_matches_part(MorphologyMask().find(255 - frame if is_dark else frame))


def test_region_includes_shaded_cylinder_flanks():
    assert_region_matches_part(MorphologyMask().find(create_part_frame(220 - 160 * np.linspace(-1, 1, 500) ** 2)))


def test_explicit_threshold_includes_low_contrast_zone():
    frame = create_part_frame(np.where(np.arange(500) < 350, 220, 55))
    assert_region_matches_part(MorphologyMask(part="bright", threshold=42).find(frame))


def test_region_extends_to_edge_of_low_contrast_zone():
    region = MorphologyMask().find(create_part_frame(np.where(np.arange(500) < 350, 200, 95)))
    assert region.rasterize_window(FRAME_BOX)[PART_SLICE].all()


@pytest.mark.parametrize("seed", range(3))
def test_skirt_mask_includes_defects_and_excludes_fixture(seed):
    generated = generate_frame("skirt", seed, defects=8)
    region = load_mask("skirt").find(generated.pixels)
    assert region.intersects_defects(generated.defects).all()
    assert region.rasterize_window((330, 0, 2120, 1700)).all()
    assert not region.intersects_box((0, 0, 130, 2048))
    assert not region.intersects_box((0, 1880, 2448, 2048))


FRAMES_WITHOUT_PART = {
    "noise": create_part_frame(30),
    "shading alone": cv2.add(create_part_frame(30), np.tile(150 * np.hanning(800), (600, 1)).astype(np.uint8)),
    "a speck": cv2.circle(create_part_frame(30), (400, 300), 20, 220, -1),
    "one row": create_part_frame()[300:301],
}


@pytest.mark.parametrize("case", FRAMES_WITHOUT_PART)
def test_find_rejects_frame_without_part(case):
    with pytest.raises(FrameError, match="no part found"):
        MorphologyMask().find(FRAMES_WITHOUT_PART[case])


def test_find_rejects_area_outside_defined_or_trained_range():
    half_part_frame = create_part_frame(np.where(np.arange(500) < 250, 170, 30))
    for mask in (
        MorphologyMask(area=200_000),
        MorphologyMask().fit_expected_range([MorphologyMask().find(create_part_frame())]),
    ):
        assert_region_matches_part(mask.find(create_part_frame()))
        with pytest.raises(FrameError, match=r"area is 1\d\d,\d+ px"):
            mask.find(half_part_frame)


@pytest.mark.slow
def test_region_covers_field_of_view_of_aluminium_sheets(shared_data):
    for frame in load_dataset(shared_data / "al_sheet" / "train").frames[::5]:
        region = MorphologyMask().find(read_frame(frame.path))
        assert region.area == pytest.approx(np.pi * 184**2, rel=0.05)
        assert region.intersects_defects(frame.truth()).all()
