"""Serves the handshake as Modbus TCP registers, for any unit id."""

import asyncio
import ipaddress
import logging
import struct
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, cast

from pymodbus.constants import ExcCodes
from pymodbus.server import ModbusTcpServer
from pymodbus.server.requesthandler import ServerRequestHandler
from pymodbus.simulator import DataType, SimData, SimDevice

from tbm.station.plc.config import ModbusConfig
from tbm.station.plc.link import PlcLink
from tbm.station.plc.signals import MAX_PART_ID_LENGTH, Outputs
from tbm.station.settings import SettingError

INPUT_ADDRESSES = {"trigger_id": 0, "acknowledged_id": 1, "product_number": 2}
"""The holding register of each numeric parameter of `PlcLink.write_inputs`."""
PART_ID_ADDRESS = 10
HOLDING_REGISTER_COUNT = PART_ID_ADDRESS + MAX_PART_ID_LENGTH // 2
INPUT_REGISTER_COUNT = 16
"""Those after the last output are reserved and read 0."""

_READ_INPUT_REGISTERS = 4
_HOLDING_REGISTER_FUNCTIONS = (3, 6, 16, 22, 23)

logger = logging.getLogger(__name__)


def decode_part_id(registers: Sequence[int]) -> str:
    """Two characters per register, high byte first, up to the first NUL. The handshake rejects non-ASCII ones."""
    return struct.pack(f">{len(registers)}H", *registers).partition(b"\0")[0].decode("latin-1")


class _FilteringRequestHandler(ServerRequestHandler):
    """Closes the connection of a client that is not in `allowed_clients`, before any request is read."""

    server: _FilteringServer

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        peer = transport.get_extra_info("peername")
        if peer and self.server.is_client_allowed(peer[0]):
            super().connection_made(transport)
        else:
            cast(asyncio.Transport, transport).abort()


class _FilteringServer(ModbusTcpServer):
    def __init__(self, device: SimDevice, config: ModbusConfig) -> None:
        # Without `max_silence`, half-open connections of a PLC that lost power would use up the connection limit.
        super().__init__(device, address=(config.host, config.port), max_silence=600)
        self._allowed_networks = config.allowed_clients
        self._last_refused_host: str | None = None

    def callback_new_connection(self) -> ServerRequestHandler:
        return _FilteringRequestHandler(self, None, None, None)

    def is_client_allowed(self, host: str) -> bool:
        address = ipaddress.ip_address(host)
        if not self._allowed_networks or any(address in network for network in self._allowed_networks):
            return True
        if host != self._last_refused_host:
            logger.warning("Modbus client %s refused: not in modbus.allowed_clients", host)
        self._last_refused_host = host
        return False


def _create_device(link: PlcLink) -> SimDevice:
    async def handle_request(
        function_code: int, _start_address: int, address: int, count: int, registers: list[int], values: Any
    ) -> ExcCodes | None:
        if function_code == _READ_INPUT_REGISTERS:
            registers[: len(Outputs._fields)] = map(int, link.get_outputs())
        elif function_code not in _HOLDING_REGISTER_FUNCTIONS:
            return ExcCodes.ILLEGAL_FUNCTION
        elif values:
            registers[address : address + count] = values
            written_addresses = range(address, address + count)
            inputs: dict[str, Any] = {
                name: registers[index] for name, index in INPUT_ADDRESSES.items() if index in written_addresses
            }
            if written_addresses.stop > PART_ID_ADDRESS:
                inputs["part_id"] = decode_part_id(registers[PART_ID_ADDRESS:HOLDING_REGISTER_COUNT])
            await asyncio.wrap_future(link.write_inputs(**inputs))
        return None

    # pymodbus requires blocks for coils and discrete inputs. `handle_request` refuses access to them.
    blocks = (
        [SimData(0, values=False, datatype=DataType.BITS)],
        [SimData(0, values=False, datatype=DataType.BITS)],
        [SimData(0, count=HOLDING_REGISTER_COUNT, datatype=DataType.REGISTERS)],
        [SimData(0, count=INPUT_REGISTER_COUNT, datatype=DataType.REGISTERS)],
    )
    return SimDevice(0, blocks, action=handle_request)


@asynccontextmanager
async def serve_modbus(link: PlcLink, config: ModbusConfig) -> AsyncIterator[int]:
    """Yields the listening port."""
    server = _FilteringServer(_create_device(link), config)
    if not await server.listen():
        cause = "it is in use or needs privileges, or the host is not an address of this machine"
        raise SettingError("modbus.port", f"{config.port} cannot be opened on {config.host}: {cause}")
    try:
        yield cast(asyncio.Server, server.transport).sockets[0].getsockname()[1]
    finally:
        await server.shutdown()
