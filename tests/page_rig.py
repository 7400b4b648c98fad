"""Helpers that drive a station's pages in Chromium. The station runs on a thread, on a loopback port."""

import shutil
import threading
from contextlib import contextmanager

import httpx
import pytest
import uvicorn
from station_rig import create_service, wait_until

from tbm.station.web.app import create_app
from tbm.station.web.server import open_listener

DISABLED_BROWSER_FEATURES = ["background-networking", "component-update", "sync", "quic"]


@contextmanager
def launch_browser():
    playwright = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or pytest.skip("needs chromium on PATH")
    playwright.expect.set_options(timeout=30_000)
    flags = ["--no-first-run", *(f"--disable-{feature}" for feature in DISABLED_BROWSER_FEATURES)]
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium, args=flags)


@contextmanager
def serve_station(browser, service):
    """Yields an HTTP client with `service` and `open_page(path, size)`. Fails on a script error or external request."""
    listener, url = open_listener("127.0.0.1", 0, None)
    app = create_app(service)
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning", ws="none", timeout_graceful_shutdown=1))
    thread = threading.Thread(target=server.run, args=([listener],))
    unexpected_events = []

    def open_page(path="/", size=(1024, 768)):
        page = context.new_page()
        page.set_viewport_size({"width": size[0], "height": size[1]})
        page.on("dialog", unexpected_events.append)
        page.on("pageerror", unexpected_events.append)
        page.on("request", lambda request: url in request.url or unexpected_events.append(request.url))
        page.goto(path)
        return page

    thread.start()
    try:
        wait_until(lambda: server.started)
        with (
            browser.new_context(base_url=url, has_touch=True) as context,
            httpx.Client(base_url=url, trust_env=False, timeout=60) as client,
        ):
            client.service = service
            client.open_page = open_page
            yield client
    finally:
        app.state.event_stream.stop()
        server.should_exit = True
        thread.join()
    assert not unexpected_events


def start_station(browser, store_directory, watch_directory=None, line=None, **settings):
    return serve_station(browser, create_service(store_directory, watch_directory, line, **settings))


def wait_until_ready(page):
    """Waits until the displayed frame accepts a decision."""
    page.wait_for_selector("#frame[data-state=ready]")


def decide_frame(page, key):
    """Presses the decision key `key`, and waits for the reply."""
    wait_until_ready(page)
    with page.expect_response("**/review"):
        page.keyboard.press(key)


def draw_label(page, xyxy, label):
    """Drags a box over the frame pixels `xyxy`, which must be in view, and types its class."""
    page.click("#draw")
    script = """([x, y]) => new DOMPoint(x, y).matrixTransform(document.querySelector("#viewer svg").getScreenCTM())"""
    start, end = (page.evaluate(f"point => ({script})(point).toJSON()", point) for point in (xyxy[:2], xyxy[2:]))
    page.mouse.move(start["x"], start["y"])
    page.mouse.down()
    page.mouse.move(end["x"], end["y"], steps=2)
    page.mouse.up()
    page.keyboard.type(label)
