import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
from PIL import Image, ImageOps

from tbm.errors import FrameError, TbmError
from tbm.imaging.io import decode_frame, encode_image, find_frames, read_frame, read_frame_size, to_rgb, write_image

pytestmark = pytest.mark.filterwarnings("ignore:Corrupt EXIF")  # pytest resets the package's filter.

GREY = np.random.default_rng(0).integers(0, 256, (48, 64), dtype=np.uint8)


def encode_with_pillow(image, format_name, **options):
    file = BytesIO()
    image.save(file, format_name, **options)
    return file.getvalue()


def encode_png_chunk(chunk_type, body):
    return struct.pack(">I", len(body)) + chunk_type + body + struct.pack(">I", zlib.crc32(chunk_type + body))


@pytest.mark.parametrize(
    ("mode", "format_name"), [("L", "TIFF"), ("L", "BMP"), ("P", "PNG"), ("RGB", "PNG"), ("RGBA", "PNG"), ("LA", "PNG")]
)
def test_decode_frame_returns_equal_pixels_for_each_pixel_mode(mode, format_name):
    frame = decode_frame(encode_with_pillow(Image.fromarray(GREY).convert(mode), format_name))
    np.testing.assert_array_equal(to_rgb(frame), to_rgb(GREY))


@pytest.mark.parametrize("suffix", [".png", ".tif"])
def test_decode_frame_preserves_12_bit_values(suffix):
    frame = np.full((8, 8), 2000, np.uint16)
    frame[3, 3] = 1800
    np.testing.assert_array_equal(decode_frame(encode_image(frame, suffix)), frame, strict=True)


def test_decode_frame_returns_rgb_channel_order():
    assert decode_frame(encode_with_pillow(Image.new("RGB", (2, 2), (250, 10, 0)), "BMP"))[0, 0].tolist() == [
        250,
        10,
        0,
    ]


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "TIFF"])
def test_exif_orientation_applies_to_size_and_pixels(tmp_path, format_name, orientation):
    exif = Image.Exif()
    exif[274] = orientation
    data = encode_with_pillow(Image.fromarray(GREY), format_name, exif=exif)
    (tmp_path / "frame").write_bytes(data)
    expected = np.array(ImageOps.exif_transpose(Image.open(BytesIO(data))))
    np.testing.assert_allclose(read_frame(tmp_path / "frame"), expected, atol=1)
    assert read_frame_size(tmp_path / "frame") == ((48, 64) if orientation > 4 else (64, 48))


JPEG = encode_image(GREY, ".jpg")
PNG = encode_image(GREY, ".png")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"hello", "not a readable image"),
        (JPEG[: len(JPEG) // 2], "cut short"),
        (JPEG[: len(JPEG) // 2] + bytes(len(JPEG) // 2), "cut short"),
        (PNG[: len(PNG) // 2], "cut short"),
        (encode_image(GREY, ".bmp")[:2000], "cut short"),
        (encode_image(GREY, ".tif")[:2000], "cut short"),
        (encode_image(GREY.astype(np.float32), ".tif"), "float32"),
        (encode_image(GREY.astype(np.int16), ".tif"), "int16"),
        (
            encode_with_pillow(Image.fromarray(GREY), "TIFF", save_all=True, append_images=[Image.fromarray(GREY)]),
            "one page",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_invalid_file_raises_error_without_stderr_output(capfd, data, cause):
    with pytest.raises(FrameError, match=cause):
        decode_frame(data)
    assert capfd.readouterr().err == ""


def test_nonstandard_metadata_decodes_without_stderr_output(capfd):
    assert decode_frame(JPEG + bytes(500)).shape == GREY.shape
    private_tag = encode_with_pillow(Image.fromarray(GREY), "TIFF", tiffinfo={65000: "camera"})
    bad_profile = encode_with_pillow(Image.fromarray(GREY), "PNG", icc_profile=b"not a profile" * 20)
    for data in (private_tag, bad_profile):
        np.testing.assert_array_equal(decode_frame(data), GREY)
    assert capfd.readouterr().err == ""


def test_corrupt_exif_block_is_ignored(tmp_path):
    (tmp_path / "a.jpg").write_bytes(encode_with_pillow(Image.fromarray(GREY), "JPEG", exif=b"Exif\0\0not a directory"))
    assert read_frame_size(tmp_path / "a.jpg") == read_frame(tmp_path / "a.jpg").shape[::-1] == (64, 48)


def test_tiff_preview_is_not_counted_as_page():
    preview = Image.new("L", (8, 6))
    preview.encoderinfo = {"tiffinfo": {254: 1}}
    data = encode_with_pillow(Image.fromarray(GREY), "TIFF", save_all=True, append_images=[preview])
    np.testing.assert_array_equal(decode_frame(data), GREY)


def test_pixel_limit_is_checked_on_header(tmp_path):
    def write_png_with_size(width, height):
        header = encode_png_chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0))
        (tmp_path / "scan.png").write_bytes(PNG[:8] + header + PNG[33:])
        return tmp_path / "scan.png"

    assert read_frame_size(write_png_with_size(16384, 60000)) == (16384, 60000)
    for read_function in (read_frame_size, read_frame):
        with pytest.raises(FrameError, match=r"too large.*1,073,741,824 pixels"):
            read_function(write_png_with_size(40000, 40000))


def test_find_frames_accepts_unicode_and_skips_system_files(tmp_path):
    expected_names = ["a/1.jpg", "b/1.jpg", "缸套 01/größe.1.BMP"]
    for name in [
        *expected_names,
        "._1.jpg",
        "__MACOSX/a/1.jpg",
        ".cache/1.png",
        "a/Thumbs.db",
        "directory.png/notes.txt",
    ]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert find_frames([tmp_path, tmp_path / "a"]) == [tmp_path / name for name in expected_names]
    write_image(tmp_path / expected_names[2], GREY)
    np.testing.assert_array_equal(read_frame(tmp_path / expected_names[2]), GREY)
    with pytest.raises(TbmError, match="no BMP, PNG, JPEG"):
        find_frames([tmp_path / "directory.png"])


@pytest.mark.parametrize("suffix", [".pgm", ".ppm", ".pnm", ".jfif", ".JPE"])
def test_supported_suffix_is_listed_and_decoded(tmp_path, suffix):
    path = tmp_path / f"frame{suffix}"
    path.write_bytes(JPEG if suffix in (".jfif", ".JPE") else encode_with_pillow(Image.fromarray(GREY), "PPM"))
    assert find_frames([tmp_path]) == [path]
    assert read_frame_size(path) == (64, 48)
    np.testing.assert_allclose(read_frame(path), GREY, atol=10)


@pytest.mark.parametrize("suffix", [".webp", ".gif", ".HEIC", ".raw", ".jp2", ".dng"])
def test_unsupported_suffix_is_listed_and_rejected(tmp_path, suffix):
    path = tmp_path / f"frame{suffix}"
    path.write_bytes(encode_image(GREY, ".tif"))  # As in a DNG, whose first page is a preview.
    assert find_frames([tmp_path]) == [path]
    for read_function in (read_frame_size, read_frame):
        with pytest.raises(FrameError, match=f"image type {suffix.lower()} is not supported"):
            read_function(path)


@pytest.mark.slow
def test_public_samples_match_pillow_or_raise_error_with_cause(shared_data):
    errors_by_name = {}
    for path in find_frames([shared_data / "image_formats"]):
        try:
            frame = read_frame(path)
        except FrameError as error:
            errors_by_name[path.name] = str(error)
            continue
        assert read_frame_size(path) == frame.shape[1::-1]
        if path.name not in ("shapes_lzw_12bps.tif", "minisblack-2c-8b-alpha.tiff"):  # Beyond Pillow.
            image = ImageOps.exif_transpose(Image.open(path))
            expected = np.array(image) >> 8 if image.mode.startswith("I") else np.array(image.convert("RGBA"))[..., :3]
            actual = frame >> 8 if frame.dtype == np.uint16 else frame
            assert np.abs(np.atleast_3d(actual).astype(np.int16) - np.atleast_3d(expected)).mean() < 1, path.name
    assert len(errors_by_name) == 5
    assert all(
        "one page" in cause if "multi" in name else "its pixels are" in cause for name, cause in errors_by_name.items()
    )
