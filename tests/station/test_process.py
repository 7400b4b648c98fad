"""A real station on loopback: killed at random, and under concurrent clients."""

import hashlib
import json
import random
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import pairwise

import httpx
import pytest
import station_rig
from station_rig import get_results, make_frame_bytes, post_frame, start_process, wait_until

pytestmark = pytest.mark.slow


def count_records(store):
    with closing(sqlite3.connect(store / "records.sqlite")) as connection:
        return connection.execute("SELECT count(*) FROM records").fetchone()[0]


def test_frames_are_recorded_exactly_once_across_kills(tmp_path):
    store = tmp_path / "store"
    watch_directory = tmp_path / "in"
    rng = random.Random(0)
    watch_directory.mkdir()
    files = {f"{index:03}.bmp": make_frame_bytes(index, index % 3, ".bmp") for index in range(500)}
    write_permits = threading.Semaphore(0)

    def write_frames():
        for name, data in files.items():
            write_permits.acquire()
            with (watch_directory / name).open("wb", buffering=0) as file:
                file.write(data[:5000])
                time.sleep(0.005)
                file.write(data[5000:])

    threading.Thread(target=write_frames, daemon=True).start()
    write_permits.release(60)  # The camera stays this far ahead, so it goes on writing through each kill and restart.
    for previous_count, target_count in pairwise([0, *sorted(rng.sample(range(10, 440, 10), 8))]):
        with start_process(store, watch_directory):
            write_permits.release(target_count - previous_count)
            wait_until(lambda target_count=target_count: count_records(store) >= target_count)
            time.sleep(rng.uniform(0, 0.02))
    write_permits.release(len(files))
    with start_process(store, watch_directory) as url, httpx.Client(base_url=url, trust_env=False) as client:
        wait_until(lambda: count_records(store) >= len(files) and not client.get("/api/status").json()["backlog"])
        records = get_results(client)
    assert sorted((record["file"], record["sha256"], len(record["defects"])) for record in records) == [
        (name, hashlib.sha256(data).hexdigest(), index % 3) for index, (name, data) in enumerate(files.items())
    ]
    archived_files = [files[record["file"]] for record in reversed(records) if record["verdict"] == "NOK"]
    assert [path.read_bytes() for path in sorted((store / "kept").iterdir())] == archived_files


def test_concurrent_results_equal_serial_results_and_survive_kill(tmp_path):
    frames = [make_frame_bytes(index, index % 5) for index in range(64)]
    with start_process(tmp_path) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
        serial_records = [post_frame(client, data).json() for data in frames]
        with ThreadPoolExecutor(8) as pool:
            concurrent_records = list(pool.map(lambda data: post_frame(client, data).json(), frames))
    volatile_fields = {"id": 0, "time": 0, "milliseconds": 0}
    assert [record | volatile_fields for record in concurrent_records] == [
        record | volatile_fields for record in serial_records
    ]
    assert [len(record["defects"]) for record in concurrent_records] == [index % 5 for index in range(64)]
    with start_process(tmp_path) as url, httpx.Client(base_url=url, trust_env=False) as client:
        assert get_results(client) == sorted(serial_records + concurrent_records, key=lambda record: -record["id"])


def test_event_stream_delivers_frame_and_ends_at_shutdown(tmp_path):
    command = [sys.executable, station_rig.__file__, tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            url = process.stdout.readline().strip()
            with (
                httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
                client.stream("GET", "/api/events") as response,
            ):
                lines = (line for line in response.iter_lines() if line.startswith(("event", "data")))
                assert [next(lines), next(lines)] == ["event: ready", "data: {}"]
                post_frame(client, make_frame_bytes(0, 1), part="A")
                assert next(lines) == "event: frame"
                assert json.loads(next(lines).removeprefix("data: ")).items() >= {"id": 1, "verdict": "NOK"}.items()
                if sys.platform != "win32":  # There, terminate() kills the process.
                    process.terminate()
                    assert list(lines) == []
        finally:
            process.kill()
