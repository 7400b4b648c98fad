"""Uploads, records, parts and exports, through the HTTP interface."""

import csv
import hashlib
import io
import itertools
import re
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from station_rig import (
    MARKUP,
    detect_dark_spots,
    get_results,
    make_frame_bytes,
    make_three_view_line,
    post_frame,
    start_client,
    wait_until,
)

from tbm import Inspector
from tbm.imaging.io import decode_frame, encode_image
from tbm.labels import load_dataset
from tbm.line import Line
from tbm.station.web.access_control import PAGE_PATHS
from tbm.station.web.pages import _STATIC_FILES
from tbm.structures.quality import QualityMeasurement

TRUNCATED_FORM = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.png"\r\n\r\n' + make_frame_bytes()


@pytest.fixture
def client(tmp_path):
    with start_client(tmp_path / "store", max_upload_mb=0.1) as client:
        yield client


def load_exported_dataset(client, output_directory):
    zipfile.ZipFile(io.BytesIO(client.get("/api/reviewed.zip").content)).extractall(output_directory)
    return load_dataset(output_directory)


def test_upload_record_equals_python_result_for_form_and_raw_body(client):
    data = make_frame_bytes(spot_count=2)
    expected = Inspector(detect_dark_spots, ["pore"]).inspect(decode_frame(data), name="größe.png").record()
    responses = [
        client.post("/api/inspect", files={"file": ("größe.png", data)}, data={"part": "缸 7\r\n", "view": "top"}),
        client.post("/api/inspect?part=缸 7&view=top", files={"file": ("größe.png", data)}),
        post_frame(client, data, part="缸 7", view="top", name="größe.png"),
    ]
    records = [response.json() for response in responses]
    assert get_results(client) == records[::-1]
    expected |= {"part": "缸 7", "view": "top", "sha256": hashlib.sha256(data).hexdigest(), "model_id": "custom"}
    del expected["milliseconds"]
    assert all(record.items() >= expected.items() for record in records)
    assert sorted(defect["xyxy"] for defect in records[0]["defects"]) == [[16, 36, 25, 45], [46, 36, 55, 45]]
    assert client.get("/api/results/1/frame").content == data


def test_upload_is_decoded_as_rgb(tmp_path):
    received_tiles = []
    pixels = np.dstack(
        [decode_frame(make_frame_bytes()), np.full((120, 160), 90, np.uint8), np.zeros((120, 160), np.uint8)]
    )
    line = Line(Inspector(lambda tiles: received_tiles.extend(tiles) or detect_dark_spots(tiles), ["pore"]))
    with start_client(tmp_path, line=line) as client:
        post_frame(client, encode_image(pixels, ".bmp"))
    np.testing.assert_array_equal(received_tiles[0], pixels)


@pytest.mark.parametrize(
    ("request_options", "status", "cause"),
    [
        ({"content": bytes(100_001)}, 413, "limit of 0.1 MB"),
        ({"content": iter([bytes(60_000)] * 2)}, 413, "limit of 0.1 MB"),
        ({"files": {"file": ("a.png", bytes(100_001))}}, 413, "limit of 0.1 MB"),
        ({"files": {"image": ("a.png", make_frame_bytes())}}, 422, "field `file`"),
        ({"files": [("file", ("a.png", make_frame_bytes()))] * 2}, 422, "one file"),
        ({"content": TRUNCATED_FORM, "headers": {"content-type": "multipart/form-data; boundary=b"}}, 422, "form"),
        ({"files": {"file": ("a.png", make_frame_bytes())}, "data": {"part": "größe".encode("cp1252")}}, 422, "utf-8"),
        ({"content": b"x", "headers": {"content-type": "multipart/form-data"}}, 422, "boundary"),
        (
            {"files": {"file": ("a.png", make_frame_bytes())}, "data": {"part": "a"}, "params": {"part": "b"}},
            422,
            "different",
        ),
        ({"content": make_frame_bytes(), "params": {"part": "p" * 201}}, 422, "longer than 200"),
    ],
)
def test_invalid_request_is_rejected_with_cause(client, request_options, status, cause):
    response = client.post("/api/inspect", **request_options)
    assert (response.status_code, response.json()["verdict"]) == (status, "ERROR")
    assert cause in response.json()["error"]
    assert get_results(client) == []
    assert f'tbm_uploads_refused_total{{status="{status}"}} 1.0' in client.get("/metrics").text


@pytest.mark.parametrize("data", [b"", b"no image", make_frame_bytes()[:500]], ids=["empty", "text", "cut"])
def test_undecodable_upload_returns_422_and_fails_part(client, data):
    post_frame(client, make_frame_bytes(), part="A")
    response = post_frame(client, data, part="A")
    assert (response.status_code, response.json()["verdict"]) == (422, "ERROR")
    assert get_results(client)[0] == response.json()
    assert [part["verdict"] for part in client.get("/api/parts").json()] == ["ERROR"]
    assert client.get("/api/results/2/overview.jpg").status_code == 404


def test_detector_exception_is_recorded_as_error(tmp_path):
    with start_client(tmp_path, line=Line(Inspector(lambda tiles: 1 / 0, ["pore"]))) as client:
        assert post_frame(client, make_frame_bytes()).json()["verdict"] == "ERROR"
        assert "ZeroDivisionError" in get_results(client)[0]["error"]


def test_full_queue_returns_503_immediately(tmp_path):
    started_calls = []
    release = threading.Event()
    line = Line(
        Inspector(lambda tiles: started_calls.append(1) or (release.wait(60) and detect_dark_spots(tiles)), ["pore"])
    )
    with start_client(tmp_path, line=line, queue=2) as client, ThreadPoolExecutor(2) as pool:
        pending_uploads = [pool.submit(post_frame, client, make_frame_bytes(seed)) for seed in range(2)]
        wait_until(lambda: len(started_calls) == 2)
        rejected_response = post_frame(client, make_frame_bytes())
        health = client.get("/healthz")
        release.set()
        assert (rejected_response.status_code, rejected_response.headers["retry-after"], health.status_code) == (
            503,
            "1",
            200,
        )
        assert [future.result().status_code for future in pending_uploads] == [200, 200]
        assert post_frame(client, make_frame_bytes()).json()["id"] == 3


def test_results_pagination_and_filters(client):
    times = [
        post_frame(client, make_frame_bytes(index, index % 2), part=f"P{index // 2}", view="ab"[index % 2]).json()[
            "time"
        ]
        for index in range(6)
    ]
    client.post("/api/results/2/review", json={"verdict": "OK"})

    def get_ids(**query):
        return [record["id"] for record in get_results(client, **query)]

    assert (get_ids(limit=4), get_ids(limit=4, before=3)) == ([6, 5, 4, 3], [2, 1])
    assert (get_ids(verdict="NOK"), get_ids(part="P1"), get_ids(view="a", before=5)) == ([6, 4, 2], [4, 3], [3, 1])
    assert (get_ids(review="awaiting"), get_ids(review="done")) == ([6, 4], [2])
    assert (get_ids(since=times[0]), get_ids(until=times[0]), get_ids(since="2999-01-01")) == (
        [6, 5, 4, 3, 2, 1],
        [],
        [],
    )
    for invalid_query in ("limit=1001", "limit=0", "verdict=bad", "verdikt=OK", f"before={2**63}", "since=0001-01-01"):
        response = client.get(f"/api/results?{invalid_query}")
        assert (response.status_code, invalid_query.split("=")[0] in response.json()["error"]) == (422, True)
    assert client.get("/api/status").json()["counts"] == {"OK": 3, "NOK": 3, "REVIEW": 0, "ERROR": 0}
    assert 'tbm_frames_total{verdict="NOK"} 3.0' in client.get("/metrics").text


def test_quality_measurements_appear_in_record_and_metrics(tmp_path, monkeypatch):
    line = make_three_view_line(tmp_path)
    inspect = line.inspect
    quality = (QualityMeasurement("sharpness", 0.75, 0.5, 0.25),)
    monkeypatch.setattr(line, "inspect", lambda *args, **options: replace(inspect(*args, **options), quality=quality))
    with start_client(tmp_path / "store", line=line) as client:
        for part, view in (("A", "top"), ("B", "top"), ("A", "unknown")):
            post_frame(client, make_frame_bytes(), part=part, view=view)
        assert [record["verdict"] for record in get_results(client)] == ["ERROR", "ERROR", "OK"]
        for record in get_results(client):
            assert record["quality"] == {"sharpness": {"value": 0.75, "limit": 0.5, "margin": 0.25}}
        metrics = client.get("/metrics").text
    for field, expected in (("value", 0.75), ("limit", 0.5), ("margin", 0.25)):
        assert f'tbm_quality_{field}{{measure="sharpness",view="top"}} {expected}' in metrics
    assert 'view="unknown"' not in metrics


def test_part_verdict_combines_all_views(tmp_path):
    line = make_three_view_line(tmp_path)
    seeds = itertools.count()
    with start_client(tmp_path / "store", line=line) as client:

        def send_views(part, **spot_counts):
            for view, count in spot_counts.items():
                post_frame(client, make_frame_bytes(next(seeds), count), name=f"{part}_{view}.png")
            return client.get("/api/parts", params={"part": part}).json()[0]["verdict"]

        assert (send_views("good", top=0, side=0), send_views("good", bore=0)) == ("PENDING", "OK")
        assert send_views("good", top=0) == "PENDING", "an id that comes again must not inherit the earlier views"
        assert send_views("bad", top=0, side=1, bore=0) == "NOK"
        assert (send_views("retaken", top=1), send_views("retaken", top=0, side=0, bore=0)) == ("PENDING", "NOK")
        assert send_views("late", top=0, side=0) == "PENDING"
        assert get_results(client)[0]["recipe"] == line.recipe.id
        assert "the recipe's views are" in post_frame(client, make_frame_bytes(), view="rear").json()["error"]


def test_view_after_deadline_leaves_part_error(tmp_path):
    with start_client(tmp_path / "store", line=make_three_view_line(tmp_path), part_timeout=1e-6) as client:
        for view in ("top", "side", "bore"):
            post_frame(client, make_frame_bytes(), part="A", view=view)
        assert [part["verdict"] for part in client.get("/api/parts").json()] == ["ERROR"] * 3


def test_review_keeps_verdict_and_selects_exported_labels(client, tmp_path):
    records = [
        post_frame(client, make_frame_bytes(seed, 2), name=f"../{seed}.png", part=f"p{seed}").json()
        for seed in range(5)
    ]
    post_frame(client, make_frame_bytes())
    decisions = [{"verdict": "NOK", "dismissed": [0]}, {"verdict": "OK"}, {"verdict": "NOK", "dismissed": [0, 1]}]
    for record_id, decision in enumerate([*decisions, {"verdict": "NOK"}], 1):
        assert client.post(f"/api/results/{record_id}/review", json=decision).json()["verdict"] == "NOK"
    assert client.delete("/api/results/4/review").json()["review"] is None
    assert client.get("/api/results/2").json()["review"].items() >= {"verdict": "OK", "dismissed": [0, 1]}.items()
    for record_id, decision, status in [(5, {"dismissed": [2]}, 422), (1, {}, 409), (7, {}, 404)]:
        assert client.post(f"/api/results/{record_id}/review", json={"verdict": "OK"} | decision).status_code == status

    # The third was rejected for something unmarked, so it must not be learned as clean.
    confirmed, clean = load_exported_dataset(client, tmp_path / "export").frames
    assert (confirmed.part, clean.part, len(clean.xyxy)) == ("p0", "p1", 0)
    assert confirmed.path.read_bytes() == make_frame_bytes(0, 2)
    assert confirmed.xyxy.tolist() == [records[0]["defects"][1]["xyxy"]]
    np.testing.assert_array_equal(
        confirmed.truth().outlines[0], decode_frame(make_frame_bytes(0, 2))[36:45, 16:25] < 60
    )


def test_seam_defect_is_rendered_whole_and_exported_split(tmp_path):
    (tmp_path / "round.toml").write_text('mm_per_pixel = 0.1\nwrap = "x"\n[[rule]]\nname = "none"\nmax_count = 0\n')
    line = Line(Inspector(detect_dark_spots, ["pore"], recipe=tmp_path / "round.toml"))
    with start_client(tmp_path / "store", line=line) as client:
        record = post_frame(
            client, encode_image(np.roll(decode_frame(make_frame_bytes(spot_count=1)), -20, axis=1), ".png")
        ).json()
        assert [defect["xyxy"] for defect in record["defects"]] == [[156, 36, 165, 45]]
        image = decode_frame(client.get("/api/results/1/defects/0.jpg?side=48&marked=false").content)
        assert (image[..., 0] < 80).sum() == pytest.approx(49, abs=3)
        client.post("/api/results/1/review", json={"verdict": "NOK"})
        [labelled_frame] = load_exported_dataset(client, tmp_path / "export").frames
    assert sorted(labelled_frame.xyxy[:, ::2].tolist()) == [[0, 5], [156, 160]]


def test_results_csv_lists_all_records_and_escapes_formulas(tmp_path, monkeypatch):
    monkeypatch.setattr("tbm.station.web.exports._BATCH_SIZE", 2)
    with start_client(tmp_path, line=Line(Inspector(detect_dark_spots, [MARKUP]))) as client:
        for spot_count in range(3):
            post_frame(client, make_frame_bytes(spot_count=spot_count), part='=1+1,"x"', name="@a;=2+2;.png")
        client.post("/api/results/3/review", json={"verdict": "NOK", "dismissed": [1], "operator": "+cmd"})
        rows = list(csv.DictReader(io.StringIO(client.get("/api/results.csv").content.decode("utf-8-sig"))))
    assert [(row["id"], row["dismissed"]) for row in rows] == [("3", "False"), ("3", "True"), ("2", ""), ("1", "")]
    assert [rows[0][key] for key in ("part", "file", "label")] == ['\'=1+1,"x"', "'@a;'=2+2;.png", f"'{MARKUP}"]
    assert (rows[0]["review_operator"], rows[2]["x0"], rows[3]["verdict"]) == ("'+cmd", "16.0", "OK")


def test_pages_use_no_external_urls_and_docs_list_all_routes(client):
    for path in (*PAGE_PATHS, *(f"/static/{name}" for name in _STATIC_FILES)):
        response = client.get(path)
        assert response.headers["content-security-policy"].startswith("default-src 'self'")
        assert set(re.findall(r"https?://[\w.]+", response.text)) <= {
            "http://127.0.0.1",
            "http://www.w3.org",
        }  # SVG's namespace.
    paths = client.get("/openapi.json").json()["paths"]
    assert {"/api/inspect", "/api/results", "/api/parts", "/healthz", "/metrics"} <= set(paths)
    assert all(f"<code>{path}</code>" in client.get("/docs").text for path in paths)


def test_telemetry_stays_disabled_despite_environment(tmp_path, monkeypatch):
    from fastapi import FastAPI
    from fastapi.testclient import TestClient
    from opentelemetry import trace

    tracer_requests = []

    class Provider(trace.TracerProvider):
        def get_tracer(self, *arguments, **options):
            tracer_requests.append(arguments)
            return trace.NoOpTracer()

    monkeypatch.setattr(trace, "get_tracer_provider", Provider)
    monkeypatch.setenv("FASTAPI_OTEL_AUTO_CONFIGURE", "true")
    with start_client(tmp_path) as client:
        post_frame(client, make_frame_bytes())
    assert not tracer_requests
    TestClient(FastAPI()).get("/openapi.json")
    assert tracer_requests, "a stock application would have been traced"


def test_parts_csv_escapes_formulas_and_stays_loadable(client, tmp_path):
    for seed, part in enumerate(["x;=2+2;", "x;=2+2;", "=1+1"], 1):
        post_frame(client, make_frame_bytes(seed, 1), part=part, name="-a;=b.png")
        client.post(f"/api/results/{seed}/review", json={"verdict": "NOK"})
    first, second, third = load_exported_dataset(client, tmp_path / "export").frames
    assert first.part == second.part != third.part
    assert "2+2" in first.part
    text = (tmp_path / "export" / "parts.csv").read_text(encoding="utf-8-sig")
    for delimiter in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
        assert not any(cell.startswith(tuple("=+-@")) for cell in cells)


@pytest.mark.parametrize("suffix", [".pgm", ".ppm"])
def test_pnm_frame_is_archived_with_its_suffix(client, tmp_path, suffix):
    pixels = decode_frame(make_frame_bytes(spot_count=1))
    data = encode_image(pixels if suffix == ".pgm" else np.dstack([pixels] * 3), suffix)
    post_frame(client, data)
    assert [path.suffix for path in (tmp_path / "store" / "kept").iterdir()] == [suffix]
    client.post("/api/results/1/review", json={"verdict": "NOK"})
    assert load_exported_dataset(client, tmp_path / "export").frames[0].path.read_bytes() == data


@pytest.mark.parametrize(("suffix", "cause"), [(".webp", "its content is not BMP"), (".jpg", "cut short or damaged")])
def test_undecodable_archived_frame_is_reported_and_skipped_in_export(client, tmp_path, monkeypatch, suffix, cause):
    data = make_frame_bytes(1, 1, suffix)[:-200]
    with monkeypatch.context() as patch:  # The first release decoded such files.
        patch.setattr("tbm.station.service.decode_frame", lambda _: decode_frame(make_frame_bytes(1, 1)))
        post_frame(client, data)
    post_frame(client, make_frame_bytes(2, 1))
    for record_id in (1, 2):
        client.post(f"/api/results/{record_id}/review", json={"verdict": "NOK"})
    for image_name in ("overview.jpg", "defects/0.jpg"):
        response = client.get(f"/api/results/1/{image_name}")
        assert response.status_code == 404
        assert cause in response.json()["error"]
    assert client.get("/api/results/1/frame").content == data
    [exported_frame] = load_exported_dataset(client, tmp_path / "export").frames
    assert exported_frame.path.read_bytes() == make_frame_bytes(2, 1)
    assert re.match(f"record 1 .*{cause}", (tmp_path / "export" / "skipped.log").read_text(encoding="utf-8"))
