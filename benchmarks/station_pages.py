"""Times the station's pages on a store of generated records, and the verdicts while the pages are in use.

python benchmarks/station_pages.py --records 1000000
"""

import argparse
import hashlib
import itertools
import json
import os
import random
import re
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path

import httpx
import numpy as np

from tbm.imaging.io import encode_image
from tbm.station.storage.database import DATABASE_FILE, Database
from tbm.station.storage.migrations import migrate_schema
from tbm.structures.defects import Defects
from tbm.structures.result import Reason, Result, Verdict
from tbm.synthetic import generate_frame

CLASSES = ("sand_hole", "pit", "wear", "scratch")
PERIOD_DAYS = 365
REJECT_FRACTION = 0.05
REVIEWED_FRACTION = 0.5
REPEAT_COUNT = 5


def generate_record(rng: random.Random, is_reject: bool) -> dict:
    result = Result("frame.bmp", "demo", CLASSES, Verdict.OK, frame_wh=(2448, 2048), view="end_face")
    if is_reject:
        corners = [(rng.randrange(2400), rng.randrange(2000)) for _ in range(3)]
        defects = Defects([(x, y, x + 20, y + 20) for x, y in corners], [0.9] * 3, rng.choices(range(4), k=3))
        reason = Reason(Verdict.NOK, f"rule {rng.randrange(8)}", "1.2 mm long, limit 0.5", (0,))
        result = Result(**vars(result) | {"verdict": Verdict.NOK, "defects": defects, "reasons": (reason,)})
    return result.record()


def write_store(directory: Path, record_count: int) -> None:
    """Writes a store of schema version 1 in which every record is a part, which is the worst case for the pages."""
    rng = random.Random(0)
    clean_record = generate_record(rng, is_reject=False)
    start_time = time.time() - PERIOD_DAYS * 86400
    review = {"verdict": "OK", "dismissed": [0, 1, 2], "operator": "A", "time": datetime.now().astimezone().isoformat()}
    with closing(sqlite3.connect(directory / DATABASE_FILE)) as connection, connection:
        migrate_schema(connection, 0, target_version=1)
        for record_id in range(1, record_count + 1):
            is_reject = rng.random() < REJECT_FRACTION
            part = f"LINER-{record_id:010d}"
            record = generate_record(rng, is_reject) if is_reject else clean_record
            record = record | {"part": part, "sha256": hashlib.sha256(part.encode()).hexdigest(), "model_id": "demo"}
            timestamp = start_time + PERIOD_DAYS * 86400 * record_id / record_count
            review_json = json.dumps(review) if is_reject and rng.random() < REVIEWED_FRACTION else None
            verdict = record["verdict"]
            connection.execute(
                "INSERT INTO records VALUES (?, ?, ?, ?, 'end_face', ?, ?, NULL, NULL, NULL)",
                (record_id, timestamp, verdict, part, json.dumps(record), review_json),
            )
            frames_json = json.dumps([{"id": record_id, "view": "end_face", "verdict": verdict}])
            connection.execute(
                "INSERT INTO parts VALUES (NULL, ?, ?, ?, ?, ?, '[]')",
                (part, timestamp, timestamp + 60, verdict, frames_json),
            )


def list_page_requests(record_id: int) -> dict[str, list[str]]:
    """Returns the data requests of each page. `record_id` is a record with a kept frame."""

    def format_start(day_count: int) -> str:
        return (datetime.now() - timedelta(days=day_count)).isoformat()

    history = ["/history", "/api/history/filters"]
    return {
        "Live": ["/", "/api/status", "/api/results?review=awaiting&limit=200"],
        "Frame, with its image": ["/frame", *(f"/api/results/{record_id}/{name}" for name in ("details", "image.bmp"))],
        "History": [*history, "/api/history"],
        "History, part of the oldest id": [*history, "/api/history?text=R-0000000001"],
        "History, no match in any filter": [
            *history,
            f"/api/history?text=none&verdict=OK&since={format_start(PERIOD_DAYS)}&until={format_start(0)}",
        ],
        "History, class and rule without a match": [*history, "/api/history?label=pit&rule=rule 1&text=none"],
        "Part": ["/part", "/api/history/1"],
        **{
            f"Trends, {days} d": ["/trends", f"/api/trends?since={format_start(days)}"] for days in (1, 30, PERIOD_DAYS)
        },
        "Corrections": ["/corrections", "/api/samples", "/api/results?review=done", "/api/reviewed", "/api/status"],
    }


@contextmanager
def start_station(store_directory: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "tbm", "serve", "--model", "demo", "--port", "0", "--store", str(store_directory)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TBM_TOKEN": ""}) as process:
        try:
            assert process.stdout
            yield next(word for line in process.stdout for word in line.split() if word.startswith("http://"))
        finally:
            process.terminate()


def read_cpu_seconds(client: httpx.Client) -> float:
    """Returns the station's CPU time, which other load on the machine does not inflate. NaN except on Linux."""
    match = re.search(r"^process_cpu_seconds_total (\S+)", client.get("/metrics").text, re.MULTILINE)
    return float(match[1]) if match else float("nan")


def time_requests(client: httpx.Client, paths: list[str]) -> float:
    """Returns the milliseconds that `paths` take one after another."""
    start = time.perf_counter()
    for path in paths:
        client.get(path).raise_for_status()
    return 1000 * (time.perf_counter() - start)


def time_verdicts(url: str, frames: list[bytes], frame_count: int, paths: list[str]) -> np.ndarray:
    """Returns each upload's milliseconds, while another client requests `paths` without a pause."""
    is_finished = threading.Event()

    def request_pages() -> None:
        with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
            for path in itertools.takewhile(lambda _: not is_finished.is_set(), itertools.cycle(paths)):
                client.get(path).raise_for_status()

    thread = threading.Thread(target=request_pages)
    thread.start()
    durations = []
    try:
        with httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
            for data in itertools.islice(itertools.cycle(frames), frame_count):
                start = time.perf_counter()
                client.post("/api/inspect", content=data, params={"part": f"new-{start}"}).raise_for_status()
                durations.append(1000 * (time.perf_counter() - start))
    finally:
        is_finished.set()
        thread.join()
    return np.array(durations)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=1_000_000)
    parser.add_argument("--frames", type=int, default=100, help="uploads per latency measurement")
    parser.add_argument("--store", type=Path, help="keeps the generated store here, and reuses it if it exists")
    arguments = parser.parse_args()
    frames = [encode_image(generate_frame("end_face", 1, count, part=count).pixels, ".bmp") for count in (3, 0)]
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = arguments.store or Path(temporary_directory)
        if not (directory / DATABASE_FILE).exists():
            directory.mkdir(parents=True, exist_ok=True)
            write_store(directory, arguments.records)
            start = time.process_time()
            Database(directory).close()
            print(f"Migration from schema version 1: {time.process_time() - start:.0f} s of CPU time")
        with start_station(directory) as url, httpx.Client(base_url=url, trust_env=False, timeout=60) as client:
            pages = list_page_requests(client.post("/api/inspect", content=frames[0]).json()["id"])
            print(f"| Page | Median of {REPEAT_COUNT} | Maximum | Station's CPU time |\n| --- | --- | --- | --- |")
            for name, paths in pages.items():
                start = read_cpu_seconds(client)
                durations = [time_requests(client, paths) for _ in range(REPEAT_COUNT)]
                cpu_ms = 1000 * (read_cpu_seconds(client) - start) / REPEAT_COUNT
                print(f"| {name} | {np.median(durations):.0f} ms | {max(durations):.0f} ms | {cpu_ms:.0f} ms |")
            all_paths = [path for paths in pages.values() for path in paths]
            for name, paths in (("no page", []), ("all pages in a loop", all_paths)):
                p50, p99 = np.percentile(time_verdicts(url, frames[::-1], arguments.frames, paths), (50, 99))
                print(f"Verdict latency with {name}: p50 {p50:.0f} ms, p99 {p99:.0f} ms")


if __name__ == "__main__":
    main()
