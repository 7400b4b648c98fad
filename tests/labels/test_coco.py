import json

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis.extra.numpy import arrays
from label_files import (
    create_labelme_shape,
    get_boxes_by_frame,
    get_defect_pixels,
    write_coco_file,
    write_labelme_file,
    write_noise_image,
)
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO

from tbm.errors import TbmError
from tbm.labels import load_dataset
from tbm.labels.export.coco import CocoWriter, write_coco, write_coco_results
from tbm.labels.rle import decode_rle, encode_coco_rle, parse_coco_counts
from tbm.structures.defects import Defects


@given(arrays(bool, (40, 7)))
@example(np.ones((40, 7), bool))
def test_rle_matches_pycocotools(pixels):
    for left, top, (width, height) in [(0, 0, (7, 40)), (30, 200, (90, 700))]:
        full_mask = np.zeros((height, width), np.uint8, order="F")
        full_mask[top : top + 40, left : left + 7] = pixels
        counts = coco_mask.encode(full_mask)["counts"].decode()
        assert encode_coco_rle(pixels, left, top, (width, height))["counts"] == counts
        columns, first_item = decode_rle(parse_coco_counts(counts), height, width)
        np.testing.assert_array_equal(columns.T, full_mask[:, first_item : first_item + len(columns)])
        assert columns.sum() == pixels.sum()


def test_coco_reader_loads_crowd_masks_polygons_and_boxes(tmp_path):
    write_noise_image(tmp_path / "a.png")
    rle = {"size": [80, 100], "counts": [80 * 10 + 5, 3, 77, 2, 80 * 89 - 7]}
    annotations = [
        {"segmentation": rle, "iscrowd": 1, "bbox": [10, 5, 2, 3]},
        {"segmentation": [[0, 0, 10, 0, 10, 10, 0, 10], [20, 0, 30, 0, 30, 10, 20, 10]], "bbox": [0, 0, 30, 10]},
        {"segmentation": [], "bbox": [1, 2, 3, 4]},
    ]
    write_coco_file(tmp_path / "labels.json", ["a.png"], annotations)
    (frame,) = load_dataset(tmp_path).frames
    assert frame.xyxy.tolist() == [[10, 5, 12, 8], [0, 0, 30, 10], [1, 2, 4, 6]]
    assert np.argwhere(get_defect_pixels(frame)).tolist() == [[5, 10], [5, 11], [6, 10], [6, 11], [7, 10]]
    assert (get_defect_pixels(frame, 1).sum(), frame.truth().outlines[2]) == (200, None)


@pytest.mark.parametrize("ids", [(0, 1, 2), (1, 2, 3), (7, 3, 90)])
def test_coco_reader_maps_categories_by_name(tmp_path, ids):
    write_noise_image(tmp_path / "a.png")
    annotations = [{"category_id": i, "bbox": [0, 0, 5, 5]} for i in ids]
    write_coco_file(
        tmp_path / "labels.json", ["a.png"], annotations, dict(zip(ids, ["wear", "pore", "scratch"], strict=True))
    )
    dataset = load_dataset(tmp_path)
    assert (dataset.classes, dataset.frames[0].labels.tolist()) == (("pore", "scratch", "wear"), [2, 0, 1])


def test_coco_reader_infers_split_from_file_name_and_excludes_unlisted_images(tmp_path):
    for name in ("train2017/1.png", "val2017/1.png", "val2017/2.png"):
        write_noise_image(tmp_path / name)
    write_coco_file(tmp_path / "annotations/instances_train2017.json", ["1.png"], [{"bbox": [1, 1, 2, 2]}])
    write_coco_file(tmp_path / "annotations/instances_val2017.json", ["1.png"], [])
    dataset = load_dataset(tmp_path)
    assert get_boxes_by_frame(dataset) == {"train2017/1.png": [("pore", 1, 1, 3, 3)], "val2017/1.png": []}
    assert [frame.split for frame in dataset.frames] == ["train", "val"]
    assert dataset.notices == ("Images left out because no label file lists them: val2017/2.png",)


@pytest.mark.parametrize(
    ("annotation", "expected_message"),
    [
        ({"image_id": 9, "bbox": [0, 0, 1, 1]}, "no image has the id 9"),
        ({"category_id": 9, "bbox": [0, 0, 1, 1]}, "no category has the id 9"),
        ({"segmentation": {"size": [80, 100], "counts": [5, 10**12]}}, "do not fit"),
        ({"bbox": [1, 2, 3]}, "expected pairs of x and y"),
    ],
)
def test_coco_reader_reports_invalid_annotation_index(tmp_path, annotation, expected_message):
    write_noise_image(tmp_path / "a.png")
    write_coco_file(tmp_path / "labels.json", ["a.png"], [annotation])
    with pytest.raises(TbmError, match=rf"labels\.json: annotation 1: .*{expected_message}"):
        load_dataset(tmp_path)


@pytest.mark.filterwarnings("ignore:__array__")
def test_coco_writer_finalizes_valid_file_after_interrupt(tmp_path):
    defects = Defects([[90, 70, 100, 80], [1.5, 2, 4, 6]], [0.9, 0.25], [1, 0], [np.tri(10, dtype=bool), None])
    with pytest.raises(KeyboardInterrupt), CocoWriter(tmp_path / "out.json", ["pore", "砂眼"]) as writer:
        writer.add("clean.png", (100, 80), Defects(), scored=True)
        writer.add("缸套/a.png", (100, 80), defects, scored=True)
        raise KeyboardInterrupt
    assert [path.name for path in tmp_path.iterdir()] == ["out.json"]
    coco_file = COCO(tmp_path / "out.json")
    first_item, second_item = coco_file.imgToAnns[2]
    assert (coco_file.imgs[2]["file_name"], coco_file.cats[first_item["category_id"]]["name"]) == ("缸套/a.png", "砂眼")
    np.testing.assert_array_equal(coco_file.annToMask(first_item), defects.rasterize_window(0, (0, 0, 100, 80)))
    assert (first_item["area"], second_item["bbox"], second_item["score"]) == (55, [1.5, 2, 2.5, 4], 0.25)


@pytest.mark.slow
def test_rle_area_matches_pycocotools_on_public_masks(shared_data):
    path = shared_data / "annotation_formats/rle/instances_val2014_fakesegm100_results.json"
    for result in json.loads(path.read_bytes())[:100]:
        rle = result["segmentation"]
        assert decode_rle(parse_coco_counts(rle["counts"]), *rle["size"])[0].sum() == coco_mask.area(rle)


@pytest.mark.parametrize("source_format", ["coco", "labelme"])
def test_results_list_uses_ground_truth_ids(tmp_path, source_format):
    for name in "ab":
        write_noise_image(tmp_path / f"{name}.png")
    if source_format == "coco":
        annotation = {"id": 1, "category_id": 7, "bbox": [10, 10, 10, 20]}
        truth_path = write_coco_file(tmp_path / "truth.json", ["b.png", "a.png"], [annotation], {3: "wear", 7: "pore"})
        dataset = load_dataset(tmp_path)
    else:
        write_labelme_file(tmp_path / "b.json", create_labelme_shape())
        dataset = load_dataset(tmp_path)
        (truth_path,) = write_coco(dataset, tmp_path / "truth.json")
    defects = Defects([[10, 10, 20, 30], [0, 0, 5, 5]], [0.5, 0.4], [1, 0])
    write_coco_results(tmp_path / "results.json", dataset, [(dataset.frames[1], defects, ("anomaly", "pore"))])
    ground_truth = COCO(truth_path)
    (result,) = ground_truth.loadRes(str(tmp_path / "results.json")).anns.values()
    assert ground_truth.imgs[result["image_id"]]["file_name"] == "b.png"
    assert (ground_truth.cats[result["category_id"]]["name"], result["bbox"]) == ("pore", [10, 10, 10, 20])
