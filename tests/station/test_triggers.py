import pytest
from station_rig import PartSink, create_service, make_frame_bytes, make_three_view_line

from tbm.station.sources.base import Frame

VIEWS = ("top", "side", "bore")


@pytest.fixture
def service(tmp_path):
    service = create_service(tmp_path / "store", line=make_three_view_line(tmp_path))
    service.sink = PartSink(service)
    with service:
        yield service


def submit_views(service, file_part, views=VIEWS, spot_count=0, seed=0, **fields):
    frames = [Frame(f"{file_part}_{view}.png", make_frame_bytes(seed, spot_count), **fields) for view in views]
    return [service.submit_frame(frame).result().record for frame in frames]


def wait_for_verdict(sink):
    part = sink.wait_for_part()
    return part.trigger_id, part.part, part.verdict


def test_trigger_takes_one_frame_per_view_and_no_more(service):
    service.expect_part(5, "A")
    assert {(record["part"], record["trigger_id"]) for record in submit_views(service, "x")} == {("A", 5)}
    assert wait_for_verdict(service.sink) == (5, "A", "OK")
    submit_views(service, "y", spot_count=1)
    assert wait_for_verdict(service.sink) == (None, "y", "NOK")


def test_trigger_without_views_takes_one_watched_file(tmp_path):
    (tmp_path / "in").mkdir()
    service = create_service(tmp_path / "store", tmp_path / "in")
    sink = PartSink(service)
    with service:
        for trigger_id, expected in enumerate(["OK", "NOK"]):
            service.expect_part(trigger_id + 1, "A")
            (tmp_path / "in" / f"{trigger_id}.png").write_bytes(make_frame_bytes(trigger_id, trigger_id))
            assert wait_for_verdict(sink) == (trigger_id + 1, "A", expected)


def test_views_of_a_cancelled_trigger_do_not_complete_the_next(service):
    service.expect_part(1, "A")
    submit_views(service, "x", ["top", "side"])
    service.cancel_part(1)
    assert wait_for_verdict(service.sink) == (1, "A", "ERROR")
    service.expect_part(2, "A")
    submit_views(service, "x", ["bore"])
    assert service.part_tracker.find_parts(1)[0].missing == ["top", "side"]


def test_late_frame_stays_with_its_trigger_when_ids_are_reused(service):
    context = service.open_trigger(1, "A")
    service.cancel_part(1)
    assert wait_for_verdict(service.sink) == (1, "A", "ERROR")
    service.expect_part(1, "A")
    submit_views(service, "x", context=context)
    assert [part.verdict for part in service.part_tracker.find_parts(9)] == ["ERROR"]
    submit_views(service, "x", spot_count=1)
    assert wait_for_verdict(service.sink) == (1, "A", "NOK")


def test_late_frame_that_names_the_previous_part_fills_no_view(service):
    service.expect_part(1, "A")
    service.expect_part(2, "B")
    assert wait_for_verdict(service.sink) == (1, "A", "ERROR")
    assert [record["trigger_id"] for record in submit_views(service, "A")] == [1, 1, 1]
    submit_views(service, "B", spot_count=1)
    assert wait_for_verdict(service.sink) == (2, "B", "NOK")


def test_frame_from_before_the_trigger_does_not_belong_to_it(service):
    frame = Frame("x_top.png", make_frame_bytes())
    service.expect_part(1, "A")
    assert service.submit_frame(frame).result().trigger_id is None


def test_trigger_without_frames_is_an_error_at_its_deadline(tmp_path):
    service = create_service(tmp_path, part_timeout=0.05)
    sink = PartSink(service)
    with service:
        service.expect_part(3, "A")
        assert wait_for_verdict(sink) == (3, "A", "ERROR")


def test_trigger_is_not_completed_after_a_restart(tmp_path):
    with create_service(tmp_path / "store", line=make_three_view_line(tmp_path)) as service:
        service.expect_part(1, "A")
        submit_views(service, "A", ["top", "side"])
    with create_service(tmp_path / "store", line=make_three_view_line(tmp_path)) as service:
        submit_views(service, "A", ["bore"])
        assert [part.missing for part in service.part_tracker.find_parts(9)] == [["top", "side"], ["bore"]]
