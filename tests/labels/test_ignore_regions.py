"""Ignore regions in training, evaluation and exports."""

import numpy as np
import pytest
from label_files import create_labelme_shape, get_boxes_by_frame, write_file, write_labelme_file

from tbm.evaluation.matching import FrameMatches
from tbm.imaging.preprocessing import Preprocessing
from tbm.labels import load_dataset
from tbm.labels.export.coco import write_coco
from tbm.labels.slicing import write_slices
from tbm.structures.defects import Defects
from tbm.structures.result import Result, Verdict
from tbm.tiling.layout import Layout
from tbm.training.data.cache import FrameCache


@pytest.fixture
def dataset(tmp_path):
    """One frame with a pore at (10, 10, 20, 30), partly inside an ignore region that has an unlabelled mark."""
    pixels = np.full((80, 100), 120, np.uint8)
    pixels[10:30, 10:20] = 30
    pixels[20:25, 30:35] = 0
    write_file(tmp_path / "data/a.png", pixels)
    region = create_labelme_shape(points=[[12, 5], [45, 35]], label="__ignore__")
    write_labelme_file(tmp_path / "data/a.json", create_labelme_shape(), region)
    return load_dataset(tmp_path / "data")


def test_training_frame_hides_ignore_region_and_keeps_defect(dataset):
    pixels = FrameCache(dataset.frames, Preprocessing(), Layout())[0].pixels
    assert (pixels[22, 32], pixels[20, 15]) == (120, 30)


def test_detection_in_ignore_region_is_not_scored_unless_it_matches_a_defect(dataset):
    detections = Defects([[13, 12, 19, 28], [30, 20, 35, 25], [70, 60, 75, 65]], [0.9, 0.8, 0.7], [0, 0, 0])
    matches = FrameMatches(dataset.frames[0], Result("a.png", "model", ("pore",), Verdict.NOK, detections))
    assert matches.result.defects.scores.tolist() == pytest.approx([0.9, 0.7])
    assert (matches.find_misses(0.5).tolist(), matches.find_false_positives(0.5).tolist()) == ([False], [False, True])


def test_coco_export_preserves_ignore_region(dataset):
    (path,) = write_coco(dataset, dataset.root / "labels.json")
    converted = load_dataset(path)
    assert get_boxes_by_frame(converted) == get_boxes_by_frame(dataset)
    assert [shape.xyxy for shape in converted.frames[0].ignore_regions] == [(12, 5, 45, 35)]


def test_slicing_skips_crops_on_ignore_region(dataset, tmp_path):
    assert write_slices(dataset, tmp_path / "crops", 50, 0, 0.3, False) == {"ignored": 2, "clean": 2}
