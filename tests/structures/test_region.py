import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from tbm.masking import RingMask
from tbm.masking.ellipse import Ellipse
from tbm.structures.defects import Defects
from tbm.structures.region import Region

BITMAPS = arrays(bool, st.tuples(st.integers(1, 12), st.integers(1, 12)))


@given(BITMAPS, st.integers(-5, 14), st.integers(-5, 14), st.integers(1, 15), st.integers(1, 15))
def test_rasterize_window_matches_source_bitmap(pixels, x, y, width, height):
    region = Region.from_pixels(pixels)
    box = (x, y, x + width, y + height)
    expected = np.pad(pixels, 30)[30 + y : 30 + y + height, 30 + x : 30 + x + width]
    assert np.array_equal(region.rasterize_window(box), expected)
    assert region.intersects_box(box) == expected.any()
    assert region.area == pixels.sum()


@given(st.floats(-10, 50), st.floats(-10, 50), st.floats(3, 30), st.floats(3, 30), st.floats(-2, 2))
def test_ellipse_region_contains_pixels_with_centres_inside(x, y, a, b, shear):
    ellipse = Ellipse(np.array([x, y]), np.array([[a, shear], [shear, b]]))
    pixels = Region.from_crossings(np.column_stack(ellipse.compute_row_crossings(40)), 45).rasterize_window(
        (0, 0, 45, 40)
    )
    pixel_centres = np.dstack(np.meshgrid(np.arange(45), np.arange(40))) + 0.5
    distance = np.linalg.norm((pixel_centres - (x, y)) @ np.linalg.inv(ellipse.axes).T, axis=2)
    assert pixels[distance < 0.9999].all()
    assert not pixels[distance > 1.0001].any()


def test_intersects_defects_uses_outline_or_box():
    region = Region.from_pixels(np.pad(np.ones((4, 4), bool), (0, 16)))
    disjoint_outline = np.eye(10, dtype=bool)[::-1]
    intersecting_outline = np.eye(10, dtype=bool)
    boxes = [[0, 0, 10, 10]] * 3 + [[3.5, 3.5, 8, 8], [4, 0, 8, 8]]
    defects = Defects(boxes, [1] * 5, [0] * 5, [disjoint_outline, intersecting_outline, None, None, None])
    assert region.intersects_defects(defects).tolist() == [False, True, True, True, False]
    assert len(Defects()[region.intersects_defects(Defects())]) == 0


def test_ring_contours_lie_on_ring_radii():
    frame = cv2.circle(np.full((200, 240), 90, np.uint8), (120, 100), 30, 200, -1)
    region = RingMask(centre=(120, 100), inner_radius=50, outer_radius=80, allowance=0).find(frame)
    radii = sorted((np.hypot(*(contour + 0.5 - (120, 100)).T) for contour in region.find_contours()), key=np.mean)
    assert len(radii) == 2
    assert np.abs(radii[0] - 50).max() < 1.1
    assert np.abs(radii[1] - 80).max() < 1.1
