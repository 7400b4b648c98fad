"""The routes for status, events, health and metrics. Their docstrings appear on /docs."""

from collections.abc import AsyncIterable
from contextlib import aclosing
from typing import Any

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from tbm.station.service import StationService
from tbm.station.sinks.event_stream import EventStreamSink
from tbm.station.sinks.metrics import MetricsSink
from tbm.station.web.status import build_status


def create_monitoring_router(service: StationService, metrics: MetricsSink, event_stream: EventStreamSink) -> APIRouter:
    router = APIRouter()

    @router.get("/api/status")
    def get_status() -> dict[str, Any]:
        """What the review page shows: the latest record and its part, the shift's counts, and any problems."""
        return build_status(service)

    @router.get("/api/events", response_class=EventSourceResponse)
    async def stream_events() -> AsyncIterable[ServerSentEvent]:
        """Server-sent events: `ready`, then `frame` for each record and `part` for each finished pass. No replay."""
        async with aclosing(event_stream.stream_events()) as events:
            async for name, data in events:
                yield ServerSentEvent(event=name, data=data)

    @router.get("/healthz", responses={503: {"description": "`problems` lists what is wrong."}})
    def get_health() -> Response:
        """Whether records can be written, uploads are accepted, and watched files are inspected without delay."""
        problems = service.get_problems()
        return JSONResponse({"status": "failing" if problems else "ok", "problems": problems}, 503 if problems else 200)

    @router.get("/metrics", response_class=Response)
    def get_metrics() -> Response:
        """Counts and timings in Prometheus's text format."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    return router
