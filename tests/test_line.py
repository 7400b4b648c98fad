"""`tbm inspect` with views and parts, and `tbm demo`."""

import csv
import json

import pytest
from drawing import create_surface, draw_defect, open_mock_model, write_model, write_recipe

from tbm import Inspector, TbmError
from tbm.batch import REPEAT_NOTICE, inspect_files
from tbm.imaging.io import write_image
from tbm.labels import load_dataset
from tbm.line import Line
from tbm.report.outputs import Outputs

RECIPE = """
[[view]]
name = "top"
[[view]]
name = "side"
model = "side_model"
mm_per_pixel = 0.1
wrap = "x"
[[rule]]
name = "=<b>size"
max_length_mm = 0.5
"""


def read_json_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


@pytest.fixture
def line_paths(tmp_path, monkeypatch):
    monkeypatch.setattr("tbm.line.open_model", open_mock_model)
    monkeypatch.setattr("tbm.pipeline.inspector.open_model", open_mock_model)
    write_model(tmp_path / "side_model", classes=("dent", "pit"))
    (tmp_path / "frames").mkdir()
    return write_model(tmp_path / "model"), write_recipe(tmp_path, RECIPE), tmp_path / "frames"


def test_part_verdict_combines_all_views(line_paths, tmp_path, tbm_command):
    model, recipe, frame_directory = line_paths
    pit_frame = draw_defect(create_surface(), 20, 20, 10, 10)
    seam_frame = draw_defect(draw_defect(create_surface(), 0, 20, 4, 4), 396, 20, 4, 4)
    frames = {
        "good_top": pit_frame,
        "good_side": create_surface(),
        "bad_top": pit_frame,
        "bad_side": seam_frame,
        "half_top": create_surface(),
    }
    for name, frame in (frames | {"cut_top": create_surface(), "stray": create_surface()}).items():
        write_image(frame_directory / f"{name}.png", frame)
    (frame_directory / "cut_side.png").write_bytes(b"\x89PNG")
    output_directory = tmp_path / "out"
    status, output = tbm_command(
        "inspect", frame_directory, "--model", model, "--recipe", recipe, "--out", output_directory
    )

    assert status == 1 and "Parts: 1 OK, 1 NOK, 2 ERROR" in output and 'does not fit the pattern "{part}_' in output
    parts = {
        part["part"]: (part["verdict"], part["reasons"]) for part in read_json_lines(output_directory / "parts.jsonl")
    }
    assert parts == {
        "good": ("OK", []),
        "bad": ("NOK", ["side: NOK"]),
        "half": ("ERROR", ["side: no frame"]),
        "cut": ("ERROR", ["side: ERROR"]),
    }
    side_record = read_json_lines(output_directory / "results.jsonl")[0]
    assert (side_record["part"], side_record["view"], side_record["model"]) == ("bad", "side", "side_model")
    assert [(record["label"], record["xyxy"], record["length_mm"]) for record in side_record["defects"]] == [
        ("dent", [396, 20, 404, 24], 0.8)
    ]
    coco = json.loads((output_directory / "detections.coco.json").read_text(encoding="utf-8"))
    assert [record["name"] for record in coco["categories"]] == ["pit", "scratch", "dent"]
    assert [(record["category_id"], record["bbox"]) for record in coco["annotations"][:2]] == [
        (3, [396, 20, 4, 4]),
        (3, [0, 20, 4, 4]),
    ]
    row = next(csv.DictReader((output_directory / "defects.csv").read_text(encoding="utf-8-sig").splitlines()))
    assert (row["rules"], row["length_mm"], row["angle_deg"]) == ("'=<b>size", "0.8", "0.0")
    report_html = (output_directory / "report.html").read_text(encoding="utf-8")
    assert "=&lt;b&gt;size: 0.8 mm long, limit 0.5" in report_html and "<b>size" not in report_html

    tbm_command("inspect", frame_directory, "--model", model, "--out", output_directory)
    assert not (output_directory / "parts.jsonl").exists()


def test_interrupted_run_gives_incomplete_part_error_verdict(line_paths, tmp_path):
    line = Line.load(line_paths[0], recipe=write_recipe(tmp_path, 'pattern = "{part}_*"'))
    with pytest.raises(KeyboardInterrupt), Outputs(tmp_path / "out", line.classes, recipe=line.recipe) as outputs:
        outputs.add(line.inspect(create_surface(), name="p1_1.png"), None)
        raise KeyboardInterrupt
    assert [(part["part"], part["verdict"]) for part in read_json_lines(tmp_path / "out/parts.jsonl")] == [
        ("p1", "ERROR")
    ]


def test_line_accepts_explicit_part_and_view_and_rejects_conflicting_options(line_paths, tmp_path):
    model, recipe, _ = line_paths
    line = Line.load(model, recipe=recipe)
    result = line.inspect(create_surface(), name="a_top.png", part="b", view="side")
    assert (result.part, result.view, result.verdict) == ("b", "side", "OK")
    assert 'no view "end"' in line.inspect(create_surface(), view="end").error
    assert line.get_model_id("top").startswith("model@") and line.get_model_id("side").startswith("side_model@")
    with pytest.raises(TbmError, match="no model was given for the view top"):
        Line.load(None, recipe=recipe)
    with pytest.raises(TbmError, match="the recipe sets the mask"):
        Line.load(model, "ring", write_recipe(tmp_path, 'mask = "none"'))


def test_prelabels_preserve_existing_files_and_output_directory_is_excluded(line_paths, tbm_command):
    model, _, frame_directory = line_paths
    for name in ("new", "old"):
        write_image(frame_directory / f"{name}.png", draw_defect(create_surface(), 20, 30, 10, 12, "scratch"))
    (frame_directory / "old.json").write_text("existing")
    (frame_directory / "broken.png").write_bytes(b"")
    for written_count in (1, 0):
        _, output = tbm_command(
            "inspect", frame_directory, "--model", model, "--out", frame_directory / "out", "--labelme"
        )
        assert (
            f"{written_count} written; {2 - written_count} existed" in output
            and len(read_json_lines(frame_directory / "out/results.jsonl")) == 3
        )
    assert (frame_directory / "old.json").read_text() == "existing" and not (frame_directory / "broken.json").exists()
    dataset_directory = frame_directory.with_name("dataset")
    dataset_directory.mkdir()
    for name in ("new.png", "new.json"):
        (frame_directory / name).rename(dataset_directory / name)
    dataset = load_dataset(dataset_directory)
    assert (dataset.classes, dataset.frames[0].xyxy.tolist()) == (("scratch",), [[20, 30, 30, 42]])


@pytest.mark.slow
def test_demo_reports_part_verdicts_and_reasons(tmp_path, tbm_command):
    status, output = tbm_command("demo", "--out", tmp_path)
    assert status == 0 and "generated" in output and str(tmp_path / "report.html") in output
    parts = read_json_lines(tmp_path / "parts.jsonl")
    report_html = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert [part["verdict"] for part in parts] == ["OK", "NOK", "OK", "NOK", "REVIEW", "NOK"]
    failed_frames = [frame for part in parts for frame in part["frames"] if frame["verdict"] != "OK"]
    assert (
        all(frame["reasons"] and frame["reasons"][0] in report_html for frame in failed_frames)
        and "illustrative" in report_html
    )


def write_frames(directory, frames):
    for name, frame in frames.items():
        write_image(directory / name, frame)
    return [directory / name for name in frames]


def test_repeated_frame_gets_notice(line_paths):
    model, recipe, directory = line_paths
    first_frame = create_surface()
    second_frame = first_frame.copy()
    second_frame[1, 1] ^= 1  # In a row that the row-sampled comparison skips.
    frames = {
        "a_top.png": first_frame,
        "a_side.png": second_frame,
        "b_top.bmp": first_frame,
        "b_side.png": first_frame,
        "c_top.png": second_frame,
    }
    paths = write_frames(directory, frames)
    for line, expected in (
        (Line.load(model), [False, False, False, True, False]),
        (Line.load(model, recipe=recipe), [False, False, True, True, False]),
    ):
        results = [result for result, _ in inspect_files(line, paths)]
        assert [REPEAT_NOTICE in result.notices for result in results] == expected
        assert {result.verdict for result in results} == {"OK"}


def test_inspector_with_view_accepts_any_file_name(line_paths):
    model, recipe, directory = line_paths
    frame = draw_defect(create_surface(), 20, 20, 30, 30)
    paths = write_frames(directory, dict.fromkeys(("17.png", "a_side.png", "a_top.png"), frame))
    inspector = Inspector.load(model, recipe=recipe, view="side")
    results = [result for result, _ in inspect_files(inspector, paths)]
    assert [(result.part, result.view, result.verdict) for result in results] == [
        (None, "side", "NOK"),
        ("a", "side", "NOK"),
        ("a", "top", "ERROR"),
    ]
    assert 'the inspector has view="side"' in results[2].error


@pytest.mark.parametrize(
    "load_inspector",
    [Inspector.load, lambda model, **options: Line.load(model, **options).get_inspector(None)],
    ids=["Inspector", "Line"],
)
def test_mask_precedence_is_the_same_in_both_loaders(line_paths, tmp_path, load_inspector):
    model = line_paths[0]
    assert load_inspector(model, mask="ring", recipe=write_recipe(tmp_path, "")).mask.kind == "ring"
    recipe = write_recipe(tmp_path, 'mask = "morphology"')
    for mask in (None, "morphology"):
        assert load_inspector(model, mask=mask, recipe=recipe).mask.kind == "morphology"
    with pytest.raises(TbmError, match="the recipe sets the mask"):
        load_inspector(model, mask="ring", recipe=recipe)


def test_mask_argument_applies_to_views_without_mask(line_paths, tmp_path):
    recipe = write_recipe(tmp_path, '[[view]]\nname = "top"\nmask = "none"\n[[view]]\nname = "side"')
    line = Line.load(line_paths[0], "ring", recipe)
    assert line.get_inspector("top").mask is None
    assert line.get_inspector("side").mask.kind == "ring"


def test_unsupported_image_type_gives_error_verdict(line_paths, tmp_path, tbm_command):
    model, _, directory = line_paths
    write_frames(directory, {"a.pgm": create_surface(), "b.webp": create_surface()})
    status, _ = tbm_command("inspect", directory, "--model", model, "--out", tmp_path / "out")
    records = read_json_lines(tmp_path / "out/results.jsonl")
    assert (status, [record["verdict"] for record in records]) == (1, ["OK", "ERROR"])
    assert "image type .webp is not supported" in records[1]["error"]
