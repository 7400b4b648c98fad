"""`tbm demo --line`: a station with three emulated cameras, driven over Modbus TCP by a simulated PLC."""

import signal
import threading
from collections.abc import Sequence
from contextlib import suppress
from itertools import count, islice
from pathlib import Path

from tbm.cli.console import GENERATED_FRAMES_NOTICE
from tbm.cli.serve import print_endpoints
from tbm.errors import TbmError
from tbm.station.assembly import open_station
from tbm.station.config import read_station_config
from tbm.station.plc.client import ModbusPlcClient
from tbm.station.plc.signals import MAX_REGISTER_VALUE
from tbm.station.web.server import open_listener, run_server
from tbm.synthetic import VIEWS, replace_frames
from tbm.utils.locking import lock_output_path

LINER_VIEWS = VIEWS[:3]
CYCLE_PAUSE_SECONDS = 1.0
PLC_TIMEOUT_SECONDS = 60.0

_STATION_TOML = """\
store = "store"
keep_gb = 0.5
part_timeout = 20

[modbus]
port = 0

[[product]]
number = 1
name = "Liner, by the recipe's limits"
model = "demo"
recipe = "liner"
runtime = "{runtime}"
"""
_CAMERA_TOML = """
[[camera]]
view = "{view}"
directory = "cameras/{view}"
"""


def write_demo_station(directory: Path, defect_counts: Sequence[Sequence[int]], seed: int, runtime: str) -> Path:
    """Generates each camera's frames, with `defect_counts[part][view]` defects. Returns the path of station.toml."""
    for view, view_counts in zip(LINER_VIEWS, zip(*defect_counts, strict=True), strict=True):
        replace_frames(directory / "cameras" / view, len(view_counts), seed, [view], view_counts)
    config_path = directory / "station.toml"
    camera_tables = "".join(_CAMERA_TOML.format(view=view) for view in LINER_VIEWS)
    config_path.write_text(_STATION_TOML.format(runtime=runtime) + camera_tables, encoding="utf-8")
    return config_path


def run_demo_line(
    directory: Path, defect_counts: Sequence[Sequence[int]], seed: int, port: int, part_count: int | None
) -> None:
    """Repeats the generated parts until `part_count` are done, or until Ctrl+C if it is None."""
    listener, url = open_listener("127.0.0.1", port, None)
    print(f"Generating {len(defect_counts)} cylinder liners for {len(LINER_VIEWS)} emulated cameras", flush=True)
    with listener, lock_output_path(directory):
        config_path = write_demo_station(directory, defect_counts, seed, "openvino")
        config = read_station_config(config_path)
        with open_station(config) as station:
            print_endpoints(station, config, url)
            print(f"Configuration: {config_path}\n{GENERATED_FRAMES_NOTICE}\nPress Ctrl+C to stop.", flush=True)
            plc = _SimulatedPlc(station.plc_ports["modbus"], len(defect_counts), part_count)
            plc.start()
            with suppress(KeyboardInterrupt):
                run_server(station.service, listener)
            plc.is_stopping.set()
    if plc.error:
        raise TbmError(f"the simulated PLC stopped: {plc.error}")


class _SimulatedPlc(threading.Thread):
    def __init__(self, port: int, distinct_part_count: int, part_count: int | None) -> None:
        super().__init__(daemon=True)
        self.is_stopping = threading.Event()
        self.error: OSError | None = None
        self._port = port
        self._distinct_part_count = distinct_part_count
        self._part_count = part_count

    def run(self) -> None:
        try:
            self._run_parts()
        except OSError as error:
            self.error = None if self.is_stopping.is_set() else error
        if not self.is_stopping.is_set():
            signal.raise_signal(signal.SIGINT)

    def _run_parts(self) -> None:
        with ModbusPlcClient(self._port) as client:
            client.write_input("trigger_id", 0)
            for index in islice(count(), self._part_count):
                if index and self.is_stopping.wait(CYCLE_PAUSE_SECONDS):
                    return
                part = f"liner{index % self._distinct_part_count + 1:04d}"
                outputs, latency = client.run_part(index % MAX_REGISTER_VALUE + 1, part, PLC_TIMEOUT_SECONDS)
                print(f"trigger {outputs.result_id}  {part}  {outputs.verdict.name:6}  {latency:.2f} s", flush=True)
