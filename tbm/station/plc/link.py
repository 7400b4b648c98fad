"""Connects the handshake to the station's service: executes its commands, and reports verdicts and health to it."""

import logging
import os
import tempfile
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from tbm.station.counter_file import CounterFile
from tbm.station.plc.handshake import Command, FailPart, Handshake, StartPart, StationStatus, SwitchProduct
from tbm.station.plc.signals import Outputs, VerdictCode
from tbm.station.schemas import PartVerdict
from tbm.station.service import StationService
from tbm.station.sinks.base import RecordedFrame, VerdictSink
from tbm.station.storage.database import StoreError

TRIGGER_FILE = "plc-trigger"
STATUS_INTERVAL_SECONDS = 0.1
STORE_PROBE_INTERVAL_SECONDS = 1.0
STORE_PROBE_BYTES = 2**24
"""Enough for the kept frames of one part."""

logger = logging.getLogger(__name__)


class PlcLink(VerdictSink):
    """Thread-safe. The state is NOT_READY unless the service is running and has no problems.

    Args:
        trigger_cameras: Called with the trigger id and the part id. None if frames come from other sources.
        optional_sinks: Sinks whose problems do not prevent inspection, because they catch up from the records.
    """

    def __init__(
        self,
        service: StationService,
        trigger_cameras: Callable[[int, str], None] | None = None,
        optional_sinks: Sequence[VerdictSink] = (),
    ) -> None:
        self._service = service
        self._trigger_cameras = trigger_cameras
        self._optional_sinks = optional_sinks
        self._trigger_file = CounterFile(service.store.database.path.with_name(TRIGGER_FILE))
        previous_trigger_id = self._trigger_file.read_value() or 0
        self._handshake = Handshake(service.settings.part_timeout, time.monotonic, previous_trigger_id)
        self._lock = threading.Lock()
        # One thread applies the writes and the status updates and executes their commands, which keeps their order.
        self._executor = ThreadPoolExecutor(1, thread_name_prefix="plc")
        self._started_part: StartPart | None = None
        self._record_ids: set[int] = set()
        self._problems: set[str] = set()
        self._is_stopping = threading.Event()
        self._status_thread = threading.Thread(target=self._run_status_loop, daemon=True)

    def start(self) -> None:
        self._status_thread.start()

    def stop(self) -> None:
        self._is_stopping.set()
        self._status_thread.join()
        with self._lock:
            self._handshake.update_status(StationStatus())

    def get_outputs(self) -> Outputs:
        with self._lock:
            return self._handshake.get_outputs()

    def write_inputs(self, **inputs: Any) -> Future[None]:
        """Takes the arguments of `Handshake.write_inputs`. Once the future is done, a triggered part accepts frames."""

        def apply_inputs() -> None:
            with self._lock:
                self._handshake.write_inputs(**inputs)
            self._execute_commands()

        return self._executor.submit(apply_inputs)

    def publish_frame(self, frame: RecordedFrame) -> None:
        with self._lock:
            if self._started_part and frame.trigger_id == self._started_part.trigger_id:
                self._record_ids.add(frame.record["id"])

    def publish_part(self, part: PartVerdict) -> None:
        with self._lock:
            started_part = self._started_part
            if not started_part or (part.trigger_id, part.part) != (started_part.trigger_id, started_part.part):
                return
            # Trigger ids are reused, so an OK must also consist of records that were committed since this trigger.
            record_ids = {frame["id"] for frame in part.frames}
            if part.verdict != "OK" or (record_ids and record_ids <= self._record_ids):
                self._handshake.report_verdict(started_part, VerdictCode[part.verdict])

    def _execute_commands(self) -> None:
        with self._lock:
            commands = self._handshake.pop_commands()
        for command in commands:
            try:
                self._execute_command(command)
            except Exception:
                logger.exception("PLC command failed: %s", command)
                if isinstance(command, StartPart):
                    self._service.cancel_part(command.trigger_id)

    def _execute_command(self, command: Command) -> None:
        match command:
            case StartPart(trigger_id, part):
                self._service.expect_part(trigger_id, part)
                with self._lock:
                    self._started_part = command
                    self._record_ids.clear()
                self._trigger_file.write_value(trigger_id)
                if self._trigger_cameras:
                    self._trigger_cameras(trigger_id, part)
            case FailPart(trigger_id, part, error_code, is_started):
                logger.warning("PLC trigger %d, part %s: ERROR (%s)", trigger_id, part, error_code.name)
                if is_started:
                    self._service.cancel_part(trigger_id)
                else:
                    # Cancelling a new trigger records an ERROR pass without frames.
                    self._service.open_trigger(trigger_id, part).cancel()
                    with suppress(OSError):
                        self._trigger_file.write_value(trigger_id)
            case SwitchProduct(number):
                self._service.products.request_switch(number)

    def _run_status_loop(self) -> None:
        next_probe_time = 0.0
        while not self._is_stopping.wait(STATUS_INTERVAL_SECONDS):
            self._executor.submit(self._update_status).result()
            if time.monotonic() >= next_probe_time and self._service.store.database.error_message:
                self._probe_store()
                next_probe_time = time.monotonic() + STORE_PROBE_INTERVAL_SECONDS

    def _update_status(self) -> None:
        self._execute_commands()
        try:
            status = self._read_status()
        except Exception:
            logger.exception("the station's status cannot be read")
            status = StationStatus()
        with self._lock:
            self._handshake.update_status(status)

    def _read_status(self) -> StationStatus:
        # An optional sink's message can change at any time, so it is read before and after the service's.
        ignored_problems = self._get_optional_problems()
        problems = set(self._service.get_problems()) - ignored_problems - self._get_optional_problems()
        for problem in sorted(problems - self._problems):
            logger.warning("PLC state is NOT_READY: %s", problem)
        self._problems = problems
        # `is_switching` is read first: once it is False, `active_number` is final.
        is_switching = self._service.products.is_switching
        active_product = self._service.products.active_number
        return StationStatus(not problems, active_product, is_switching, len(self._service.drift.warnings))

    def _get_optional_problems(self) -> set[str]:
        return {problem for sink in self._optional_sinks for problem in sink.get_problems()}

    def _probe_store(self) -> None:
        """Clears the store's write error if there is space again.

        Only a successful write clears it, and a PLC sends no trigger while the station is not ready.
        """
        database = self._service.store.database
        with (
            suppress(StoreError),
            database.begin_transaction(),
            tempfile.TemporaryFile(dir=database.path.parent) as file,
        ):
            # Random data, since a compressing file system needs no space for zeros.
            file.write(os.urandom(STORE_PROBE_BYTES))
            file.flush()
