"""What the station adds to inspecting a 2448x2048 BMP, and whether its memory stays flat.

    python benchmarks/station.py --model demo --frames 5000

Generated frames go through `tbm serve` on loopback, and every seventh also through `Line.inspect` in this
process, so both meet the same load. Both start from the file on disk. Memory is read from /metrics (Linux only).
"""

import argparse
import http.client
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from tbm.imaging.io import to_rgb, write_image
from tbm.line import Line
from tbm.synthetic import generate_frame
from tbm.utils.system import disable_heap_trimming

DISTINCT_FRAME_COUNT = 8
"""Each keeps one name, so sending it twice in a row is a retry to the station, and no frozen camera."""
WARMUP_FRAME_COUNT = 16
CLIENT_COUNT = 8
BASELINE_INTERVAL = 7
"""One frame in this many is also inspected in-process. Coprime with the cycle of frames and upload forms."""
BOUNDARY = "3f1c9a7be25d4c60a8d2f47b91e05c36"


def upload_frame(connection: http.client.HTTPConnection, path: Path, as_form: bool) -> dict[str, Any]:
    body = [path.read_bytes()]
    content_type = "application/octet-stream"
    if as_form:
        form_header = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="{path.name}"\r\n\r\n'
        body = [form_header.encode(), *body, f"\r\n--{BOUNDARY}--\r\n".encode()]
        content_type = f"multipart/form-data; boundary={BOUNDARY}"
    headers = {"Content-Type": content_type, "Content-Length": str(sum(map(len, body)))}
    connection.request("POST", f"/api/inspect?name={path.name}", body, headers)
    record = json.load(connection.getresponse())
    if record["verdict"] == "ERROR":
        sys.exit(f"{record['error']}\nThe model must accept generated end faces, as the demo's does.")
    return record


def read_resident_mb(connection: http.client.HTTPConnection) -> float:
    connection.request("GET", "/metrics")
    match = re.search(r"^process_resident_memory_bytes (\S+)", connection.getresponse().read().decode(), re.MULTILINE)
    return float(match[1]) / 1e6 if match else float("nan")


def run_benchmark(line: Line, address: str, paths: list[Path], frame_count: int) -> None:
    latencies_by_group: dict[str, list[tuple[float, float]]] = {}
    verdicts: Counter[str] = Counter()
    memory_mb = []
    serial_records = {}
    with closing(http.client.HTTPConnection(address)) as connection:
        for index in range(-WARMUP_FRAME_COUNT, frame_count):
            path = paths[index % len(paths)]
            as_form = bool(index // len(paths) % 2)
            start = time.perf_counter()
            result = line.inspect(path) if index % BASELINE_INTERVAL == 0 else None
            upload_start = time.perf_counter()
            record = upload_frame(connection, path, as_form)
            pair = (upload_start - start) * 1000 if result else np.nan, (time.perf_counter() - upload_start) * 1000
            serial_records[path] = record
            if result and record["defects"] != result.record()["defects"]:
                sys.exit(f"{path.name}: the station and Python found different defects")
            if index >= 0:
                verdicts[record["verdict"]] += 1
                for group in ("all", "form" if as_form else "raw body", "kept" if record["kept"] else "not kept"):
                    latencies_by_group.setdefault(group, []).append(pair)
                if (index + 1) % max(1, frame_count // 10) == 0:
                    memory_mb.append(read_resident_mb(connection))

    print(f"{frame_count} frames of {paths[0].stat().st_size / 1e6:.1f} MB, {line.get_model_id()}: {dict(verdicts)}")
    print("| Frames | Python p50 | Python p99 | HTTP p50 | HTTP p99 | Added p50 | Added p99 |\n" + "| --- " * 7 + "|")
    for group, pairs in sorted(latencies_by_group.items()):
        baseline_ms, http_ms = np.array(pairs).T
        percentiles = np.nanpercentile([baseline_ms, http_ms, http_ms - baseline_ms], (50, 99), axis=1).T.ravel()
        print(f"| {group} | " + " | ".join(f"{percentile:.1f} ms" for percentile in percentiles) + " |")
    print("Station's resident MB after each tenth:", ", ".join(f"{mb:.0f}" for mb in memory_mb))

    def count_matching_responses(start_index: int) -> int:
        with closing(http.client.HTTPConnection(address)) as connection:
            ordered_paths = paths[start_index:] + paths[:start_index]
            return sum(
                upload_frame(connection, path, True)["defects"] == serial_records[path]["defects"]
                for path in ordered_paths
            )

    with ThreadPoolExecutor(CLIENT_COUNT) as pool:
        match_count = sum(pool.map(count_matching_responses, range(CLIENT_COUNT)))
    response_count = CLIENT_COUNT * len(paths)
    print(f"{CLIENT_COUNT} concurrent clients: {match_count} of {response_count} responses equal the serial run's")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="demo")
    parser.add_argument("--frames", type=int, default=5000)
    parser.add_argument("--colour", action="store_true", help="24-bit files, three times the size of a mono camera's")
    arguments = parser.parse_args()
    disable_heap_trimming()  # As the station does.
    line = Line.load(arguments.model)
    # In the working directory, since the system's temporary one may be in memory, where syncing is free.
    with tempfile.TemporaryDirectory(prefix=".station-benchmark-", dir=".") as directory:
        paths = [Path(directory, f"{seed}.bmp") for seed in range(DISTINCT_FRAME_COUNT)]
        for seed, path in enumerate(paths):
            pixels = generate_frame("end_face", seed, defects=seed % 2 * 3).pixels
            write_image(path, to_rgb(pixels) if arguments.colour else pixels)
        options = ["--model", arguments.model, "--store", directory, "--port", "0", "--keep-gb", "0.25"]
        command = [sys.executable, "-m", "tbm", "serve", *options]
        environment = os.environ | {"TBM_TOKEN": ""}
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as process:
            try:
                if not (process.stdout and (first_line := process.stdout.readline())):
                    sys.exit("the station did not start")
                run_benchmark(line, urlsplit(first_line.split()[2]).netloc, paths, arguments.frames)
            finally:
                process.terminate()


if __name__ == "__main__":
    main()
