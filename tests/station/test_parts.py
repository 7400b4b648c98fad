"""Part verdicts: repeated views, lost records, clock changes, frozen cameras and file name patterns."""

import itertools
import random
import re
import time
from types import SimpleNamespace

import pytest
from station_rig import (
    detect_dark_spots,
    execute_on_writer,
    get_part_verdicts,
    make_frame_bytes,
    make_three_view_line,
    post_frame,
    start_client,
)

from tbm import Inspector
from tbm.imaging.io import decode_frame, encode_image
from tbm.line import Line
from tbm.recipe.parts import parse_frame_path
from tbm.station import part_tracker
from tbm.station.sources.base import Frame
from tbm.station.storage import records

SEEDS = itertools.count()


@pytest.fixture
def clock(monkeypatch):
    """Offsets in seconds to the wall clock and the monotonic clock of the store."""
    offsets = SimpleNamespace(wall=0, monotonic=0)
    fake_time = SimpleNamespace(
        time=lambda: time.time() + offsets.wall, monotonic=lambda: time.monotonic() + offsets.monotonic
    )
    monkeypatch.setattr(part_tracker, "time", fake_time)
    monkeypatch.setattr(records, "time", fake_time)
    return offsets


def send_view(client, view, spot_count=0, part="A"):
    return post_frame(client, make_frame_bytes(next(SEEDS), spot_count), part=part, view=view)


@pytest.mark.parametrize(("spot_count", "expected"), [(0, "OK"), (1, "NOK")])
def test_multiple_frames_per_view_form_one_pass(tmp_path, spot_count, expected):
    with start_client(tmp_path / "store", line=make_three_view_line(tmp_path, "{part}/{view}_*")) as client:
        for name, count in {"top_1": 0, "side_1": 0, "bore_1": 0, "bore_2": spot_count, "bore_3": 0}.items():
            post_frame(client, make_frame_bytes(next(SEEDS), count), name=f"A/{name}.png")
        assert get_part_verdicts(client, "A") == [expected]


def test_new_pass_inherits_failure_within_timeout(tmp_path, clock):
    with start_client(tmp_path / "store", line=make_three_view_line(tmp_path)) as client:
        for seconds, spot_count in ((0, 0), (10, 1), (20, 0), (65, 0), (75, 0)):
            clock.wall = seconds
            clock.monotonic = seconds
            for view in ("top", "side", "bore"):
                send_view(client, view, spot_count)
        assert get_part_verdicts(client, "A")[::-1] == ["OK", "NOK", "NOK", "NOK", "OK"]


@pytest.mark.parametrize("is_database_writable", [True, False])
def test_unrecorded_upload_counts_against_part(tmp_path, monkeypatch, is_database_writable):
    def raise_disk_full(*args):
        raise OSError(28, "No space left on device")

    with start_client(tmp_path) as client:
        send_view(client, None)
        with monkeypatch.context() as patch:
            patch.setattr(client.service.store.archive, "add_frame", raise_disk_full)
            execute_on_writer(client, f"PRAGMA query_only = {not is_database_writable}")
            assert send_view(client, None, spot_count=1).status_code == 507
            assert get_part_verdicts(client, "A") == ["NOK" if is_database_writable else "PENDING"]
            assert client.get("/healthz").status_code == 503
            execute_on_writer(client, "PRAGMA query_only = OFF")
        send_view(client, None)
    with start_client(tmp_path) as client:
        [part] = client.get("/api/parts").json()
    assert (part["verdict"], [item["id"] for item in part["frames"]]) == ("NOK", [1, None, 2])


@pytest.mark.parametrize("wall_offset", [-3600, 10])
def test_timed_out_part_stays_error_after_clock_rollback(tmp_path, clock, wall_offset):
    line = make_three_view_line(tmp_path)
    with start_client(tmp_path / "store", line=line) as client:
        send_view(client, "top")
        send_view(client, "side")
        clock.wall = 61
        clock.monotonic = 61
        assert client.get("/api/parts").json()[0]["error"] == "no frame arrived in time for: bore"
        clock.wall = wall_offset
        assert get_part_verdicts(client, "A") == ["ERROR"]
    with start_client(tmp_path / "store", line=line) as client:
        send_view(client, "bore")
        assert get_part_verdicts(client, "A") == ["PENDING", "ERROR"]


def test_open_pass_survives_restart_and_forward_clock_jump(tmp_path, clock):
    line = make_three_view_line(tmp_path)
    with start_client(tmp_path / "store", line=line) as client:
        send_view(client, "top")
    with start_client(tmp_path / "store", line=line) as client:
        send_view(client, "side")
        clock.wall = 3600
        send_view(client, "bore")
        assert get_part_verdicts(client, "A") == ["OK"]


def test_repeated_image_under_new_part_is_frozen_camera_error(tmp_path):
    line = make_three_view_line(tmp_path)

    def get_verdict(data, part, view="top"):
        return post_frame(client, data, part=part, view=view).json()["verdict"]

    with start_client(tmp_path / "store", line=line) as client:
        assert [get_verdict(make_frame_bytes(), "A"), get_verdict(make_frame_bytes(), "A")] == ["OK", "OK"], "a retry"
        assert get_verdict(make_frame_bytes(), "B", "side") == "OK", "another camera"
    with start_client(tmp_path / "store", line=line) as client:
        record = post_frame(client, make_frame_bytes(suffix=".bmp"), part="B", view="top").json()
        assert (record["verdict"], record["kept"]) == ("ERROR", True)
        assert re.search("frozen camera.*part A", record["error"])
        assert get_verdict(make_frame_bytes(), "B") == "ERROR", "a retry of the repeat"
        pixels = decode_frame(make_frame_bytes())
        pixels[77, 33] += 1
        assert get_verdict(encode_image(pixels, ".png"), "C") == "OK"
        assert 'tbm_frames_total{verdict="ERROR"} 2.0' in client.get("/metrics").text


def test_frozen_camera_uses_file_name_without_part_id(tmp_path):
    with start_client(tmp_path) as client:
        verdicts = [
            post_frame(client, make_frame_bytes(), name=name).json()["verdict"] for name in ("1.png", "1.png", "2.png")
        ]
    assert verdicts == ["OK", "OK", "ERROR"]


def test_frozen_camera_flags_later_of_concurrent_equal_frames(tmp_path, monkeypatch):
    line = Line(Inspector(detect_dark_spots, ["pore"]))
    inspect = line.inspect

    def delay_first_part(*args, **options):
        time.sleep(0.2 if options["part"] == "A" else 0)
        return inspect(*args, **options)

    monkeypatch.setattr(line, "inspect", delay_first_part)
    with start_client(tmp_path, line=line) as client:
        uploads = [client.service.submit_frame(Frame("a.png", make_frame_bytes(), part)) for part in "AB"]
        assert [upload.result().record["verdict"] for upload in uploads] == ["OK", "ERROR"]


def identify_by_regular_expression(pattern, views, file):
    name = "/".join(file.split("/")[-1 - pattern.count("/") :])
    for view in sorted(views, key=len, reverse=True):
        expression = pattern.replace("*", "[^/]*?").format(part="(?P<part>[^/]+)", view=view)
        for text in (name.removesuffix(".png"), name):
            if match := re.fullmatch(expression, text, re.IGNORECASE):
                return match["part"], view
    return None, None


@pytest.mark.slow
def test_pattern_matching_equals_regular_expression():
    rng = random.Random(0)
    views = ("a", "b_a")
    match_count = 0
    for _ in range(3000):
        tokens = ["{part}", "{view}", *["*"] * rng.randint(0, 3), *rng.choices("_/b", k=rng.randint(0, 3))]
        rng.shuffle(tokens)
        fragments = [token if token in "_/b" else "".join(rng.choices("aAb_", k=rng.randint(0, 3))) for token in tokens]
        arguments = "".join(tokens), views, rng.choice(["", "x/"]) + "".join(fragments) + rng.choice(["", "a.png"])
        expected = identify_by_regular_expression(*arguments)
        assert parse_frame_path(*arguments) == expected, arguments
        match_count += expected[0] is not None
    assert 1000 < match_count < 2900


def test_pattern_matching_does_not_backtrack_on_long_name():
    name = "a_" * 5000  # A regular expression would try some 10^13 splits.
    assert parse_frame_path("{part}_*_*_*_{view}", ["end_face"], f"{name}.bmp") == (None, None)
    assert parse_frame_path("{part}_*_*_*-{view}", ["end_face"], f"{name}end_face.bmp") == (None, None)
    assert parse_frame_path("{part}_*_*_*_{view}", ["end_face"], f"{name}end_face.bmp") == (name[:-7], "end_face")
