"""Station test helpers, with a dark-spot detector. As a script it runs a server: station_rig.py STORE [WATCH]."""

import queue
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from tbm import Defects, Inspector
from tbm.imaging.io import encode_image
from tbm.line import Line
from tbm.station.service import StationService
from tbm.station.settings import StationSettings
from tbm.station.sinks.base import VerdictSink
from tbm.station.sources.directory import DirectorySource
lazy from tbm.station.web.app import create_app
lazy from tbm.station.web.server import open_listener, run_server

MARKUP = "=<img src=x onerror=alert(1)>砂眼"
THREE_VIEW_RECIPE = """
pattern = "{part}_{view}"
mm_per_pixel = 0.1
view = [{name = "top"}, {name = "side"}, {name = "bore"}]
rule = [{name = "size", max_length_mm = 0.5}]
"""


def detect_dark_spots(tiles):
    detections = []
    for tile in tiles:
        _, components, stats, _ = cv2.connectedComponentsWithStats((tile[..., 0] < 60).astype(np.uint8))
        spots = [
            ((x, y, x + width, y + height), 0.9, 0, components[y : y + height, x : x + width] == index)
            for index, (x, y, width, height, _) in enumerate(stats[1:].tolist(), 1)
        ]
        detections.append(Defects(*zip(*spots, strict=True)))
    return detections


class PartSink(VerdictSink):
    def __init__(self, service):
        self.parts = queue.SimpleQueue()
        service.add_sink(self)

    def publish_part(self, part):
        self.parts.put(part)

    def wait_for_part(self):
        return self.parts.get(timeout=30)


def make_frame_bytes(seed=0, spot_count=0, suffix=".png", frame_wh=(160, 120)):
    """Returns an encoded image. Spot n is a disc of radius 4 at (20 + 30 n, 40)."""
    pixels = np.random.default_rng(seed).integers(120, 160, frame_wh[::-1], np.uint8)
    for index in range(spot_count):
        cv2.circle(pixels, (20 + 30 * index, 40), 4, 20, -1)
    return encode_image(pixels, suffix)


def create_service(store_directory, watch_directory=None, line=None, **settings):
    line = line or Line(Inspector(detect_dark_spots, ["pore"]))
    service = StationService(line, store_directory, StationSettings(**settings))
    if watch_directory:
        service.add_source(DirectorySource(service, watch_directory))
    return service


def make_three_view_line(directory, pattern="{part}_{view}"):
    recipe = directory / "recipe.toml"
    recipe.write_text(THREE_VIEW_RECIPE.replace("{part}_{view}", pattern), encoding="utf-8")
    return Line(
        {view: Inspector(detect_dark_spots, ["pore"], recipe=recipe, view=view) for view in ("top", "side", "bore")}
    )


@contextmanager
def start_client(store, watch=None, line=None, **settings):
    """Yields a test client of an in-process station. Opens no socket."""
    from fastapi.testclient import TestClient

    service = create_service(store, watch, line, **settings)
    with TestClient(create_app(service), base_url="http://127.0.0.1:8000") as client:
        client.service = service
        yield client


@contextmanager
def start_process(*directories):
    """Yields the URL of a station subprocess, and kills the process on exit."""
    with subprocess.Popen(
        [sys.executable, __file__, *map(str, directories)], stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.kill()


def post_frame(client, data, **query):
    return client.post("/api/inspect", content=data, params=query)


def get_results(client, **query):
    return client.get("/api/results", params={"limit": 1000} | query).json()


def get_part_verdicts(client, part):
    """Returns the verdict of each pass of `part`, newest first."""
    return [item["verdict"] for item in client.get("/api/parts", params={"part": part}).json()]


def execute_on_writer(client, sql):
    database = client.service.store.database
    with database.lock_writer():
        return database.query_scalar(sql)


def wait_until(condition, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"condition still false after {timeout_seconds} s"
        time.sleep(0.02)
    return value


if __name__ == "__main__":
    store, watch, *_ = [*map(Path, sys.argv[1:]), None]
    service = create_service(store, watch, Line(Inspector(detect_dark_spots, [MARKUP])))
    listener, url = open_listener("127.0.0.1", 0, None)
    print(url, flush=True)
    run_server(service, listener)
