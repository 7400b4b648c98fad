import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from tbm.cli.options import WORK_DIRS, Dense, Device, MaskSpec, RecipeSpec, Runtime, Score
from tbm.errors import TbmError
from tbm.station.settings import SettingError, StationSettings
lazy from tbm.station.assembly import Station, open_station
lazy from tbm.station.config import StationConfig, read_station_config
lazy from tbm.station.plc.config import ModbusConfig, OpcUaConfig
lazy from tbm.station.web.server import open_listener, run_server

_PLC_PROTOCOL_NAMES = {"modbus": "Modbus TCP", "opcua": "OPC UA"}


def serve(
    context: typer.Context,
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A station.toml. The other options override its keys.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="DIR|demo", help="A model directory.")] = None,
    mask: MaskSpec = None,
    recipe: RecipeSpec = None,
    score: Score = None,
    runtime: Runtime = "auto",
    dense: Dense = False,
    device: Device = None,
    watch: Annotated[
        Path | None, typer.Option(help="Inspect the frames in this directory, and all that arrive.")
    ] = None,
    store: Annotated[Path, typer.Option(help="Where records and kept frames go.")] = WORK_DIRS / "station",
    host: Annotated[str, typer.Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    token: Annotated[str | None, typer.Option(envvar="TBM_TOKEN", help="Every request must then carry it.")] = None,
    keep_gb: Annotated[float, typer.Option(help="Disk limit for frames that are not OK.")] = StationSettings.keep_gb,
    max_upload_mb: Annotated[float, typer.Option(help="The largest frame file.")] = StationSettings.max_upload_mb,
    queue: Annotated[int, typer.Option(help="How many uploads may be under way at once.")] = StationSettings.queue,
    part_timeout: Annotated[
        float, typer.Option(help="Seconds to wait for a part's views, and a PLC trigger's deadline.")
    ] = StationSettings.part_timeout,
    shifts: Annotated[str, typer.Option(help="When the page's counts start again.")] = StationSettings.shifts,
    modbus_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve the PLC handshake over Modbus TCP on this port.")
    ] = None,
    opcua_port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Serve the PLC handshake over OPC UA on this port.")
    ] = None,
) -> None:
    """Run a station: cameras or a watched directory, a PLC handshake, an HTTP API, records and a review page."""
    arguments = locals()
    overrides = {
        key: arguments[key]
        for key in StationConfig.model_fields
        if (source := context.get_parameter_source(key)) and source.name != "DEFAULT"
    }
    station_config = _apply_overrides(config, overrides, modbus_port, opcua_port)
    try:
        listener, url = open_listener(station_config.host, station_config.port, station_config.token)
        with listener, open_station(station_config) as station:
            print_endpoints(station, station_config, url)
            logging.basicConfig(format="%(asctime)s %(message)s")
            run_server(station.service, listener)
    except SettingError as error:
        option_name = error.key.replace(".", "_")
        if config and option_name not in overrides and not (option_name.endswith("_port") and arguments[option_name]):
            raise TbmError(f"{config}: {error.key}: {error.cause}") from error
        raise TbmError(f"--{option_name.replace('_', '-')} {error.cause}") from error


def _apply_overrides(
    path: Path | None, overrides: dict[str, Any], modbus_port: int | None, opcua_port: int | None
) -> StationConfig:
    config = read_station_config(path) if path else StationConfig()
    plc_tables: dict[str, Any] = {}
    if modbus_port is not None:
        plc_tables["modbus"] = (config.modbus or ModbusConfig()).model_copy(update={"port": modbus_port})
    if opcua_port is not None:
        plc_tables["opcua"] = (config.opcua or OpcUaConfig()).model_copy(update={"port": opcua_port})
    return config.model_copy(update=overrides | plc_tables)


def print_endpoints(station: Station, config: StationConfig, url: str) -> None:
    print(f"Review page: {url}/  API: {url}/docs", flush=True)
    watch_text = f"  Watching: {config.watch}" if config.watch else ""
    print(f"Records: {station.service.store.database.path}{watch_text}", flush=True)
    for key, port in station.plc_ports.items():
        print(f"{_PLC_PROTOCOL_NAMES[key]}: {getattr(config, key).host} port {port}", flush=True)
