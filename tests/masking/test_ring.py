from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from pydantic import TypeAdapter

from tbm.errors import FrameError
from tbm.imaging.io import find_frames, read_frame
from tbm.masking import Mask, RingMask, load_mask
from tbm.structures.defects import Defects
from tbm.synthetic import generate_frame


@pytest.fixture(scope="module")
def end_face():
    return generate_frame("end_face", 0)


def draw_circle(frame, centre, radius, grey_level, thickness=-1):
    fixed_point_centre = np.rint((np.asarray(centre) - 0.5) * 16).astype(int).tolist()
    return cv2.circle(frame.copy(), fixed_point_centre, round(radius * 16), grey_level, thickness, cv2.LINE_AA, 4)


def compute_max_error(ring, centre, inner, outer):
    return np.abs([*np.subtract(ring.centre_xy, centre), ring.inner_radius - inner, ring.outer_radius - outer]).max()


@pytest.mark.parametrize("seed", range(1, 5))
def test_ring_fit_error_is_under_1_px_on_generated_frames(seed):
    generated = generate_frame("end_face", seed, defects=6)
    for spec in ("ring", "end_face"):
        region = load_mask(spec).find(generated.pixels)
        assert compute_max_error(region.ring, *generated.ring) < 1
        assert region.intersects_defects(generated.defects).all()


SHADING_GAINS = np.linspace(0.12, 1.1, 2448, dtype=np.float32)
DEGRADATIONS = {
    "dark part": lambda frame, _: 255 - frame,
    "dim": lambda frame, _: frame // 5,
    "colour": lambda frame, _: np.dstack([frame // 2, frame, frame]),
    "shading": lambda frame, _: cv2.convertScaleAbs(frame * SHADING_GAINS),
    "bright bore": lambda frame, ring: draw_circle(frame, ring.centre_xy, ring.inner_radius, 240),
    "groove in the face": lambda frame, ring: draw_circle(frame, ring.centre_xy, 800, 40, 20),
    "more edges": lambda frame, ring: draw_circle(draw_circle(frame, ring[0], 1020, 120, 24), ring[0], 500, 150, 40),
    "broken": lambda frame, _: cv2.ellipse(frame.copy(), (1224, 1024), (1100, 1100), 0, 20, 90, 40, -1),
    "bright clamp": lambda frame, _: cv2.rectangle(frame.copy(), (0, 800), (600, 1200), 230, -1),
    "cut by one side": lambda frame, _: frame[:, :1700],
    "cut by a corner": lambda frame, _: frame[:1700, :1900],
}


@pytest.mark.parametrize("spec", ["ring", "end_face"])
@pytest.mark.parametrize("degradation", DEGRADATIONS)
def test_ring_fit_error_is_under_3_px_on_degraded_images(end_face, degradation, spec):
    region = load_mask(spec).find(DEGRADATIONS[degradation](end_face.pixels, end_face.ring))
    assert compute_max_error(region.ring, *end_face.ring) < 3


def test_tilted_ring_is_covered_with_under_4_percent_excess(end_face):
    centre, inner, outer = end_face.ring
    tilt = np.array([[0.97, 0.06], [0.06, 0.88]])
    rotation_centre = np.subtract(centre, 0.5)
    warp = np.column_stack([tilt, rotation_centre - tilt @ rotation_centre])
    expected = draw_circle(draw_circle(np.zeros_like(end_face.pixels), centre, outer - 1, 255), centre, inner + 1, 0)
    expected = cv2.warpAffine(expected, warp, (2448, 2048)) > 127
    region = load_mask("end_face").find(cv2.warpAffine(end_face.pixels, warp, (2448, 2048), borderValue=40))
    assert region.rasterize_window((0, 0, 2448, 2048))[expected].all()
    assert region.area < 1.04 * expected.sum()


@pytest.mark.parametrize(
    ("approximate_radii", "expected_radii"),
    [((95, 165), (100, 160)), ((210, 300), (220, 290)), ((105, 280), (100, 290))],
)
def test_approximate_radii_select_matching_edges(approximate_radii, expected_radii):
    frame = np.full((700, 800), 30, np.uint8)
    for radius, grey_level in ((290, 180), (220, 60), (160, 200), (100, 20)):
        frame = draw_circle(frame, (410, 340), radius, grey_level)
    ring = RingMask(inner_radius=approximate_radii[0], outer_radius=approximate_radii[1]).find(frame).ring
    assert compute_max_error(ring, (410, 340), *expected_radii) < 1.5


def test_region_includes_edge_pores_and_chip(end_face):
    (x, y), inner, outer = end_face.ring
    chipped = draw_circle(end_face.pixels, (x + outer, y), 60, 35)
    region = load_mask("ring").find(chipped)
    assert compute_max_error(region.ring, *end_face.ring) < 1
    assert region.rasterize_window((int(x + outer - 60), int(y - 5), int(x + outer + 1), int(y + 5))).all()
    radii = [815, outer, inner, outer + 20, inner - 20, 0]
    pores = Defects([[x + radius - 6, y - 6, x + radius + 6, y + 6] for radius in radii], [1] * 6, [0] * 6)
    assert region.intersects_defects(pores).tolist() == [True, True, True, False, False, False]


FRAMES_WITHOUT_RING = {
    "solid disc": lambda end_face: draw_circle(np.full_like(end_face.pixels, 40), end_face.ring.centre_xy, 930, 160),
    "another view": lambda _: generate_frame("skirt", 0).pixels,
    "rough texture": lambda _: cv2.blur(
        np.random.default_rng(0).integers(256, size=(300, 400), dtype=np.uint8), (4, 4)
    ),
    "a quarter of a ring": lambda end_face: end_face.pixels[:1100, :1300],
    "one row": lambda end_face: end_face.pixels[1000:1001],
    "tiny": lambda end_face: end_face.pixels[::500, ::500],
}


@pytest.mark.parametrize("case", FRAMES_WITHOUT_RING)
def test_find_rejects_frame_without_ring(end_face, case):
    with pytest.raises(FrameError, match="no ring found"):
        RingMask().find(FRAMES_WITHOUT_RING[case](end_face))


def test_radius_mismatch_error_lists_detected_radii(end_face):
    with pytest.raises(FrameError, match=r"400 and 600 px: .* edges at 70\d, 9[23]\d px"):
        RingMask(inner_radius=400, outer_radius=600).find(end_face.pixels)


def test_find_rejects_overexposed_surface(end_face):
    with pytest.raises(FrameError, match="blown out"):
        RingMask().find(cv2.convertScaleAbs(end_face.pixels, alpha=2.5))


def test_fixed_ring_uses_given_geometry_and_rejects_empty_region(end_face):
    region = RingMask(centre=(1000, 900), inner_radius=300, outer_radius=500).find(end_face.pixels)
    assert region.ring == ((1000, 900), 300, 500)
    assert region.area == pytest.approx(np.pi * (502**2 - 298**2), rel=1e-3)
    with pytest.raises(FrameError, match="empty"):
        RingMask(centre=(5000, 900), inner_radius=300, outer_radius=500).find(end_face.pixels)


def test_trained_range_round_trips_through_json(end_face):
    adapter = TypeAdapter(Mask)
    mask = adapter.validate_json(adapter.dump_json(RingMask().fit_expected_range([RingMask().find(end_face.pixels)])))
    assert mask.find(generate_frame("end_face", 1).pixels).ring.outer_radius == pytest.approx(930, abs=5)
    with pytest.raises(FrameError, match=r"inner radius is 63\d px, but the training frames had 70\d"):
        mask.find(cv2.resize(end_face.pixels, None, fx=0.9, fy=0.9))
    with pytest.raises(FrameError, match="area is"):
        mask.find(end_face.pixels[:, :1600])


def test_concurrent_find_matches_serial_results(end_face):
    mask = RingMask()
    frames = [end_face.pixels[:, shift:] for shift in range(0, 160, 20)]
    with ThreadPoolExecutor(8) as pool:
        assert [region.ring for region in pool.map(mask.find, frames)] == [mask.find(frame).ring for frame in frames]


@pytest.mark.slow
def test_single_definition_fits_all_cast_impellers(shared_data):
    mask = RingMask(inner_radius=135, outer_radius=212)
    rings = [mask.find(read_frame(path)).ring for path in find_frames([shared_data / "rings"])]
    # The parts are of one design at several scales, and the first groove lies at about 0.64 of the silhouette.
    ratios = np.array([ring.inner_radius / ring.outer_radius for ring in rings])
    assert ratios.max() < 0.68
    assert (ratios > 0.61).mean() >= 0.98


def compute_uncovered_fraction(region, expected):
    height, width = expected.shape
    return np.count_nonzero(expected & ~region.rasterize_window((0, 0, width, height))) / np.count_nonzero(expected)


@pytest.mark.parametrize("approximate_inner_radius", [None, 146, 152])
def test_region_covers_both_groove_walls(approximate_inner_radius):
    frame = np.full((512, 512), 40, np.uint8)
    for radius, grey_level in ((230, 190), (152, 30), (143, 190), (120, 20)):
        frame = draw_circle(frame, (256, 256), radius, grey_level)
    mask = RingMask(inner_radius=approximate_inner_radius, outer_radius=approximate_inner_radius and 230)
    expected = draw_circle(draw_circle(np.zeros_like(frame), (256, 256), 229, 1), (256, 256), 144, 0) > 0
    for debris_centre in ((256, 400), (110, 256), (480, 256)):
        assert compute_uncovered_fraction(mask.find(draw_circle(frame, debris_centre, 25, 30)), expected) == 0


def test_region_covers_two_equally_scored_rings():
    frame = np.full((700, 800), 30, np.uint8)
    expected = np.zeros_like(frame)
    for radius, grey_level in ((296, 180), (240, 30), (200, 180), (100, 30)):
        frame = draw_circle(frame, (400, 350), radius, grey_level)
        expected = draw_circle(expected, (400, 350), radius, grey_level)
    assert compute_uncovered_fraction(RingMask().find(frame), expected == 180) == 0


@pytest.mark.parametrize("depth", [6, 9, 12])
def test_region_includes_long_shallow_break(end_face, depth):
    centre, inner, outer = end_face.ring
    axes = (round(outer - depth + 15),) * 2
    frame = cv2.ellipse(end_face.pixels.copy(), np.rint(centre).astype(int).tolist(), axes, 0, 0, 85, 30, 30)
    expected = draw_circle(draw_circle(np.zeros_like(frame), centre, outer - 1, 1), centre, inner + 1, 0) > 0
    assert compute_uncovered_fraction(load_mask("end_face").find(frame), expected) < 0.0005


@pytest.mark.parametrize("radii", [{}, {"inner_radius": 135, "outer_radius": 212}])
@pytest.mark.slow
def test_region_covers_impeller_faces_with_debris(shared_data, radii):
    mask = RingMask(**radii)
    for path in find_frames([shared_data / "rings"])[::4]:
        frame = read_frame(path)
        region = mask.find(frame)
        (x, y), inner, outer = region.ring
        # The face proper begins at the groove's outer wall. The erosion removes the shadow beyond its outer edge.
        face_pixels = draw_circle(region.rasterize_window((0, 0, 512, 512)).view(np.uint8), (x, y), 0.67 * outer, 0)
        expected = cv2.erode(face_pixels, np.ones((13, 13), np.uint8)) > 0
        damaged = draw_circle(draw_circle(frame, (x + inner, y), 25, (20,) * 3), (x, y - outer), 25, (240,) * 3)
        assert compute_uncovered_fraction(mask.find(damaged), expected) < 0.002
        assert mask.fit_expected_range([region]).find(damaged).area < 1.25 * region.area


def test_trained_range_is_extrapolated_by_half_its_width(end_face):
    mask = RingMask(trained_on={"outer_radius": (1000, 1060)})
    assert mask.find(end_face.pixels).ring.outer_radius == pytest.approx(930, abs=5)
    with pytest.raises(FrameError, match="outer radius"):
        RingMask(trained_on={"outer_radius": (1000, 1010)}).find(end_face.pixels)
