"""The routes for uploads, records and part verdicts. Their docstrings appear on /docs."""

import asyncio
from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Path, Query, Request
from fastapi.responses import JSONResponse, Response, StreamingResponse

from tbm.station.schemas import (
    MAX_ID,
    MAX_NAME_LENGTH,
    ErrorResponse,
    FrameRecord,
    PartQuery,
    PartVerdict,
    Record,
    RecordFilter,
    RecordQuery,
)
from tbm.station.service import StationService
from tbm.station.sources.http import HttpSource
from tbm.station.storage.records import RecordStore
from tbm.station.web.exports import stream_results_csv
from tbm.station.web.uploads import read_upload

RecordId = Annotated[int, Path(ge=0, le=MAX_ID, description="A record's `id`.")]

_BINARY_SCHEMA = {"type": "string", "format": "binary"}
_FORM_PROPERTIES = {"file": _BINARY_SCHEMA, "part": {"type": "string"}, "view": {"type": "string"}}
_UPLOAD_CONTENT = {
    "multipart/form-data": {"schema": {"type": "object", "properties": _FORM_PROPERTIES, "required": ["file"]}},
    "application/octet-stream": {"schema": _BINARY_SCHEMA},
}
_ERROR_DESCRIPTIONS = {
    408: "The upload stopped before its end, or was too slow.",
    413: "The upload is past the size limit.",
    422: "The request is malformed, or the file is no readable image. Such a file is recorded as an ERROR.",
    503: "The queue is full. Nothing was recorded; send the frame again.",
    507: "The record could not be written, as when the disk is full.",
}


def create_inspection_router(service: StationService, source: HttpSource) -> APIRouter:
    router = APIRouter()

    @router.post(
        "/inspect",
        response_model=FrameRecord,
        responses={
            status: {"description": text, "model": ErrorResponse} for status, text in _ERROR_DESCRIPTIONS.items()
        },
        openapi_extra={"requestBody": {"required": True, "content": _UPLOAD_CONTENT}},
    )
    async def inspect_upload(
        request: Request,
        part: Annotated[str | None, Query(description="The part's id. Default: by the recipe's pattern.")] = None,
        view: Annotated[str | None, Query(description="One of the recipe's views. Default: by its pattern.")] = None,
        name: Annotated[str | None, Query(description="The frame's name. Default: the uploaded file's.")] = None,
    ) -> Response:
        """Inspects and records one frame: a form with the field `file`, or the image file as the whole body.

        `part` and `view` may also be fields of the form. The reply comes once the record is on disk.
        """
        # Before the body is read, so that a refusal is quick and waiting frames take bounded memory.
        with source.reserve_slot():
            upload = await read_upload(request, service.settings.max_frame_bytes)
            part = _resolve_field("part", part, upload.fields)
            view = _resolve_field("view", view, upload.fields)
            name = (name or upload.name or "<upload>")[-1024:]
            recorded = await asyncio.wrap_future(source.submit_upload(upload.data, name, part, view))
        return JSONResponse(recorded.record, 200 if recorded.is_decoded else 422)

    return router


def _resolve_field(key: str, query_value: str | None, fields: dict[str, str]) -> str | None:
    # Barcode readers append a line break.
    values = {value.strip() for value in (query_value or "", fields.get(key, ""))} - {""}
    if len(values) > 1:
        raise HTTPException(422, f"{key}: the query and the form give different values")
    if any(len(value) > MAX_NAME_LENGTH for value in values):
        raise HTTPException(422, f"{key}: longer than {MAX_NAME_LENGTH} characters")
    return next(iter(values), None)


def create_record_router(service: StationService) -> APIRouter:
    store = service.store
    router = APIRouter()

    @router.get("/results", response_model=list[FrameRecord])
    def list_results(query: Annotated[RecordQuery, Query()]) -> Response:
        """The records, newest first."""
        return JSONResponse(store.find_records(query, query.limit))

    @router.get("/results.csv", response_class=StreamingResponse)
    def export_results_csv(record_filter: Annotated[RecordFilter, Query()]) -> Response:
        """Every record that matches: a row for each defect, and one for each frame without any."""
        return StreamingResponse(
            stream_results_csv(store, record_filter),
            headers=build_download_headers("results", "csv"),
            media_type="text/csv",
        )

    @router.get("/results/{id}", response_model=FrameRecord)
    def get_result(id: RecordId) -> Response:
        """One record."""
        return JSONResponse(require_record(store, id))

    @router.get("/parts")
    def list_parts(query: Annotated[PartQuery, Query()]) -> list[PartVerdict]:
        """The verdicts of whole parts, newest first. A view that does not arrive in time makes an ERROR."""
        return service.part_tracker.find_parts(query.limit, query.part, query.before)

    return router


def require_record(store: RecordStore, record_id: int) -> Record:
    if (record := store.get_record(record_id)) is None:
        raise HTTPException(404, f"there is no record {record_id}")
    return record


def build_download_headers(stem: str, suffix: str) -> dict[str, Any]:
    return {"Content-Disposition": f'attachment; filename="{stem}-{datetime.now():%Y%m%d-%H%M}.{suffix}"'}
