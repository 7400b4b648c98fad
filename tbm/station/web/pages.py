"""The HTML pages and their static files."""

import shlex
from collections.abc import Callable
from pathlib import Path

import jinja2
from fastapi import APIRouter, FastAPI, HTTPException, Request
from fastapi.responses import HTMLResponse, Response

import tbm.report
from tbm.report.page import TEMPLATES
from tbm.station.service import StationService
from tbm.station.web.access_control import PAGE_PATHS

_STATIC_FILES = {path.name: path for path in (Path(__file__).parent / "static").iterdir()} | {
    "viewer.js": Path(tbm.report.__file__).parent / "static" / "viewer.js"
}
# Windows may have registered .js as plain text, which browsers refuse to run.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css"}
_TEMPLATE_ENVIRONMENT = TEMPLATES.overlay(
    loader=jinja2.ChoiceLoader([jinja2.PackageLoader("tbm.station.web"), jinja2.PackageLoader("tbm.report")])
)


def create_page_router(app: FastAPI, service: StationService) -> APIRouter:
    router = APIRouter()

    @router.get("/static/{name}")
    def get_static_file(name: str) -> Response:
        if (path := _STATIC_FILES.get(name)) is None:
            raise HTTPException(404, f"there is no static file {name}")
        return Response(path.read_bytes(), media_type=_MEDIA_TYPES.get(path.suffix))

    @router.get("/docs")
    def get_docs_page(request: Request) -> Response:
        example = _build_upload_example(service, str(request.base_url))
        return _render_page("docs", title="The station's HTTP API", api=app.openapi(), example=example)

    def create_endpoint(page: str) -> Callable[[], Response]:
        return lambda: _render_page(page, title=f"{page.capitalize()} · tbm station")

    for path in set(PAGE_PATHS) - {"/docs"}:
        router.add_api_route(path, create_endpoint(path.removeprefix("/") or "live"))
    return router


def _render_page(page: str, **context: object) -> Response:
    return HTMLResponse(_TEMPLATE_ENVIRONMENT.get_template(f"{page}.html").render(page=page, **context))


def _build_upload_example(service: StationService, base_url: str) -> str:
    """Returns a curl command for this station's address, first view and authentication."""
    authorization = ['-H "Authorization: Bearer TOKEN"'] if service.settings.token else []
    view_field = [f"-F {shlex.quote(f'view={view}')}" for view in service.line.views[:1]]
    return " ".join(["curl", *authorization, "-F file=@frame.bmp -F part=A17", *view_field, f"{base_url}api/inspect"])
