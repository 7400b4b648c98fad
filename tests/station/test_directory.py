"""The watched directory."""

import os
import shutil
import sys
import threading
import time
from contextlib import contextmanager

import numpy as np
import pytest
from station_rig import (
    detect_dark_spots,
    get_part_verdicts,
    get_results,
    make_frame_bytes,
    make_three_view_line,
    start_client,
    wait_until,
)

from tbm import Defects, Inspector, TbmError
from tbm.errors import FrameError
from tbm.imaging.io import decode_frame, encode_image
from tbm.line import Line
from tbm.station.sources import directory, monitor, pending, scanner

pytestmark = pytest.mark.slow


@pytest.fixture
def watch_directory(tmp_path, monkeypatch):
    monkeypatch.setattr(pending, "SETTLE_SECONDS", 0.03)
    monkeypatch.setattr(monitor, "MIN_SCAN_INTERVAL_SECONDS", 0.1)
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def wait_for_records(client, count):
    """Waits for `count` records and an empty backlog. Returns their files and verdicts, oldest first."""
    wait_until(lambda: len(get_results(client)) >= count and not client.get("/api/status").json()["backlog"])
    return [(record["file"], record["verdict"]) for record in reversed(get_results(client))]


def test_existing_and_new_files_are_recorded_once_and_unmodified(watch_directory, tmp_path):
    (watch_directory / "缸套 01").mkdir()
    files = {
        "缸套 01/größe.1.BMP": make_frame_bytes(0, 1, ".bmp"),
        "notes.txt": b"x",
        ".hidden.png": make_frame_bytes(),
        "a.png.tmp": make_frame_bytes(),
    }
    for name, data in files.items():
        (watch_directory / name).write_bytes(data)
    stamps = {name: (watch_directory / name).stat().st_mtime_ns for name in files}
    with start_client(tmp_path / "store", watch_directory) as client:
        assert wait_for_records(client, 1) == [("缸套 01/größe.1.BMP", "NOK")]
        (watch_directory / "new.png").write_bytes(make_frame_bytes())
        assert wait_for_records(client, 2)[1:] == [("new.png", "OK")]
    (watch_directory / "new.png").touch()
    (watch_directory / "next.png").write_bytes(make_frame_bytes(1))
    with start_client(tmp_path / "store", watch_directory) as client:
        assert wait_for_records(client, 3)[1:] == [("new.png", "OK"), ("next.png", "OK")]
    assert {name: (watch_directory / name).read_bytes() for name in files} == files
    assert {name: (watch_directory / name).stat().st_mtime_ns for name in files} == stamps


def test_reused_file_name_with_new_content_is_new_frame(watch_directory, tmp_path):
    with start_client(tmp_path / "store", watch_directory) as client:
        for count, spot_count in enumerate((0, 1, 0), 1):
            (watch_directory / "latest.bmp").write_bytes(make_frame_bytes(0, spot_count, ".bmp"))
            os.utime(watch_directory / "latest.bmp", (1e9, 1e9))  # The size and the time stay the same.
            verdicts = [verdict for _, verdict in wait_for_records(client, count)]
    assert verdicts == ["OK", "NOK", "OK"]


@pytest.mark.parametrize("suffix", [".bmp", ".png", ".jpg", ".tif"])
def test_partially_written_file_is_read_when_complete(watch_directory, tmp_path, suffix):
    data = make_frame_bytes(0, 1, suffix)
    with (
        start_client(tmp_path / "store", watch_directory) as client,
        (watch_directory / f"slow{suffix}").open("wb", buffering=0) as file,
    ):
        for chunk in (data[: len(data) // 2], data[len(data) // 2 :]):
            time.sleep(0.25)
            file.write(chunk)
        assert wait_for_records(client, 1) == [(f"slow{suffix}", "NOK")]


def test_preallocated_file_is_read_when_complete(watch_directory, tmp_path):
    rejected_calls = []

    def reject_zero_pixels(tiles):
        if not np.all(tiles):
            rejected_calls.append(1)
            raise FrameError("a dead band")
        return [Defects()]

    data = make_frame_bytes(suffix=".bmp")
    (watch_directory / "a.bmp").write_bytes(data[:9000].ljust(len(data), b"\0"))
    with start_client(tmp_path / "store", watch_directory, Line(Inspector(reject_zero_pixels, ["pore"]))) as client:
        wait_until(lambda: rejected_calls)
        (watch_directory / "a.bmp").write_bytes(data)
        assert wait_for_records(client, 1) == [("a.bmp", "OK")]


def test_unreadable_file_times_out_without_blocking_other_files(watch_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(directory, "INCOMPLETE_FILE_TIMEOUT_SECONDS", 0.6)
    files = {
        "cut.png": make_frame_bytes()[:900],
        "empty.png": b"",
        "huge.png": bytes(200_000),
        "whole.png": make_frame_bytes(),
    }
    for name, data in files.items():
        (watch_directory / name).write_bytes(data)
    with start_client(tmp_path / "store", watch_directory, max_upload_mb=0.1) as client:
        assert dict(wait_for_records(client, 4)) == dict.fromkeys(files, "ERROR") | {"whole.png": "OK"}
        errors = {record["file"]: record["error"] for record in get_results(client)}
        assert "cut short" in errors["cut.png"]
        assert "limit of 0.1 MB" in errors["huge.png"]
        (watch_directory / "cut.png").write_bytes(make_frame_bytes(1))
        assert wait_for_records(client, 5)[4:] == [("cut.png", "OK")]


@pytest.mark.parametrize("store", [".", "records"])
def test_store_inside_watch_directory_is_ignored(watch_directory, store):
    with start_client(watch_directory / store, watch_directory) as client:
        (watch_directory / "a.png").write_bytes(make_frame_bytes(spot_count=1))
        wait_for_records(client, 1)
    with start_client(watch_directory / store, watch_directory) as client:
        (watch_directory / "b.png").write_bytes(make_frame_bytes(1))
        assert wait_for_records(client, 2) == [("a.png", "NOK"), ("b.png", "OK")]


def test_polling_fallback_detects_files_and_missing_directory(watch_directory, tmp_path, monkeypatch):
    def raise_unsupported(*arguments, **options):
        raise OSError("not supported")

    monkeypatch.setattr(monitor.watchfiles, "watch", raise_unsupported)
    with start_client(tmp_path / "store", watch_directory) as client:
        shutil.rmtree(watch_directory)
        wait_until(lambda: "cannot be listed" in client.get("/healthz").text)
        watch_directory.mkdir()
        (watch_directory / "a.png").write_bytes(make_frame_bytes())
        assert wait_for_records(client, 1) == [("a.png", "OK")]
        wait_until(lambda: client.get("/healthz").status_code == 200)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_non_unicode_file_name_is_recorded(watch_directory, tmp_path):
    with start_client(tmp_path / "store", watch_directory) as client:
        time.sleep(0.1)
        (watch_directory / os.fsdecode(b"gr\xf6\xdfe.png")).write_bytes(make_frame_bytes())
        assert wait_for_records(client, 1) == [("gr\\udcf6\\udcdfe.png", "OK")]


@contextmanager
def start_busy_station(watch, store):
    """A station that is blocked in the inspection of busy.png until `client.resume()`."""
    entered = threading.Event()
    resumed = threading.Event()

    def detect_after_resume(tiles):
        entered.set()
        resumed.wait(60)
        return detect_dark_spots(tiles)

    (watch / "busy.png").write_bytes(make_frame_bytes(99))
    with start_client(store, watch, Line(Inspector(detect_after_resume, ["pore"]))) as client:
        client.resume = resumed.set
        try:
            assert entered.wait(60)
            yield client
        finally:
            resumed.set()


def wait_for_backlog(client, count):
    wait_until(lambda: client.get("/api/status").json()["backlog"] == count)


def write_atomically(path, data):
    path.with_suffix(".tmp").write_bytes(data)
    path.with_suffix(".tmp").replace(path)


@pytest.mark.parametrize("write", [write_atomically, lambda path, data: path.write_bytes(data)])
@pytest.mark.parametrize("second_wh", [(160, 120), (100, 80)], ids=["same size", "smaller"])
def test_file_overwritten_before_read_is_error(watch_directory, tmp_path, write, second_wh):
    with start_busy_station(watch_directory, tmp_path / "store") as client:
        write_atomically(watch_directory / "latest.bmp", make_frame_bytes(0, 1, ".bmp"))
        wait_for_backlog(client, 2)
        write(watch_directory / "latest.bmp", make_frame_bytes(0, 0, ".bmp", second_wh))
        client.resume()
        assert wait_for_records(client, 3)[1:] == [("latest.bmp", "ERROR"), ("latest.bmp", "OK")]
        assert "overwritten before it was read" in get_results(client)[1]["error"]


def test_file_overwritten_during_inspection_records_both_frames(watch_directory, tmp_path):
    with start_busy_station(watch_directory, tmp_path / "store") as client:
        (watch_directory / "busy.png").write_bytes(make_frame_bytes(1, 1))
        time.sleep(0.3)
        client.resume()
        assert wait_for_records(client, 2) == [("busy.png", "OK"), ("busy.png", "NOK")]


def test_removed_file_is_error_and_renamed_file_is_inspected(watch_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(directory, "INCOMPLETE_FILE_TIMEOUT_SECONDS", 0.5)
    with start_busy_station(watch_directory, tmp_path / "store") as client:
        write_atomically(watch_directory / "removed.png", make_frame_bytes(1))
        write_atomically(watch_directory / "temporary.png", make_frame_bytes(2))
        wait_for_backlog(client, 3)
        (watch_directory / "removed.png").unlink()
        (watch_directory / "temporary.png").rename(watch_directory / "final.png")
        (watch_directory / "reuses_inode.png").write_bytes(make_frame_bytes(3))
        wait_for_backlog(client, 4)
        client.resume()
        expected = {"busy.png": "OK", "final.png": "OK", "reuses_inode.png": "OK", "removed.png": "ERROR"}
        assert dict(wait_for_records(client, 4)) == expected


def test_health_fails_when_frame_exceeds_max_delay(watch_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(directory, "MAX_DELAY_SECONDS", 0.1)
    with start_busy_station(watch_directory, tmp_path / "store") as client:
        wait_until(lambda: "busy.png: not inspected after" in client.get("/healthz").text)
        client.resume()
        wait_until(lambda: client.get("/healthz").status_code == 200)


def test_part_is_pending_while_frame_waits_for_disk_space(watch_directory, tmp_path, monkeypatch):
    def raise_disk_full(*args):
        raise OSError(28, "No space left on device")

    (watch_directory / "P").mkdir()
    with start_client(tmp_path / "store", watch_directory, make_three_view_line(tmp_path, "{part}/{view}_*")) as client:
        for seed, view in enumerate(("top", "side", "bore")):
            (watch_directory / "P" / f"{view}_1.png").write_bytes(make_frame_bytes(seed))
        wait_for_records(client, 3)
        with monkeypatch.context() as patch:
            patch.setattr(client.service.store.archive, "add_frame", raise_disk_full)
            (watch_directory / "P" / "top_2.png").write_bytes(make_frame_bytes(3, 1))
            wait_until(lambda: "No space left" in client.get("/healthz").text)
            (watch_directory / "P" / "top_3.png").write_bytes(make_frame_bytes(4))
            wait_for_backlog(client, 2)
            assert get_part_verdicts(client, "P") == ["PENDING"]
        assert wait_for_records(client, 5)[3:] == [("P/top_2.png", "NOK"), ("P/top_3.png", "OK")]
        assert get_part_verdicts(client, "P") == ["NOK"]


@pytest.mark.skipif(sys.platform == "win32", reason="creating links needs a privilege")
def test_repointed_symlink_is_followed(watch_directory, tmp_path):
    link = tmp_path / "camera"
    link.symlink_to(watch_directory)
    (tmp_path / "day2").mkdir()
    with start_client(tmp_path / "store", link) as client:
        (link / "a.png").write_bytes(make_frame_bytes())
        wait_for_records(client, 1)
        link.unlink()
        link.symlink_to(tmp_path / "day2")
        (link / "a.png").write_bytes(make_frame_bytes(1, 1))
        assert wait_for_records(client, 2) == [("a.png", "OK"), ("a.png", "NOK")]


def test_moved_in_directory_is_inspected_without_scan(watch_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(monitor, "MAX_SCAN_INTERVAL_SECONDS", 1000)
    monkeypatch.setattr(monitor, "MIN_SCAN_INTERVAL_SECONDS", 1000)
    (tmp_path / "P7").mkdir()
    (tmp_path / "P7" / "a.png").write_bytes(make_frame_bytes(1, 1))
    (watch_directory / "first.png").write_bytes(make_frame_bytes())
    with start_client(tmp_path / "store", watch_directory) as client:
        wait_for_records(client, 1)
        time.sleep(0.2)  # Until the watch is registered.
        (tmp_path / "P7").rename(watch_directory / "P7")
        assert wait_for_records(client, 2)[1:] == [("P7/a.png", "NOK")]


def test_scanner_verifies_known_files_round_robin(watch_directory, monkeypatch):
    monkeypatch.setattr(scanner, "VERIFICATION_SECONDS", 0)
    monkeypatch.setattr(scanner, "RECENT_FILE_COUNT", 2)
    for index in range(200):
        (watch_directory / f"{index}.png").touch()
    directory_scanner = scanner.DirectoryScanner(watch_directory, watch_directory / "kept")
    assert len(directory_scanner.scan_changes()) == 200
    checked_paths = []
    read_file_state = scanner.read_file_state
    monkeypatch.setattr(scanner, "read_file_state", lambda path: checked_paths.append(path) or read_file_state(path))
    (watch_directory / "new.png").touch()
    assert directory_scanner.scan_changes() == [str(watch_directory / "new.png")]
    assert len(checked_paths) == 4
    (watch_directory / "0.png").write_bytes(b"changed in place")
    assert [path for _ in range(404) for path in directory_scanner.scan_changes()] == [str(watch_directory / "0.png")]


def test_every_image_suffix_gets_record(watch_directory, tmp_path, monkeypatch):
    monkeypatch.setattr(directory, "INCOMPLETE_FILE_TIMEOUT_SECONDS", 0.1)
    (watch_directory / "A_top.pgm").write_bytes(encode_image(decode_frame(make_frame_bytes(0, 1)), ".pgm"))
    (watch_directory / "A_side.JFIF").write_bytes(make_frame_bytes(1, 0, ".jpg"))
    (watch_directory / "A_bore.heic").write_bytes(make_frame_bytes(2))
    with start_client(tmp_path / "store", watch_directory, make_three_view_line(tmp_path)) as client:
        assert dict(wait_for_records(client, 3)) == {"A_top.pgm": "NOK", "A_side.JFIF": "OK", "A_bore.heic": "ERROR"}
        assert ".heic is not supported" in get_results(client, view="bore")[0]["error"]
        assert get_part_verdicts(client, "A") == ["ERROR"]


def test_missing_watch_directory_raises_error(tmp_path):
    with pytest.raises(TbmError, match="no such directory to watch"), start_client(tmp_path, tmp_path / "typo"):
        pass
