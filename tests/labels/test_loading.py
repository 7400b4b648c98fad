"""Matching labels to images, splits and parts.csv."""

import pickle
import unicodedata

import cv2
import pytest
from label_files import (
    create_labelme_shape,
    get_boxes_by_frame,
    write_coco_file,
    write_file,
    write_labelme_file,
    write_noise_image,
)

from tbm.errors import TbmError
from tbm.labels import load_dataset
from tbm.labels.loading import scan_dataset

PORE_BOXES = [("pore", 10, 10, 20, 30)]


@pytest.mark.parametrize(
    ("label_path", "stored_name", "labelled_image", "other_image"),
    [
        ("a/1.json", "1.png", "a/1.png", "b/1.png"),
        ("1.json", "old name.png", "1.png", "b/1.png"),
        ("1.json", "2.png", "1.png", "2.png"),
        ("labels of 1.json", "1.png", "1.png", "2.png"),
        ("1.png.json", "", "1.png", "2.png"),
        ("IMG.JSON", "C:\\Users\\me\\img.png", "Img.PNG", "2.png"),
        ("a/json/1.json", "..\\images\\1.png", "a/images/1.png", "b/images/1.png"),
        ("json/1.json", "..\\b\\1.png", "b/1.png", "a/1.png"),
        ("labels/a/1.json", "1.png", "images/a/1.png", "images/b/1.png"),
        (unicodedata.normalize("NFD", "größe.1.json"), "", "größe.1.BMP", "größe.2.BMP"),
    ],
)
def test_label_file_matches_expected_image(tmp_path, label_path, stored_name, labelled_image, other_image):
    write_noise_image(tmp_path / labelled_image)
    write_noise_image(tmp_path / other_image)
    write_labelme_file(tmp_path / label_path, create_labelme_shape(), imagePath=stored_name)
    assert get_boxes_by_frame(load_dataset(tmp_path)) == {labelled_image: PORE_BOXES, other_image: []}


@pytest.mark.parametrize(
    ("label_path", "images", "expected_message"),
    [
        ("a/1.json", ["a/2.png", "b/1.png"], "renamed"),
        ("a/json/1.json", ["a/images/2.png", "b/images/1.png"], "renamed"),
        ("labels/a/1.json", ["images/a/2.png", "images/b/1.png"], "renamed"),
        ("labels/1.json", ["a/1.png", "b/1.png"], "more than one image.*a/1.png or b/1.png"),
        ("1.json", [], "give the folder that holds both"),
    ],
)
def test_load_rejects_unmatched_or_ambiguous_label(tmp_path, label_path, images, expected_message):
    for name in images:
        write_noise_image(tmp_path / name)
    write_labelme_file(tmp_path / label_path, create_labelme_shape())
    with pytest.raises(TbmError, match=expected_message):
        load_dataset(tmp_path)


def test_load_treats_missing_labels_as_clean_and_excludes_zero_byte_and_system_files(tmp_path):
    for name in "abcd":
        write_noise_image(tmp_path / f"{name}.png")
    write_labelme_file(tmp_path / "a.json", create_labelme_shape())
    write_labelme_file(tmp_path / "b.json")
    write_file(tmp_path / "c.json", "")
    for system_file in ("._a.json", "._a.png", "__MACOSX/a.json", ".git/x.png", "Thumbs.db"):
        write_file(tmp_path / system_file, b"\0\5\x16\7")
    write_file(tmp_path / "camera.json", {"exposure": 3})
    dataset = load_dataset(tmp_path)
    assert get_boxes_by_frame(dataset) == {"a.png": PORE_BOXES, "b.png": [], "d.png": []}
    assert dataset.notices == (
        "Images left out because a file named like them is empty or was not read as labels: c.png (c.json)",
        "Frames that count as clean because they have no label file: d.png",
    )


def test_scan_excludes_frames_with_invalid_labels(tmp_path):
    for name in ("good", "broken", "foreign", "outside", "twice"):
        write_noise_image(tmp_path / f"{name}.png")
    write_noise_image(tmp_path / "good.bmp")
    write_labelme_file(tmp_path / "good.json", create_labelme_shape())
    write_file(tmp_path / "broken.json", '{"shapes": [{')
    write_file(tmp_path / "foreign.json", {"objects": [{"classTitle": "pore"}]})
    write_labelme_file(tmp_path / "outside.json", create_labelme_shape(points=[[200, 10], [220, 30]]))
    write_labelme_file(tmp_path / "twice.json")
    write_labelme_file(tmp_path / "twice - Copy.json", create_labelme_shape(), imagePath="twice.png")
    dataset = scan_dataset(tmp_path)
    assert get_boxes_by_frame(dataset) == {"good.png": PORE_BOXES}
    for name, fatal in [("broken", True), ("twice", True), ("outside", True), ("foreign", False), ("good.bmp", False)]:
        assert [finding.fatal for finding in dataset.findings if name in finding.cases[0]] == [fatal]


def test_splits_follow_directory_names_and_training_excludes_test(tmp_path):
    for split in ("Train", "valid", "test"):
        write_noise_image(tmp_path / split / "1.png")
        write_labelme_file(tmp_path / split / "1.json", create_labelme_shape())
    dataset = load_dataset(tmp_path)
    assert [frame.split for frame in dataset.training_frames()] == ["train", "val"]
    assert [frame.name for frame in dataset.evaluation_frames()] == ["test/1.png"]
    assert [frame.name for frame in load_dataset(tmp_path / "valid").evaluation_frames()] == ["1.png"]


def test_load_rejects_ambiguous_format_unless_specified(tmp_path):
    write_noise_image(tmp_path / "a.png")
    write_labelme_file(tmp_path / "a.json", create_labelme_shape())
    write_coco_file(tmp_path / "all.json", ["a.png"], [{"bbox": [1, 2, 3, 4]}])
    with pytest.raises(TbmError, match=r"labelme .*coco .*format option to labelme or coco"):
        load_dataset(tmp_path)
    assert get_boxes_by_frame(load_dataset(tmp_path, "labelme")) == {"a.png": PORE_BOXES}
    assert get_boxes_by_frame(load_dataset(tmp_path, "coco")) == {"a.png": [("pore", 1, 2, 4, 6)]}


def test_load_rejects_directory_without_labels(tmp_path):
    write_noise_image(tmp_path / "a.png")
    with pytest.raises(TbmError, match="no labels"):
        load_dataset(tmp_path)


def test_load_does_not_decode_or_store_pixels(tmp_path, monkeypatch):
    write_noise_image(tmp_path / "a.png", (900, 800))
    write_labelme_file(tmp_path / "a.json", create_labelme_shape("polygon", [[0, 0], [900, 0], [0, 800]]))
    monkeypatch.delattr(cv2, "imdecode")
    monkeypatch.delattr("PIL.ImageFile.ImageFile.load")
    assert len(pickle.dumps(load_dataset(tmp_path))) < 3000


def load_with_parts_file(directory, content):
    for name in ("a/1.png", "a/größe 2.png", "b/1.png"):
        write_noise_image(directory / name)
    write_labelme_file(directory / "a/1.json", create_labelme_shape())
    write_file(directory / "Parts.CSV", content)
    return load_dataset(directory)


@pytest.mark.parametrize(
    "content",
    [
        "file,part\na/1.png,p1\ngröße 2.png,p1\nb/1.png,p2\n",
        "\ufeffFile;Part\r\na\\1.PNG;P1\r\n;\r\nGRÖSSE 2;p1 \r\nb\\1.png;p2\r\n",
        'sep=,\nParts of week 3\n\nnote, part, file\n"x, y", p1, a/1.png\n,p1,a/größe 2.png\n,p2,D:\\lot\\b\\1.png',
        "file\tpart\t\ra/1.png\tp1\t\rgröße 2.png\tp1\t\rb/1.png\tp2\t\r",
    ],
    ids=["plain", "german excel", "titled", "tabs"],
)
def test_parts_csv_accepts_spreadsheet_dialects(tmp_path, content):
    dataset = load_with_parts_file(tmp_path, content)
    assert (dataset.parts_known, [frame.part for frame in dataset.frames]) == (True, ["p1", "p1", "p2"])


def test_parts_csv_reports_unmatched_frames_and_rows(tmp_path):
    dataset = load_with_parts_file(tmp_path, "file,part\na/1.png,p1\nb/1.png,p1\ngone.png,p2\n")
    assert [frame.part for frame in dataset.frames] == ["p1", "a/größe 2.png", "p1"]
    assert [finding.cases for finding in dataset.findings[-2:]] == [("a/größe 2.png",), ("gone.png",)]


@pytest.mark.parametrize(
    ("content", "expected_message"),
    [
        ("a/1.png,p1\n", "expected a header row"),
        ("file,part\n1.png,p1\n", "line 2: 2 images are named"),
        ("file,part\na/1.png,p1\na/1.png,p2\n", "line 3: .* both 'p1' and 'p2'"),
        ("file,part\na/1.png,p,1\n", "line 2: more cells"),
        ('file,part\na/1.png,"p1\nb/1.png,p2\n', "line 3"),
        ("file,part\ngröße 2.png,p1\n".encode("cp1252"), "not UTF-8"),
    ],
)
def test_parts_csv_rejects_invalid_content(tmp_path, content, expected_message):
    with pytest.raises(TbmError, match=f"Parts.CSV: {expected_message}"):
        load_with_parts_file(tmp_path, content)
