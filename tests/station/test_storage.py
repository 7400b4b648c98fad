"""Storage: the versioned schema, the archive quota, and no verdict without a record."""

import hashlib
import json
import os
import shutil
import sqlite3
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from io import BytesIO
from pathlib import Path

import pytest
from station_rig import (
    detect_dark_spots,
    execute_on_writer,
    get_results,
    make_frame_bytes,
    make_three_view_line,
    post_frame,
    start_client,
    wait_until,
)

from tbm import Inspector, TbmError, Verdict
from tbm.line import Line
from tbm.station.settings import StationSettings
from tbm.station.storage.database import Database
from tbm.station.storage.migrations import SCHEMA_VERSION

RELEASED_STORE = Path(__file__).parents[1] / "data" / "station_store_v1"
FRAME_BYTES = len(make_frame_bytes(suffix=".bmp"))


def list_archived_ids(store):
    return sorted(int(path.name[:8]) for path in (store / "kept").glob("*.bmp"))


@pytest.mark.parametrize(
    ("sql", "cause"),
    [(f"PRAGMA user_version = {SCHEMA_VERSION + 1}", "needs a newer tbm"), ("CREATE TABLE t (x)", "another program's")],
)
def test_foreign_or_newer_database_is_rejected_unmodified(tmp_path, sql, cause):
    path = tmp_path / "records.sqlite"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute(sql)
    original_bytes = path.read_bytes()
    with pytest.raises(TbmError, match=cause):
        Database(tmp_path)
    assert path.read_bytes() == original_bytes


def test_corrupt_database_error_names_file(tmp_path):
    (tmp_path / "records.sqlite").write_bytes(b"no database" * 100)
    with pytest.raises(TbmError, match=r"records\.sqlite: cannot be opened"):
        Database(tmp_path)


@pytest.mark.slow
def test_store_lock_excludes_second_station_and_allows_readers(tmp_path):
    with start_client(tmp_path) as client:
        record = post_frame(client, make_frame_bytes(spot_count=1)).json()
        with closing(sqlite3.connect(tmp_path / "records.sqlite")) as reader:
            assert reader.execute("SELECT verdict FROM records").fetchall() == [("NOK",)]
        assert execute_on_writer(client, "PRAGMA synchronous") == 2  # FULL
        with pytest.raises(TbmError, match="another station"):
            Database(tmp_path)
    with start_client(tmp_path) as client:
        assert get_results(client) == [record]


def test_archive_evicts_oldest_and_retains_reviewed_frames(tmp_path):
    with start_client(tmp_path, keep_gb=4.5 * FRAME_BYTES / 1e9) as client:
        for seed in range(1, 10):
            post_frame(client, make_frame_bytes(seed, 1, ".bmp"))
            if seed <= 3:
                client.post(f"/api/results/{seed}/review", json={"verdict": "NOK"})
        assert not post_frame(client, make_frame_bytes(suffix=".bmp")).json()["kept"]
        assert list_archived_ids(tmp_path) == [2, 3, 8, 9]
        assert [record["id"] for record in get_results(client) if record["kept"]] == [9, 8, 3, 2]
        assert (len(get_results(client)), client.get("/api/results/1/frame").status_code) == (10, 404)
    (tmp_path / "kept" / "notes.txt").write_text("mine")
    (tmp_path / "kept" / "00000011-0123456789ab.bmp").write_bytes(b"left by a crash")
    with start_client(tmp_path, keep_gb=1.5 * FRAME_BYTES / 1e9):
        assert list_archived_ids(tmp_path) == [9]
    assert (tmp_path / "kept" / "notes.txt").exists()


def test_evicted_review_frames_stay_in_review_queue(tmp_path, monkeypatch):
    line = Line(Inspector(detect_dark_spots, ["pore"]))
    inspect = line.inspect

    def inspect_with_named_verdict(*args, **options):
        return replace(inspect(*args, **options), verdict=Verdict(options["name"]))

    monkeypatch.setattr(line, "inspect", inspect_with_named_verdict)
    with start_client(tmp_path, line=line, keep_gb=3.5 * FRAME_BYTES / 1e9) as client:

        def send_frames(verdicts, first_seed):
            for seed, verdict in enumerate(verdicts, first_seed):
                post_frame(client, make_frame_bytes(seed, 1, ".bmp"), name=verdict)
            return [(record["id"], record["kept"]) for record in get_results(client, review="awaiting")]

        assert send_frames(["REVIEW", "REVIEW", "NOK", "NOK", "NOK"], 1) == [(5, True), (2, True), (1, True)]
        assert send_frames(["REVIEW", "REVIEW"], 6) == [(7, True), (6, True), (2, True), (1, False)]
        assert list_archived_ids(tmp_path) == [2, 6, 7]
        assert client.post("/api/results/1/review", json={"verdict": "NOK"}).status_code == 200
        assert client.get("/api/status").json()["awaiting"] == 3


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not delete open files")
@pytest.mark.parametrize("deleted", ["*", "records.sqlite", "records.sqlite-wal", "replaced"])
def test_deleted_database_blocks_verdicts(tmp_path, deleted):
    store = tmp_path / "store"
    with start_client(store) as client:
        assert post_frame(client, make_frame_bytes()).status_code == 200
        if deleted == "*":
            shutil.rmtree(store)
        elif deleted == "replaced":
            shutil.copytree(store.rename(tmp_path / "moved"), store)
        else:
            (store / deleted).unlink()
        assert "deleted, moved or replaced" in client.get("/healthz").json()["problems"][0]
        response = post_frame(client, make_frame_bytes(1), part="A")
        assert (response.status_code, response.json()["verdict"]) == (507, "ERROR")
        assert "tbm_healthy 0.0" in client.get("/metrics").text


def test_running_query_does_not_block_verdict(tmp_path):
    query_started = threading.Event()
    verdict_returned = threading.Event()

    def block_query():
        query_started.set()
        return verdict_returned.wait(30)

    with start_client(tmp_path) as client, ThreadPoolExecutor(1) as pool:
        post_frame(client, make_frame_bytes())
        database = client.service.store.database
        for reader in database._idle_readers:
            reader.create_function("block_query", 0, block_query)
        query = pool.submit(database.query_scalar, "SELECT block_query() FROM records")
        assert query_started.wait(30)
        assert post_frame(client, make_frame_bytes(1, 1), part="A").json()["id"] == 2
        verdict_returned.set()
        assert query.result() == 1


def test_schema_version_1_store_migrates_with_ids_unchanged(tmp_path):
    store = tmp_path / "store"
    watch = tmp_path / "in"
    watch.mkdir()
    shutil.copytree(RELEASED_STORE / "kept", store / "kept")
    watched_path = shutil.copy(next((store / "kept").glob("00000009-*")), watch.resolve() / "watched_top.png")
    with closing(sqlite3.connect(store / "records.sqlite")) as connection, connection:
        connection.executescript((RELEASED_STORE / "records.sql").read_text(encoding="utf-8"))
        connection.execute("UPDATE files SET path = ?", (os.fsencode(watched_path),))

    def parse_times(items):
        return [item | {"time": datetime.fromisoformat(item["time"])} for item in items]

    with start_client(store, watch, make_three_view_line(tmp_path)) as client:
        assert execute_on_writer(client, "PRAGMA user_version") == SCHEMA_VERSION
        for route, expected in json.loads((RELEASED_STORE / "responses.json").read_text(encoding="utf-8")).items():
            new_fields = {"trigger_id": None} if route == "/api/parts" else {}
            assert parse_times(client.get(route).json()) == parse_times(item | new_fields for item in expected)
        kept_hashes = {record["id"]: record["sha256"] for record in get_results(client) if record["kept"]}
        assert list(kept_hashes) == [9, 8, 7, 6, 4]
        for record_id, expected in kept_hashes.items():
            assert hashlib.sha256(client.get(f"/api/results/{record_id}/frame").content).hexdigest() == expected
        archive = zipfile.ZipFile(BytesIO(client.get("/api/reviewed.zip").content))
        labels = [json.loads(archive.read(name)) for name in archive.namelist() if name.endswith(".json")]
        assert [len(label["shapes"]) for label in labels] == [0, 1]

        (watch / "new_top.png").write_bytes(make_frame_bytes())
        wait_until(lambda: len(get_results(client)) > 9 and not client.get("/api/status").json()["backlog"])
        assert [(record["id"], record["file"]) for record in get_results(client)[:-9]] == [(10, "new_top.png")]
        assert client.get("/api/parts").json()[0]["id"] == 6


def test_corrupt_archived_frame_is_not_served(tmp_path):
    with start_client(tmp_path) as client:
        post_frame(client, make_frame_bytes(0, 1, ".bmp"))
        next((tmp_path / "kept").iterdir()).write_bytes(make_frame_bytes(1, 1, ".bmp"))
        assert client.get("/api/results/1/frame").status_code == 404


@pytest.mark.slow
def test_full_disk_returns_507_and_recovers(tmp_path):
    (watch := tmp_path / "in").mkdir()
    with start_client(tmp_path / "store", watch) as client:
        execute_on_writer(client, "PRAGMA max_page_count = 1")  # SQLite then fails as it does on a full disk.
        responses = [post_frame(client, make_frame_bytes(), name="n" * 1000) for _ in range(8)]
        successful_records = [response.json() for response in responses if response.status_code == 200]
        assert get_results(client) == successful_records[::-1]
        assert (responses[-1].status_code, responses[-1].json()["verdict"]) == (507, "ERROR")
        assert "disk is full" in client.get("/healthz").json()["problems"][0]

        execute_on_writer(client, "PRAGMA query_only = ON")
        (watch / "waits.png").write_bytes(make_frame_bytes())
        wait_until(lambda: "readonly" in client.get("/healthz").text)
        execute_on_writer(client, "PRAGMA query_only = OFF")
        execute_on_writer(client, "PRAGMA max_page_count = 100000")
        wait_until(lambda: client.get("/healthz").status_code == 200)
        assert [record["file"] for record in get_results(client)] == [
            "waits.png",
            *(record["file"] for record in successful_records),
        ]


def test_archive_write_failure_leaves_no_record_or_file(tmp_path, monkeypatch):
    def write_partially(path, data):
        with path.open("wb") as file:
            file.write(data[:100])
        raise OSError(28, "No space left on device")

    with start_client(tmp_path) as client:
        monkeypatch.setattr(Path, "write_bytes", write_partially)
        response = post_frame(client, make_frame_bytes(0, 1, ".bmp"), part="A")
        assert (response.status_code, "No space left" in response.json()["error"]) == (507, True)
        assert get_results(client) == list_archived_ids(tmp_path) == []


@pytest.mark.parametrize(
    ("now", "start"), [("02 05:59", "01 22:00"), ("02 06:00", "02 06:00"), ("02 23:30", "02 22:00")]
)
def test_shift_start_is_latest_start_before_now(now, start):
    shift_start = StationSettings(shifts="6:00, 14:00,22:00").get_shift_start(datetime.fromisoformat(f"2030-03-{now}"))
    assert shift_start == datetime.fromisoformat(f"2030-03-{start}")


@pytest.mark.parametrize("option", [("--shifts", "early"), ("--keep-gb", "0"), ("--part-timeout", "nan")])
@pytest.mark.slow
def test_invalid_setting_error_names_option(tbm_command, option):
    status, output = tbm_command("serve", "--model", "demo", *option)
    assert (status, option[0] in output) == (2, True)
