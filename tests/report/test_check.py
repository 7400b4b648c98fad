"""`tbm check`, `tbm convert`, and the checks that training runs."""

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
from tbm.labels import check_dataset, load_dataset


def get_issue_cases(dataset, prefix):
    return next(issue.cases for issue in dataset.findings if issue.problem.startswith(prefix))


def test_duplicates_of_held_out_frames_are_excluded_from_training(tmp_path):
    for name, seed in {"train/a": 1, "train/b": 2, "train/c": 3, "val/d": 1, "test/e": 2}.items():
        write_noise_image(tmp_path / f"{name}.bmp", seed=seed)
        write_labelme_file(tmp_path / f"{name}.json", create_labelme_shape())
    dataset = check_dataset(load_dataset(tmp_path))
    assert get_issue_cases(dataset, "Identical frames on both") == (
        "test/e.bmp = train/b.bmp",
        "train/a.bmp = val/d.bmp",
    )
    assert [frame.name for frame in dataset.training_frames()] == ["train/c.bmp", "val/d.bmp"]


def test_identical_frames_and_near_duplicates_merge_parts(tmp_path):
    for name, seed in zip("abcd", (1, 1, 2, 2), strict=True):
        write_noise_image(tmp_path / f"{name}.bmp", seed=seed)
    write_file(tmp_path / "e.bmp", (tmp_path / "a.bmp").read_bytes()[:-1] + b"\0")
    write_labelme_file(tmp_path / "a.json", create_labelme_shape())
    write_file(tmp_path / "parts.csv", "file,part\na,3\nb,2\nc,2\nd,1\ne,4")
    dataset = check_dataset(load_dataset(tmp_path))
    assert [frame.part for frame in dataset.training_frames()] == ["1"] * 5
    assert get_issue_cases(dataset, "Identical frames with different labels") == ("a.bmp = b.bmp",)


def test_check_reports_similar_class_names_untrained_classes_and_split_leakage(tmp_path):
    for name, labels in {"train/a": ["sand hole", "Sand_Hole", "wear", "wear "], "test/b": ["crack"]}.items():
        write_noise_image(tmp_path / f"{name}.png")
        write_labelme_file(tmp_path / f"{name}.json", *(create_labelme_shape(label=label) for label in labels))
    write_file(tmp_path / "parts.csv", "file,part\na.png,7\nb.png,7")
    dataset = check_dataset(load_dataset(tmp_path))
    assert [issue.cases for issue in dataset.findings] == [
        ("'wear ' as 'wear'",),
        ("'Sand_Hole' and 'sand hole'",),
        ("crack",),
        ("7",),
        ("the false reject rate cannot be measured; add frames of good parts",),
    ]
    assert dataset.classes == ("Sand_Hole", "crack", "sand hole", "wear")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp"])
def test_truncated_image_raises_before_training(tmp_path, suffix):
    file_bytes = write_noise_image(tmp_path / f"a{suffix}").read_bytes()
    write_labelme_file(tmp_path / "a.json", create_labelme_shape())
    write_file(tmp_path / f"padded{suffix}", file_bytes + b"camera data" * 9)
    write_file(tmp_path / f"short{suffix}", file_bytes[: len(file_bytes) // 2])
    dataset = check_dataset(load_dataset(tmp_path))
    assert len(get_issue_cases(dataset, "Images that cannot be decoded")) == 1
    with pytest.raises(TbmError, match=f"short{suffix}: .*cut short"):
        dataset.training_frames()


def test_check_prints_statistics_and_escapes_class_names(tmp_path, tbm_command):
    data = tmp_path / "data"
    write_file(data / "a.png", np.random.default_rng(0).integers(1800, 2200, (80, 100), dtype=np.uint16))
    write_noise_image(data / "b.png")
    write_labelme_file(
        data / "a.json", create_labelme_shape(label="<b>砂眼[red]"), create_labelme_shape(points=[[90, 70], [120, 75]])
    )
    exit_code, output = tbm_command("check", data, "--out", tmp_path)
    assert exit_code == 0
    for expected_text in (
        "2: 1 with defects and 1 clean, of which 1 without",
        "100x80 (2)",
        "12-bit grey (1)",
        "<b>砂眼[red]",
    ):
        assert expected_text in output
    assert "cut back to their frame: a.png: 'pore' at (90, 70, 120, 75)" in output
    page = (tmp_path / "check.html").read_text(encoding="utf-8")
    assert ("&lt;b&gt;砂眼" in page, "<b>砂眼" in page, page.count("data:image/jpeg")) == (True, False, 2)


def test_check_lists_all_errors_and_exits_with_1(tmp_path, tbm_command):
    for name in "abc":
        write_noise_image(tmp_path / f"{name}.png")
    write_file(tmp_path / "a.json", "{")
    write_labelme_file(tmp_path / "b.json", create_labelme_shape(points=[[500, 500], [510, 510]]))
    write_file(tmp_path / "c.png", (tmp_path / "c.png").read_bytes()[:3000])
    exit_code, output = tbm_command("check", tmp_path, "--out", tmp_path)
    assert (exit_code, output.count("error: ")) == (1, 3)


def test_load_dataset_ignores_inspection_outputs(tmp_path):
    write_noise_image(tmp_path / "a.png"), write_noise_image(tmp_path / "out/report_pictures/frame-000001.jpg")
    write_labelme_file(tmp_path / "a.json", create_labelme_shape())
    write_file(tmp_path / "out/results.jsonl", "")
    write_coco_file(tmp_path / "out/detections.coco.json", ["a.png"], [{"bbox": [1, 1, 1, 1], "score": 0.5}])
    assert list(get_boxes_by_frame(load_dataset(tmp_path))) == ["a.png"]


def test_convert_round_trips_labels_and_never_overwrites(tmp_path, tbm_command):
    for split in ("train", "test"):
        write_noise_image(tmp_path / split / "1.png"), write_noise_image(tmp_path / split / "clean.png")
        write_labelme_file(
            tmp_path / split / "1.json",
            create_labelme_shape(),
            create_labelme_shape("linestrip", [[20, 20], [20, 60], [80, 60]], "砂眼"),
        )
    original_dataset = load_dataset(tmp_path)
    assert tbm_command("convert", tmp_path, "--out", tmp_path / "annotations")[0] == 0
    converted_dataset = load_dataset(tmp_path, "coco")
    assert (get_boxes_by_frame(converted_dataset), [frame.split for frame in converted_dataset.frames]) == (
        get_boxes_by_frame(original_dataset),
        [frame.split for frame in original_dataset.frames],
    )
    np.testing.assert_array_equal(
        get_defect_pixels(converted_dataset.frames[0], 1), get_defect_pixels(original_dataset.frames[0], 1)
    )
    assert list(get_boxes_by_frame(load_dataset(tmp_path / "annotations/test.coco.json"))) == [
        "test/1.png",
        "test/clean.png",
    ]
    exit_code, output = tbm_command("convert", tmp_path, "--format", "labelme", "--out", tmp_path / "annotations")
    assert (exit_code, "never overwritten" in output) == (2, True)


def test_convert_accepts_missing_images_and_rejects_invalid_labels(tmp_path, tbm_command):
    write_labelme_file(tmp_path / "data/a.json", create_labelme_shape(), imageWidth=100, imageHeight=80)
    assert "1 frame, 1 label" in tbm_command("convert", tmp_path / "data", "--out", tmp_path / "one.json")[1]
    write_file(tmp_path / "data/b.json", "{")
    assert tbm_command("convert", tmp_path / "data", "--out", tmp_path / "two.json")[0] == 2
    assert not (tmp_path / "two.json").exists()
