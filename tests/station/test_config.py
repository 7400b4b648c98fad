import os
import socket
from importlib.metadata import files

import pytest
from station_rig import make_frame_bytes, make_three_view_line

from tbm.cli import main
from tbm.line import Line
from tbm.station.config import StationConfig, read_station_config
from tbm.station.sources.camera_device import GENICAM_CACHE_VARIABLE


@pytest.fixture
def run_serve(tmp_path, monkeypatch, capsys):
    """Runs `tbm serve` up to the HTTP server. Returns the exit status and the output."""

    def load_line(*_, device, **__):
        print(f"device={device}")
        return make_three_view_line(tmp_path)

    def run_server(service, _listener):
        with service:
            print(service.settings)

    def run(toml, *options):
        (tmp_path / "station.toml").write_text(toml, encoding="utf-8")
        with pytest.raises(SystemExit) as exit_info:
            main(["serve", "--config", str(tmp_path / "station.toml"), "--port", "0", *options])
        return exit_info.value.code, "".join(capsys.readouterr())

    monkeypatch.delenv("TBM_TOKEN", raising=False)
    monkeypatch.setattr(Line, "load", load_line)
    monkeypatch.setattr("tbm.cli.serve.run_server", run_server)
    return run


@pytest.mark.parametrize(
    ("toml", "expected_message"),
    [
        ("part_timout = 1", "part_timout: Extra inputs are not permitted"),
        ("part_timeout = 0", "part_timeout: must be more than 0, got 0"),
        ('recipe = "absent.toml"', "absent.toml does not exist, and is none of: liner"),
        ("modbus = {port = 70000}", "modbus.port: Input should be less than or equal to 65535"),
        ('modbus = {allowed_clients = ["plc"]}', "modbus.allowed_clients.0: "),
        ('modbus = {allowed_clients = ["0.0.0.0/0"]}', "modbus: allowed_clients must not match every address"),
        ('opcua = {username = "plc"}', "opcua: credentials are only used with encryption; also set password"),
        ('mqtt = {host = "127.0.0.1", topic = "a/#"}', "mqtt.topic: "),
        ('mqtt = {host = "127.0.0.1", ca_certificate = "absent.pem"}', "mqtt.ca_certificate: "),
        ("product = [{number = 1}, {number = 1}]", "product.number: must be unique, got [1, 1]"),
        ('product = [{number = 4, model = "absent"}]', "product: number 4: model: "),
        ('model = "demo"\nproduct = [{number = 1}]', "model: cannot be combined with [[product]] tables"),
        ('camera = [{view = "rim", directory = "."}]', "camera.0.view: must be one of the recipe's views (top, side"),
    ],
)
def test_invalid_config_error_names_file_and_key(run_serve, toml, expected_message):
    status, output = run_serve(toml)
    assert status == 2
    assert "station.toml: " in output
    assert expected_message in output


@pytest.mark.parametrize(
    ("table", "expected_keys"),
    [("modbus", "allowed_clients"), ("opcua", "username, password, certificate, private_key")],
)
def test_other_host_than_loopback_needs_access_control(table, expected_keys):
    with pytest.raises(ValueError, match=f"lets other machines connect, so it needs {expected_keys}"):
        StationConfig.model_validate({table: {"host": "0.0.0.0"}})


def test_options_override_config_keys(run_serve, tmp_path):
    status, output = run_serve("queue = 3\npart_timeout = 5", "--queue", "16", "--device", "cpu", "--modbus-port", "0")
    assert status == 0
    for expected in ("queue=16, part_timeout=5.0", "device=cpu", "Modbus TCP: 127.0.0.1 port", str(tmp_path)):
        assert expected in output


def test_port_in_use_error_names_its_source(run_serve):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
        assert f"station.toml: modbus.port: {port} cannot be opened" in run_serve(f"modbus.port = {port}")[1]
        assert f"error: --modbus-port {port} cannot be opened" in run_serve("", "--modbus-port", str(port))[1]


def test_paths_are_relative_to_config_file_and_products_inherit_runtime_keys(tmp_path):
    (tmp_path / "model").mkdir()
    (tmp_path / "station.toml").write_text(
        'store = "records"\ndevice = "cpu"\ncamera = [{directory = "frames"}]\n'
        'product = [{number = 1, model = "model", recipe = "liner"}, {number = 2, model = "demo", device = "cuda"}]',
        encoding="utf-8",
    )
    config = read_station_config(tmp_path / "station.toml")
    assert (config.store, config.camera[0].directory) == (tmp_path / "records", tmp_path / "frames")
    assert [(product.model, product.recipe, product.device) for product in config.get_products()] == [
        (str(tmp_path / "model"), "liner", "cpu"),
        ("demo", None, "cuda"),
    ]


def test_cameras_open_without_genicam_cache(run_serve, tmp_path, monkeypatch):
    monkeypatch.setenv(GENICAM_CACHE_VARIABLE, str(tmp_path / "cache"))
    (tmp_path / "top.bmp").write_bytes(make_frame_bytes(suffix=".bmp"))
    assert run_serve('camera = [{view = "top", directory = "."}]')[0] == 0
    assert os.environ[GENICAM_CACHE_VARIABLE] == ""
    version = GENICAM_CACHE_VARIABLE.removeprefix("GENICAM_CACHE_").lower()
    assert any("GenApi" in file.name and version in file.name for file in files("pypylon"))
