"""Measures tbm's latency from file to verdict against peer tools in the same run, and profiles tbm by stage.

    python benchmarks/speed.py FRAMES run/model "run/model dense" "run/model mask=ring" --peer "NAME=COMMAND"

A set-up is a model directory, followed by any of `dense`, `mask=M` and `runtime=R`. A peer is an arbitrary command, so
it can run in a separate environment. {frames} is replaced by the frame directory and {out} by a temporary file, and its
last output line must be JSON with `median_ms`. Set-ups and peers alternate, so that background load affects all alike.
"""

import argparse
import json
import pkgutil
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

from tbm import Inspector
from tbm.imaging.io import find_frames, read_frame, write_image
from tbm.pipeline.frame_detector import DetectorWrapper, FrameDetector
from tbm.pipeline.tiled import TiledDetector
from tbm.pipeline.wrappers import CascadeDetector
from tbm.runtime.backends.base import Backend
from tbm.runtime.detector import NetworkDetector
from tbm.runtime.device import describe_hardware

STAGE_FUNCTIONS = {
    "read": ["tbm.imaging.io:read_frame"],
    "mask": ["tbm.masking.definition:MaskDefinition.find"],
    "checks": ["tbm.imaging.quality.exposure:check_exposure", "tbm.imaging.quality.reference:QualityReference.assess"],
    "defects": ["tbm.postprocessing.anomaly:decode_anomalies", "tbm.tiling.stitching:stitch_detections"],
}
"""The functions that are timed for each stage, as `defining module:qualified name`. They must not call each other.

Each backend's inference and its decoder are timed as well."""


def load_inspector(setup: str) -> Inspector:
    """Loads a `setup` of the form `MODEL [dense] [mask=M] [runtime=R]`."""
    model, *arguments = shlex.split(setup)
    options = {key: value or True for key, _, value in (argument.partition("=") for argument in arguments)}
    return Inspector.load(model, **options)


def measure_tbm_latency(inspector: Inspector, paths: list[Path]) -> float:
    """Returns the median latency over `paths` in milliseconds, after one warm-up frame."""
    inspector.inspect(paths[0])
    results = [inspector.inspect(path) for path in paths]
    if errors := [result.error for result in results if result.error]:
        raise SystemExit(f"A frame with the verdict ERROR skips inference and would understate latency: {errors[0]}")
    return statistics.median(result.milliseconds for result in results)


def measure_peer_latency(command: str, frame_directory: Path, output_path: Path) -> float:
    """Runs `command` with {frames} and {out} substituted, and returns the `median_ms` that it prints."""
    arguments = [
        argument.replace("{frames}", str(frame_directory)).replace("{out}", str(output_path))
        for argument in shlex.split(command)
    ]
    stdout = subprocess.run(arguments, check=True, stdout=subprocess.PIPE, text=True).stdout
    return json.loads(stdout.splitlines()[-1])["median_ms"]


def find_references(function_name: str) -> list[tuple[object, str]]:
    """Returns each (owner, attribute) that refers to the function: its class, or every tbm module that imports it."""
    module_name, _, qualified_name = function_name.partition(":")
    class_name, _, attribute = qualified_name.rpartition(".")
    if class_name:
        return [(pkgutil.resolve_name(f"{module_name}:{class_name}"), attribute)]
    function = pkgutil.resolve_name(function_name)
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("tbm.")]
    return [(module, attribute) for module in modules if getattr(module, attribute, None) is function]


def find_backends(detector: FrameDetector, stage: str = "network") -> Iterator[tuple[str, Backend]]:
    """Yields each backend that `detector` runs, with its stage: "screen" or "network"."""
    if isinstance(detector, CascadeDetector):
        yield from find_backends(detector.screen, "screen")
    if isinstance(detector, DetectorWrapper):
        yield from find_backends(detector.inner, stage)
    elif isinstance(detector, TiledDetector) and isinstance(detector.tile_detector, NetworkDetector):
        yield stage, detector.tile_detector.backend


def profile_stages(inspector: Inspector, paths: list[Path]) -> str:
    """Inspects `paths` in a separate, instrumented pass, and formats the mean milliseconds of each stage."""
    stage_milliseconds: Counter[str] = Counter()

    def wrap_with_timer(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call_with_timer(*arguments: Any, **keywords: Any) -> Any:
            start_time = time.perf_counter()
            return_value = function(*arguments, **keywords)
            if isinstance(return_value, Iterator):  # A backend runs inference while its result is consumed.
                return_value = iter(list(return_value))
            stage_milliseconds[stage] += (time.perf_counter() - start_time) * 1000
            return return_value

        return call_with_timer

    targets = [
        (stage, owner, attribute)
        for stage, function_names in STAGE_FUNCTIONS.items()
        for function_name in function_names
        for owner, attribute in find_references(function_name)
    ]
    with ExitStack() as stack:
        for stage, backend in find_backends(inspector.detector):
            targets.append((stage, backend, "run_tiles"))
            timed_decoder = replace(backend.decoder, decode=wrap_with_timer("defects", backend.decoder.decode))
            stack.enter_context(patch.object(backend, "decoder", timed_decoder))
        for stage, owner, attribute in targets:
            stack.enter_context(patch.object(owner, attribute, wrap_with_timer(stage, getattr(owner, attribute))))
        results = [inspector.inspect(path) for path in paths]
    stage_milliseconds["other"] = sum(result.milliseconds for result in results) - stage_milliseconds.total()
    mean_block_count = statistics.mean(result.blocks_inspected for result in results)
    stage_means = ", ".join(f"{stage} {total / len(paths):.1f}" for stage, total in stage_milliseconds.items())
    return f"{stage_means}; {mean_block_count:.1f} blocks"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("frames", type=Path)
    parser.add_argument("setups", nargs="+")
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND")
    parser.add_argument("--formats", nargs="+", default=["bmp", "png", "jpg"])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    inspectors = {setup: load_inspector(setup) for setup in options.setups}
    peers = dict(peer.split("=", 1) for peer in options.peer)
    print(f"{describe_hardware()}; the median of {options.rounds} rounds' medians\n")
    print("| Format | Set-up | ms | Speedup over fastest peer | Mean ms by stage |\n| --- | --- | ---: | ---: | --- |")
    for suffix in options.formats:
        with tempfile.TemporaryDirectory() as temporary_directory:
            peer_output_path = Path(temporary_directory, "peer.json")
            frame_directory = Path(temporary_directory, "frames")
            frame_directory.mkdir()
            for index, source_path in enumerate(find_frames([options.frames])):
                write_image(frame_directory / f"{index:04d}.{suffix}", read_frame(source_path))
            paths = find_frames([frame_directory])
            latencies: defaultdict[str, list[float]] = defaultdict(list)
            for _ in range(options.rounds):
                for name, command in peers.items():
                    latencies[name].append(measure_peer_latency(command, frame_directory, peer_output_path))
                for setup, inspector in inspectors.items():
                    latencies[setup].append(measure_tbm_latency(inspector, paths))
            medians = {name: statistics.median(values) for name, values in latencies.items()}
            for name, median_ms in medians.items():
                speedup = f"{min(medians[peer] for peer in peers) / median_ms:.1f}x" if peers else ""
                label = f"{name} ({inspectors[name].precision})" if name in inspectors else name
                stage_profile = profile_stages(inspectors[name], paths) if name in inspectors else ""
                print(f"| {suffix} | {label} | {median_ms:.1f} | {speedup} | {stage_profile} |", flush=True)


if __name__ == "__main__":
    main()
