from types import SimpleNamespace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tbm.report.overlay import GREEN, draw_enlarged, draw_overlay, get_class_colour, render_heat_map
from tbm.structures.defects import Defects


def get_colour_bounds(image, colour):
    rows, columns = np.nonzero(np.abs(image.astype(int) - colour).sum(axis=2) < 90)
    return columns.min(), rows.min(), columns.max(), rows.max()


def test_overlay_draws_minimum_size_marker_for_4_px_defect():
    frame = np.full((2048, 2448), 128, np.uint8)
    image = draw_overlay(frame, Defects([[1222, 510, 1226, 514]], [0.9], [1]), longest_side=612)
    assert image.shape == (512, 612, 3)
    assert get_colour_bounds(image, get_class_colour(1)) == (296, 118, 316, 138)
    assert image[128, 306].tolist() == [128, 128, 128]


def test_overlay_scales_mask_contour():
    region = SimpleNamespace(find_contours=lambda: [np.array([[40, 40], [360, 40], [360, 160], [40, 160]])])
    image = draw_overlay(np.zeros((200, 400), np.uint8), region=region, longest_side=200)
    assert get_colour_bounds(image, GREEN) == (20, 20, 180, 80)


def test_crop_outline_does_not_occlude_defect():
    frame = np.full((300, 300), 200, np.uint8)
    frame[100:104, 100:104] = 0
    pore = Defects([[100, 100, 104, 104]], [0.9], [0], [np.ones((4, 4), bool)])
    image = draw_enlarged(frame, pore.xyxy[0], pore)
    assert image.shape == (192, 192, 3)
    assert image[91:101, 91:101].max() < 40
    assert get_colour_bounds(image, get_class_colour(0)) == (85, 85, 106, 106)


@given(st.integers(1, 3000), st.integers(1, 120), st.lists(st.floats(0, 1), min_size=4, max_size=4), st.booleans())
def test_drawing_accepts_any_box_and_does_not_modify_frame(width, height, box_fractions, has_outline):
    frame = np.full((height, width, 3), 90, np.uint8)
    box = np.sort(np.reshape(box_fractions, (2, 2)), axis=0) * (width, height)
    defects = Defects([box.ravel()], [1], [0], [np.eye(5, dtype=bool) if has_outline else None])
    assert max(draw_enlarged(frame, defects.xyxy[0], defects, defects).shape[:2]) == 192
    assert max(draw_overlay(frame, defects, numbers={0: 1}).shape[:2]) == min(1024, max(width, height))
    assert (frame == 90).all()


def test_heat_map_is_transparent_below_half_threshold_and_yellow_at_threshold():
    heat_map = render_heat_map(np.array([[0, 0.2, 0.4, 1]], np.float32), threshold=0.4)
    assert (heat_map.dtype, heat_map[0, :, 3].tolist()) == (np.uint8, [0, 0, 110, 170])
    assert heat_map[0, 2:, :3].tolist() == [[255, 214, 0], [255, 40, 20]]
