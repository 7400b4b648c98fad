"""Runs the PLC servers on their own event loop, so that HTTP traffic cannot delay the handshake."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from anyio.from_thread import start_blocking_portal

from tbm.station.plc.config import ModbusConfig, OpcUaConfig
from tbm.station.plc.link import PlcLink
lazy from tbm.station.plc.modbus import serve_modbus
lazy from tbm.station.plc.opcua import serve_opcua


@contextmanager
def run_plc_servers(link: PlcLink, modbus: ModbusConfig | None, opcua: OpcUaConfig | None) -> Iterator[dict[str, int]]:
    """Yields the listening port of each configured server, by the keys "modbus" and "opcua".

    Raises SettingError if a port or a certificate cannot be opened.
    """
    # Both libraries log a traceback for each refused request or failed bind, which the client or the caller reports.
    for name in ("pymodbus", "asyncua"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    ports = {}
    with start_blocking_portal() as portal, ExitStack() as stack:
        if modbus:
            ports["modbus"] = stack.enter_context(portal.wrap_async_context_manager(serve_modbus(link, modbus)))
        if opcua:
            ports["opcua"] = stack.enter_context(portal.wrap_async_context_manager(serve_opcua(link, opcua)))
        yield ports
