"""The FastAPI application: routers, pages and exception handlers."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import Response
from starlette.exceptions import HTTPException

from tbm import __version__
from tbm.errors import format_validation_error
from tbm.station.schemas import ErrorResponse
from tbm.station.service import StationService
from tbm.station.sinks.event_stream import EventStreamSink
from tbm.station.sinks.metrics import MetricsSink
from tbm.station.sources.http import HttpSource, QueueFullError
from tbm.station.storage.database import StoreError
from tbm.station.web.access_control import AccessControlMiddleware, create_error_response
from tbm.station.web.api import create_inspection_router, create_record_router
from tbm.station.web.drift_routes import create_drift_router
from tbm.station.web.history_routes import create_history_router
from tbm.station.web.monitoring import create_monitoring_router
from tbm.station.web.pages import create_page_router
from tbm.station.web.products_routes import create_products_router
from tbm.station.web.review_routes import create_review_router


def create_app(service: StationService) -> FastAPI:
    """Adds the HTTP source and the metrics and event stream sinks to `service`, which runs for the app's lifespan."""
    http_source = HttpSource(service)
    metrics = MetricsSink(service)
    event_stream = EventStreamSink()
    service.add_source(http_source)
    service.add_sink(metrics)
    service.add_sink(event_stream)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with service:
            yield

    app = FastAPI(
        title="tbm station",
        version=__version__,
        lifespan=lifespan,
        # The stock pages load their scripts from the internet.
        docs_url=None,
        redoc_url=None,
        # Otherwise environment variables meant for another program could send requests' details to a collector.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        responses={"4XX": {"description": "Refused; `error` says why.", "model": ErrorResponse}},
    )
    app.add_middleware(AccessControlMiddleware, token=service.settings.token)
    app.state.event_stream = event_stream
    app.include_router(create_inspection_router(service, http_source), prefix="/api")
    app.include_router(create_record_router(service), prefix="/api")
    app.include_router(create_review_router(service), prefix="/api")
    app.include_router(create_history_router(service), prefix="/api")
    app.include_router(create_products_router(service.products), prefix="/api")
    app.include_router(create_drift_router(service.drift), prefix="/api")
    app.include_router(create_monitoring_router(service, metrics, event_stream))
    app.include_router(create_page_router(app, service), include_in_schema=False)

    async def handle_exception(request: Request, error: Exception) -> Response:
        response = _convert_exception(error)
        if request.scope["path"] == "/api/inspect":
            metrics.refused_upload_counter.labels(response.status_code).inc()
        return response

    for exception_type in (HTTPException, RequestValidationError, QueueFullError, StoreError, Exception):
        app.add_exception_handler(exception_type, handle_exception)
    return app


def _convert_exception(error: Exception) -> Response:
    match error:
        case HTTPException():
            return create_error_response(error.status_code, error.detail, dict(error.headers or {}))
        case RequestValidationError():
            return create_error_response(422, format_validation_error(error))  # type: ignore[arg-type]
        case QueueFullError():
            return create_error_response(503, str(error), {"Retry-After": "1"})
        case StoreError():
            return create_error_response(507, str(error))
    return create_error_response(500, "the station failed; its log has the cause")
