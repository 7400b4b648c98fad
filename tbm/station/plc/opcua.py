"""Serves the handshake as OPC UA variables under Objects/Station."""

import asyncio
import hmac
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from asyncua import Server, ua
from asyncua.common.callback import CallbackType, ServerItemCallback
from asyncua.crypto.permission_rules import User, UserRole
from cryptography import x509

from tbm.station.plc.config import OpcUaConfig
from tbm.station.plc.link import PlcLink
from tbm.station.plc.signals import Outputs, State
from tbm.station.settings import SettingError

NAMESPACE_URI = "urn:tbm:plc"
NAMESPACE_INDEX = 2
DEFAULT_APPLICATION_URI = "urn:tbm:station"
REFRESH_SECONDS = 0.01
"""The update interval for subscriptions. A Read request always gets current values."""

INPUT_PARAMETERS = {
    "TriggerId": "trigger_id",
    "AcknowledgedId": "acknowledged_id",
    "ProductNumber": "product_number",
    "PartId": "part_id",
}
"""The parameter of `PlcLink.write_inputs` for each writable variable."""
OUTPUT_NAMES = ("State", "Heartbeat", "ResultId", "Verdict", "ActiveProduct", "DriftWarningCount", "ErrorCode")
"""In the order of `Outputs`."""
STATE_NAMES = {
    State.NOT_READY: "Preoperational",
    State.READY: "Ready",
    State.BUSY: "SingleExecution",
    State.FAULT: "Error",
}
"""The corresponding states of OPC 40100, Machine Vision."""

_ENCRYPTED_POLICIES = [
    ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt,
    ua.SecurityPolicyType.Aes128Sha256RsaOaep_SignAndEncrypt,
    ua.SecurityPolicyType.Aes256Sha256RsaPss_SignAndEncrypt,
]


def get_node_id(name: str) -> ua.NodeId:
    return ua.NodeId(ua.String(name), ua.Int16(NAMESPACE_INDEX))


def _get_id_and_name(name: str) -> tuple[ua.NodeId, ua.QualifiedName]:
    return get_node_id(name), ua.QualifiedName(Name=name, NamespaceIndex=NAMESPACE_INDEX)


def create_variant(value: Any) -> ua.Variant:
    return ua.Variant(value, ua.VariantType.String if isinstance(value, str) else ua.VariantType.UInt16)


def _convert_outputs(outputs: Outputs) -> dict[str, Any]:
    values: dict[str, Any] = dict(zip(OUTPUT_NAMES, map(int, outputs), strict=True))
    return values | {"StateName": STATE_NAMES[outputs.state], "Result": [outputs.result_id, int(outputs.verdict)]}


class _PasswordUserManager:
    """Never grants the admin role, which may write any variable and edit the address space."""

    def __init__(self, config: OpcUaConfig) -> None:
        self._config = config

    def get_user(self, iserver: object, username: str | None, password: str | None, certificate: object) -> User | None:
        if self._config.password is not None:
            expected_password = self._config.password.get_secret_value().encode()
            is_password_valid = hmac.compare_digest((password or "").encode(), expected_password)
            if not is_password_valid or username != self._config.username:
                return None
        return User(role=UserRole.User)


class _StationNodes:
    def __init__(self, server: Server, link: PlcLink) -> None:
        self._server = server
        self._link = link
        self._values = _convert_outputs(link.get_outputs())
        self._refresh_lock = asyncio.Lock()
        self._parameters = {get_node_id(name): parameter for name, parameter in INPUT_PARAMETERS.items()}

    async def create_nodes(self) -> None:
        await self._server.register_namespace(NAMESPACE_URI)
        station = await self._server.nodes.objects.add_object_with_id(*_get_id_and_name("Station"))
        input_values = dict.fromkeys(INPUT_PARAMETERS, 0) | {"PartId": ""}
        for name, value in (input_values | self._values).items():
            node = await station.add_variable_with_id(*_get_id_and_name(name), create_variant(value))
            await node.set_writable(name in INPUT_PARAMETERS)
        self._server.subscribe_server_callback(CallbackType.PreRead, self.refresh_outputs)
        self._server.subscribe_server_callback(CallbackType.PostWrite, self._handle_write)

    async def refresh_outputs(self, *_callback_arguments: object) -> None:
        async with self._refresh_lock:
            values = _convert_outputs(self._link.get_outputs())
            if values["ResultId"] != self._values["ResultId"]:
                # A subscriber gets one variable at a time, and must not pair the new id with the old verdict.
                await self._write_output("Verdict", 0)
            for name, value in values.items():
                await self._write_output(name, value)

    async def run_refresh_loop(self) -> None:
        while True:
            await self.refresh_outputs()
            await asyncio.sleep(REFRESH_SECONDS)

    async def _write_output(self, name: str, value: Any) -> None:
        if value != self._values[name]:
            self._values[name] = value
            await self._server.write_attribute_value(get_node_id(name), ua.DataValue(create_variant(value)))

    async def _handle_write(self, event: ServerItemCallback, _dispatcher: object) -> None:
        inputs: dict[str, int | str] = {}
        for item, status in zip(event.request_params.NodesToWrite, event.response_params, strict=True):
            parameter = self._parameters.get(item.NodeId)
            if parameter and status.is_good() and item.AttributeId == ua.AttributeIds.Value:
                variant = self._server.read_attribute_value(item.NodeId).Value
                value = None if variant is None else variant.Value
                # OPC UA also permits null and array values. A null string is empty; the others are ignored.
                if parameter == "part_id":
                    inputs[parameter] = value if isinstance(value, str) else ""
                elif isinstance(value, int):
                    inputs[parameter] = value
        if inputs:
            await asyncio.wrap_future(self._link.write_inputs(**inputs))


async def _configure_security(server: Server, config: OpcUaConfig) -> None:
    if config.certificate is None or config.private_key is None:
        await server.set_application_uri(DEFAULT_APPLICATION_URI)
        server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
        server.set_identity_tokens([ua.AnonymousIdentityToken])
        return
    try:
        await server.load_certificate(config.certificate)
        certificate = server.iserver.certificate
        names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        application_uri = names.get_values_for_type(x509.UniformResourceIdentifier)[0]
    except (OSError, ValueError, IndexError, x509.ExtensionNotFound) as error:
        cause = f"{config.certificate} must be an X.509 certificate with a URI in its subjectAltName: {error}"
        raise SettingError("opcua.certificate", cause) from error
    try:
        await server.load_private_key(config.private_key)
    except (OSError, ValueError, TypeError) as error:
        cause = f"{config.private_key} must be an unencrypted RSA private key: {error}"
        raise SettingError("opcua.private_key", cause) from error
    if server.iserver.private_key.public_key() != certificate.public_key():
        raise SettingError("opcua.private_key", f"{config.private_key} does not match {config.certificate}")
    # Clients reject a server whose application URI differs from the one in its certificate.
    await server.set_application_uri(application_uri)
    server.set_security_policy(_ENCRYPTED_POLICIES)
    server.set_identity_tokens([ua.UserNameIdentityToken])


@asynccontextmanager
async def serve_opcua(link: PlcLink, config: OpcUaConfig) -> AsyncIterator[int]:
    """Yields the listening port."""
    server = Server(user_manager=_PasswordUserManager(config))
    server.set_server_name("tbm station")
    await server.init()
    server.set_endpoint(f"opc.tcp://{f'[{config.host}]' if ':' in config.host else config.host}:{config.port}")
    await _configure_security(server, config)
    nodes = _StationNodes(server, link)
    await nodes.create_nodes()
    try:
        await server.start()
    except OSError as error:
        cause = f"{config.port} cannot be opened on {config.host}: {error.strerror}"
        raise SettingError("opcua.port", cause) from error
    assert server.bserver and server.bserver.port
    refresh_task = asyncio.create_task(nodes.run_refresh_loop())
    try:
        yield server.bserver.port
    finally:
        refresh_task.cancel()
        await server.stop()
