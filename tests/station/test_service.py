"""The service without HTTP: frame sources, verdict sinks and finished parts."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from station_rig import create_service, make_frame_bytes, make_three_view_line, wait_until

from tbm.errors import FrameError
from tbm.station.sinks.base import VerdictSink
from tbm.station.sources.base import Frame, FrameSource
from tbm.station.storage.database import StoreError

VIEWS = ("top", "side", "bore")


class RecordingSink(VerdictSink):
    """Collects the verdicts, and the record ids that another connection could read at each frame's publication."""

    def __init__(self, service):
        self.database_path = service.store.database.path
        self.frames = []
        self.committed_ids = []
        self.parts = []
        service.add_sink(self)

    def publish_frame(self, frame):
        self.frames.append(frame)
        with closing(sqlite3.connect(self.database_path)) as connection:
            self.committed_ids.append(connection.execute("SELECT max(id) FROM records").fetchone()[0])

    def publish_part(self, part):
        self.parts.append(part)


class ListSource(FrameSource):
    def __init__(self, service, frames):
        self.service = service
        self.frames = frames

    def start(self):
        for frame in self.frames:
            self.service.submit_frame(frame)


def make_part_frames(**last_frame_fields):
    fields = [{"data": make_frame_bytes()}, {"data": make_frame_bytes()}, last_frame_fields]
    return [Frame("a", part="A", view=view, trigger_id=7, **item) for view, item in zip(VIEWS, fields, strict=True)]


@pytest.mark.parametrize(
    ("last_frame_fields", "expected"),
    [
        ({"data": make_frame_bytes()}, "OK"),
        ({"data": make_frame_bytes(spot_count=1)}, "NOK"),
        ({"error": FrameError("incomplete buffer")}, "ERROR"),
    ],
)
def test_sink_receives_committed_frames_and_completed_part_once(tmp_path, last_frame_fields, expected):
    service = create_service(tmp_path / "store", line=make_three_view_line(tmp_path))
    sink = RecordingSink(service)
    service.add_source(ListSource(service, make_part_frames(**last_frame_fields)))
    with service:
        wait_until(lambda: sink.parts)
    assert [frame.record["id"] for frame in sink.frames] == sink.committed_ids == [1, 2, 3]
    assert {(frame.trigger_id, frame.record["trigger_id"]) for frame in sink.frames} == {(7, 7)}
    [part] = sink.parts
    assert (part.verdict, [frame["trigger_id"] for frame in part.frames]) == (expected, [7, 7, 7])


@pytest.mark.parametrize(("has_views", "expected"), [(True, ("ERROR", ["side", "bore"])), (False, ("OK", []))])
def test_open_part_is_published_at_its_deadline(tmp_path, has_views, expected):
    line = make_three_view_line(tmp_path) if has_views else None
    service = create_service(tmp_path / "store", line=line, part_timeout=0.05)
    sink = RecordingSink(service)
    with service:
        service.submit_frame(Frame("a", make_frame_bytes(), part="A", view="top"))
        wait_until(lambda: sink.parts)
    assert [(part.verdict, part.missing) for part in sink.parts] == [expected]


def test_held_part_is_not_published_as_ok_until_released(tmp_path):
    with create_service(tmp_path / "store", line=make_three_view_line(tmp_path)) as service:
        sink = RecordingSink(service)
        service.part_tracker.hold_part("A")
        for frame in make_part_frames(data=make_frame_bytes()):
            service.submit_frame(frame).result()
        assert service.part_tracker.pop_finished_parts() == sink.parts == []
        service.part_tracker.release_part("A")
    assert [part.verdict for part in sink.parts] == ["OK"]


def test_rolled_back_frame_is_not_published(tmp_path, monkeypatch):
    service = create_service(tmp_path / "store", line=make_three_view_line(tmp_path))
    sink = RecordingSink(service)
    add_frame = service.part_tracker.add_frame

    def add_frame_and_fail(*arguments):
        add_frame(*arguments)
        raise OSError(28, "No space left on device")

    *first_frames, last_frame = make_part_frames(data=make_frame_bytes())
    with service:
        for frame in first_frames:
            service.submit_frame(frame).result()
        monkeypatch.setattr(service.part_tracker, "add_frame", add_frame_and_fail)
        with pytest.raises(StoreError):
            service.submit_frame(last_frame).result()
    assert (len(sink.frames), [(part.verdict, part.missing) for part in sink.parts]) == (2, [("ERROR", ["bore"])])


def test_sink_exception_fails_health_and_other_sinks_still_run(tmp_path):
    class FailingSink(VerdictSink):
        def publish_frame(self, frame):
            if frame.record["id"] == 1:
                raise ConnectionError("no broker")

    service = create_service(tmp_path)
    service.add_sink(FailingSink())
    sink = RecordingSink(service)
    with service:
        service.submit_frame(Frame("a", make_frame_bytes())).result()
        assert service.get_problems()[0].endswith("FailingSink.publish_frame failed: ConnectionError: no broker")
        service.submit_frame(Frame("b", make_frame_bytes(1))).result()
        assert service.get_problems() == []
    assert sink.committed_ids == [1, 2]


@pytest.mark.slow
def test_service_imports_no_web_framework():
    code = "import sys, tbm.station.sources.directory; sys.exit('starlette' in sys.modules or 'fastapi' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
