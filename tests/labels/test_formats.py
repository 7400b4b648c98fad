"""Pascal VOC, CVAT, YOLO and mask images."""

import cv2
import numpy as np
import pytest
from label_files import (
    create_labelme_shape,
    get_boxes_by_frame,
    get_defect_pixels,
    write_file,
    write_labelme_file,
    write_noise_image,
)
from PIL import Image

from tbm.errors import TbmError
from tbm.labels import files, load_dataset, scan_dataset

VOC_OBJECT_TEMPLATE = (
    "<object><name>{}</name><bndbox><xmin>10</xmin><ymin>10</ymin><xmax>20</xmax><ymax>30</ymax></bndbox></object>"
)
YOLO_BOX = "0.15 0.25 0.1 0.25"
BOX = (10, 10, 20, 30)


def test_voc_reader_uses_declared_encoding_and_image_sets(tmp_path):
    for name in "ab":
        write_noise_image(tmp_path / f"JPEGImages/{name}.jpg")
    text = f"<annotation><size><width>0</width></size>{VOC_OBJECT_TEMPLATE.format('Lunker ü')}</annotation>"
    write_file(tmp_path / "Annotations/a.xml", ('<?xml version="1.0" encoding="ISO-8859-1"?>' + text).encode("latin-1"))
    write_file(tmp_path / "Annotations/b.xml", text.encode("utf-16"))
    write_file(tmp_path / "ImageSets/Main/train.txt", "a\r\n")
    write_file(tmp_path / "ImageSets/Main/test.txt", "b\r\n")
    dataset = load_dataset(tmp_path)
    assert list(get_boxes_by_frame(dataset).values()) == [[("Lunker ü", *BOX)]] * 2
    assert [frame.split for frame in dataset.frames] == ["train", "test"]


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        (
            '<!DOCTYPE a [<!ENTITY e "pore">]><annotation>' + VOC_OBJECT_TEMPLATE.format("&e;") + "</annotation>",
            "XML entities",
        ),
        ("<annotation>" + "<a>" * 200, "nested too deeply"),
        ("<annotation><object>", "not valid XML"),
        ("<annotation><object><name>pore</name></object></annotation>", "object 1: 'bndbox/xmin' is missing"),
        ('<annotations><track label="pore"/></annotations>', "CVAT for images"),
        ('<annotations><image name="a.png"><cuboid label="x"/></image></annotations>', "<cuboid> element is not"),
    ],
    ids=range(6),
)
def test_invalid_xml_is_reported_and_frame_is_excluded(tmp_path, text, expected_message):
    write_noise_image(tmp_path / "a.png")
    write_file(tmp_path / "labels.xml", text)
    with pytest.raises(TbmError, match=rf"labels\.xml: .*{expected_message}"):
        load_dataset(tmp_path)
    assert scan_dataset(tmp_path).frames == ()


def test_load_rejects_file_over_size_limit(tmp_path):
    write_noise_image(tmp_path / "a.png")
    with (tmp_path / "a.json").open("wb") as file:
        file.truncate(files.MAX_FILE_MIB * 2**20 + 1)
    with pytest.raises(TbmError, match=r"a\.json: larger than the 512 MiB"):
        load_dataset(tmp_path)


def test_cvat_reader_loads_all_shape_types(tmp_path):
    for name in "abc":
        write_noise_image(tmp_path / f"images/{name}.png")
    write_file(
        tmp_path / "annotations.xml",
        """<annotations><meta><task><labels><label><name>unused</name></label></labels></task></meta>
        <image name="a.png" subset="Validation" width="100" height="80">
          <box label="x" xtl="10" ytl="10" xbr="20" ybr="30"/>
          <box label="x" xtl="30" ytl="38" xbr="70" ybr="42" rotation="45"/>
          <polyline label="x" points="10,10;10,70;90,70"/>
          <ellipse label="x" cx="50" cy="40" rx="20" ry="5" rotation="90"/>
          <mask label="x" rle="1, 2, 2, 1" left="7" top="9" width="3" height="2"/>
          <polygon label="x" points="0,0;4,0;4,4;0,4" group_id="1"/><points label="x" points="50,50" group_id="1"/>
        </image>
        <image name="b.png"/><image name="c.png"><tag label="cracked"/></image></annotations>""",
    )
    dataset = load_dataset(tmp_path)
    frame, clean_frame = dataset.frames
    assert (frame.split, clean_frame.name, len(clean_frame.labels)) == ("val", "images/b.png", 0)
    np.testing.assert_allclose(frame.xyxy[[0, 3, 5]], [BOX, [45, 20, 55, 60], [0, 0, 55, 55]], atol=1e-4)
    assert (get_defect_pixels(frame, 1)[50, 60], get_defect_pixels(frame, 1)[30, 60]) == (True, False)
    assert (get_defect_pixels(frame, 2)[40, 10], get_defect_pixels(frame, 2)[50, 40]) == (True, False)
    assert np.argwhere(get_defect_pixels(frame, 4)).tolist() == [[9, 8], [9, 9], [10, 9]]
    assert [finding.cases for finding in dataset.findings] == [("images/c.png (cracked)",), ("unused",)]


@pytest.mark.parametrize(
    ("name", "content", "label"),
    [
        ("data.yaml", "names: [pore, no]\ndownload: raise SystemExit", "no"),
        ("data.yaml", "names:\n  0: pore\n  1: !!python/name:os.getcwd '010'", "010"),
        ("labels/classes.txt", "\ufeffpore\r\n砂眼 \r\n\r\n", "砂眼"),
        ("obj.names", "pore\nsand hole", "sand hole"),
        ("README.txt", "Größe".encode("cp1252"), "1"),
    ],
)
def test_yolo_reader_loads_boxes_polygons_and_class_lists(tmp_path, name, content, label):
    write_noise_image(tmp_path / "images/a.png")
    write_noise_image(tmp_path / "images/b.png")
    write_file(tmp_path / name, content)
    write_file(tmp_path / "labels/a.txt", f"\ufeff1 {YOLO_BOX}\r\n\r\n1\t0 0 0.5 0 0.5 0.5 0 0.5\r\n")
    write_file(tmp_path / "labels/b.txt", "")
    dataset = load_dataset(tmp_path)
    assert get_boxes_by_frame(dataset) == {"images/a.png": [(label, *BOX), (label, 0, 0, 50, 40)], "images/b.png": []}
    assert [None if outline is None else outline.sum() for outline in dataset.frames[0].truth().outlines] == [
        None,
        2000,
    ]


def test_yolo_splits_follow_data_yaml(tmp_path):
    for lot in ("march", "april", "may"):
        write_noise_image(tmp_path / lot / "images/1.png")
        write_file(tmp_path / lot / "labels/1.txt", f"0 {YOLO_BOX}")
    write_file(tmp_path / "late.txt", "./may/images/1.png\n")
    write_file(
        tmp_path / "data.yaml", "names: [pore]\ntrain: ../march/images\nval: [D:\\set\\april\\images]\ntest: late.txt"
    )
    splits = {frame.name[:3]: frame.split for frame in load_dataset(tmp_path / "data.yaml").frames}
    assert splits == {"mar": "train", "apr": "val", "may": "test"}


@pytest.mark.parametrize(
    ("name", "content", "expected_message"),
    [
        ("a.txt", f"0 {YOLO_BOX} 0.93", "line 1: .* got 6 fields"),
        ("a.txt", "0 15 20 10 20", "are these pixels"),
        ("a.txt", "0 0,15 0,25 0,1 0,25", "line 1: .*'0,15'"),
        ("a.txt", f"\n2 {YOLO_BOX}", "line 2: class 2 is not in the list"),
        ("a.txt", f"0 {YOLO_BOX}".encode("utf-16-le"), "not UTF-8"),
        ("classes.txt", "pore\n\nwear", "line 2 is empty"),
        ("data.yaml", "names: [wear, pore]", "list different classes"),
        ("data.yaml", "names: [wear", "not valid YAML"),
        ("data.yaml", "a: &a [x, x]\nnames: [*a]", "expected a class name"),
    ],
)
def test_yolo_reader_rejects_invalid_files(tmp_path, name, content, expected_message):
    write_noise_image(tmp_path / "a.png")
    for path, text in {"a.txt": f"0 {YOLO_BOX}", "classes.txt": "pore\nwear", name: content}.items():
        write_file(tmp_path / path, text)
    with pytest.raises(TbmError, match=expected_message):
        load_dataset(tmp_path)


def create_mask(box_value=255, line_value=0):
    pixels = np.zeros((80, 100, *np.shape(box_value)), np.uint8)
    pixels[10:30, 10:20] = box_value
    pixels[50:51, 40:90] = line_value
    return pixels


@pytest.mark.parametrize(
    ("frame", "label", "pixels", "name"),
    [
        ("crack/Imgs/1.jpg", "crack/Imgs/1.png", create_mask(), "crack"),
        ("crack/1.png", "crack/1_mask.png", create_mask(1), "crack"),
        ("images/1.png", "masks/1.bmp", create_mask((255, 255, 255)), "defect"),
        ("test/crack/1.png", "ground_truth/crack/1_mask.png", cv2.GaussianBlur(create_mask(), (5, 5), 0), "crack"),
        ("images/1.png", "masks/1.jpg", create_mask(), "defect"),
    ],
    ids=["beside", "ones", "rgb", "soft", "jpeg"],
)
def test_binary_mask_class_is_directory_name(tmp_path, frame, label, pixels, name):
    write_noise_image(tmp_path / frame)
    write_file(tmp_path / label, pixels)
    dataset = load_dataset(tmp_path)
    assert get_boxes_by_frame(dataset) == {frame: [(name, *BOX)]}
    assert get_defect_pixels(dataset.frames[0]).sum() == pytest.approx(200, abs=4)


def test_masks_in_several_class_directories_are_merged(tmp_path):
    write_noise_image(tmp_path / "images/1.png")
    write_file(tmp_path / "masks/pore/1.png", create_mask())
    write_file(tmp_path / "masks/scratch/1.png", create_mask(0, 255))
    assert get_boxes_by_frame(load_dataset(tmp_path)) == {"images/1.png": [("pore", *BOX), ("scratch", 40, 50, 90, 51)]}


@pytest.mark.parametrize(
    ("name", "content", "classes"),
    [
        ("notes.md", "", ["1", "2"]),
        ("classes.txt", "pore\nscratch", ["pore", "scratch"]),
        ("class_names.txt", "_background_\npore\nscratch", ["pore", "scratch"]),
        ("labelmap.txt", "# label:color_rgb\nbackground:0,0,0::\nscratch:0,9,0::\npore:0,0,9::", ["pore", "scratch"]),
    ],
)
def test_indexed_mask_classes_follow_class_list(tmp_path, name, content, classes):
    write_noise_image(tmp_path / "images/1.png")
    write_file(tmp_path / name, content)
    (tmp_path / "masks").mkdir()
    indexed = Image.fromarray(create_mask(1, 2))
    indexed.putpalette([0, 0, 0, 0, 0, 9, 0, 9, 0])
    indexed.save(tmp_path / "masks/1.png")
    expected = {"images/1.png": [(classes[0], *BOX), (classes[1], 40, 50, 90, 51)]}
    assert get_boxes_by_frame(load_dataset(tmp_path)) == expected
    write_file(
        tmp_path / "masks/1.png", create_mask((0, 0, 9), (0, 9, 0)) if name == "labelmap.txt" else create_mask(1, 2)
    )
    assert get_boxes_by_frame(load_dataset(tmp_path)) == expected


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        (b"\x89PNG\r\n", "not a readable image"),
        (255 - create_mask(), "must be black"),
        (create_mask()[:40], "says 100x40"),
    ],
    ids=["cut short", "inverted", "resized"],
)
def test_mask_reader_rejects_invalid_mask(tmp_path, content, expected_message):
    write_noise_image(tmp_path / "images/1.png")
    write_file(tmp_path / "masks/1.png", content)
    with pytest.raises(TbmError, match=expected_message):
        load_dataset(tmp_path)


def test_masks_next_to_other_labels_are_ambiguous_and_not_frames(tmp_path):
    for name in "ab":
        write_noise_image(tmp_path / f"{name}.png")
        write_file(tmp_path / f"masks/{name}.png", create_mask())
    write_labelme_file(tmp_path / "a.json", create_labelme_shape())
    with pytest.raises(TbmError, match=r"format option to labelme or masks"):
        load_dataset(tmp_path)
    assert get_boxes_by_frame(load_dataset(tmp_path, "labelme")) == {
        "a.png": [("pore", *BOX)],
        "b.png": [("defect", *BOX)],
    }


def test_image_with_mask_suffix_and_photo_content_is_a_frame(tmp_path):
    write_noise_image(tmp_path / "a.png")
    write_noise_image(tmp_path / "a_label.png")
    write_labelme_file(tmp_path / "a.json", create_labelme_shape())
    assert list(get_boxes_by_frame(load_dataset(tmp_path))) == ["a.png", "a_label.png"]
