"""Slow uploads, sent to the application in this process."""

import asyncio

import httpx
import pytest
from station_rig import make_frame_bytes, start_client

from tbm.station.web import uploads


async def stream_slowly(data, chunk_bytes):
    for start in range(0, len(data), chunk_bytes):
        yield data[start : start + chunk_bytes]
        await asyncio.sleep(0.02)


def connect_async(client):
    return httpx.AsyncClient(transport=httpx.ASGITransport(client.app), base_url="http://127.0.0.1:8000")


@pytest.mark.parametrize(("chunk_bytes", "expected_status"), [(1, 408), (300, 200)])
@pytest.mark.slow
def test_upload_below_minimum_rate_releases_slot(tmp_path, monkeypatch, chunk_bytes, expected_status):
    monkeypatch.setattr(uploads, "PROGRESS_TIMEOUT_SECONDS", 1.0)
    monkeypatch.setattr(uploads, "MIN_PROGRESS_BYTES", 300)

    async def send_uploads():
        async with connect_async(client) as http:
            bodies = (stream_slowly(make_frame_bytes(suffix=".bmp"), chunk_bytes), make_frame_bytes(1))
            return [(await http.post("/api/inspect", content=body)).status_code for body in bodies]

    with start_client(tmp_path, queue=1) as client:
        assert asyncio.run(send_uploads()) == [expected_status, 200]


def test_health_fails_while_all_upload_slots_are_occupied(tmp_path, monkeypatch):
    monkeypatch.setattr("tbm.station.sources.http.FULL_QUEUE_TIMEOUT_SECONDS", 0.05)

    async def check_health():
        async with connect_async(client) as http, asyncio.timeout(20):
            upload = asyncio.create_task(http.post("/api/inspect", content=stream_slowly(make_frame_bytes(), 1)))
            while "queue slots are held" not in (await http.get("/healthz")).text:
                await asyncio.sleep(0.02)
            upload.cancel()
            await asyncio.wait([upload])
            return (await http.get("/healthz")).status_code

    with start_client(tmp_path, queue=1) as client:
        assert asyncio.run(check_health()) == 200
