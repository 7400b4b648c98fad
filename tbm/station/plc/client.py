"""The PLC's side of the handshake, for the demo, the benchmarks and commissioning."""

import struct
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

lazy from asyncua import sync, ua
lazy from pymodbus.client import ModbusTcpClient
lazy from pymodbus.exceptions import ModbusException

from tbm.station.plc.config import LOOPBACK_HOST
from tbm.station.plc.signals import MAX_PART_ID_LENGTH, ErrorCode, Outputs, State, VerdictCode
lazy from tbm.station.plc import modbus, opcua

POLL_SECONDS = 0.005


def _parse_outputs(values: list[int]) -> Outputs:
    state, heartbeat, result_id, verdict, product, warning_count, error_code = values
    return Outputs(
        State(state), heartbeat, result_id, VerdictCode(verdict), product, warning_count, ErrorCode(error_code)
    )


class PlcClient(ABC):
    """A blocking client of a station on this machine. Use it as a context manager."""

    @abstractmethod
    def read_outputs(self) -> Outputs: ...

    @abstractmethod
    def write_input(self, parameter: str, value: int | str) -> None:
        """Writes the input that `Handshake.write_inputs` calls `parameter`."""

    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self.close()

    def wait_for_outputs(self, condition: Callable[[Outputs], bool], timeout: float) -> Outputs:
        """Polls until `condition` holds. Raises TimeoutError after `timeout` seconds."""
        deadline = time.monotonic() + timeout
        while not condition(outputs := self.read_outputs()):
            if time.monotonic() > deadline:
                raise TimeoutError(f"condition still false after {timeout:g} s: {outputs}")
            time.sleep(POLL_SECONDS)
        return outputs

    def run_part(self, trigger_id: int, part: str, timeout: float) -> tuple[Outputs, float]:
        """Runs one cycle. Returns the outputs with the result, and the seconds from trigger to result."""
        self.wait_for_outputs(lambda outputs: outputs.state is State.READY, timeout)
        self.write_input("part_id", part)
        start_time = time.perf_counter()
        self.write_input("trigger_id", trigger_id)
        result = self.wait_for_outputs(lambda outputs: outputs.result_id == trigger_id, timeout)
        latency = time.perf_counter() - start_time
        self.write_input("acknowledged_id", trigger_id)
        return result, latency


class ModbusPlcClient(PlcClient):
    """Raises ConnectionError if a request fails, and reconnects on the next one."""

    def __init__(self, port: int, timeout: float = 5) -> None:
        self.connection = ModbusTcpClient(LOOPBACK_HOST, port=port, timeout=timeout, retries=0)

    def read_outputs(self) -> Outputs:
        return _parse_outputs(self._send_request(self.connection.read_input_registers, 0, count=len(Outputs._fields)))

    def write_input(self, parameter: str, value: int | str) -> None:
        if isinstance(value, str):
            data = value.encode("ascii").ljust(MAX_PART_ID_LENGTH, b"\0")
            registers = list(struct.unpack(f">{MAX_PART_ID_LENGTH // 2}H", data))
            self._send_request(self.connection.write_registers, modbus.PART_ID_ADDRESS, registers)
        else:
            self._send_request(self.connection.write_register, modbus.INPUT_ADDRESSES[parameter], value)

    def close(self) -> None:
        self.connection.close()

    def _send_request(self, method: Callable, *arguments: object, **keywords: object) -> list[int]:
        try:
            response = method(*arguments, **keywords)
        except (ModbusException, OSError) as error:
            self.connection.close()
            raise ConnectionError(str(error)) from error
        if response.isError():
            raise ConnectionError(str(response))
        return response.registers


class OpcUaPlcClient(PlcClient):
    """Connects anonymously and without encryption."""

    def __init__(self, port: int) -> None:
        self._client = sync.Client(f"opc.tcp://{LOOPBACK_HOST}:{port}")
        self._client.connect()
        self._output_nodes = [self._client.get_node(opcua.get_node_id(name)) for name in opcua.OUTPUT_NAMES]
        self._input_nodes = {
            parameter: self._client.get_node(opcua.get_node_id(name))
            for name, parameter in opcua.INPUT_PARAMETERS.items()
        }

    def read_outputs(self) -> Outputs:
        return _parse_outputs(self._client.read_values(self._output_nodes))

    def write_input(self, parameter: str, value: int | str) -> None:
        self._input_nodes[parameter].write_attribute(ua.AttributeIds.Value, ua.DataValue(opcua.create_variant(value)))

    def close(self) -> None:
        self._client.disconnect()
