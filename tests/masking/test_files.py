"""Loading of mask definitions and drawings, and the `tbm mask` command."""

import json

import numpy as np
import pytest
from pydantic import TypeAdapter

from tbm.cli import main
from tbm.errors import FrameError, TbmError
from tbm.imaging.io import read_frame, write_image
from tbm.masking import Mask, RingMask, load_mask
from tbm.synthetic import generate_frame
from tbm.utils.locking import lock_output_directory

FRAME = np.random.default_rng(0).integers(60, 200, (80, 100), dtype=np.uint8)
EXPECTED_BITMAP = np.pad(np.ones((30, 50), bool), ((10, 40), (20, 30)))
RING_DEFINITION = '# Größe\r\nkind = "ring"\r\ninner_radius = 700\r\nouter_radius = 930\r\n'


def write_labelme_file(path, *shapes):
    items = [{"label": label, "shape_type": kind, "points": points} for label, kind, points in shapes]
    path.write_text(json.dumps({"shapes": items, "imageWidth": 100, "imageHeight": 80}), encoding="utf-8-sig")
    return path


def rasterize_mask(mask):
    return mask.find(FRAME).rasterize_window((0, 0, 100, 80))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_load_mask_accepts_crlf_and_byte_order_mark(tmp_path, encoding):
    (tmp_path / "a.TOML").write_bytes(RING_DEFINITION.encode(encoding))
    assert load_mask(tmp_path / "a.TOML") == load_mask("end_face") == RingMask(inner_radius=700, outer_radius=930)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (RING_DEFINITION.encode("utf-16"), "not UTF-8"),
        (RING_DEFINITION.encode("cp1252"), "not UTF-8"),
        ("kind = “ring”".encode(), "line 1.*straight quotes"),
        (b"", "kind"),
        (b"#" * 2**21, "larger than"),
        (b'kind = "oval"', "'ring', 'morphology', 'drawn'"),
        (b'kind = "ring"\ninner_raduis = 5', "inner_raduis"),
        (b'kind = "ring"\ninner_radius = 5', "both inner_radius and outer_radius"),
        (b'kind = "ring"\ninner_radius = 5\nouter_radius = nan', "outer_radius"),
        (b'kind = "ring"\ninner_radius = 9\nouter_radius = 5', "must be less than"),
        (b'kind = "drawn"', "file = "),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_invalid_definition_error_names_file_and_cause(tmp_path, content, cause):
    (tmp_path / "bad.toml").write_bytes(content)
    with pytest.raises(TbmError, match=rf"bad\.toml: .*{cause}"):
        load_mask(tmp_path / "bad.toml")


def test_unknown_mask_name_error_lists_choices():
    assert load_mask("none") is None
    with pytest.raises(TbmError, match="ring, morphology, none, end_face, inner_wall, skirt"):
        load_mask("rnig")


@pytest.mark.parametrize("white_level", [np.uint8(255), np.uint8(1), np.uint16(65535), np.uint8([128, 0, 0])])
def test_image_mask_round_trips_through_json(tmp_path, white_level):
    write_image(tmp_path / "缸套.png", (EXPECTED_BITMAP[..., None] * white_level).squeeze())
    (tmp_path / "view.toml").write_text('kind = "drawn"\nfile = "缸套.png"', encoding="utf-8")
    mask_json = load_mask(tmp_path / "view.toml").model_dump_json()
    (tmp_path / "缸套.png").unlink()
    mask = TypeAdapter(Mask).validate_json(mask_json)
    assert np.array_equal(rasterize_mask(mask), EXPECTED_BITMAP)
    with pytest.raises(FrameError, match="drawn for 100x80 frames, but this one is 80x100"):
        mask.find(FRAME.T)


def test_labelme_mask_is_union_of_shapes_minus_ignore_shapes(tmp_path):
    path = write_labelme_file(
        tmp_path / "m.json",
        ("Ignore", "rectangle", [[30, 20], [35, 25]]),
        ("wall", "rectangle", [[50, 40], [20, 10]]),
        ("wall", "polygon", [[50, 10], [70, 10], [70, 40], [50, 40]]),
    )
    expected = EXPECTED_BITMAP.copy()
    expected[20:25, 30:35] = False
    assert np.array_equal(rasterize_mask(load_mask(path)), expected)


def test_load_mask_rejects_empty_or_invalid_drawings(tmp_path):
    write_image(tmp_path / "black.png", FRAME * 0)
    write_image(tmp_path / "photo.png", FRAME)
    (tmp_path / "other.json").write_text("[1]", encoding="utf-8")
    (tmp_path / "a.toml.txt").write_text(RING_DEFINITION, encoding="utf-8")
    for path, cause in (
        (tmp_path / "black.png", "the mask is empty"),
        (tmp_path / "photo.png", "mostly grey"),
        (tmp_path / "other.json", "wrong kind"),
        (tmp_path / "a.toml.txt", "file type"),
        (write_labelme_file(tmp_path / "none.json"), "the mask is empty"),
        (
            write_labelme_file(tmp_path / "line.json", ("wall", "linestrip", [[5, 5], [60, 5], [60, 60]])),
            "encloses nothing",
        ),
    ):
        with pytest.raises(TbmError, match=f"{path.name}: .*{cause}"):
            load_mask(path)


def test_inner_wall_mask_covers_generated_defects():
    generated = generate_frame("inner_wall", 0, defects=8)
    region = load_mask("inner_wall").find(generated.pixels)
    assert region.intersects_defects(generated.defects).all()
    assert region.area == pytest.approx(2_510_000, rel=0.01)


@pytest.mark.parametrize("spec", ["ring", "morphology", "inner_wall"])
@pytest.mark.parametrize(("grey_level", "cause"), [(0, "black"), (128, "blank"), (255, "blown out")])
def test_find_rejects_uniform_frame_for_each_mask_kind(spec, grey_level, cause):
    with pytest.raises(FrameError, match=cause):
        load_mask(spec).find(np.full((2048, 2448), grey_level, np.uint8))


def test_mask_command_rejects_locked_output_directory(tmp_path, tbm_command):
    write_image(tmp_path / "1.png", FRAME)
    with lock_output_directory(tmp_path / "out"):
        status, output = tbm_command("mask", tmp_path / "1.png", "--mask", "none", "--out", tmp_path / "out")
    assert status == 2
    assert "another tbm run is writing" in output
    assert not list((tmp_path / "out").iterdir())


def run_mask_command(*arguments):
    with pytest.raises(SystemExit) as exit_info:
        main(["mask", *map(str, arguments)])
    return exit_info.value.code


def test_mask_command_handles_duplicate_stems_16_bit_and_invalid_frames(tmp_path, capsys):
    part = np.where(EXPECTED_BITMAP, 180, 30).astype(np.uint8)
    frames = {"a/1.png": part, "a/1-2.png": part[::-1], "b/1.tif": part[:, ::-1] * np.uint16(16), "a/0.png": part * 0}
    for name, pixels in frames.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        write_image(tmp_path / name, pixels)
    output_directory = tmp_path / "out"
    for _ in range(2):  # the second run finds the first one's output among the frames
        assert run_mask_command(tmp_path, "--mask", "morphology", "--out", output_directory) == 1
        assert "0.png: the frame is black" in capsys.readouterr().err
        assert len(list(output_directory.iterdir())) == 6
    for stem, expected in (("1", EXPECTED_BITMAP), ("1-2", EXPECTED_BITMAP[::-1]), ("1-3", EXPECTED_BITMAP[:, ::-1])):
        pixels = read_frame(output_directory / f"{stem}.mask.png")
        assert (pixels[expected] == 255).all()
        assert np.count_nonzero(pixels) < 1.45 * expected.sum()
        assert read_frame(output_directory / f"{stem}.overlay.png").shape == (80, 100, 3)


def test_mask_command_does_not_overwrite_input_drawing(tmp_path):
    drawing = tmp_path / "1.mask.png"
    write_image(tmp_path / "1.png", FRAME[:40])
    write_image(drawing, EXPECTED_BITMAP * np.uint8(255))
    assert run_mask_command(tmp_path, "--mask", drawing, "--out", tmp_path) == 2
    assert np.array_equal(read_frame(drawing) > 0, EXPECTED_BITMAP)
    assert run_mask_command(tmp_path, "--mask", "none", "--out", tmp_path / "out") == 0
    assert read_frame(tmp_path / "out" / "1.mask.png").all()
