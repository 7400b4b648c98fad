"""Measurement of shapes of known size, through tiling and stitching."""

import cv2
import numpy as np
import pytest
from drawing import (
    CLASSES,
    create_surface,
    define_arc,
    define_ellipse,
    define_rectangle,
    define_s_curve,
    detect_drawn_defects,
    draw_defect,
    encode_grey_level,
    rasterize_shape,
    write_recipe,
)
from hypothesis import given
from hypothesis import strategies as st
from scipy.ndimage import distance_transform_edt
from scipy.spatial.distance import pdist

from tbm import Defects, Inspector
from tbm.labels import scan_dataset
from tbm.masking import RingMask
from tbm.recipe.measurement import Geometry, measure_defects
from tbm.tiling.wraparound import merge_across_seam

FRAME_SIDE = 330
SHAPES = {
    "small disc": (12, 12, *define_ellipse(12, 12)),
    "disc": (60, 60, *define_ellipse(60, 60)),
    "ellipse": (120, 40, *define_ellipse(120, 40)),
    "square": (40, 40, *define_rectangle(40, 40)),
    "bar": (50, 20, *define_rectangle(50, 20)),
    "straight scratch": (280, 6, *define_rectangle(280, 6)),
    "slight bend": (280, 6, *define_arc(280, 6, 20)),
    "half circle": (300, 6, *define_arc(300, 6, 180, round_ends=True)),
    "thick hook": (150, 12, *define_arc(150, 12, 250)),
    "S": (400, 6, *define_s_curve(400, 6)),
    "closed loop": (500, 6, *define_arc(500, 6, 360)),
}


def create_inspector(tmp_path, text="", scale="0.02", detector=detect_drawn_defects, **options):
    return Inspector(detector, CLASSES, (100, 90), recipe=write_recipe(tmp_path, text, scale), **options)


@pytest.mark.parametrize("pixel_wh", [(1, 1), (1, 2)])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.slow
def test_size_error_is_within_2_percent_or_1_px_at_any_angle(tmp_path, shape, pixel_wh):
    length, width, contains_point, area = SHAPES[shape]
    inspector = create_inspector(tmp_path, scale=str([0.02 * side for side in pixel_wh]))
    pixel_size = max(pixel_wh)
    rng = np.random.default_rng(0)
    for degrees in (0, 45, 90, *rng.uniform(0, 360, 6)):
        bitmap = rasterize_shape(
            contains_point, (FRAME_SIDE, FRAME_SIDE), FRAME_SIDE / 2 + rng.random(2), degrees, pixel_wh
        )  # on a corner of four blocks
        (measurement,) = inspector.inspect(
            np.where(bitmap, encode_grey_level(), create_surface(FRAME_SIDE, FRAME_SIDE))
        ).measurements
        assert measurement.length_mm / 0.02 == pytest.approx(length, rel=0.02, abs=pixel_size)
        assert measurement.width_mm / 0.02 == pytest.approx(width, rel=0.02, abs=pixel_size)
        assert measurement.area_mm2 == pytest.approx(bitmap.sum() * 0.02**2 * np.prod(pixel_wh))
        # The drawing itself gains or loses a row of pixels where a long side runs along the grid.
        assert measurement.area_mm2 / 0.02**2 == pytest.approx(area, rel=0.02, abs=pixel_size * length)
        assert not measurement.from_box


def measure_outline(outline):
    x, y, width, height = cv2.boundingRect(outline)
    defects = Defects([[x, y, x + width, y + height]], [1], [0], [outline[y : y + height, x : x + width]])
    return measure_defects(defects, Geometry((1, 1), outline.shape[::-1]))[0]


def test_length_of_thin_branched_and_dashed_strokes():
    hairline = cv2.ellipse(np.zeros((500, 500), np.uint8), (250, 250), (200, 200), 0, 10, 190, 1)
    assert measure_outline(hairline).length_mm == pytest.approx(200 * np.pi, rel=0.02)
    fork = np.zeros((500, 500), np.uint8)
    fork[100:104, 50:450] = fork[104:304, 250:254] = 1
    assert measure_outline(fork).length_mm == pytest.approx(600, rel=0.02)
    dashes = np.zeros((20, 500), np.uint8)
    dashes[5:8, 10:110] = dashes[6:9, 310:410] = 1
    assert measure_outline(dashes).length_mm == pytest.approx(400, abs=1)


def compute_span(outline):
    """The greatest distance between two pixel centres, plus one pixel."""
    return pdist(cv2.convexHull(cv2.findNonZero(outline)).reshape(-1, 2)).max(initial=0) + 1


def draw_ragged_blob(rng):
    """A polygon of 60 vertices at random radii, stretched by up to 2.5 and with up to 5% of its pixels removed."""
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    radii = rng.uniform(15, 60) * rng.uniform(rng.uniform(0.3, 0.8), 1, 60)
    vertices = np.column_stack([np.cos(angles) * rng.uniform(1, 2.5), np.sin(angles)]) * radii[:, None]
    rotation = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 180), 1)[:, :2]
    outline = cv2.fillPoly(np.zeros((320, 320), np.uint8), [(vertices @ rotation + 160).astype(np.int32)], 1)
    outline[rng.random(outline.shape) < rng.choice([0, 0.01, 0.05])] = 0
    return outline


@pytest.mark.slow
def test_ragged_blob_length_equals_span():
    rng = np.random.default_rng(0)
    for index in range(150):
        outline = draw_ragged_blob(rng)
        assert compute_span(outline) - 1 <= measure_outline(outline).length_mm <= compute_span(outline) + 1e-6, index


def test_curved_scratch_with_pit_is_measured_along_path():
    outline = cv2.ellipse(np.zeros((500, 500), np.uint8), (250, 250), (200, 200), 0, 0, 180, 1, 3)
    cv2.circle(outline, (250, 450), 15, 1, -1)
    assert measure_outline(outline).length_mm == pytest.approx(200 * np.pi, rel=0.05)


@pytest.mark.parametrize(
    ("name", "outline_count", "max_short_count"),
    [("bsdata/train", 246, 0), ("bsdata/test", 73, 0), ("magnetic_tile", 255, 3)],
)
@pytest.mark.slow
def test_real_outline_length_exceeds_span_only_if_slender(shared_data, name, outline_count, max_short_count):
    frames = scan_dataset(shared_data / name).frames
    outlines = [outline.astype(np.uint8) for frame in frames for outline in frame.truth().outlines]
    assert len(outlines) == outline_count
    short_count = 0
    for index, outline in enumerate(outlines):
        span = compute_span(outline)
        length = measure_outline(outline).length_mm
        short_count += length < 0.9 * span
        if length > span + 1e-6:
            assert span >= 7 * (2 * distance_transform_edt(np.pad(outline, 1)).max() - 1), index
            assert length < 1.2 * span, index
    assert short_count <= max_short_count


@given(st.integers(1, 40), st.integers(1, 40), st.floats(0.02, 1), st.integers(0, 99))
def test_random_outline_length_is_bounded_by_box_and_width(width, height, fill_fraction, seed):
    outline = (np.random.default_rng(seed).random((height, width)) < fill_fraction).view(np.uint8)
    outline[0, 0] = outline[-1, -1] = 1
    measurement = measure_outline(outline)
    assert measurement.length_mm >= max(0.7 * max(width, height), measurement.width_mm) and measurement.width_mm > 0


def test_box_only_defect_uses_box_sides_and_sets_from_box(tmp_path):
    inspector = create_inspector(
        tmp_path, scale="[0.02, 0.1]", detector=lambda blocks: detect_drawn_defects(blocks, outlines=False)
    )
    (defect,) = inspector.inspect(draw_defect(create_surface(), 10, 20, 30, 10)).record()["defects"]
    expected = {"length_mm": 1, "width_mm": 0.6, "area_mm2": 0.6, "from_box": True, "x_mm": 0.5, "y_mm": 2.5}
    assert defect.items() >= expected.items()


@pytest.mark.parametrize(("x", "y", "angle"), [(200, 50, 0), (300, 150, 90), (200, 250, 180), (100, 150, 270)])
def test_ring_angle_increases_clockwise_from_top(tmp_path, x, y, angle):
    ring = RingMask(centre=(200, 150), inner_radius=60, outer_radius=140)
    (measurement,) = (
        create_inspector(tmp_path, mask=ring).inspect(draw_defect(create_surface(), x - 3, y - 3, 6, 6)).measurements
    )
    assert (measurement.angle_deg, measurement.radius_mm) == pytest.approx((angle, 2))


@pytest.mark.parametrize("axis", "xy")
@pytest.mark.parametrize("shape", ["small disc", "straight scratch", "half circle", "S"])
def test_defect_across_wraparound_seam_is_measured_once(tmp_path, shape, axis):
    length, _, contains_point, _ = SHAPES[shape]
    bitmap = rasterize_shape(contains_point, (FRAME_SIDE, FRAME_SIDE), (FRAME_SIDE / 2, FRAME_SIDE / 2), 30)
    for shift in (FRAME_SIDE // 2, FRAME_SIDE // 2 - 4, FRAME_SIDE // 3):
        shifted_bitmap = np.roll(bitmap, shift, axis="yx".index(axis))
        result = create_inspector(tmp_path, f'wrap = "{axis}"').inspect(
            np.where(shifted_bitmap, encode_grey_level(), create_surface(FRAME_SIDE, FRAME_SIDE))
        )
        (measurement,) = result.measurements
        assert measurement.length_mm / 0.02 == pytest.approx(length, rel=0.02, abs=1)
        assert measurement.area_mm2 == pytest.approx(bitmap.sum() * 0.02**2)
        expected_centre = np.argwhere(bitmap)[:, "yx".index(axis)].mean() + 0.5 + shift
        assert abs((measurement.angle_deg - 360 * expected_centre / FRAME_SIDE + 180) % 360 - 180) < 0.01
        fragments = [
            result.seam_split_defects.rasterize_window(index, (0, 0, FRAME_SIDE, FRAME_SIDE))
            for index in range(len(result.seam_split_defects))
        ]
        assert (np.any(fragments, axis=0) == shifted_bitmap).all()


def test_wraparound_merges_only_adjacent_defects_of_same_class(tmp_path):
    frame = create_surface()
    draw_defect(draw_defect(frame, 0, 20, 10, 6), 390, 20, 10, 6)  # adjacent across the seam
    draw_defect(draw_defect(frame, 0, 60, 10, 6), 390, 70, 10, 6)  # not adjacent
    draw_defect(draw_defect(frame, 0, 120, 10, 6), 390, 120, 10, 6, "scratch")  # two classes
    draw_defect(frame, 0, 200, 400, 4, "scratch")  # the full circumference
    draw_defect(frame, 20, 250, 10, 6)  # detected twice, in the wraparound padding
    lengths = [
        measurement.length_mm for measurement in create_inspector(tmp_path, 'wrap = "x"').inspect(frame).measurements
    ]
    assert sorted(lengths) == [0.2] * 5 + [0.4, 8]
    assert len(create_inspector(tmp_path).inspect(frame).defects) == 8


def test_spiral_length_includes_all_revolutions():
    canvases = [np.zeros((30, 200), np.uint8) for _ in range(3)]
    outlines = [cv2.line(revolution, (0, 2), (199, 27), 1, 2) > 0 for revolution in canvases]
    fragments = Defects(
        [[0, 25 * revolution, 200, 25 * revolution + 30] for revolution in range(3)], [1] * 3, [0] * 3, outlines
    )
    (measurement,) = measure_defects(
        merge_across_seam(fragments, (200, 100), "x"), Geometry((1, 1), (200, 100), wrap="x")
    )
    assert measurement.length_mm == pytest.approx(np.hypot(600, 75), rel=0.02)
