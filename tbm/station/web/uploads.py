"""Parses an upload: a multipart form with the field `file`, or the image file as the request body."""

import asyncio
import sys
from collections.abc import AsyncGenerator
from dataclasses import dataclass, field
from io import BytesIO
from typing import cast

from python_multipart.multipart import Field, File, create_form_parser
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request

PROGRESS_TIMEOUT_SECONDS = 30.0
MIN_PROGRESS_BYTES = 1_000_000
"""An upload holds a queue slot, so it must end or deliver this many more bytes within each timeout."""
_FORM_OVERHEAD_BYTES = 1 << 16
_MAX_FORM_FIELDS = 16


@dataclass(frozen=True)
class Upload:
    data: bytes
    name: str | None = None
    fields: dict[str, str] = field(default_factory=dict)


async def read_upload(request: Request, max_bytes: int) -> Upload:
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    size_error = HTTPException(
        413, f"the upload is larger than the limit of {max_bytes / 1e6:g} MB (setting: max_upload_mb)"
    )
    chunks = _stream_chunks(request, max_bytes + _FORM_OVERHEAD_BYTES if is_form else max_bytes, size_error)
    upload = await _read_form(request, chunks) if is_form else await _read_body(chunks)
    if len(upload.data) > max_bytes:
        raise size_error
    return upload


async def _stream_chunks(request: Request, remaining_bytes: int, size_error: HTTPException) -> AsyncGenerator[bytes]:
    if int(request.headers.get("content-length", 0)) > remaining_bytes:
        raise size_error
    stream = request.stream()
    get_time = asyncio.get_running_loop().time
    deadline = get_time() + PROGRESS_TIMEOUT_SECONDS
    progress_bytes = 0
    while True:
        try:
            async with asyncio.timeout_at(deadline):
                chunk = await anext(stream, None)
        except ClientDisconnect as error:
            raise HTTPException(408, "the upload stopped before its end") from error
        except TimeoutError as error:
            rate = f"{MIN_PROGRESS_BYTES / 1e6:g} MB in {PROGRESS_TIMEOUT_SECONDS:g} s"
            raise HTTPException(408, f"the upload delivered less than {rate}", {"Connection": "close"}) from error
        if chunk is None:
            return
        if (remaining_bytes := remaining_bytes - len(chunk)) < 0:
            raise size_error
        progress_bytes += len(chunk)
        if progress_bytes >= MIN_PROGRESS_BYTES:
            deadline = get_time() + PROGRESS_TIMEOUT_SECONDS
            progress_bytes = 0
        yield chunk


async def _read_body(chunks: AsyncGenerator[bytes]) -> Upload:
    body = BytesIO()  # Joining a list of chunks would hold the frame twice, and take longer than receiving it.
    async for chunk in chunks:
        body.write(chunk)
    return Upload(body.getvalue())


async def _read_form(request: Request, chunks: AsyncGenerator[bytes]) -> Upload:
    """Parses in memory. Starlette's parser spools the file to disk and copies it again."""
    fields: list[Field] = []
    files: list[File] = []
    headers = {"Content-Type": request.headers["content-type"].encode("latin-1")}
    try:
        parser = create_form_parser(headers, fields.append, files.append, config={"MAX_MEMORY_FILE_SIZE": sys.maxsize})
        async for chunk in chunks:
            parser.write(chunk)
            if len(files) > 1 or len(fields) > _MAX_FORM_FIELDS:
                raise HTTPException(422, f"a form may hold one file and up to {_MAX_FORM_FIELDS} other fields")
        parser.finalize()
        field_values = {
            (form_field.field_name or b"").decode(): (form_field.value or b"").decode() for form_field in fields
        }
    except ValueError as error:
        raise HTTPException(422, f"the form cannot be read: {error}") from error
    if not files or files[0].field_name != b"file":
        raise HTTPException(422, "the form has no whole file in the field `file`; with curl: -F file=@frame.bmp")
    name = (files[0].file_name or b"").decode(errors="backslashreplace")
    # Closed here, since the parser refers to itself and would hold the frame until the next garbage collection.
    with cast(BytesIO, files[0].file_object) as body:
        return Upload(body.getvalue(), name, field_values)
