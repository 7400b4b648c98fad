"""History, trends, the audit trail and the OK samples, through the HTTP interface."""

import json
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import pytest
from station_rig import detect_dark_spots, make_frame_bytes, post_frame, start_client, wait_until

from tbm import Inspector
from tbm.imaging.io import decode_frame
from tbm.line import Line
from tbm.station.sources.base import Frame
from tbm.station.storage.migrations import migrate_schema

RELEASED_STORE = Path(__file__).parents[1] / "data" / "station_store_v1"


@pytest.fixture
def client(tmp_path):
    with start_client(tmp_path) as client:
        yield client


def find_names(client, **query):
    return [entry["name"] for entry in client.get("/api/history", params=query).json()]


def list_sampled_ids(client):
    return {group: [record["id"] for record in records] for group, records in client.get("/api/samples").json().items()}


def test_migration_indexes_released_parts_and_reviews(tmp_path):
    with closing(sqlite3.connect(tmp_path / "records.sqlite")) as connection:
        connection.executescript((RELEASED_STORE / "records.sql").read_text(encoding="utf-8"))
    with start_client(tmp_path) as client:
        assert find_names(client) == ["watched", "broken", "late", "缸7", "good"]
        trends = client.get("/api/trends?since=2027-01-01&until=2027-02-01").json()
        assert trends["counts"] == {"OK": 1, "NOK": 1, "REVIEW": 0, "ERROR": 3}
        assert trends["rules"] == [["size", 3]]
        assert trends["decisions"] == {"decided": 1, "overruled": 1, "NOK OK": 1, "NOK NOK": 1}
        assert [event["operator"] for event in client.get("/api/results/4/details").json()["events"]] == ["Zoë"]


def test_history_filters_and_pagination(client):
    for seed, part in enumerate(["A_1", "AB1", "100%", None]):
        post_frame(client, make_frame_bytes(seed, seed % 2), part=part or "", name="loose.png")
    assert find_names(client) == ["loose.png", "100%", "AB1", "A_1"]
    assert [find_names(client, text=text) for text in ("a_", "%", "\\")] == [["A_1"], ["100%"], []]
    assert find_names(client, verdict="NOK") == find_names(client, label="pore") == ["loose.png", "AB1"]
    assert find_names(client, label="pore", before=4) == ["AB1"]
    assert find_names(client, label="pore", rule="size") == find_names(client, until="2000-01-01") == []


def test_trends_split_parts_at_hour_and_shift_boundaries(tmp_path):
    with closing(sqlite3.connect(tmp_path / "records.sqlite")) as connection, connection:
        migrate_schema(connection, 0)
        for clock, verdict in (("05:59", "OK"), ("06:00", "NOK"), ("06:10", "OK"), ("07:30", "OK")):
            seconds = datetime.fromisoformat(f"2020-03-02 {clock}").timestamp()
            connection.execute("INSERT INTO parts VALUES (NULL, 'A', ?, 0, ?, '[]', '[]')", (seconds, verdict))
    with start_client(tmp_path, shifts="06:10,18:10") as client:
        trends = client.get("/api/trends?since=2020-03-02T05:30&until=2020-03-02T07:30").json()
        for query in ("since=2020-01-01&until=2021-06-01", "since=2020-01-02&until=2020-01-01"):
            assert client.get(f"/api/trends?{query}").status_code == 422

    def summarize(intervals):
        return [(item["start"][11:16], item["counts"]["OK"], item["counts"]["NOK"]) for item in intervals]

    assert summarize(trends["hours"]) == [("05:30", 1, 0), ("06:00", 1, 1), ("07:00", 0, 0)]
    assert summarize(trends["shifts"]) == [("05:30", 1, 1), ("06:10", 1, 0)]


def test_trends_count_part_once_and_follow_withdrawn_decision(client):
    for seed in range(2):
        post_frame(client, make_frame_bytes(seed, 2), part="A")
    client.post("/api/results/1/review", json={"verdict": "OK"})
    client.post("/api/results/2/review", json={"verdict": "NOK"})
    query = {"since": datetime.now().date().replace(day=1).isoformat()}
    assert client.get("/api/trends", params=query).json()["decisions"]["overruled"] == 1
    client.delete("/api/results/1/review")
    trends = client.get("/api/trends", params=query).json()
    assert (trends["classes"], trends["decisions"]) == ([["pore", 1]], {"decided": 1, "NOK NOK": 1})
    assert sorted(trends["maps"][0]["cells"]) == [[4, 10, 1], [10, 10, 1]]


def test_review_needs_current_revision_and_stores_retry_once(client):
    post_frame(client, make_frame_bytes(spot_count=1))
    changes = [{"request_id": "a"}, {"request_id": "a"}, {}, {"revision": 0}, {"revision": 1}]
    responses = [client.post("/api/results/1/review", json={"verdict": "NOK"} | change) for change in changes]
    assert [response.status_code for response in responses] == [200, 200, 409, 409, 200]
    assert [client.delete(f"/api/results/1/review?revision={number}").status_code for number in (1, 2)] == [409, 200]
    events = client.get("/api/results/1/details").json()["events"]
    assert [event["review"] and event["review"]["verdict"] for event in events] == ["NOK", "NOK", None]


def test_invalid_correction_is_rejected(client):
    post_frame(client, make_frame_bytes(spot_count=1))
    boxes = [[150, 0, 161, 9], [9, 0, 9, 9], [0, 0, float("nan"), 9]]
    corrections = [{"added": [{"label": "dent", "xyxy": xyxy}]} for xyxy in boxes]
    corrections += [{"relabelled": names} for names in ({1: "dent"}, {0: " "}, {0: "anomaly"}, {0: "a\nb"})]
    for correction in corrections:
        body = json.dumps({"verdict": "NOK"} | correction)
        response = client.post("/api/results/1/review", content=body, headers={"content-type": "application/json"})
        assert (response.status_code, next(iter(correction)) in response.json()["error"]) == (422, True)
    post_frame(client, b"no image")
    assert client.post("/api/results/2/review", json={"verdict": "OK"}).status_code == 409


def test_samples_keep_recent_and_doubtful_frames_across_restart(tmp_path, monkeypatch):
    monkeypatch.setattr("tbm.station.storage.samples.MAX_SAMPLES_PER_GROUP", 2)
    line = Line(Inspector(detect_dark_spots, ["pore"]))
    inspect = line.inspect
    scores = iter([0.1, 0.4, 0.3, 0.1, 0.2, 0.1])
    monkeypatch.setattr(
        line, "inspect", lambda *args, **names: replace(inspect(*args, **names), anomaly_score=next(scores))
    )
    with start_client(tmp_path, line=line) as client:
        for record_id in range(1, 7):
            pixels = decode_frame(make_frame_bytes(record_id))
            client.service.submit_frame(Frame("camera", pixels=pixels)).result()
            wait_until(lambda record_id=record_id: record_id in list_sampled_ids(client)["recent"])
            if record_id == 1:
                assert client.post("/api/results/1/review", json={"verdict": "OK"}).json()["kept"]
    with start_client(tmp_path) as client:
        assert list_sampled_ids(client) == {"recent": [6, 5], "doubtful": [2, 3]}
        assert len(list((tmp_path / "samples").iterdir())) == 4
        assert client.post("/api/results/4/review", json={"verdict": "NOK"}).status_code == 409
        for record_id in (1, 2):
            image = decode_frame(client.get(f"/api/results/{record_id}/image.bmp").content)
            assert (image == decode_frame(make_frame_bytes(record_id))).all()


def test_samples_and_archive_together_stay_within_quota(tmp_path):
    max_bytes = 25 * len(make_frame_bytes(suffix=".bmp"))
    with start_client(tmp_path, keep_gb=max_bytes / 1e9) as client:
        for seed in range(30):
            post_frame(client, make_frame_bytes(seed, int(seed < 26), ".bmp"))
    sizes = {name: [path.stat().st_size for path in (tmp_path / name).iterdir()] for name in ("kept", "samples")}
    assert (len(sizes["kept"]), len(sizes["samples"])) == (22, 1)
    assert sum(sizes["kept"] + sizes["samples"]) <= max_bytes
