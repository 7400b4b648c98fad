"""A whole station's configuration, as `station.toml` describes it. docs/deployment.md lists the keys."""

from dataclasses import fields
from pathlib import Path
from typing import Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from tbm.station.config_types import ConfigPath, Port, resolve_path
from tbm.station.plc.config import LOOPBACK_HOST, ModbusConfig, OpcUaConfig
from tbm.station.products import LineConfig, ProductConfig
from tbm.station.settings import SettingError, StationSettings
from tbm.station.sinks.mqtt import MqttConfig
from tbm.station.sources.camera_config import CameraConfig
from tbm.utils.resources import get_resource_directory
from tbm.utils.toml import read_toml

DEFAULT_STORE = Path("work_dirs", "station")

_RESOURCE_KEYS = ("model", "recipe", "mask")
_RUNTIME_KEYS = ("runtime", "dense", "device")


class StationConfig(LineConfig):
    """The top-level keys are the options of `tbm serve`."""

    watch: ConfigPath | None = None
    store: ConfigPath = Field(default=DEFAULT_STORE, validate_default=True)
    host: str = LOOPBACK_HOST
    port: Port = 8000
    token: str | None = Field(default=StationSettings.token, repr=False)
    keep_gb: float = StationSettings.keep_gb
    max_upload_mb: float = StationSettings.max_upload_mb
    queue: int = StationSettings.queue
    part_timeout: float = StationSettings.part_timeout
    shifts: str = StationSettings.shifts
    product: list[ProductConfig] = Field(default=[])
    camera: list[CameraConfig] = Field(default=[])
    modbus: ModbusConfig | None = None
    opcua: OpcUaConfig | None = None
    mqtt: MqttConfig | None = None

    @field_validator(*_RESOURCE_KEYS)
    @classmethod
    def _resolve_top_level_resource(cls, value: str | None, info: ValidationInfo) -> str | None:
        return _resolve_resource(str(info.field_name), value, info.context)

    @field_validator("product")
    @classmethod
    def _resolve_product_resources(cls, products: list[ProductConfig], info: ValidationInfo) -> list[ProductConfig]:
        """Checks every product's paths at start-up, although only one product is loaded then."""
        resolved_products = []
        for product in products:
            paths = {}
            for key in _RESOURCE_KEYS:
                try:
                    paths[key] = _resolve_resource(key, getattr(product, key), info.context)
                except ValueError as error:
                    raise ValueError(f"number {product.number}: {key}: {error}") from error
            resolved_products.append(product.model_copy(update=paths))
        return resolved_products

    @field_validator("camera")
    @classmethod
    def _resolve_camera_directories(cls, cameras: list[CameraConfig], info: ValidationInfo) -> list[CameraConfig]:
        return [
            camera.model_copy(update={"directory": camera.directory and resolve_path(camera.directory, info)})
            for camera in cameras
        ]

    @model_validator(mode="after")
    def _check_unique_keys(self) -> Self:
        values_by_key: dict[str, list[object]] = {
            "product.number": [product.number for product in self.product],
            "camera.view": [camera.view for camera in self.camera],
        }
        for key, values in values_by_key.items():
            if len(set(values)) < len(values):
                raise ValueError(f"{key}: must be unique, got {values}")
        return self

    def create_settings(self) -> StationSettings:
        """Raises SettingError for a value out of range."""
        return StationSettings(**{field.name: getattr(self, field.name) for field in fields(StationSettings)})

    def get_products(self) -> list[ProductConfig]:
        """Returns the products with the top-level `runtime`, `dense` and `device` as their defaults."""
        for key in (*_RESOURCE_KEYS, "score"):
            if self.product and getattr(self, key) is not None:
                raise SettingError(key, "cannot be combined with [[product]] tables; set it in each product")
        return [
            product.model_copy(
                update={key: getattr(self, key) for key in _RUNTIME_KEYS if key not in product.model_fields_set}
            )
            for product in self.product
        ]


def read_station_config(path: Path) -> StationConfig:
    """Relative paths in the file are relative to its directory. Raises TbmError with the file and the key."""
    return read_toml(path, StationConfig, context=path.absolute().parent)


def _resolve_resource(key: str, value: str | None, directory: Path | None) -> str | None:
    """Returns the name of a bundled model, recipe or mask unchanged, and anything else as an existing path."""
    if value is None or directory is None or value in _list_bundled_names(key):
        return value
    if not (directory / value).exists():
        raise ValueError(f"{directory / value} does not exist, and is none of: {', '.join(_list_bundled_names(key))}")
    return str(directory / value)


def _list_bundled_names(key: str) -> list[str]:
    if key == "model":
        return ["demo"]
    names = sorted(path.stem for path in get_resource_directory(f"{key}s").glob("*.toml"))
    return ["ring", "morphology", "none", *names] if key == "mask" else names
