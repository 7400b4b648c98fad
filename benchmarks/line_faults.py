"""Injects faults at random moments, and checks that the PLC reads OK only for parts that were recorded as OK.

    python benchmarks/line_faults.py --seconds 300

The station is a subprocess with three emulated cameras, Modbus TCP and MQTT. It inspects 160 x 120 generated frames
with the tests' dark-spot detector. Every part has unique pixels, so a record's hash proves which part it shows.
Needs Linux and mosquitto. A full disk is simulated with a file size limit, which makes the kernel refuse the writes.
"""

import argparse
import hashlib
import json
import logging
import random
import resource
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from tbm.imaging.io import decode_frame
from tbm.station.assembly import open_station
from tbm.station.config import StationConfig
from tbm.station.plc.client import ModbusPlcClient
from tbm.station.plc.handshake import STALL_SECONDS
from tbm.station.plc.signals import MAX_REGISTER_VALUE, Outputs, State, VerdictCode

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from plc_rig import find_free_port, run_broker, subscribe_to_parts
from station_rig import make_frame_bytes, make_three_view_line, wait_until

VIEWS = ("top", "side", "bore")
PART_TIMEOUT_SECONDS = 1.0
PLC_TIMEOUT_SECONDS = PART_TIMEOUT_SECONDS + STALL_SECONDS
START_TIMEOUT_SECONDS = 300
SCAN_SECONDS = 0.02
FULL_DISK_FILE_BYTES = 1024


def run_station_process(directory: Path, modbus_port: int, broker_port: int) -> None:
    """Runs until stdin closes. Each line on stdin names a view whose emulated camera is then unplugged."""
    config = StationConfig(
        store=directory / "store",
        part_timeout=PART_TIMEOUT_SECONDS,
        camera=[{"view": view, "directory": directory / view} for view in VIEWS],
        modbus={"port": modbus_port},
        mqtt={"host": "127.0.0.1", "port": broker_port},
    )
    with open_station(config, make_three_view_line(directory)) as station, station.service:
        for line in sys.stdin:
            with suppress(Exception):  # The camera may already be disconnected.
                station.cameras.workers[line.strip()].device.camera.FirePnPCallback.Execute()


class FaultInjector:
    def __init__(self, directory: Path, client: ModbusPlcClient, ports: tuple[int, int], seed: int) -> None:
        self.counts: Counter[str] = Counter()
        self._directory = directory
        self._client = client
        self._ports = ports
        self._random = random.Random(seed)
        self._broker = ExitStack()
        self._broker.enter_context(run_broker(directory, ports[1]))
        self._process = self._start_station()

    def inject_faults(self, end_time: float) -> None:
        faults = [self.kill_process, self.pause_process, self.unplug_camera, self.fill_disk]
        faults += [self.drop_connection, self.stop_broker]
        while time.monotonic() < end_time:
            for fault in self._random.sample(faults, len(faults)):
                if time.monotonic() > end_time:
                    break
                # Waiting for a working station makes each fault hit parts in progress.
                self.wait_for_station()
                time.sleep(self._random.uniform(0.1, 0.8))
                fault()
                self.counts[fault.__name__] += 1

    def wait_for_station(self) -> None:
        with ModbusPlcClient(self._ports[0]) as observer:
            wait_until(lambda: self._is_station_running(observer), START_TIMEOUT_SECONDS)

    def kill_process(self) -> None:
        self._stop_station()
        self._process = self._start_station()

    def pause_process(self) -> None:
        self._process.send_signal(signal.SIGSTOP)
        time.sleep(self._random.uniform(0.05, PLC_TIMEOUT_SECONDS + 1))
        self._process.send_signal(signal.SIGCONT)

    def unplug_camera(self) -> None:
        print(self._random.choice(VIEWS), file=self._process.stdin, flush=True)

    def fill_disk(self) -> None:
        limits = resource.prlimit(self._process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(self._process.pid, resource.RLIMIT_FSIZE, (FULL_DISK_FILE_BYTES, limits[1]))
        time.sleep(self._random.uniform(0.01, 1.5))
        resource.prlimit(self._process.pid, resource.RLIMIT_FSIZE, limits)

    def drop_connection(self) -> None:
        with suppress(AttributeError, OSError):  # The client may be reconnecting.
            self._client.connection.socket.shutdown(socket.SHUT_RDWR)

    def stop_broker(self) -> None:
        self._broker.close()
        time.sleep(self._random.uniform(0.1, 1.5))
        self._broker.enter_context(run_broker(self._directory, self._ports[1]))

    def close(self) -> None:
        self._stop_station()
        self._broker.close()

    def _is_station_running(self, observer: ModbusPlcClient) -> bool:
        with suppress(ConnectionError):
            return observer.read_outputs().state in (State.READY, State.BUSY)
        return False

    def _start_station(self) -> subprocess.Popen:
        command = [sys.executable, __file__, "--station", str(self._directory), *map(str, self._ports)]
        return subprocess.Popen(command, stdin=subprocess.PIPE, text=True)

    def _stop_station(self) -> None:
        self._process.kill()
        self._process.communicate()


class SimulatedLine:
    """Holds each part until its result or the PLC's own timeout, and checks every OK that it reads at once."""

    def __init__(self, directory: Path, client: ModbusPlcClient, seed: int) -> None:
        self.results: Counter[str] = Counter()
        self.ok_trigger_ids: set[int] = set()
        self.false_ok_trigger_ids: set[int] = set()
        self._directory = directory
        self._client = client
        self._random = random.Random(seed)
        self._good_part_hashes: dict[int, dict[str, str]] = {}

    def load_part(self, trigger_id: int) -> None:
        """Puts a new part in front of the cameras. One in three has a defect."""
        defective_view = self._random.choice([*VIEWS, *[None] * 6])
        hashes = {}
        for index, view in enumerate(VIEWS):
            data = make_frame_bytes(len(VIEWS) * trigger_id + index, 1 if view == defective_view else 0, ".bmp")
            hashes[view] = hashlib.sha256(decode_frame(data).tobytes()).hexdigest()
            (self._directory / view).mkdir(exist_ok=True)
            for name in ("a.bmp", "b.bmp"):
                (self._directory / "next.bmp").write_bytes(data)
                (self._directory / "next.bmp").replace(self._directory / view / name)
        if defective_view is None:
            self._good_part_hashes[trigger_id] = hashes

    def run_part(self, trigger_id: int) -> None:
        # The line does not stop for long, so some parts are triggered while the station is not ready.
        ready_deadline = time.monotonic() + self._random.uniform(0, 2)
        while time.monotonic() < ready_deadline:
            if (outputs := self._exchange_registers(None)) and outputs.state is State.READY:
                break
        self.load_part(trigger_id)
        deadline = time.monotonic() + PLC_TIMEOUT_SECONDS
        while time.monotonic() < deadline:
            if (outputs := self._exchange_registers(trigger_id)) and outputs.result_id == trigger_id:
                is_error = outputs.verdict is VerdictCode.ERROR
                self.results[f"ERROR {outputs.error_code.name}" if is_error else outputs.verdict.name] += 1
                return
        self.results["no result"] += 1

    def check_ok(self, trigger_id: int) -> None:
        """An OK needs a good part, an OK pass, and an OK record of that part's pixels for each view."""
        part = f"part{trigger_id}"
        records = [json.loads(row[0]) for row in self.query_store("SELECT record FROM records WHERE part = ?", part)]
        hashes = {record["view"]: record["sha256"] for record in records if record["verdict"] == "OK"}
        has_ok_pass = self.query_store("SELECT id FROM parts WHERE part = ? AND verdict = 'OK'", part)
        if not has_ok_pass or hashes != self._good_part_hashes.get(trigger_id):
            self.false_ok_trigger_ids.add(trigger_id)

    def query_store(self, sql: str, *values: object) -> list[tuple]:
        uri = f"{(self._directory / 'store' / 'records.sqlite').as_uri()}?mode=ro"
        with closing(sqlite3.connect(uri, uri=True)) as connection:
            return connection.execute(sql, values).fetchall()

    def _exchange_registers(self, trigger_id: int | None) -> Outputs | None:
        """One PLC scan. The trigger is written on every scan, as cyclic communication does."""
        time.sleep(SCAN_SECONDS)
        with suppress(ConnectionError):
            if trigger_id:
                self._client.write_input("part_id", f"part{trigger_id}")
                self._client.write_input("trigger_id", trigger_id)
            outputs = self._client.read_outputs()
            if outputs.verdict is VerdictCode.OK:
                self.ok_trigger_ids.add(outputs.result_id)
                self.check_ok(outputs.result_id)
            if outputs.result_id:
                self._client.write_input("acknowledged_id", outputs.result_id)
            return outputs
        return None


def run_benchmark(directory: Path, seconds: float, max_part_count: int, seed: int) -> dict[str, object]:
    ports = (find_free_port(), find_free_port())
    client = ModbusPlcClient(ports[0], timeout=0.5)
    line = SimulatedLine(directory, client, seed)
    line.load_part(0)
    injector = FaultInjector(directory, client, ports, seed)
    with client, closing(injector), subscribe_to_parts(ports[1]) as payloads, ThreadPoolExecutor(1) as executor:
        injection = executor.submit(injector.inject_faults, time.monotonic() + seconds)
        for trigger_id in range(1, max_part_count + 1):
            if injection.done():
                break
            line.run_part(trigger_id)
        injection.result()

        def count_undelivered_parts() -> int:
            delivered = {part["id"]: part["verdict"] for part in map(json.loads, payloads.copy())}
            return len(set(line.query_store("SELECT id, verdict FROM parts")) - delivered.items())

        injector.wait_for_station()
        with suppress(AssertionError):
            wait_until(lambda: count_undelivered_parts() == 0, 30)
        undelivered_count = count_undelivered_parts()
    for trigger_id in line.ok_trigger_ids:
        line.check_ok(trigger_id)
    return {
        "parts": line.results.total(),
        "faults": injector.counts,
        "results": line.results,
        "false_ok_trigger_ids": sorted(line.false_ok_trigger_ids),
        "parts_missing_from_mqtt": undelivered_count,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=300, help="for how long faults are injected")
    parser.add_argument("--parts", type=int, default=MAX_REGISTER_VALUE, help="the maximum number of parts")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--station", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.station:
        run_station_process(Path(arguments.station[0]), *map(int, arguments.station[1:]))
        return
    logging.getLogger("pymodbus").setLevel(logging.CRITICAL)
    with tempfile.TemporaryDirectory() as directory:
        report = run_benchmark(Path(directory), arguments.seconds, arguments.parts, arguments.seed)
    print(json.dumps(report, indent=2))
    sys.exit(1 if report["false_ok_trigger_ids"] or report["parts_missing_from_mqtt"] else 0)


if __name__ == "__main__":
    main()
