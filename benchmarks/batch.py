"""Measures time and peak memory of `tbm` processes: start-up, batch throughput and a 74 MB line scan. Linux only.

python benchmarks/batch.py --model demo --frames 500
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tbm import Inspector
from tbm.imaging.io import write_image
from tbm.runtime.device import describe_hardware
from tbm.synthetic import generate_frame, write_frames

UNIQUE_FRAME_COUNT = 24
LATENCY_RUN_COUNT = 7
SCAN_WH = (8192, 9000)
FRAME_WH = (2448, 2048)
# A child process inherits its parent's peak RSS, so a minimal launcher process starts the measured command.
LAUNCHER_SOURCE = """import os, subprocess, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)
sys.exit(bool(status))"""


def measure_command(*arguments: object) -> tuple[float, float]:
    """Runs `tbm` with `arguments`. Returns the wall time in seconds and the peak RSS in megabytes."""
    command_line = [sys.executable, "-c", LAUNCHER_SOURCE, sys.executable, "-m", "tbm", *map(str, arguments)]
    seconds, megabytes = subprocess.run(command_line, check=True, stdout=subprocess.PIPE, text=True).stdout.split()
    return float(seconds), float(megabytes)


def measure_median_latency(inspector: Inspector, path: Path) -> float:
    """Returns the median latency in milliseconds of LATENCY_RUN_COUNT inspections of `path`."""
    return statistics.median(inspector.inspect(path).milliseconds for _ in range(LATENCY_RUN_COUNT))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="demo", help="a model trained on generated liners")
    parser.add_argument("--frames", type=int, default=500)
    options = parser.parse_args()
    print(describe_hardware())
    with tempfile.TemporaryDirectory() as directory_name:
        temporary_directory = Path(directory_name)
        inspect_arguments = ("inspect", "--model", options.model, "--out", temporary_directory / "out")
        frames = write_frames(temporary_directory / "generated", UNIQUE_FRAME_COUNT, 5)
        for title, arguments in (("--help", ["--help"]), ("One frame", [*inspect_arguments, frames[0]])):
            print(f"{title}: {statistics.median(measure_command(*arguments)[0] for _ in range(5)):.2f} s")

        paths = [temporary_directory / f"{index}.bmp" for index in range(options.frames)]
        for index, path in enumerate(paths):
            os.link(frames[index % len(frames)], path)
        inspector = Inspector.load(options.model)
        inspector.inspect(paths[0])
        start_time = time.perf_counter()
        for path in paths:
            inspector.inspect(path)
        api_seconds = time.perf_counter() - start_time
        seconds, megabytes = measure_command(*inspect_arguments, *paths)
        print(
            f"{len(paths)} frames: {api_seconds:.1f} s in Python; {seconds:.1f} s as a command, start-up included, "
            f"{api_seconds / seconds:.0%} of the throughput; peak {megabytes:.0f} MB, "
            f"against {measure_command(*inspect_arguments, *paths[: len(paths) // 10])[1]:.0f} MB for a tenth of them"
        )

        scan_path = temporary_directory / "scan.bmp"
        frame_path = temporary_directory / "frame.bmp"
        write_image(scan_path, generate_frame("outer_wall", 5, defects=60, size=SCAN_WH).pixels)
        write_image(frame_path, generate_frame("outer_wall", 5, defects=4, size=FRAME_WH).pixels)
        seconds, megabytes = measure_command(*inspect_arguments, scan_path)
        cold_scan_ms = json.loads((temporary_directory / "out" / "results.jsonl").read_text(encoding="utf-8"))[
            "milliseconds"
        ]
        scan_ms = measure_median_latency(inspector, scan_path)
        frame_ms = measure_median_latency(inspector, frame_path)
        per_pixel_ratio = scan_ms / frame_ms * math.prod(FRAME_WH) / math.prod(SCAN_WH)
        print(
            f"Scan: {seconds:.1f} s as a command, of which {cold_scan_ms:.0f} ms inspecting; peak {megabytes:.0f} MB. "
            f"In Python {scan_ms:.0f} ms, {per_pixel_ratio:.2f} times a 5 MP frame's time per pixel"
        )


if __name__ == "__main__":
    main()
