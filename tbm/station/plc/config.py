"""The `[modbus]` and `[opcua]` tables of a station's configuration, with their security rules."""

from typing import Self

from pydantic import Field, IPvAnyNetwork, SecretStr, model_validator

from tbm.station.config_types import ConfigPath, ConfigTable, Port
from tbm.station.web.access_control import MIN_TOKEN_LENGTH, is_loopback

LOOPBACK_HOST = "127.0.0.1"


class ModbusConfig(ConfigTable):
    """Modbus has no authentication, so the client's address is the only access control."""

    host: str = LOOPBACK_HOST
    port: Port = 502
    allowed_clients: list[IPvAnyNetwork] = Field(default=[])

    @model_validator(mode="after")
    def _check_access(self) -> Self:
        if not self.allowed_clients and not is_loopback(self.host):
            raise ValueError(f'host "{self.host}" lets other machines connect, so it needs allowed_clients')
        if any(network.prefixlen == 0 for network in self.allowed_clients):
            raise ValueError("allowed_clients must not match every address; list the PLC's address or subnet")
        return self


class OpcUaConfig(ConfigTable):
    """With the four security keys, only encrypted sessions of `username` are accepted. Without, only loopback."""

    host: str = LOOPBACK_HOST
    port: Port = 4840
    username: str | None = Field(default=None, min_length=1)
    password: SecretStr | None = Field(default=None, min_length=MIN_TOKEN_LENGTH)
    certificate: ConfigPath | None = None
    private_key: ConfigPath | None = None

    @model_validator(mode="after")
    def _check_access(self) -> Self:
        security_keys = ("username", "password", "certificate", "private_key")
        missing_keys = [key for key in security_keys if getattr(self, key) is None]
        if missing_keys and not is_loopback(self.host):
            raise ValueError(f'host "{self.host}" lets other machines connect, so it needs {", ".join(missing_keys)}')
        if 0 < len(missing_keys) < len(security_keys):
            raise ValueError(f"credentials are only used with encryption; also set {', '.join(missing_keys)}")
        return self
