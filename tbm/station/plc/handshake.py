"""The PLC handshake as a state machine without I/O, threads or a clock of its own."""

from collections.abc import Callable
from dataclasses import dataclass

from tbm.station.plc.signals import MAX_PART_ID_LENGTH, MAX_REGISTER_VALUE, ErrorCode, Outputs, State, VerdictCode

STALL_SECONDS = 2.0
"""A longer interval between two `update_status` calls means that the process was suspended or starved."""
STALL_RECOVERY_SECONDS = 0.5
"""Triggers are rejected for this long after a stall: they may have waited in a socket buffer while the part left."""


@dataclass(frozen=True)
class StationStatus:
    can_inspect: bool = False
    active_product: int = 0
    is_switching: bool = False
    drift_warning_count: int = 0


@dataclass(frozen=True)
class StartPart:
    """`start_time` is the time of the trigger, on the handshake's clock."""

    trigger_id: int
    part: str
    start_time: float


@dataclass(frozen=True)
class FailPart:
    """The handshake gave ERROR without an inspection result. `is_started` is whether a StartPart preceded it."""

    trigger_id: int
    part: str
    error_code: ErrorCode
    is_started: bool


@dataclass(frozen=True)
class SwitchProduct:
    number: int


type Command = StartPart | FailPart | SwitchProduct


@dataclass(frozen=True)
class _Result:
    trigger_id: int = 0
    verdict: VerdictCode = VerdictCode.NONE
    error_code: ErrorCode = ErrorCode.NONE


class Handshake:
    """Handles one part at a time: trigger, result, acknowledgement. Not thread-safe.

    Every method first applies the deadline, so no result depends on how promptly a timer runs.

    Args:
        timeout: Seconds from a trigger to its deadline.
        clock: Returns monotonic time in seconds.
        previous_trigger_id: The last trigger before a restart. A PLC that writes cyclically sends it again, when
            another part may be in front of the cameras, so as the first trigger value it gives ERROR.
    """

    def __init__(self, timeout: float, clock: Callable[[], float], previous_trigger_id: int = 0) -> None:
        self._timeout = timeout
        self._clock = clock
        self._previous_trigger_id = previous_trigger_id
        self._trigger_id = 0
        self._part_id = ""
        self._product_number = 0
        self._pending_product = 0
        self._is_switch_reported = False
        self._status = StationStatus()
        self._status_time: float | None = None
        self._recovery_time = clock()
        self._heartbeat = 0
        self._active_part: StartPart | None = None
        self._inspected_part: StartPart | None = None
        self._result = _Result()
        self._commands: list[Command] = []

    def write_inputs(
        self,
        trigger_id: int | None = None,
        acknowledged_id: int | None = None,
        product_number: int | None = None,
        part_id: str | None = None,
    ) -> None:
        """Applies one write request. None leaves a value unchanged. The trigger is applied after the other values."""
        self._apply_deadlines()
        if acknowledged_id == self._result.trigger_id:
            self._set_result(_Result())
        if part_id is not None:
            self._part_id = part_id.strip(" ")
        if product_number is not None and product_number != self._product_number:
            self._request_product(product_number)
        if trigger_id is not None:
            if trigger_id not in (0, self._trigger_id):
                self._accept_trigger(trigger_id)
            self._trigger_id = trigger_id
            self._previous_trigger_id = 0

    def update_status(self, status: StationStatus) -> None:
        """Must be called several times a second, after all popped commands were executed. Drives the heartbeat."""
        self._apply_deadlines()
        self._status = status
        self._status_time = self._clock()
        self._is_switch_reported = not any(isinstance(command, SwitchProduct) for command in self._commands)
        if self._is_switch_reported and not status.is_switching and status.active_product == self._pending_product:
            self._pending_product = 0
        if self._can_inspect():
            self._heartbeat = (self._heartbeat + 1) % (MAX_REGISTER_VALUE + 1)

    def report_verdict(self, part: StartPart, verdict: VerdictCode) -> None:
        """Takes the recorded verdict of `part`. A late one is ignored; a worse one replaces an unacknowledged one."""
        self._apply_deadlines()
        if part is self._active_part or (part is self._inspected_part and verdict > self._result.verdict):
            error_code = ErrorCode.INSPECTION_FAILED if verdict is VerdictCode.ERROR else ErrorCode.NONE
            self._active_part = None
            self._set_result(_Result(part.trigger_id, verdict, error_code), part)

    def get_outputs(self) -> Outputs:
        self._apply_deadlines()
        product_error = ErrorCode.PRODUCT_NOT_LOADED if self._has_switch_failed() else ErrorCode.NONE
        return Outputs(
            state=self._get_state(),
            heartbeat=self._heartbeat,
            result_id=self._result.trigger_id,
            verdict=self._result.verdict,
            active_product=self._status.active_product,
            drift_warning_count=self._status.drift_warning_count,
            error_code=self._result.error_code or product_error,
        )

    def pop_commands(self) -> list[Command]:
        """Returns what the caller must execute, in order."""
        commands = self._commands
        self._commands = []
        return commands

    def _get_state(self) -> State:
        if self._result.error_code is ErrorCode.TRIGGER_OVERRUN or self._has_switch_failed():
            return State.FAULT
        if not self._can_inspect():
            return State.NOT_READY
        if self._active_part or self._result.trigger_id:
            return State.BUSY
        return State.NOT_READY if self._pending_product else State.READY

    def _can_inspect(self) -> bool:
        return self._status.can_inspect and self._clock() >= self._recovery_time

    def _has_switch_failed(self) -> bool:
        return bool(self._pending_product) and self._is_switch_reported and not self._status.is_switching

    def _request_product(self, number: int) -> None:
        self._product_number = number
        is_active = number == self._status.active_product and not (self._status.is_switching or self._pending_product)
        self._pending_product = 0 if is_active else number
        self._is_switch_reported = False
        if self._pending_product:
            self._commands.append(SwitchProduct(number))

    def _accept_trigger(self, trigger_id: int) -> None:
        part = self._part_id or str(trigger_id)
        is_part_valid = part.isascii() and part.isprintable() and len(part) <= MAX_PART_ID_LENGTH
        if self._active_part or self._result.trigger_id:
            error_code = ErrorCode.TRIGGER_OVERRUN
        elif trigger_id == self._previous_trigger_id:
            error_code = ErrorCode.RESTARTED
        elif not self._can_inspect():
            error_code = ErrorCode.NOT_READY
        elif self._pending_product:
            error_code = ErrorCode.PRODUCT_NOT_LOADED
        elif not is_part_valid:
            error_code = ErrorCode.INVALID_PART_ID
        else:
            self._active_part = StartPart(trigger_id, part, self._clock())
            self._commands.append(self._active_part)
            return
        self._fail_active_part(error_code)
        self._commands.append(FailPart(trigger_id, part if is_part_valid else str(trigger_id), error_code, False))
        self._set_result(_Result(trigger_id, VerdictCode.ERROR, error_code))

    def _apply_deadlines(self) -> None:
        now = self._clock()
        if self._active_part and now >= self._active_part.start_time + self._timeout:
            self._fail_active_part(ErrorCode.TIMEOUT)
        if self._status_time is not None and now - self._status_time > STALL_SECONDS:
            self._recovery_time = now + STALL_RECOVERY_SECONDS
            self._fail_active_part(ErrorCode.STALLED)

    def _fail_active_part(self, error_code: ErrorCode) -> None:
        if part := self._active_part:
            self._active_part = None
            self._commands.append(FailPart(part.trigger_id, part.part, error_code, True))
            self._set_result(_Result(part.trigger_id, VerdictCode.ERROR, error_code))

    def _set_result(self, result: _Result, inspected_part: StartPart | None = None) -> None:
        self._result = result
        self._inspected_part = inspected_part
