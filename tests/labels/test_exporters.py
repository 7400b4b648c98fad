"""Conventions of CVAT, LabelMe, X-AnyLabeling, Label Studio and Ultralytics exports."""

import base64

import numpy as np
import pytest
from label_files import (
    create_labelme_shape,
    get_boxes_by_frame,
    get_defect_pixels,
    write_coco_file,
    write_file,
    write_labelme_file,
    write_noise_image,
)

from tbm.errors import TbmError
from tbm.imaging.io import encode_image
from tbm.labels import load_dataset

YOLO_LINE = "0 0.15 0.25 0.1 0.25"
PORE = ("pore", 10, 10, 20, 30)
VOC_BOX = "<name>pore</name><bndbox><xmin>10</xmin><ymin>10</ymin><xmax>20</xmax><ymax>30</ymax></bndbox>"


@pytest.fixture
def root(tmp_path):
    write_noise_image(tmp_path / "a.png")
    return tmp_path


def load_boxes(path):
    return get_boxes_by_frame(load_dataset(path))


def test_cvat_rotation_attribute_is_applied_in_coco_and_voc(root):
    write_coco_file(root / "coco.json", ["a.png"], [{"bbox": [10, 10, 10, 20], "attributes": {"rotation": 90}}])
    assert load_boxes(root) == {"a.png": [("pore", 5, 15, 25, 25)]}
    (root / "coco.json").unlink()
    rotation = "<attributes><attribute><name>rotation</name><value>90.0</value></attribute></attributes>"
    write_file(root / "a.xml", f"<annotation><object>{VOC_BOX}{rotation}</object></annotation>")
    assert load_boxes(root) == {"a.png": [("pore", 5, 15, 25, 25)]}


@pytest.mark.parametrize(("z_order", "expected_area"), [(1, 1200), (-1, 1600)])
def test_background_shape_erases_only_shapes_below_it(root, z_order, expected_area):
    write_file(
        root / "annotations.xml",
        f"""<annotations><image name="a.png"><polygon label="wear" points="10,10;50,10;50,50;10,50"/>
        <box label="background" xtl="20" ytl="20" xbr="40" ybr="40" z_order="{z_order}"/></image></annotations>""",
    )
    dataset = load_dataset(root)
    assert (dataset.classes, get_defect_pixels(dataset.frames[0]).sum()) == (("wear",), expected_area)


def test_labelme_reader_rounds_mask_origin_and_reads_x_anylabeling_shapes(root):
    mask = base64.b64encode(encode_image(np.ones((4, 4), np.uint8), ".png")).decode()
    corners = [[10, 10], [20, 10], [20, 30], [10, 30]]
    write_labelme_file(
        root / "a.json",
        create_labelme_shape("mask", [[10.7, 20.7], [13.7, 23.7]], mask=mask),
        create_labelme_shape("quadrilateral", corners),
        create_labelme_shape("cuboid", corners + np.add(corners, 5).tolist()),
    )
    assert load_boxes(root) == {"a.png": [("pore", 11, 21, 15, 25), PORE, ("pore", 10, 10, 25, 35)]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.json", {"shapes": [], "flags": {"defective": True}}),
        ("b.json", {"shapes": [create_labelme_shape(label="__ignore__")]}),
        ("b.json", {"shapes": [create_labelme_shape(points=[])]}),
        ("b.xml", ""),
        ("b.xml", "<annotation><filename>b.png</filename><segmented>1</segmented></annotation>"),
        ("b.txt", "0 0 0 0 0"),
    ],
    ids=["flag", "ignore region", "no points", "zero bytes", "missing VOC mask", "empty box"],
)
def test_frame_without_defect_geometry_is_excluded_instead_of_clean(root, name, content):
    write_labelme_file(root / "a.json", create_labelme_shape(), flags={"checked": True})
    write_noise_image(root / "b.png")
    write_file(root / name, content)
    dataset = load_dataset(root)
    assert get_boxes_by_frame(dataset) == {"a.png": [PORE]}
    assert "b.png" in dataset.notices[-1]


@pytest.mark.parametrize("geometry", [{}, {"bbox": []}, {"bbox": [0, 0, 0, 0], "segmentation": []}])
def test_coco_annotation_without_geometry_is_no_defect(root, geometry):
    write_noise_image(root / "b.png")
    annotations = [{"bbox": [10, 10, 10, 20]}, geometry, {"image_id": 1, **geometry}]
    write_coco_file(root / "coco.json", ["a.png", "b.png"], annotations)
    assert load_boxes(root) == {"a.png": [PORE]}


def test_zero_byte_export_does_not_make_frames_clean(root):
    write_labelme_file(root / "a.json", create_labelme_shape())
    write_noise_image(root / "lot2/b.png")
    write_file(root / "lot2/coco.json", "")
    with pytest.raises(TbmError, match=r"coco\.json: it is empty"):
        load_dataset(root)


def test_coco_reader_rejects_rle_of_another_size(root):
    write_coco_file(root / "coco.json", ["a.png"], [{"segmentation": {"size": [40, 50], "counts": [5, 4, 1991]}}])
    with pytest.raises(TbmError, match="RLE's size is 50x40, but its image's is 100x80"):
        load_dataset(root)


@pytest.mark.parametrize(
    ("extra_fields", "yaml_text"),
    [("3", ""), ("0.1 0.2 2.000000 0 0 0", ""), ("0.1 0.2 0.9 0.9", "kpt_shape: [2, 2]")],
    ids=["track id", "visibility flags", "kpt_shape"],
)
def test_yolo_reader_drops_track_ids_and_keypoints(root, extra_fields, yaml_text):
    write_file(root / "a.txt", f"{YOLO_LINE} {extra_fields}")
    write_file(root / "data.yaml", f"names: [pore]\n{yaml_text}")
    assert load_boxes(root) == {"a.png": [PORE]}


@pytest.mark.parametrize(
    ("yaml_name", "keys"),
    [
        ("liners.yaml", "path: datasets/liners\ntrain: images/train"),
        ("liners.yaml", "path: liners\ntrain: images/train"),
        ("liners.yaml", "path: D:\\old\\datasets\\liners\ntrain: images\\train"),
        ("liners.yaml", "train: datasets/liners/images/train"),
        ("project/data.yaml", "path: ../datasets/liners\ntrain: images/train"),
        ("project/data.yaml", "train: ../datasets/liners/images/train"),
    ],
)
def test_data_yaml_selects_exactly_its_images(tmp_path, yaml_name, keys):
    for name, line in {"liners": YOLO_LINE, "pistons": "7 0.5 0.5 0.1 0.1"}.items():
        write_noise_image(tmp_path / f"datasets/{name}/images/train/{name}.png")
        write_file(tmp_path / f"datasets/{name}/labels/train/{name}.txt", line)
    write_noise_image(tmp_path / "datasets/liners/runs/train/batch0.jpg")
    dataset = load_dataset(write_file(tmp_path / yaml_name, f"names: [pore]\n{keys}"))
    assert list(get_boxes_by_frame(dataset).values()) == [[PORE]]


def test_data_yaml_without_matching_images_raises(root):
    write_file(root / "a.txt", YOLO_LINE)
    with pytest.raises(TbmError, match=r"data\.yaml: no image in images/train"):
        load_dataset(write_file(root / "data.yaml", "path: missing\ntrain: images/train\nnames: [pore]"))


def test_label_studio_yolo_export_loads_with_original_image_names(root):
    write_file(root / "labels/1a2b3c4d-a.txt", YOLO_LINE)
    write_file(root / "classes.txt", "pore")
    write_file(root / "notes.json", {"categories": [{"id": 0, "name": "pore"}], "info": {}})
    assert load_boxes(root) == {"a.png": [PORE]}


def create_task(url, *values, **annotation_fields):
    results = [{"original_width": 100, "original_height": 80, "value": value} for value in values]
    return {"data": {"image": url}, "annotations": [{"result": results, **annotation_fields}]}


def encode_brush_runs(*runs):
    """Encodes (pixel count, value) `runs` as Label Studio does, with 16-bit length fields."""
    bits = f"{4 * 8000:032b}{7:05b}" + "1111" * 4
    bits += "".join(f"100{4 * pixel_count - 1:016b}{value:08b}" for pixel_count, value in runs)
    return np.packbits(list(map(int, bits))).tolist()


def test_label_studio_reader_loads_all_region_types_and_excludes_unreviewed_tasks(root):
    for name in ("clean part", "skipped", "choice", "new"):
        write_noise_image(root / f"{name}.png")
    box = {"x": 10, "y": 12.5, "width": 10, "height": 25, "rectanglelabels": ["pore"]}
    tasks = [
        create_task(
            "/data/upload/1/0a1b2c3d-a.png",
            box,
            box | {"x": 30, "rotation": 90},
            {"points": [[10, 12.5], [20, 12.5], [20, 37.5]], "polygonlabels": ["pore"]},
            {"x": 15, "y": 25, "radiusX": 5, "radiusY": 12.5, "ellipselabels": ["pore"]},
            {"x": 50, "y": 50, "width": 0.3, "keypointlabels": ["pore"]},
            {"rle": encode_brush_runs((205, 0), (3, 255), (7792, 0)), "brushlabels": ["wear"]},
        ),
        create_task("/data/local-files/?d=lot/clean%20part.png"),
        create_task("skipped.png", was_cancelled=True),
        create_task("choice.png", {"choices": ["cracked"]}),
        {"data": {"image": "new.png"}, "annotations": []},
    ]
    write_file(root / "project-1.json", tasks)
    assert load_boxes(root) == {
        "a.png": [PORE, ("pore", 10, 10, 30, 20), PORE, PORE, ("pore", 45, 35, 55, 45), ("wear", 5, 2, 8, 3)],
        "clean part.png": [],
    }


def test_voc_export_merges_boxes_with_masks_and_skips_visualizations(tmp_path):
    mask = np.zeros((80, 100, 3), np.uint8)
    mask[50:60, 50:60] = (250, 50, 83)
    write_noise_image(tmp_path / "JPEGImages/a.jpg")
    write_noise_image(tmp_path / "SegmentationClassVisualization/a.jpg")
    write_file(tmp_path / "SegmentationClass/a.png", mask)
    write_file(tmp_path / "SegmentationObject/a.png", mask)
    write_file(tmp_path / "labelmap.txt", "background:0,0,0::\npore:250,50,83::")
    write_file(tmp_path / "Annotations/a.xml", f"<annotation><object>{VOC_BOX}</object></annotation>")
    assert load_boxes(tmp_path) == {"JPEGImages/a.jpg": [PORE, ("pore", 50, 50, 60, 60)]}


def test_mixed_formats_load_as_one_dataset_with_each_clean_frame_convention(tmp_path):
    for name in ("old/images/a", "old/images/clean", "corrections/b", "bought/c", "bought/unlisted"):
        write_noise_image(tmp_path / f"{name}.png")
    write_file(tmp_path / "old/labels/a.txt", YOLO_LINE)
    write_file(tmp_path / "old/classes.txt", "pore")
    write_labelme_file(tmp_path / "corrections/b.json", create_labelme_shape())
    write_coco_file(tmp_path / "bought/coco.json", ["c.png"], [{"bbox": [10, 10, 10, 20]}])
    expected = {
        "old/images/a.png": [PORE],
        "old/images/clean.png": [],
        "corrections/b.png": [PORE],
        "bought/c.png": [PORE],
    }
    assert load_boxes(tmp_path) == get_boxes_by_frame(load_dataset(tmp_path, "yolo")) == expected


def test_format_option_resolves_conflict_and_keeps_other_frames(root, tbm_command):
    write_noise_image(root / "b.png")
    write_file(root / "classes.txt", "pore")
    write_file(root / "a.txt", YOLO_LINE)
    write_file(root / "b.txt", YOLO_LINE)
    write_labelme_file(root / "a.json", create_labelme_shape())
    assert load_boxes(root) == {"a.png": [PORE], "b.png": [PORE]}
    write_labelme_file(root / "a.json")
    assert "--format labelme or --format yolo" in tbm_command("convert", root, "--out", root / "out")[1]
    assert get_boxes_by_frame(load_dataset(root, "labelme")) == {"a.png": [], "b.png": [PORE]}
