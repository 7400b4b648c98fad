"""Emulated cameras only: no test opens another transport layer."""

import hashlib

import numpy as np
import pytest
from station_rig import PartSink, create_service, make_frame_bytes, make_three_view_line, wait_until

from tbm.errors import FrameError
from tbm.imaging.io import decode_frame, write_image
from tbm.station.schemas import RecordFilter
from tbm.station.sources.camera import CameraConfig, CameraSource
from tbm.station.sources.camera_device import CameraDevice, is_next_block_id

pytest.importorskip("pypylon")

VIEWS = ("top", "side", "bore")


def write_frames(directory, spot_counts):
    directory.mkdir()
    for index, spot_count in enumerate(spot_counts):
        (directory / f"{index}.png").write_bytes(make_frame_bytes(index, spot_count))
    return directory


@pytest.fixture
def station(tmp_path):
    """Every third part has a pore on its side."""
    service = create_service(tmp_path / "store", line=make_three_view_line(tmp_path))
    service.cameras = CameraSource(
        [
            CameraConfig(view=view, directory=write_frames(tmp_path / view, [0, 0, int(view == "side")]))
            for view in VIEWS
        ]
    )
    service.add_source(service.cameras)
    service.sink = PartSink(service)
    with service:
        yield service


def run_trigger(station, trigger_id, part="A"):
    station.expect_part(trigger_id, part)
    station.cameras.trigger(trigger_id, part)
    return station.sink.wait_for_part()


def get_errors(station):
    return [record["error"] for record in station.store.find_records(RecordFilter(verdict="ERROR"), 100)]


def test_each_trigger_gets_the_verdict_of_its_frames(station, tmp_path):
    parts = [run_trigger(station, trigger_id, f"P{trigger_id}") for trigger_id in range(1, 7)]
    assert [(part.trigger_id, part.verdict) for part in parts] == list(enumerate(["OK", "OK", "NOK"] * 2, 1))
    records = station.store.find_records(RecordFilter(), 100)
    assert all(record["kept"] == (record["verdict"] == "NOK") for record in records)
    kept_record = next(record for record in records if record["kept"])
    data = station.store.archive.read_frame(kept_record["id"]).data
    assert hashlib.sha256(data).hexdigest() == kept_record["sha256"]
    np.testing.assert_array_equal(decode_frame(data), decode_frame((tmp_path / "side" / "2.png").read_bytes()))


def test_frame_id_gap_is_an_error_for_one_frame(tmp_path):
    device = CameraDevice(CameraConfig(directory=write_frames(tmp_path / "frames", [0])))
    device.open_camera()
    try:
        device.capture_frame(0)
        device.camera.ExecuteSoftwareTrigger()
        device.camera.RetrieveResult(5000).Release()
        device.camera.ExecuteSoftwareTrigger()
        with pytest.raises(FrameError, match="frames were lost: frame id 2 follows 0"):
            device.receive_frame(5)
        device.camera.ExecuteSoftwareTrigger()
        assert device.receive_frame(5).shape == (120, 160)
    finally:
        device.close_camera()


def test_unrequested_frame_is_not_taken_for_the_next_trigger(station):
    camera = station.cameras.workers["top"].device.camera
    camera.ExecuteSoftwareTrigger()
    wait_until(lambda: camera.NumReadyBuffers.Value)
    assert run_trigger(station, 1).verdict == "ERROR"
    assert "without a trigger" in get_errors(station)[0]


def test_lost_camera_is_an_error_and_reconnects(station, tmp_path):
    (tmp_path / "top").rename(tmp_path / "unplugged")
    station.cameras.workers["top"].device.camera.StopGrabbing()
    wait_until(station.get_problems)
    assert run_trigger(station, 1).verdict == "ERROR"
    assert "camera lost" in get_errors(station)[0]
    (tmp_path / "unplugged").rename(tmp_path / "top")
    wait_until(lambda: not station.get_problems())
    assert [run_trigger(station, trigger_id).verdict for trigger_id in (2, 3)] == ["OK", "NOK"]


def test_hardware_trigger_gives_error_only_for_the_incomplete_buffer(tmp_path):
    service = create_service(tmp_path / "store")
    # The emulator has no input lines, so its software trigger stands in for the edge.
    config = CameraConfig(
        directory=write_frames(tmp_path / "frames", [0, 0, 1]), trigger="hardware", trigger_line="Software"
    )
    cameras = CameraSource([config])
    service.add_source(cameras)
    sink = PartSink(service)
    with service:
        camera = cameras.workers[None].device.camera
        camera.ForceFailedBufferCount.Value = 1
        camera.ForceFailedBuffer.Execute()
        for trigger_id, expected in enumerate(["ERROR", "OK", "NOK"], 1):
            cameras.trigger(trigger_id, "A")
            camera.ExecuteSoftwareTrigger()
            part = sink.wait_for_part()
            assert (part.trigger_id, part.verdict) == (trigger_id, expected)
        assert "incomplete buffer" in get_errors(service)[0]


@pytest.mark.parametrize(
    ("pixel_format", "expected"),
    [
        ("Mono8", 128),
        ("Mono12", 2048),
        ("BayerRG8", (200, 128, 40)),
        ("BayerGB8", (200, 128, 40)),
        ("BayerGR12", (3200, 2048, 640)),
    ],
)
def test_device_applies_settings_and_decodes_pixel_format(tmp_path, pixel_format, expected):
    colour = (200, 128, 40) if "Bayer" in pixel_format else 128
    write_image(tmp_path / "a.png", np.full((32, 48, 3), colour, np.uint8))
    device = CameraDevice(CameraConfig(directory=tmp_path, pixel_format=pixel_format, exposure_us=500, gain_db=6))
    device.open_camera()
    try:
        assert (device.camera.ExposureTime.Value, device.camera.Gain.Value) == pytest.approx((500, 6), abs=0.1)
        pixels = device.capture_frame(0)
    finally:
        device.close_camera()
    assert pixels.shape[:2] == (32, 48)
    np.testing.assert_allclose(pixels[16, 24], expected, rtol=0.01)


@pytest.mark.parametrize(
    ("ids", "expected"), [((None, 5), True), ((5, 6), True), ((65535, 1), True), ((5, 7), False), ((5, 5), False)]
)
def test_block_id_continuity(ids, expected):
    assert is_next_block_id(*ids) is expected
