"""`tbm evaluate` from image files to its outputs, with a detector that finds every dark mark."""

import json
import re
import subprocess
import sys

import cv2
import numpy as np
import pytest

from tbm import Defects, Inspector
from tbm.cli import main
from tbm.imaging.io import write_image
from tbm.labels import load_dataset
from tbm.line import Line
from tbm.report.evaluation import Evaluation
from tbm.report.gallery import FALSE_ALARM, MISS, build_gallery
from tbm.report.pictures import PictureDirectory

CLASSES = ("pore", "砂眼", "[b]<i>dent")
WIDTH = 640
HEIGHT = 480
THREE_MARKS = [(20, 30, 6, 6, 0), (300, 230, 40, 30, 1), (500, 400, 12, 9, 2)]


def detect_drawn_defects(blocks):
    """A mark's grey value is its class."""
    detections = []
    for block in blocks:
        stats = cv2.connectedComponentsWithStats((block[..., 0] < len(CLASSES)).astype(np.uint8))[2][1:]
        xyxy = np.hstack([stats[:, :2], stats[:, :2] + stats[:, 2:4]])
        detections.append(Defects(xyxy, np.full(len(stats), 0.9), block[stats[:, 1], stats[:, 0], 0]))
    return detections


def write_dataset(directory, frames, category_ids=(1, 2, 3), names=CLASSES, rendered_marks=None, dtype=np.uint8):
    """Frames are lists of x, y, width, height, class. `rendered_marks` replaces them in the pixels."""
    directory.mkdir()
    images, annotations = [], []
    for image_id, (labelled_marks, frame_marks) in enumerate(zip(frames, rendered_marks or frames, strict=True)):
        pixels = np.random.default_rng(image_id).integers(140, 160, (HEIGHT, WIDTH), dtype)
        for x, y, width, height, label in frame_marks:
            pixels[y : y + height, x : x + width] = label
        write_image(directory / f"{image_id}.png", pixels if dtype is np.uint8 else pixels * 16)
        images.append({"id": image_id, "file_name": f"{image_id}.png", "width": WIDTH, "height": HEIGHT})
        for *box, label in labelled_marks:
            annotation = {
                "image_id": image_id,
                "category_id": category_ids[label],
                "bbox": box,
                "area": box[2] * box[3],
                "iscrowd": 0,
            }
            annotations.append(annotation | {"id": len(annotations) + 1})
    categories = [{"id": key, "name": name} for key, name in zip(category_ids, names, strict=True)]
    document = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
    (directory / "labels.json").write_text(json.dumps(document), encoding="utf-8")
    return directory


@pytest.fixture
def evaluate_command(tmp_path, monkeypatch):
    def load_line(model, mask, recipe, score, runtime, dense, device):
        return Line(Inspector(detect_drawn_defects, CLASSES, mask=mask, score=score or 0.5))

    def run_evaluate(data, *options, exit_code=0):
        output_directory = tmp_path / "out"
        with pytest.raises(SystemExit) as exit_info:
            main(["evaluate", "--model", "marks", "--data", str(data), "--out", str(output_directory), *options])
        assert exit_info.value.code == exit_code
        metrics, page = (
            (output_directory / name).read_text(encoding="utf-8") for name in ("metrics.json", "evaluation.html")
        )
        return json.loads(metrics), page

    monkeypatch.setattr(Line, "load", load_line)
    monkeypatch.setattr("tbm.cli.COMMANDS", ["evaluate", "mask"])
    return run_evaluate


@pytest.mark.parametrize("category_ids", [(0, 1, 2), (1, 2, 3), (7, 3, 90)])
def test_map_is_one_for_exact_detections_with_any_category_ids(tmp_path, evaluate_command, capsys, category_ids):
    metrics, page = evaluate_command(write_dataset(tmp_path / "data", [THREE_MARKS, []], category_ids), "--patches")
    assert (metrics["map50"], metrics["map50_95"], metrics["recall"], metrics["false_alarms"]) == (1, 1, 1, 0)
    assert (metrics["patches"]["map50_95"], metrics["patches"]["count"]) == (1, 3)
    assert re.search(r"\[b\]<i>dent +1.000 +1.000 +1 of 1", capsys.readouterr().out)
    assert "[b]&lt;i&gt;dent" in page
    assert page.count("<polygon") == 3


@pytest.mark.slow
def test_map_is_one_for_400_defects_in_one_frame(tmp_path, evaluate_command):
    pores = [(x, y, 5, 5, 0) for x in range(10, 610, 30) for y in range(10, 450, 22)]
    metrics, _ = evaluate_command(write_dataset(tmp_path / "data", [pores]))
    assert (metrics["map50"], metrics["map50_95"], metrics["found"], metrics["defects"]) == (1, 1, 400, 400)


def test_score_option_changes_counts_but_not_ap(tmp_path, evaluate_command):
    metrics, page = evaluate_command(write_dataset(tmp_path / "data", [THREE_MARKS]), "--score", "0.95")
    assert (metrics["map50"], metrics["threshold"], metrics["found"]) == (1, 0.95, 0)
    assert page.count("scored only 0.90") == page.count('"badge":"miss"') == page.count("<img src=") == 3


def test_defect_outside_mask_is_reported_as_miss(tmp_path, evaluate_command):
    write_image(tmp_path / "left.png", np.tile(np.arange(WIDTH) < 400, (HEIGHT, 1)).astype(np.uint8) * 255)
    metrics, page = evaluate_command(
        write_dataset(tmp_path / "data", [THREE_MARKS]), "--mask", str(tmp_path / "left.png")
    )
    assert (metrics["map50"], metrics["defects_outside_mask"]) == (pytest.approx(2 / 3), 1)
    assert metrics["misses"] == [
        {
            "file": "0.png",
            "label": CLASSES[2],
            "xyxy": [500, 400, 512, 409],
            "outside_mask": True,
            "stopped_as_anomaly": False,
        }
    ]
    assert re.search('12×9 px.*"badge":"outside the mask"', page)


def test_error_frame_counts_as_misses_and_sets_exit_code(tmp_path, evaluate_command):
    data = write_dataset(tmp_path / "data", [THREE_MARKS, THREE_MARKS])
    write_image(data / "1.png", np.zeros((HEIGHT, WIDTH), np.uint8))
    metrics, page = evaluate_command(data, "--patches", exit_code=1)
    assert (metrics["recall"], metrics["defects_in_error_frames"], metrics["errors"][0]["file"]) == (0.5, 3, "1.png")
    assert metrics["map50"] == metrics["patches"]["map50"] == pytest.approx(51 / 101)
    assert "the frame is black" in page


def test_class_missing_from_model_is_reported(tmp_path, evaluate_command, capsys):
    metrics, page = evaluate_command(write_dataset(tmp_path / "data", [THREE_MARKS], names=("Pore", *CLASSES[1:])))
    assert (metrics["classes"]["Pore"]["ap50"], metrics["classes"]["Pore"]["in_model"]) == (0, False)
    assert 'The model has no class "Pore"' in capsys.readouterr().out
    assert "The model has no class" in page


def test_patch_map_handles_12_bit_frames_adjacent_and_oversized_defects(tmp_path):
    marks = [(20, 100, 600, 4, 1), (300, 130, 8, 8, 0), (425, 130, 20, 8, 0)]
    data = load_dataset(write_dataset(tmp_path / "data", [marks], dtype=np.uint16))
    patches = Evaluation.run(Inspector(detect_drawn_defects, CLASSES, bits=12), data, patches=True).patches
    assert (patches["count"], patches["map50_95"]) == (3, 1)


def test_gallery_lists_every_error_and_embeds_largest_misses(tmp_path, monkeypatch):
    monkeypatch.setattr("tbm.report.gallery.MAX_EMBEDDED_CROPS", 5)
    missed_marks = [(5, 5 * index, 4 + index, 3, 0) for index in range(70)]
    data = load_dataset(write_dataset(tmp_path / "data", [missed_marks], rendered_marks=[[THREE_MARKS[2]]]))
    evaluation = Evaluation.run(Inspector(detect_drawn_defects, CLASSES, score=0.5), data)
    gallery = build_gallery(evaluation, PictureDirectory(tmp_path / "pictures"))
    assert [item.keys["Largest"] for item in gallery.list_items(MISS)] == list(range(73, 3, -1))
    assert [item.crop is not None for item in gallery.list_items(MISS)] == [True] * 5 + [False] * 65
    assert [item.xyxy for item in gallery.list_items(FALSE_ALARM)] == [[500, 400, 512, 409]]
    assert gallery.records[0].image == "data/0.png"


@pytest.mark.slow
def test_map_matches_reference_scorer(tmp_path, evaluate_command, shared_data):
    rng = np.random.default_rng(0)
    rendered_marks = [[(x, 100, 20, 20, int(rng.integers(3))) for x in range(10, 600, 60)] for _ in range(4)]
    labelled_marks = [
        [(x + int(rng.integers(9)), *rest) for x, *rest in marks if rng.random() < 0.8] for marks in rendered_marks
    ]
    metrics, _ = evaluate_command(write_dataset(tmp_path / "data", labelled_marks, rendered_marks=rendered_marks))
    files = [
        shared_data.parent / "bench/score.py",
        tmp_path / "data/labels.json",
        tmp_path / "out/detections.coco.json",
    ]
    reference_metrics = json.loads(subprocess.check_output([sys.executable, *files]))
    assert 0.1 < reference_metrics["map50_95"] < reference_metrics["map50"] < 0.9
    common_keys = reference_metrics.keys() & metrics.keys()
    assert {"map50", "map50_95"} <= common_keys
    for key in common_keys:
        assert reference_metrics[key] == round(metrics[key], 3), key
