import asyncio
import errno

import pytest
from asyncua import Client, ua
from asyncua.crypto.cert_gen import setup_self_signed_certificate
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256
from cryptography.x509.oid import ExtendedKeyUsageOID
from plc_rig import run_station, submit_frame, wait_for_result, wait_for_state
from pymodbus.client import ModbusTcpClient
from station_rig import make_three_view_line, wait_until

from tbm.station.plc.client import ModbusPlcClient, OpcUaPlcClient
from tbm.station.plc.opcua import get_node_id
from tbm.station.plc.signals import ErrorCode, State
from tbm.station.products import ProductConfig
from tbm.station.storage.database import StoreError

ANY_PORT = {"port": 0}
PASSWORD = "a password of the test"


@pytest.mark.parametrize(
    ("protocol", "client_class"),
    [("modbus", ModbusPlcClient), pytest.param("opcua", OpcUaPlcClient, marks=pytest.mark.slow)],
)
def test_verdict_of_three_views_carries_its_trigger_id(tmp_path, protocol, client_class):
    line = make_three_view_line(tmp_path)
    with (
        run_station(tmp_path / "store", line, **{protocol: ANY_PORT}) as station,
        client_class(station.plc_ports[protocol]) as client,
    ):
        for trigger_id, part, spot_count, expected in [(65535, "A17", 0, "OK"), (1, "", 1, "NOK")]:
            wait_for_state(client)
            client.write_input("part_id", part)
            client.write_input("trigger_id", trigger_id)
            for index, view in enumerate(line.views):
                assert client.read_outputs()[2:4] == (0, 0)
                record = submit_frame(station, trigger_id + index, spot_count, view=view).result().record
                assert (record["part"], record["trigger_id"]) == (part or "1", trigger_id)
            assert wait_for_result(client) == (trigger_id, expected, "NONE")
            client.write_input("acknowledged_id", trigger_id)


def test_trigger_without_frame_times_out_and_is_recorded(tmp_path):
    with (
        run_station(tmp_path, modbus=ANY_PORT, part_timeout=0.1) as station,
        ModbusPlcClient(station.plc_ports["modbus"]) as client,
    ):
        wait_for_state(client)
        client.write_input("trigger_id", 3)
        assert wait_for_result(client) == (3, "ERROR", "TIMEOUT")
        [part] = wait_until(lambda: station.service.part_tracker.find_parts(9))
        assert (part.part, part.verdict) == ("3", "ERROR")
        submit_frame(station, 1).result()
        assert wait_for_result(client) == (3, "ERROR", "TIMEOUT")


def test_unrecorded_frame_gives_error_and_station_recovers_without_a_trigger(tmp_path, monkeypatch):
    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tbm.station.plc.link.STORE_PROBE_INTERVAL_SECONDS", 0)
    with run_station(tmp_path, modbus=ANY_PORT) as station, ModbusPlcClient(station.plc_ports["modbus"]) as client:
        wait_for_state(client)
        client.write_input("trigger_id", 1)
        monkeypatch.setattr(station.service.store, "insert_record", raise_disk_full)
        monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: raise_disk_full())
        with pytest.raises(StoreError):
            submit_frame(station, 1).result()
        assert wait_for_result(client)[:2] == (1, "ERROR")
        client.write_input("acknowledged_id", 1)
        wait_for_state(client, State.NOT_READY)
        monkeypatch.undo()
        wait_for_state(client)


def test_restart_clears_result_and_rejects_the_repeated_trigger(tmp_path):
    for expected in [(9, "OK", "NONE"), (9, "ERROR", "RESTARTED")]:
        with run_station(tmp_path, modbus=ANY_PORT) as station, ModbusPlcClient(station.plc_ports["modbus"]) as client:
            assert wait_for_state(client)[2:4] == (0, 0)
            client.write_input("trigger_id", 9)
            submit_frame(station, len(expected[1])).result()
            assert wait_for_result(client) == expected


def test_product_register_switches_product_or_reports_fault(tmp_path, monkeypatch):
    monkeypatch.setattr(ProductConfig, "load_line", lambda _: make_three_view_line(tmp_path))
    products = [{"number": 1}, {"number": 2}]
    with (
        run_station(tmp_path, modbus=ANY_PORT, product=products) as station,
        ModbusPlcClient(station.plc_ports["modbus"]) as client,
    ):
        assert wait_for_state(client).active_product == 1
        client.write_input("product_number", 3)
        assert wait_for_state(client, State.FAULT).error_code is ErrorCode.PRODUCT_NOT_LOADED
        client.write_input("product_number", 2)
        assert wait_for_state(client).active_product == 2


def test_modbus_refuses_clients_outside_allowed_clients_and_invalid_requests(tmp_path):
    with run_station(tmp_path, modbus=ANY_PORT | {"allowed_clients": ["127.0.0.2"]}) as station:
        port = station.plc_ports["modbus"]
        with ModbusPlcClient(port, timeout=0.2) as client, pytest.raises(ConnectionError):
            client.write_input("trigger_id", 1)
        with ModbusTcpClient("127.0.0.1", port=port, source_address=("127.0.0.2", 0)) as client:
            assert client.read_holding_registers(0, count=30).registers == [0] * 30
            assert client.write_register(30, 1).exception_code == 2
            assert client.write_coil(0, True).exception_code == 1


@pytest.mark.slow
def test_opcua_with_credentials_accepts_only_encrypted_sessions_of_its_user(tmp_path):
    certificate = tmp_path / "certificate.der"
    private_key = tmp_path / "key.pem"
    usages = [ExtendedKeyUsageOID.SERVER_AUTH, ExtendedKeyUsageOID.CLIENT_AUTH]
    asyncio.run(setup_self_signed_certificate(private_key, certificate, "urn:test", "localhost", usages, {}))
    security = {"username": "plc", "password": PASSWORD, "certificate": certificate, "private_key": private_key}

    async def read_state_name(port, password, is_encrypted):
        client = Client(f"opc.tcp://127.0.0.1:{port}", timeout=30)
        client.application_uri = "urn:test"
        if password:
            client.set_user("plc")
            client.set_password(password)
        if is_encrypted:
            await client.set_security(SecurityPolicyBasic256Sha256, certificate, private_key)
        async with client:
            with pytest.raises(ua.UaStatusCodeError, match=r"BadUserAccessDenied|BadNotWritable"):
                await client.get_node(get_node_id("Verdict")).write_value(1, ua.VariantType.UInt16)
            return await client.get_node(get_node_id("StateName")).read_value()

    with run_station(tmp_path / "store", opcua=ANY_PORT | security) as station:
        port = station.plc_ports["opcua"]
        for password, is_encrypted in [(None, True), ("wrong", True), (PASSWORD, False)]:
            with pytest.raises(ua.UaError):
                asyncio.run(read_state_name(port, password, is_encrypted))
        wait_until(lambda: asyncio.run(read_state_name(port, PASSWORD, True)) == "Ready")
