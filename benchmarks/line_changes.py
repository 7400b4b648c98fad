#!/usr/bin/env python3
"""Measures product switches under load, and drift warnings, with the demo model on generated 512x512 scans.

benchmarks/line_changes.py switches [--count 50]
benchmarks/line_changes.py ordinary [--count 2000]
benchmarks/line_changes.py haze|defocus|dimming [--count 600]
"""

import argparse
import json
import shutil
import statistics
import tempfile
import time
from collections import Counter, deque
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from threading import Event
from typing import Any

import cv2
import numpy as np

from tbm.imaging.quality.fitting import fit_quality_reference, sample_quality
from tbm.line import Line
from tbm.runtime.loading import resolve_model_directory
from tbm.station.products import ProductConfig
from tbm.station.service import StationService
from tbm.station.settings import StationSettings
from tbm.station.sinks.base import RecordedFrame
from tbm.station.sources.base import Frame
from tbm.structures.defects import Defects
from tbm.synthetic import generate_frame

FRAME_WH = (512, 512)
SENSOR_NOISE_SIGMA = 1.5
QUEUED_FRAME_COUNT = 4
SEED = 20
REFERENCE_SEED = 19
REFERENCE_FRAME_COUNT = 300
STEADY_FRAME_COUNT = 200


def generate_pixels(index: int, defect_interval: int, seed: int = SEED) -> tuple[np.ndarray, bool]:
    """Returns a scan, and whether it has defects, as one in `defect_interval` does."""
    has_defects = index % defect_interval == defect_interval - 1
    return generate_frame("outer_wall", seed, 2 if has_defects else 0, part=index, size=FRAME_WH).pixels, has_defects


def load_drift_line() -> Line:
    """Returns the demo model with quality limits fitted to scans of FRAME_WH, as training on such scans would give."""
    line = Line.load("demo")
    frames = (
        generate_frame("outer_wall", REFERENCE_SEED, 0, part=index, size=FRAME_WH)
        for index in range(REFERENCE_FRAME_COUNT)
    )
    samples = [sample_quality(frame.pixels, None, Defects(), str(index)) for index, frame in enumerate(frames)]
    line.get_inspector(None).capture = fit_quality_reference(samples)
    return line


def apply_fault(pixels: np.ndarray, fault: str, strength: float, rng: np.random.Generator) -> np.ndarray:
    """`strength` is from 0 to 1. The sensor's noise is added after the optical fault."""
    levels = pixels.astype(np.float32)
    if fault == "haze":
        levels += 0.8 * strength * (levels.mean() + 40 - levels)
    elif fault == "dimming":
        levels *= 1 - 0.7 * strength
    elif strength:
        levels = cv2.GaussianBlur(levels, (0, 0), 2.5 * strength)
    return (levels + rng.normal(0.5, SENSOR_NOISE_SIGMA, levels.shape)).clip(0, 255).astype(np.uint8)


def measure_drift(directory: Path, line: Line, fault: str, count: int, seed: int = SEED) -> dict[str, Any]:
    """After a steady start, raises `fault` linearly over `count` frames, until one is ERROR. Every second has defects.

    An escape is a frame with defects that is OK, although it is not OK without the fault.
    """
    rng = np.random.default_rng(seed)
    first_frames: dict[str, Any] = {"warning": None, "escape": None, "error": None}
    with StationService(line, directory, StationSettings()) as service:
        for index in range(-STEADY_FRAME_COUNT, count):
            pixels, has_defects = generate_pixels(index + STEADY_FRAME_COUNT, 2, seed)
            frame = Frame(str(index), pixels=apply_fault(pixels, fault, max(index, 0) / count, rng))
            result = service.submit_frame(frame).result().result
            if service.drift.warnings and first_frames["warning"] is None:
                first_frames |= {"warning": index, "messages": service.drift.warnings}
            is_first_miss = has_defects and result.verdict == "OK" and first_frames["escape"] is None
            if is_first_miss and line.inspect(pixels).verdict != "OK":
                first_frames["escape"] = index
            if result.verdict == "ERROR":
                first_frames |= {"error": index, "cause": result.cause}
                break
    return first_frames


def measure_ordinary_frames(directory: Path, line: Line, count: int) -> dict[str, Any]:
    """One frame in 20 has defects."""
    verdicts: Counter[str] = Counter()
    warning_frame_count = 0
    min_margins: dict[str, float] = {}

    def inspect_frame(index: int) -> str:
        return service.submit_frame(Frame(str(index), pixels=generate_pixels(index, 20)[0])).result().result.verdict

    with StationService(line, directory, StationSettings()) as service, ThreadPoolExecutor(QUEUED_FRAME_COUNT) as pool:
        for verdict in pool.map(inspect_frame, range(count), buffersize=QUEUED_FRAME_COUNT):
            verdicts[verdict] += 1
            if service.drift.warnings:
                warning_frame_count += 1
            for indicator in service.drift.indicators:
                min_margins[indicator.measure] = round(min(indicator.margin, min_margins.get(indicator.measure, 9)), 2)
    return {"verdicts": verdicts, "frames_with_warning": warning_frame_count, "min_margins": min_margins}


def measure_switches(directory: Path, count: int) -> dict[str, Any]:
    """Product 2 is the demo model with another name and a threshold that passes some of product 1's rejects."""
    model_directory = Path(shutil.copytree(resolve_model_directory("demo"), directory / "model"))
    card = json.loads((model_directory / "model.json").read_bytes())
    (model_directory / "model.json").write_text(json.dumps(card | {"name": "lenient", "score": 0.99}))
    products = [ProductConfig(number=1, model="demo"), ProductConfig(number=2, model=str(model_directory))]
    frames = [generate_pixels(index, 2)[0] for index in range(8)]
    lines = [product.load_line() for product in products]
    expected = {line.get_model_id(): [line.inspect(pixels).verdict for pixels in frames] for line in lines}
    futures: list[Future[RecordedFrame]] = []
    is_done = Event()
    durations = []

    def submit_frames() -> None:
        queued: deque[Future[RecordedFrame]] = deque()
        while not is_done.is_set():
            futures.append(service.submit_frame(Frame(str(len(futures)), pixels=frames[len(futures) % len(frames)])))
            queued.append(futures[-1])
            if len(queued) == QUEUED_FRAME_COUNT:
                queued.popleft().result()

    with (
        StationService(None, directory / "store", StationSettings(), products) as service,
        ThreadPoolExecutor(1) as pool,
    ):
        producer = pool.submit(submit_frames)
        try:
            for index in range(count):
                start_time = time.perf_counter()
                manager = service.products
                (manager.request_rollback("benchmark") if index % 2 else manager.request_switch(2)).result()
                durations.append(time.perf_counter() - start_time)
                time.sleep(0.2)
        finally:
            is_done.set()
        producer.result()
        records = [service.store.get_record(future.result().record["id"]) or {} for future in futures]
        events = Counter(event["event"] for event in service.products.log.find_events(count + 1))
    return {
        "submitted": len(futures),
        "recorded": Counter(f"{record['model_id']} {record['verdict']}" for record in records),
        "wrong_verdicts": sum(
            record["verdict"] != expected[record["model_id"]][int(record["file"]) % len(frames)] for record in records
        ),
        "events": events,
        "median_switch_seconds": round(statistics.median(durations[::2]), 3),
        "median_rollback_seconds": round(statistics.median(durations[1::2]), 3),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("scenario", choices=["switches", "ordinary", "haze", "defocus", "dimming"])
    parser.add_argument("--count", type=int)
    parser.add_argument("--seed", type=int, default=SEED, help="For the three faults.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        if arguments.scenario == "switches":
            results = measure_switches(directory, arguments.count or 50)
        elif arguments.scenario == "ordinary":
            results = measure_ordinary_frames(directory, load_drift_line(), arguments.count or 2000)
        else:
            results = measure_drift(
                directory, load_drift_line(), arguments.scenario, arguments.count or 600, arguments.seed
            )
    print(json.dumps(results))


if __name__ == "__main__":
    main()
