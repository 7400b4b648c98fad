import base64
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from label_files import (
    create_labelme_shape,
    get_boxes_by_frame,
    get_defect_pixels,
    write_file,
    write_labelme_file,
    write_noise_image,
)
from PIL import Image
from scipy.ndimage import binary_fill_holes

from tbm.errors import TbmError
from tbm.imaging.io import encode_image, read_frame
from tbm.labels import load_dataset
from tbm.labels.export.labelme import write_labelme
from tbm.structures.defects import Defects


def load_frame_with_shapes(directory, *shapes, wh=(100, 80)):
    write_noise_image(directory / "a.png", wh)
    write_labelme_file(directory / "a.json", *shapes)
    return load_dataset(directory).frames[0]


@pytest.mark.parametrize(
    ("shape_record", "xyxy", "area"),
    [
        (create_labelme_shape("polygon", [[10, 10], [30, 10], [30, 20], [10, 20]]), [10, 10, 30, 20], 200),
        (create_labelme_shape(None, [[10, 10], [50, 10], [10, 50]]), [10, 10, 50, 50], 800),
        (create_labelme_shape("circle", [[50, 50], [60, 50]]), [40, 40, 60, 60], 314),
        (create_labelme_shape("line", [[10, 40], [90, 40]]), [5, 35, 95, 45], 879),
        (create_labelme_shape("point", [[50, 50]]), [45, 45, 55, 55], 79),
        (create_labelme_shape("oriented_rectangle", [[50, 10], [70, 30], [50, 50], [30, 30]]), [30, 10, 70, 50], 800),
        (create_labelme_shape("polygon", [[-20, 10], [30, 10], [30, 20], [-20, 20]]), [0, 10, 30, 20], 300),
        (create_labelme_shape("polygon", [[10, 20], [50, 20], [90, 20]]), [10, 20, 90, 21], 80),
    ],
    ids=["polygon", "no type", "circle", "line", "point", "turned", "over the edge", "flat"],
)
def test_labelme_shape_has_expected_box_and_area(tmp_path, shape_record, xyxy, area):
    frame = load_frame_with_shapes(tmp_path, shape_record)
    np.testing.assert_allclose(frame.xyxy, [xyxy], atol=1e-4)
    assert get_defect_pixels(frame).sum() == pytest.approx(area, rel=0.06)


def test_rectangle_with_reversed_corners_loads_as_box(tmp_path):
    ground_truth = load_frame_with_shapes(tmp_path, create_labelme_shape("rectangle", [[30, 5], [10, 20]])).truth()
    assert (ground_truth.xyxy.tolist(), ground_truth.outlines) == ([[10, 5, 30, 20]], (None,))


def test_linestrip_is_rasterized_as_open_polyline(tmp_path):
    pixels = get_defect_pixels(
        load_frame_with_shapes(tmp_path, create_labelme_shape("linestrip", [[10, 10], [10, 70], [90, 70]]))
    )
    assert np.flatnonzero(pixels[40]).tolist() == list(range(5, 15))
    assert np.flatnonzero(pixels[:, 50]).tolist() == list(range(65, 75))


def test_self_intersecting_polygon_keeps_area_in_both_windows(tmp_path):
    ground_truth = load_frame_with_shapes(
        tmp_path, create_labelme_shape("polygon", [[10, 10], [90, 70], [90, 10], [10, 70]])
    ).truth()
    for window in [(0, 0, 50, 80), (50, 0, 100, 80)]:
        assert ground_truth.rasterize_window(0, window).sum() == pytest.approx(1200, rel=0.03)


def test_subpixel_polygon_is_rasterized_without_gaps(tmp_path):
    frame = load_frame_with_shapes(
        tmp_path, create_labelme_shape("polygon", [[10, 5], [10.2, 5], [13.2, 405], [13, 405]]), wh=(30, 420)
    )
    assert get_defect_pixels(frame)[5:405].any(axis=1).all()


def test_mask_shape_is_offset_and_clipped_to_frame(tmp_path):
    crop = np.tri(20, dtype=np.uint8)
    mask = base64.b64encode(encode_image(crop, ".png")).decode()
    expected = np.zeros((80, 100), bool)
    expected[30:50, 90:] = crop[:, :10]
    pixels = get_defect_pixels(
        load_frame_with_shapes(tmp_path, create_labelme_shape("mask", [[90.4, 30], [109.4, 49]], mask=mask))
    )
    np.testing.assert_array_equal(pixels, expected)


def test_shapes_with_same_group_and_class_are_merged(tmp_path):
    left = [[0, 0], [10, 0], [10, 10], [0, 10]]
    right = [[50, 0], [60, 0], [60, 10], [50, 10]]
    components = [create_labelme_shape("polygon", points, group_id=0) for points in (left, right)]
    frame = load_frame_with_shapes(
        tmp_path,
        *components,
        create_labelme_shape("polygon", left, "wear", group_id=0),
        create_labelme_shape("polygon", left),
    )
    assert frame.labels.tolist() == [0, 1, 0]
    assert (frame.xyxy[0].tolist(), get_defect_pixels(frame).sum()) == ([0, 0, 60, 10], 200)


def test_label_coordinates_follow_exif_orientation(tmp_path):
    stored_pixels = np.full((80, 100), 200, np.uint8)
    stored_pixels[:16, :16] = 0
    exif = Image.Exif()
    exif[274] = 6
    Image.fromarray(stored_pixels).save(tmp_path / "a.jpg", exif=exif)
    write_labelme_file(
        tmp_path / "a.json", create_labelme_shape(points=[[64, 0], [80, 16]]), imageWidth=80, imageHeight=100
    )
    frame = load_dataset(tmp_path).frames[0]
    assert read_frame(frame.path)[get_defect_pixels(frame)].max() < 10
    write_labelme_file(tmp_path / "a.json", create_labelme_shape(), imageWidth=100, imageHeight=80)
    with pytest.raises(TbmError, match=r"a\.json says 100x80 but a\.jpg is 80x100"):
        load_dataset(tmp_path)


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ('{"shapes": [', "not valid JSON"),
        ("[" * 100_000, "nested too deeply"),
        (bytes(64), "not valid JSON"),
        ('{"shapes": [{"label": "größe"}]}'.encode("cp1252"), "not UTF-8"),
        ({"imagePath": "a.png"}, "'shapes' is missing"),
        ({"shapes": [create_labelme_shape(), {"label": "pore"}]}, "shape 2: 'points' is missing"),
        ({"shapes": [create_labelme_shape("star")]}, "unknown shape type 'star'"),
        ({"shapes": [create_labelme_shape(label="")]}, "expected a class name"),
        ({"shapes": [create_labelme_shape(points=[[1, float("nan")], [2, 3]])]}, "not a number"),
        ({"shapes": [create_labelme_shape("circle", [[1, 2]])]}, "shape 1: a value is missing"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_invalid_labelme_file_is_reported(tmp_path, content, expected_message):
    write_noise_image(tmp_path / "a.png")
    write_file(tmp_path / "a.json", content)
    with pytest.raises(TbmError, match=rf"a\.json: .*{expected_message}"):
        load_dataset(tmp_path)


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=12)), st.integers(0, 88), st.integers(0, 68))
def test_write_labelme_round_trips_outlines_except_holes(tmp_path_factory, outline, x, y):
    outline[0, 0] = True
    directory = tmp_path_factory.mktemp("written")
    defects = Defects([[x, y, x + outline.shape[1], y + outline.shape[0]]], [1], [0], [outline])
    write_labelme(directory / "a.json", write_noise_image(directory / "a.png"), (100, 80), defects, ["pore"])
    (frame,) = load_dataset(directory).frames
    assert len(frame.labels) == 1
    np.testing.assert_array_equal(
        get_defect_pixels(frame), binary_fill_holes(defects.rasterize_window(0, (0, 0, 100, 80)))
    )


def test_simplify_reduces_vertices_and_preserves_thin_outlines(tmp_path):
    disc = np.hypot(*np.mgrid[-30:30, -30:30] + 0.5) < 30
    defects = Defects([[0, 0, 60, 60], [60, 0, 100, 40]], [0.9, 0.8], [0, 0], [disc, np.eye(40, dtype=bool)])
    write_labelme(
        tmp_path / "a.json", write_noise_image(tmp_path / "a.png"), (100, 80), defects, ["pore"], simplify=True
    )
    (frame,) = load_dataset(tmp_path).frames
    assert len(frame.shapes[0].polygons[0]) < 40
    assert [get_defect_pixels(frame, index).sum() for index in (0, 1)] == [pytest.approx(disc.sum(), rel=0.03), 40]


def test_write_labelme_stores_relative_unicode_path_and_does_not_overwrite(tmp_path):
    image_path = write_noise_image(tmp_path / "缸套 01" / "größe.1.BMP")
    path = tmp_path / "labels" / "größe.1.json"
    path.parent.mkdir()
    write_labelme(path, image_path, (100, 80), Defects([[1.5, 2, 9, 8]], [0.7], [0]), ["砂眼"])
    with pytest.raises(TbmError, match="never overwritten"):
        write_labelme(path, image_path, (100, 80), Defects(), [])
    assert json.loads(path.read_bytes())["imagePath"] == "../缸套 01/größe.1.BMP"
    assert get_boxes_by_frame(load_dataset(tmp_path)) == {"缸套 01/größe.1.BMP": [("砂眼", 1.5, 2, 9, 8)]}
