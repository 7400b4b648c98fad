"""Drives three-view parts through `tbm serve`'s emulated cameras, by Modbus TCP and by OPC UA.

    python benchmarks/line.py --modbus-parts 2000 --opcua-parts 200

Checks each verdict against `tbm inspect` and against the records, and compares the p99 of the latency from trigger to
verdict with 1.3 times the median inspection time of a part's three frames plus 30 ms. The frames are generated, 2448
x 2048. Exits with status 1 for a wrong verdict or trigger id; the latency is only reported.
"""

import argparse
import json
import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from tbm.cli.demo import DEFECT_COUNTS
from tbm.cli.demo_line import write_demo_station
from tbm.imaging.io import decode_frame
from tbm.line import Line
from tbm.station.plc.client import ModbusPlcClient, OpcUaPlcClient, PlcClient
from tbm.station.plc.signals import MAX_REGISTER_VALUE

TBM_COMMAND = [sys.executable, "-m", "tbm"]
TIMEOUT_SECONDS = 300
LATENCY_FACTOR = 1.3
LATENCY_ALLOWANCE_MS = 30


def get_expected_verdicts(directory: Path, runtime: str) -> list[str]:
    """Returns the verdicts of `tbm inspect`, in the order in which the cameras play the parts."""
    options = ["--model", "demo", "--recipe", "liner", "--runtime", runtime, "--out", directory / "inspect"]
    frame_paths = sorted(directory.glob("cameras/*/*.bmp"), key=lambda path: path.name)
    subprocess.run([*TBM_COMMAND, "inspect", *frame_paths, *options], stdout=subprocess.DEVNULL, check=True)
    lines = (directory / "inspect" / "parts.jsonl").read_text(encoding="utf-8").splitlines()
    return [part["verdict"] for part in sorted(map(json.loads, lines), key=lambda part: part["part"])]


def measure_inspection_ms(directory: Path, runtime: str, repeat_count: int) -> float:
    """Returns the median time of `Line.inspect` for a part's three decoded frames, after one warm-up round."""
    line = Line.load("demo", recipe="liner", runtime=runtime)
    paths_by_view = [sorted(directory.glob(f"cameras/{view}/*.bmp")) for view in line.views]
    parts = [
        {path.name: decode_frame(path.read_bytes()) for path in paths} for paths in zip(*paths_by_view, strict=True)
    ]
    durations = []
    for frames in parts * (repeat_count + 1):
        start_time = time.perf_counter()
        for name, pixels in frames.items():
            line.inspect(pixels, name=name)
        durations.append(time.perf_counter() - start_time)
    return 1000 * float(np.median(durations[len(parts) :]))


@contextmanager
def start_station(config_path: Path) -> Iterator[tuple[int, int]]:
    """Yields the Modbus port and the OPC UA port."""
    command = [*TBM_COMMAND, "serve", "--config", config_path, "--port", "0", "--opcua-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            banner = "".join(process.stdout.readline() for _ in range(4))
            modbus_port, opcua_port = map(int, re.findall(r" port (\d+)", banner))
            yield modbus_port, opcua_port
        finally:
            process.terminate()


def run_parts(
    client: PlcClient, indices: range, expected: list[str], store: Path, limit_ms: float
) -> dict[str, object]:
    """`indices` count the station's triggers from 0, which selects the cameras' files."""
    verdicts = {}
    latencies = []
    for index in indices:
        outputs, latency = client.run_part(index % MAX_REGISTER_VALUE + 1, f"part{index}", TIMEOUT_SECONDS)
        verdicts[index] = (outputs.result_id, outputs.verdict.name)
        latencies.append(1000 * latency)
    with closing(sqlite3.connect(store / "records.sqlite")) as connection:
        rows = connection.execute("SELECT part, verdict, frames FROM parts").fetchall()
    recorded = {
        part: ([frame["trigger_id"] for frame in json.loads(frames)], verdict) for part, verdict, frames in rows
    }
    p50, p99 = np.percentile(latencies, [50, 99]).tolist()
    return {
        "parts": len(indices),
        "verdicts": Counter(verdict for _, verdict in verdicts.values()),
        "differ_from_inspect": sum(
            verdict != expected[index % len(expected)] for index, (_, verdict) in verdicts.items()
        ),
        "differ_from_records": sum(
            recorded.get(f"part{index}") != ([trigger_id] * 3, verdict)
            for index, (trigger_id, verdict) in verdicts.items()
        ),
        "p50_ms": round(p50, 1),
        "p99_ms": round(p99, 1),
        "max_ms": round(max(latencies), 1),
        "is_p99_within_limit": p99 <= limit_ms,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--modbus-parts", type=int, default=2000)
    parser.add_argument("--opcua-parts", type=int, default=200)
    parser.add_argument("--runtime", default="auto", choices=["auto", "openvino"])
    parser.add_argument("--baseline-repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as directory_name:
        directory = Path(directory_name)
        config_path = write_demo_station(directory, DEFECT_COUNTS, 0, arguments.runtime)
        expected = get_expected_verdicts(directory, arguments.runtime)
        inspection_ms = measure_inspection_ms(directory, arguments.runtime, arguments.baseline_repeats)
        limit_ms = LATENCY_FACTOR * inspection_ms + LATENCY_ALLOWANCE_MS
        print(json.dumps({"median_inspection_ms": round(inspection_ms, 1), "limit_ms": round(limit_ms, 1)}), flush=True)
        error_count = 0
        with start_station(config_path) as (modbus_port, opcua_port):
            total_count = arguments.modbus_parts + arguments.opcua_parts
            for protocol, client_class, port, indices in [
                ("modbus", ModbusPlcClient, modbus_port, range(arguments.modbus_parts)),
                ("opcua", OpcUaPlcClient, opcua_port, range(arguments.modbus_parts, total_count)),
            ]:
                if indices:
                    with client_class(port) as client:
                        report = run_parts(client, indices, expected, directory / "store", limit_ms)
                    print(json.dumps({protocol: report}), flush=True)
                    error_count += report["differ_from_inspect"] + report["differ_from_records"]
    sys.exit(1 if error_count else 0)


if __name__ == "__main__":
    main()
