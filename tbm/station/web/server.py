"""Serves the FastAPI application with uvicorn."""

import socket
from typing import cast

import uvicorn
from fastapi import FastAPI

from tbm.errors import TbmError
from tbm.station.service import StationService
from tbm.station.web.access_control import check_access
from tbm.station.web.app import create_app
from tbm.utils.system import disable_heap_trimming


class _StationServer(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # An open event stream would otherwise delay the shutdown until its timeout.
        cast(FastAPI, self.config.app).state.event_stream.stop()
        await super().shutdown(sockets)


def open_listener(host: str, port: int, token: str | None) -> tuple[socket.socket, str]:
    """Returns a listening socket and its URL. Port 0 selects a free port. Only loopback needs no `token`."""
    check_access(host, token)
    is_ipv6 = ":" in host
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET)
    except OSError as error:
        raise TbmError(f"cannot listen on {host}, port {port}: {error.strerror}") from error
    # Connections inherit this. Without it a reply's body waits 40 ms for its headers to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener, f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}"


def run_server(service: StationService, listener: socket.socket) -> None:
    """Runs `service` and serves HTTP on `listener` until the process gets SIGINT or SIGTERM."""
    disable_heap_trimming()
    app = create_app(service)
    # By default an idle connection is closed after 5 s, which is a usual time between two parts.
    config = uvicorn.Config(
        app, log_level="warning", lifespan="on", ws="none", timeout_keep_alive=300, timeout_graceful_shutdown=10
    )
    _StationServer(config).run([listener])
