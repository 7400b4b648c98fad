import csv
import json
import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from drawing import create_surface, draw_defect, open_mock_model, write_model, write_recipe

from tbm.errors import TbmError
from tbm.imaging.io import read_frame, write_image
from tbm.labels.export.coco import CocoWriter
from tbm.report.inspection import IMAGE_DIRECTORY_NAME
from tbm.report.outputs import Outputs
from tbm.report.spreadsheet import escape_spreadsheet_text
from tbm.structures.defects import Defects
from tbm.structures.result import Result, Verdict
from tbm.utils.locking import lock_output_directory, lock_output_path

CLASSES = ("砂眼", "=1+1<b>")
PIXELS = np.full((200, 300), 150, np.uint8)


def make_result(file, defect_count=0, verdict=None, **fields):
    indices = np.arange(defect_count)
    defects = Defects(np.array([10, 20, 16, 24]) + 8 * indices[:, None], 0.9 - indices / 100, indices % 2)
    verdict = verdict or (Verdict.NOK if defect_count else Verdict.OK)
    return Result(file, "scout", CLASSES, verdict, defects, frame_wh=(300, 200), **fields)


def write_outputs(directory, *results, **options):
    with Outputs(directory, CLASSES, **options) as outputs:
        for result in results:
            outputs.add(result, None if result.error else PIXELS)
    return read_text(directory / "report.html")


def read_text(path):
    return path.read_text(encoding="utf-8")


def read_csv_rows(directory):
    with (directory / "defects.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_output_files_are_consistent(tmp_path):
    results = [
        make_result("good.bmp", notices=("the frame is grey",)),
        make_result("缸套 01/größe.1.BMP", 1),
        make_result("cut.jpg", verdict=Verdict.ERROR, error="cut.jpg: cut short"),
    ]
    page = write_outputs(tmp_path, *results, note="These frames are generated")
    assert list(map(json.loads, read_text(tmp_path / "results.jsonl").splitlines())) == [
        result.record() for result in results
    ]
    coco = json.loads(read_text(tmp_path / "detections.coco.json"))
    assert [image["file_name"] for image in coco["images"]] == ["good.bmp", "缸套 01/größe.1.BMP"]
    assert [(result["bbox"], result["score"]) for result in coco["annotations"]] == [([10, 20, 6, 4], 0.9)]
    assert (tmp_path / "defects.csv").read_bytes().startswith(b"\xef\xbb\xbffile,verdict,label,score,x0,y0,x1,y1")
    assert read_csv_rows(tmp_path)[1:] == [
        ["缸套 01/größe.1.BMP", "NOK", "砂眼", "0.9", "10.0", "20.0", "16.0", "24.0"]
    ]
    for expected_text in ("These frames are generated", "cut short", "größe.1.BMP", "good.bmp", "the frame is grey"):
        assert expected_text in page
    assert "stopped early" not in page
    sizes = [read_frame(tmp_path / source).shape[:2] for source in re.findall(r'"(report_pictures/[^"]+)"', page)]
    assert sizes == [(200, 300), (192, 192), (200, 300), (200, 300)]


def test_names_are_escaped_in_csv_and_html(tmp_path):
    page = write_outputs(tmp_path, make_result('@a,"b"<i>.bmp', 2))
    assert read_csv_rows(tmp_path)[2][:3] == ['\'@a,"b"<i>.bmp', "NOK", "'=1+1<b>"]
    assert r"\u003ci\u003e.bmp" in page
    assert "=1+1&lt;b&gt;" in page
    assert "<i>" not in page


def test_non_unicode_file_name_is_recorded(tmp_path):
    write_outputs(tmp_path, make_result("gr\udcf6sse.bmp", 1))
    assert json.loads(read_text(tmp_path / "results.jsonl"))["file"] == "gr\udcf6sse.bmp"


def test_crop_limit_does_not_limit_csv_rows(tmp_path):
    page = write_outputs(tmp_path, make_result("a.bmp", 20))
    assert len(list((tmp_path / IMAGE_DIRECTORY_NAME).iterdir())) == 2 + 12
    assert '"title":"20. ' in page
    assert len(read_csv_rows(tmp_path)) == 1 + 20


def test_results_are_flushed_per_frame_and_interrupt_finalizes_files(tmp_path):
    with pytest.raises(KeyboardInterrupt), Outputs(tmp_path, CLASSES) as outputs:
        outputs.add(make_result("a.bmp", 2), PIXELS)
        assert json.loads(read_text(tmp_path / "results.jsonl"))["verdict"] == "NOK"
        raise KeyboardInterrupt
    assert len(json.loads(read_text(tmp_path / "detections.coco.json"))["annotations"]) == 2
    assert len(read_csv_rows(tmp_path)) == 3
    assert re.search("stopped early.*a.bmp.*</html>", read_text(tmp_path / "report.html"), re.DOTALL)


def test_second_run_replaces_only_generated_files(tmp_path):
    write_outputs(tmp_path, make_result("first.bmp", 3), make_result("second.bmp"))
    for name in ("notes.txt", f"{IMAGE_DIRECTORY_NAME}/mine.jpg"):
        (tmp_path / name).write_bytes(b"mine")
    assert "first.bmp" not in write_outputs(tmp_path, make_result("third.bmp"))
    assert {path.name for path in (tmp_path / IMAGE_DIRECTORY_NAME).iterdir()} == {"frame-000001.jpg", "mine.jpg"}
    assert (tmp_path / "notes.txt").read_bytes() == b"mine"
    assert len(read_text(tmp_path / "results.jsonl").splitlines()) == len(read_csv_rows(tmp_path)) == 1


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("x;=2+2;", "x;'=2+2;"),
        ('x; "@a', "x;' \"@a"),
        ("x\t+1\n-2\r=3", "x\t'+1\n'-2\r'=3"),
        (" =1", "' =1"),
        ("a-b; c=d, -1", "a-b; c=d, -1"),
    ],
)
def test_formula_prefix_is_escaped_after_every_separator(cell, expected):
    assert escape_spreadsheet_text(cell) == expected


@pytest.mark.parametrize("method_name", ["add", "__exit__"])
def test_sigint_between_writes_leaves_files_consistent(tmp_path, monkeypatch, request, method_name):
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous_handler))
    method = getattr(CocoWriter, method_name)

    def interrupt_then_call(*arguments, **keywords):
        signal.raise_signal(signal.SIGINT)
        return method(*arguments, **keywords)

    monkeypatch.setattr(CocoWriter, method_name, interrupt_then_call)
    with pytest.raises(KeyboardInterrupt):
        write_outputs(tmp_path, make_result("a.bmp", 1))
    assert json.loads(read_text(tmp_path / "results.jsonl"))["file"] == read_csv_rows(tmp_path)[1][0] == "a.bmp"
    assert [image["file_name"] for image in json.loads(read_text(tmp_path / "detections.coco.json"))["images"]] == [
        "a.bmp"
    ]
    assert "a.bmp" in read_text(tmp_path / "report.html")
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_concurrent_run_raises_before_modifying_files(tmp_path):
    with Outputs(tmp_path, CLASSES) as outputs:
        outputs.add(make_result("first.bmp", 1), PIXELS)
        with pytest.raises(TbmError, match="another tbm run is writing"):
            write_outputs(tmp_path, make_result("second.bmp", 1))
    assert json.loads(read_text(tmp_path / "results.jsonl"))["file"] == read_csv_rows(tmp_path)[1][0] == "first.bmp"
    assert not list(tmp_path.glob(".*"))


@pytest.mark.slow
def test_lock_is_released_when_process_is_killed(tmp_path):
    code = (
        "import os, pathlib, sys\nfrom tbm.utils.locking import lock_output_directory\n"
        "with lock_output_directory(pathlib.Path(sys.argv[1])): os._exit(9)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path], timeout=60).returncode == 9
    assert "a.bmp" in write_outputs(tmp_path, make_result("a.bmp"))


@pytest.mark.parametrize(
    ("arguments", "lock"),
    [
        (["check"], lock_output_directory),
        (["convert"], lock_output_path),
        (["slice"], lock_output_path),
        (["evaluate", "--model", "demo", "--data"], lock_output_directory),
    ],
    ids=["check", "convert", "slice", "evaluate"],
)
@pytest.mark.slow
def test_commands_reject_locked_output(pores, tmp_path, tbm_command, arguments, lock):
    with lock(tmp_path / "out"):
        exit_code, output = tbm_command(*arguments, pores, "--out", tmp_path / "out")
    assert exit_code == 2 and "another tbm run is writing" in output


def test_inspect_draws_drawn_zone_and_warns_of_anomaly_prelabels(tmp_path, monkeypatch, tbm_command):
    monkeypatch.setattr("tbm.line.open_model", open_mock_model)
    model = write_model(tmp_path / "model", ("anomaly",))
    write_image(tmp_path / "a.png", draw_defect(create_surface(), 50, 50, 9, 9))
    write_image(tmp_path / "zone.png", np.tile(np.arange(400) < 100, (300, 1)).astype(np.uint8) * 255)
    zone = '[[zone]]\nname = "left"\nfile = "zone.png"\n[[rule]]\nname = "none"\nzone = "left"\nmax_count = 0'
    options = ("--model", model, "--recipe", write_recipe(tmp_path, zone), "--out", tmp_path / "out", "--labelme")
    assert (
        'labelled "anomaly", which is not a taught class: 1.' in tbm_command("inspect", tmp_path / "a.png", *options)[1]
    )
    assert '{"name":"left","path":"M0 0 0 299 99 299 99 0Z"' in read_text(tmp_path / "out/report.html")
