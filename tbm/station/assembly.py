"""Builds a station's service, sources, sinks and PLC servers from its configuration."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from tbm.line import Line
from tbm.station.config import StationConfig
from tbm.station.plc.link import PlcLink
from tbm.station.plc.servers import run_plc_servers
from tbm.station.service import StationService
from tbm.station.settings import SettingError
from tbm.station.sinks.mqtt import MqttSink
from tbm.station.sources.camera import CameraSource
from tbm.station.sources.directory import DirectorySource


@dataclass(frozen=True)
class Station:
    """`plc_ports` has the listening port of each PLC server, by the keys "modbus" and "opcua"."""

    service: StationService
    cameras: CameraSource | None
    plc_ports: dict[str, int]


@contextmanager
def open_station(config: StationConfig, line: Line | None = None) -> Iterator[Station]:
    """Yields a station whose PLC servers listen, and report NOT_READY until the caller enters its `service`.

    `line` replaces the model that `config` names. Raises SettingError for an invalid setting.
    """
    settings = config.create_settings()
    products = config.get_products()
    if line is None and not products:
        line = config.load_line()
    service = StationService(line, config.store, settings, products)
    with ExitStack() as stack:
        with ExitStack() as error_stack:
            error_stack.callback(service.store.close)
            station = _connect_service(service, config, stack)
            error_stack.pop_all()
        yield station


def _connect_service(service: StationService, config: StationConfig, stack: ExitStack) -> Station:
    if config.watch:
        service.add_source(DirectorySource(service, config.watch))
    cameras = None
    if config.camera:
        _check_camera_views(config, service.line)
        cameras = CameraSource(config.camera)
        service.add_source(cameras)
    mqtt_sinks = [MqttSink(service, config.mqtt)] if config.mqtt else []
    for sink in mqtt_sinks:
        service.add_sink(sink)
    plc_ports = {}
    if config.modbus or config.opcua:
        link = PlcLink(service, cameras.trigger if cameras else None, mqtt_sinks)
        service.add_sink(link)
        plc_ports = stack.enter_context(run_plc_servers(link, config.modbus, config.opcua))
    return Station(service, cameras, plc_ports)


def _check_camera_views(config: StationConfig, line: Line) -> None:
    """With several products, a camera may serve a view that only another product has."""
    for index, camera in enumerate(config.camera):
        if len(config.product) <= 1 and line.views and camera.view not in line.views:
            cause = f'must be one of the recipe\'s views ({", ".join(line.views)}), got "{camera.view or ""}"'
            raise SettingError(f"camera.{index}.view", cause)
