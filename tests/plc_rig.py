"""Helpers for tests of the PLC servers and MQTT. Every socket is on loopback."""

import shutil
import socket
import subprocess
from contextlib import contextmanager

from station_rig import detect_dark_spots, make_frame_bytes, wait_until

from tbm import Inspector
from tbm.line import Line
from tbm.station.assembly import open_station
from tbm.station.config import StationConfig
from tbm.station.plc.signals import State
from tbm.station.sources.base import Frame

MOSQUITTO = shutil.which("mosquitto") or shutil.which("mosquitto", path="/usr/sbin")
TIMEOUT_SECONDS = 30


@contextmanager
def run_station(store, line=None, **keys):
    """Yields a running in-process station without HTTP. `keys` are those of station.toml."""
    config = StationConfig(store=store, **keys)
    line = line or (None if config.product else Line(Inspector(detect_dark_spots, ["pore"])))
    with open_station(config, line) as station, station.service:
        yield station


def submit_frame(station, seed, spot_count=0, **fields):
    return station.service.submit_frame(Frame(f"{seed}.png", make_frame_bytes(seed, spot_count), **fields))


def wait_for_state(client, state=State.READY):
    return client.wait_for_outputs(lambda outputs: outputs.state is state, TIMEOUT_SECONDS)


def wait_for_result(client):
    outputs = client.wait_for_outputs(lambda outputs: outputs.verdict, TIMEOUT_SECONDS)
    return outputs.result_id, outputs.verdict.name, outputs.error_code.name


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def is_port_open(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def run_broker(directory, port):
    """Runs mosquitto. Subscribers' sessions persist in `directory`, so that they miss nothing across a restart."""
    config_path = directory / "mosquitto.conf"
    config_path.write_text(
        f"listener {port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\nuser root\n"
        f"persistence true\npersistence_location {directory}/\nmax_queued_messages 0\n",
        encoding="utf-8",
    )
    with subprocess.Popen([MOSQUITTO, "-c", config_path], stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(lambda: is_port_open(port), TIMEOUT_SECONDS)
            yield
        finally:
            process.terminate()


@contextmanager
def subscribe_to_parts(port):
    """Yields a list that collects the JSON payloads of tbm/parts."""
    from paho.mqtt.client import CallbackAPIVersion, Client

    payloads = []
    subscriptions = []
    client = Client(CallbackAPIVersion.VERSION2, client_id="subscriber", clean_session=False)
    client.reconnect_delay_set(1, 1)
    client.on_connect = lambda *_: client.subscribe("tbm/parts", qos=1)
    client.on_subscribe = lambda *_: subscriptions.append(True)
    client.on_message = lambda _client, _data, message: payloads.append(message.payload)
    client.connect("127.0.0.1", port)
    client.loop_start()
    try:
        wait_until(lambda: subscriptions, TIMEOUT_SECONDS)
        yield payloads
    finally:
        client.disconnect()
        client.loop_stop()
