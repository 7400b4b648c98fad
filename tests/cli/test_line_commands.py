import numpy as np
import pytest
from station_rig import make_frame_bytes

from tbm.imaging.io import decode_frame, read_frame, write_image
from tbm.synthetic import generate_frame


def test_capture_saves_each_view_of_each_part_unchanged(tmp_path, tbm_command):
    pytest.importorskip("pypylon")
    (tmp_path / "frames").mkdir()
    for seed in range(2):
        (tmp_path / "frames" / f"{seed}.png").write_bytes(make_frame_bytes(seed))
    config = tmp_path / "station.toml"
    config.write_text('camera = [{view = "top", directory = "frames"}, {view = "side", directory = "frames"}]')
    status, output = tbm_command(
        "capture", "--config", config, "--out", tmp_path / "out", "--count", 2, "--interval", 0
    )
    assert (status, output.startswith("Saved 4 of 4 frames")) == (0, True)
    paths = sorted((tmp_path / "out").iterdir())
    assert [path.name[16:] for path in paths] == ["00001_side.png", "00001_top.png", "00002_side.png", "00002_top.png"]
    np.testing.assert_array_equal(read_frame(paths[3]), decode_frame(make_frame_bytes(1)))


@pytest.mark.slow
def test_selftest_fails_for_a_frame_with_another_verdict(tmp_path, tbm_command):
    references = tmp_path / "references"
    for verdict in ("OK", "NOK"):
        (references / verdict).mkdir(parents=True)
    write_image(references / "NOK" / "a.png", generate_frame("outer_wall", 20, 4, size=(512, 512)).pixels)
    config = tmp_path / "station.toml"
    config.write_text('product = [{number = 7, model = "demo"}]')
    status, output = tbm_command("selftest", references, "--config", config, "--product", 7)
    assert (status, output.startswith("1 of 1 reference frames passed")) == (0, True)
    (references / "OK" / "b.png").write_bytes(b"damaged")
    status, output = tbm_command("selftest", references, "--model", "demo")
    assert (status, "b.png: expected OK, got ERROR" in output) == (1, True)


def test_selftest_refuses_a_frame_without_an_expected_verdict(tmp_path, tbm_command):
    (tmp_path / "a.png").write_bytes(make_frame_bytes())
    status, output = tbm_command("selftest", tmp_path, "--model", "demo")
    assert (status, "a.png: no expected verdict" in output) == (2, True)
