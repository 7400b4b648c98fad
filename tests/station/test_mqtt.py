import json

import pytest
from plc_rig import MOSQUITTO, find_free_port, run_broker, run_station, submit_frame, subscribe_to_parts, wait_for_state
from station_rig import make_three_view_line, wait_until

from tbm.station.plc.client import ModbusPlcClient
from tbm.station.sinks import mqtt

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not MOSQUITTO, reason="mosquitto is not installed")]


def test_every_part_is_published_after_broker_outage_and_station_restart(tmp_path, monkeypatch):
    monkeypatch.setattr(mqtt, "MAX_QUEUED_PARTS", 1)
    monkeypatch.setattr(mqtt, "PAGE_SIZE", 2)
    port = find_free_port()
    line = make_three_view_line(tmp_path)
    keys = {"mqtt": {"host": "127.0.0.1", "port": port}, "modbus": {"port": 0}, "part_timeout": 2}

    def submit_part(station, index):
        for offset, view in enumerate(line.views):
            submit_frame(station, 3 * index + offset, index % 2, part=f"p{index}", view=view).result()

    def get_verdicts(payloads):
        return {part["part"]: part["verdict"] for part in map(json.loads, payloads.copy())}

    with run_station(tmp_path / "store", line, **keys) as station:
        with run_broker(tmp_path, port), subscribe_to_parts(port) as payloads:
            submit_part(station, 0)
            assert wait_until(lambda: get_verdicts(payloads)) == {"p0": "OK"}
        assert "MQTT broker 127.0.0.1" in wait_until(station.service.get_problems)[0]
        with ModbusPlcClient(station.plc_ports["modbus"]) as client:
            heartbeat = wait_for_state(client).heartbeat
            client.wait_for_outputs(lambda outputs: outputs.heartbeat > heartbeat + 1, 30)
        for index in range(1, 6):
            submit_part(station, index)
    with (
        run_station(tmp_path / "store", line, **keys) as station,
        run_broker(tmp_path, port),
        subscribe_to_parts(port) as payloads,
    ):
        expected = {"p1": "NOK", "p2": "OK", "p3": "NOK", "p4": "OK", "p5": "NOK"}
        wait_until(lambda: get_verdicts(payloads).keys() >= expected.keys())
        assert get_verdicts(payloads).items() >= expected.items()
        assert station.service.get_problems() == []
