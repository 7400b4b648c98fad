"""Loading the public datasets in their original layout."""

import json
import shutil
from collections import defaultdict

import numpy as np
import pytest
from label_files import get_boxes_by_frame, write_file

from tbm.labels import load_dataset, scan_dataset


def read_coco_boxes(path):
    document = json.loads(path.read_bytes())
    boxes_by_image = defaultdict(list)
    names = {category["id"]: category["name"] for category in document["categories"]}
    for annotation in document["annotations"]:
        x, y, width, height = annotation["bbox"]
        boxes_by_image[annotation["image_id"]].append((names[annotation["category_id"]], x, y, x + width, y + height))
    return {image["file_name"]: boxes_by_image[image["id"]] for image in document["images"]}, document["images"]


def assert_defects_close(dataset, expected, sort_labels=list):
    loaded = {name.rpartition("/")[2]: labels for name, labels in get_boxes_by_frame(dataset).items()}
    assert loaded.keys() == expected.keys()
    for name, labels in loaded.items():
        assert sort_labels(labels) == [pytest.approx(label, abs=0.02) for label in sort_labels(expected[name])], name


@pytest.mark.parametrize("name", ["bsdata", "al_sheet", "neu_det"])
@pytest.mark.parametrize("split", ["train", "test"])
@pytest.mark.slow
def test_native_labels_match_coco_ground_truth(shared_data, name, split):
    assert_defects_close(
        load_dataset(shared_data / name / split), read_coco_boxes(shared_data / name / f"{split}.coco.json")[0]
    )


@pytest.mark.parametrize("name", ["coco_format_v1", "coco_format_v2", "cvat_format", "pascalvoc_format", "yolo_format"])
@pytest.mark.slow
def test_four_formats_load_identical_boxes(shared_data, tmp_path, name):
    source = shared_data / "annotation_formats/cvat_multi/gts"
    expected, images = read_coco_boxes(source / "coco_format_v1/instances_default.json")
    shutil.copytree(source / name, tmp_path / "labels", copy_function=shutil.copyfile)
    for image in images:  # The set comes without its images.
        write_file(tmp_path / "images" / image["file_name"], np.zeros((image["height"], image["width"]), np.uint8))
    assert_defects_close(load_dataset(tmp_path), expected, sorted)


@pytest.mark.parametrize(
    ("name", "frames", "labels"),
    [
        ("magnetic_tile", 399, 255),
        ("annotation_formats/roboflow_yolo", 39, 285),
        ("annotation_formats/labelimg_voc", 1, 3),
        ("annotation_formats/labelme/primitives", 1, 8),
        ("annotation_formats/coco_polygons", 892, 488),
    ],
)
@pytest.mark.slow
def test_public_dataset_has_expected_frame_and_label_counts(shared_data, name, frames, labels):
    dataset = scan_dataset(shared_data / name)
    loaded = dataset.frames or dataset.imageless
    assert (len(loaded), sum(len(frame.labels) for frame in loaded)) == (frames, labels)
    assert all(outline is None or outline.any() for frame in loaded for outline in frame.truth().outlines)
