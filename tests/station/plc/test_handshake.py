import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from tbm.station.plc.handshake import STALL_SECONDS, FailPart, Handshake, StartPart, StationStatus, SwitchProduct
from tbm.station.plc.signals import ErrorCode, State, VerdictCode

TIMEOUT = 1.0
HEALTHY = StationStatus(can_inspect=True, active_product=1)


class ManualHandshake(Handshake):
    def __init__(self, timeout=TIMEOUT, previous_trigger_id=0):
        self.now = 0.0
        super().__init__(timeout, lambda: self.now, previous_trigger_id)
        self.update_status(HEALTHY)

    def start_part(self, trigger_id, **inputs):
        self.write_inputs(trigger_id=trigger_id, **inputs)
        return self.pop_commands()[-1]

    def get_summary(self):
        outputs = self.get_outputs()
        return outputs.state, outputs.result_id, outputs.verdict, outputs.error_code


def test_cycle_passes_through_busy_and_clears_result_on_acknowledgement():
    handshake = ManualHandshake()
    part = handshake.start_part(7)
    assert part == StartPart(7, "7", 0)
    assert handshake.get_summary() == (2, 0, 0, 0)
    handshake.report_verdict(part, VerdictCode.OK)
    handshake.write_inputs(trigger_id=7, acknowledged_id=6)
    assert handshake.get_summary() == (2, 7, 1, 0)
    handshake.write_inputs(trigger_id=7, acknowledged_id=7)
    assert handshake.get_summary() == (1, 0, 0, 0)
    assert handshake.pop_commands() == []


def test_acknowledgement_and_next_trigger_can_share_a_request():
    handshake = ManualHandshake()
    handshake.report_verdict(handshake.start_part(1), VerdictCode.NOK)
    assert handshake.start_part(2, acknowledged_id=1, part_id="A17  ") == StartPart(2, "A17", 0)


def test_verdict_at_deadline_gives_error():
    handshake = ManualHandshake()
    part = handshake.start_part(1)
    handshake.now = TIMEOUT
    handshake.report_verdict(part, VerdictCode.OK)
    assert handshake.get_summary() == (State.BUSY, 1, VerdictCode.ERROR, ErrorCode.TIMEOUT)
    assert handshake.pop_commands() == [FailPart(1, "1", ErrorCode.TIMEOUT, True)]


@pytest.mark.parametrize("has_result", [False, True])
def test_trigger_before_acknowledgement_is_a_fault(has_result):
    handshake = ManualHandshake()
    part = handshake.start_part(1)
    if has_result:
        handshake.report_verdict(part, VerdictCode.OK)
    handshake.write_inputs(trigger_id=2)
    handshake.report_verdict(part, VerdictCode.OK)
    handshake.write_inputs(acknowledged_id=1)
    assert handshake.get_summary() == (State.FAULT, 2, VerdictCode.ERROR, ErrorCode.TRIGGER_OVERRUN)
    handshake.write_inputs(acknowledged_id=2)
    assert handshake.get_summary() == (State.READY, 0, 0, 0)


def test_only_a_worse_verdict_replaces_a_result():
    handshake = ManualHandshake()
    part = handshake.start_part(1)
    for verdict in (VerdictCode.OK, VerdictCode.NOK, VerdictCode.OK):
        handshake.report_verdict(part, verdict)
    assert handshake.get_outputs().verdict is VerdictCode.NOK


def test_unhealthy_station_stops_heartbeat_and_rejects_triggers():
    handshake = ManualHandshake()
    handshake.update_status(HEALTHY)
    handshake.update_status(StationStatus())
    handshake.write_inputs(trigger_id=1)
    assert handshake.get_outputs().heartbeat == 2
    assert handshake.get_summary() == (State.NOT_READY, 1, VerdictCode.ERROR, ErrorCode.NOT_READY)


def test_trigger_repeated_after_restart_is_not_inspected():
    assert ManualHandshake(previous_trigger_id=5).start_part(5) == FailPart(5, "5", ErrorCode.RESTARTED, False)
    assert ManualHandshake(previous_trigger_id=5).start_part(6) == StartPart(6, "6", 0)


def test_stall_fails_active_part_and_buffered_trigger():
    handshake = ManualHandshake(timeout=60)
    part = handshake.start_part(1)
    handshake.now += STALL_SECONDS + 1
    handshake.update_status(HEALTHY)
    handshake.report_verdict(part, VerdictCode.OK)
    assert handshake.get_summary() == (State.NOT_READY, 1, VerdictCode.ERROR, ErrorCode.STALLED)
    assert handshake.start_part(2, acknowledged_id=1) == FailPart(2, "2", ErrorCode.NOT_READY, False)
    handshake.now += 1
    assert isinstance(handshake.start_part(3, acknowledged_id=2), StartPart)


@pytest.mark.parametrize("part_id", ["A\n1", "Ä", "x" * 41])
def test_invalid_part_id_gives_error(part_id):
    assert ManualHandshake().start_part(1, part_id=part_id) == FailPart(1, "1", ErrorCode.INVALID_PART_ID, False)


@pytest.mark.parametrize(("active_product", "expected_state"), [(2, State.READY), (1, State.FAULT)])
def test_no_part_starts_until_requested_product_is_active(active_product, expected_state):
    handshake = ManualHandshake()
    handshake.write_inputs(product_number=2, trigger_id=1)
    assert handshake.pop_commands() == [SwitchProduct(2), FailPart(1, "1", ErrorCode.PRODUCT_NOT_LOADED, False)]
    handshake.write_inputs(acknowledged_id=1)
    handshake.update_status(StationStatus(True, 1, is_switching=True))
    assert handshake.get_outputs().state is State.NOT_READY
    handshake.update_status(StationStatus(True, active_product))
    assert handshake.get_outputs().state is expected_state
    handshake.write_inputs(product_number=0)
    assert handshake.get_outputs().state is State.READY


class HandshakeMachine(RuleBasedStateMachine):
    """Any interleaving of writes, verdicts, health changes and delays, with few ids so that they are reused."""

    def __init__(self):
        super().__init__()
        self.handshake = ManualHandshake()
        self.trigger_register = 0
        self.latest_trigger_id = 0
        self.latest_part = None
        self.latest_trigger_time = 0
        self.is_acknowledged = True
        self.parts = []
        self.timely_verdicts = set()

    @rule(trigger_id=st.none() | st.integers(0, 2), acknowledged_id=st.none() | st.integers(0, 2))
    def write_inputs(self, trigger_id, acknowledged_id):
        if acknowledged_id == self.handshake.get_outputs().result_id != 0:
            self.is_acknowledged = True
        self.handshake.write_inputs(trigger_id, acknowledged_id)
        started_parts = [command for command in self.handshake.pop_commands() if isinstance(command, StartPart)]
        self.parts += started_parts
        if trigger_id not in (None, 0, self.trigger_register):
            assert self.is_acknowledged or (not started_parts and self.handshake.get_outputs().state is State.FAULT)
            self.latest_trigger_id = trigger_id
            self.latest_trigger_time = self.handshake.now
            self.latest_part = next(iter(started_parts), None)
            self.is_acknowledged = False
            self.timely_verdicts = set()
        else:
            assert not started_parts
        if trigger_id is not None:
            self.trigger_register = trigger_id

    @precondition(lambda self: self.parts)
    @rule(age=st.integers(1, 2), verdict=st.sampled_from([VerdictCode.OK, VerdictCode.NOK]))
    def report_verdict(self, age, verdict):
        part = self.parts[-age:][0]
        self.handshake.report_verdict(part, verdict)
        if part is self.latest_part and (self.timely_verdicts or self.handshake.now < part.start_time + TIMEOUT):
            self.timely_verdicts.add(verdict)

    @rule(seconds=st.sampled_from([0.25, 0.5, 1, 3]), can_inspect=st.sampled_from([True, True, False]))
    def advance_clock(self, seconds, can_inspect):
        heartbeat = self.handshake.get_outputs().heartbeat
        self.handshake.now += seconds
        self.handshake.update_status(StationStatus(can_inspect))
        assert can_inspect or self.handshake.get_outputs().heartbeat == heartbeat

    @invariant()
    def check_result(self):
        outputs = self.handshake.get_outputs()
        assert (outputs.result_id == 0) == (outputs.verdict is VerdictCode.NONE)
        assert outputs.result_id in (0, self.latest_trigger_id)
        if outputs.verdict is VerdictCode.OK:
            assert self.timely_verdicts == {VerdictCode.OK}
        if not self.is_acknowledged:
            assert outputs.state is not State.READY
            assert outputs.result_id or self.handshake.now < self.latest_trigger_time + TIMEOUT


TestHandshakeProperties = HandshakeMachine.TestCase
TestHandshakeProperties.settings = settings(max_examples=100, deadline=None, derandomize=True, database=None)
