"""Each file format variant decodes to the expected pixels, or raises an error that names the cause."""

import struct
import zlib
from io import BytesIO

import numpy as np
import pytest
import tifffile
from PIL import Image

from tbm.errors import FrameError
from tbm.imaging.headers import read_header
from tbm.imaging.io import decode_frame, encode_image

RGB16 = np.random.default_rng(0).integers(0, 2**16, (48, 64, 3), dtype=np.uint16)
RGB = (RGB16 >> 8).astype(np.uint8)
GREY16 = RGB16[..., 0].copy()
GREY = RGB[..., 0].copy()
JPEG = encode_image(RGB, ".jpg")
MIDDLE = len(JPEG) // 2
EOI = b"\xff\xd9"


def encode_with_pillow(image, format_name, **options):
    file = BytesIO()
    image.save(file, format_name, **options)
    return file.getvalue()


def encode_tiff(samples, overwritten_tags=None, **options):
    file = BytesIO()
    tifffile.imwrite(file, samples, **options)
    file.seek(0)
    with tifffile.TiffFile(file) as tiff:
        for name, value in (overwritten_tags or {}).items():
            tiff.pages[0].tags[name].overwrite(value)
    return file.getvalue()


def encode_bmp(width, height, bit_count, compression, table, pixel_data):
    offset = 54 + len(table)
    file_header = b"BM" + struct.pack("<III", offset + len(pixel_data), 0, offset)
    info_header = struct.pack("<IiiHHII16x", 40, width, height, 1, bit_count, compression, len(pixel_data))
    return file_header + info_header + table + pixel_data


def add_alpha(pixels):
    return np.dstack([pixels, np.full(pixels.shape[:2], 128, pixels.dtype)])


def patch_bytes(data, offset, replacement):
    return data[:offset] + replacement + data[offset + len(replacement) :]


def set_jpeg_size(data, frame_marker, side):
    return patch_bytes(data, data.find(frame_marker) + 5, struct.pack(">HH", side, side))


def set_png_size(data, side):
    data = patch_bytes(data, 16, struct.pack(">II", side, side))
    return patch_bytes(data, 29, zlib.crc32(data[12:29]).to_bytes(4))


RGBX_MASKS = struct.pack("<III", 0xFF, 0xFF00, 0xFF0000)
VALID_FILES = {
    "planar RGB": (encode_tiff(np.moveaxis(RGB16, 2, 0), photometric="rgb", planarconfig="separate"), RGB16),
    "white is zero": (encode_tiff(~GREY16, photometric="miniswhite"), GREY16),
    "RGB and alpha": (encode_tiff(add_alpha(RGB), photometric="rgb", extrasamples=["unassalpha"]), RGB),
    "grey and alpha": (encode_tiff(add_alpha(GREY16), photometric="minisblack", extrasamples=["unassalpha"]), GREY16),
    "2 bits": (encode_tiff(GREY >> 6, bitspersample=2), (GREY >> 6) * 85),
    "4 bits": (encode_tiff(GREY >> 4, bitspersample=4), (GREY >> 4) * 17),
    "12 bits": (encode_tiff(GREY16 >> 4, bitspersample=12), GREY16 & 0xFFF0),
    "big-endian tiles": (encode_tiff(GREY16, byteorder=">", tile=(32, 32), compression="lzw"), GREY16),
    "CMYK": (encode_with_pillow(Image.fromarray(RGB).convert("CMYK"), "TIFF"), RGB),
    "YCbCr": (encode_with_pillow(Image.fromarray(GREY).convert("YCbCr"), "TIFF"), np.dstack([GREY] * 3)),
    "BMP bit fields": (encode_bmp(64, -48, 32, 3, RGBX_MASKS, add_alpha(RGB).tobytes()), RGB),
    "1-bit BMP": (encode_with_pillow(Image.fromarray(GREY > 127), "BMP"), (GREY >> 7) * 255),
    "PPM": (b"P6\n# camera 1\n64 48\n255\n" + RGB.tobytes(), RGB),
    "12-bit PGM": (b"P5 64 48 4095\n" + (GREY16 >> 4).astype(">u2").tobytes(), GREY16 >> 4),
    "4-bit PGM": (b"P5 64 48 15\n" + (GREY >> 4).tobytes(), (GREY >> 4) * 17),
    "ASCII PGM": (b"P2 2 1 255\n7 200\n", np.array([[7, 200]], np.uint8)),
}


@pytest.mark.parametrize("name", VALID_FILES)
def test_valid_file_decodes_to_exact_pixels(name):
    data, expected = VALID_FILES[name]
    np.testing.assert_array_equal(decode_frame(data), expected, strict=True)
    assert read_header(BytesIO(data)).oriented_wh == expected.shape[1::-1]


SCAN_OFFSET = JPEG.find(b"\xff\xda")
HARMLESS_JPEG_EDITS = {
    "bytes after the end marker": lambda data: data + b"camera trailer",
    "zeros before the end marker": lambda data: data[:-2] + bytes(300) + EOI,
    "bytes between segments": lambda data: data[:SCAN_OFFSET] + b"\0\1\2" + data[SCAN_OFFSET:],
    "unknown JFIF version": lambda data: patch_bytes(data, 11, b"\2"),
    "zero scan parameters": lambda data: patch_bytes(data, SCAN_OFFSET + 11, bytes(3)),
    "incomplete ICC profile": lambda data: data[:-2].replace(b"\xff\xc0", ICC_SEGMENT + b"\xff\xc0", 1) + EOI,
}
ICC_SEGMENT = b"\xff\xe2\0\x12ICC_PROFILE\0\2\2ab"


@pytest.mark.parametrize("name", HARMLESS_JPEG_EDITS)
def test_benign_jpeg_warning_is_accepted_without_masking_corruption(capfd, name):
    edit = HARMLESS_JPEG_EDITS[name]
    np.testing.assert_array_equal(decode_frame(edit(JPEG)), decode_frame(JPEG))
    with pytest.raises(FrameError, match="Corrupt JPEG data"):
        decode_frame(edit(JPEG[:MIDDLE] + EOI))
    assert capfd.readouterr().err == ""


ANIMATION = {"save_all": True, "append_images": [Image.fromarray(~GREY)]}
STRIPS = {"rowsperstrip": 24, "compression": "zlib"}
INVALID_FILES = {
    "half a JPEG, end marker": (JPEG[:MIDDLE] + EOI, "Corrupt JPEG data"),
    "half a JPEG, zeros": (JPEG[:MIDDLE] + bytes(10 * MIDDLE), "JPEG data is cut short"),
    "half a JPEG, zeros, end marker": (JPEG[:MIDDLE] + bytes(10 * MIDDLE) + EOI, "Corrupt JPEG data"),
    "zeros inside a JPEG": (patch_bytes(JPEG, MIDDLE, bytes(500)), "Corrupt JPEG data"),
    "repeated JPEG packet": (JPEG[: MIDDLE + 500] + JPEG[MIDDLE:], "Corrupt JPEG data"),
    "12-bit JPEG": (patch_bytes(JPEG, JPEG.find(b"\xff\xc0") + 4, b"\x0c"), "12-bit JPEG is not supported"),
    "animated PNG": (encode_with_pillow(Image.fromarray(GREY), "PNG", **ANIMATION), "animated"),
    "two PGM images": (encode_image(GREY, ".pgm") * 2, "more than one image"),
    "empty TIFF strip": (encode_tiff(GREY, {"StripByteCounts": (0, 0)}, **STRIPS), "strip or tile is missing"),
    "too few TIFF strips": (encode_tiff(GREY, {"ImageLength": 96}, **STRIPS), "strip or tile is missing"),
    "half a compressed TIFF": (encode_tiff(GREY, compression="lzw")[:2000], "past the end of the file"),
    "TIFF mosaic": (encode_tiff(GREY, {"PhotometricInterpretation": 32803}), "colour space CFA"),
    "BMP without its last row": (encode_image(GREY, ".bmp")[:-64], "cut short"),
    "half an RLE BMP": (encode_bmp(64, 48, 8, 1, bytes(1024), b"\x40\x01\0\0" * 48)[:-96], "cut short"),
    "WebP": (encode_image(GREY, ".webp"), "its content is not BMP, PNG"),
}


@pytest.mark.parametrize("name", INVALID_FILES)
def test_invalid_file_raises_error_with_cause(capfd, name):
    data, cause = INVALID_FILES[name]
    with pytest.raises(FrameError, match=cause):
        decode_frame(data)
    assert capfd.readouterr().err == ""


HUGE_TIFF_TAGS = {"ImageWidth": 32000, "ImageLength": 32000, "RowsPerStrip": 32000}
OVERSIZED_HEADERS = {
    "JPEG": set_jpeg_size(JPEG, b"\xff\xc0", 32000),
    "progressive": set_jpeg_size(
        encode_with_pillow(Image.fromarray(GREY), "JPEG", progressive=True), b"\xff\xc2", 32000
    ),
    "PNG": set_png_size(encode_image(GREY, ".png"), 32000),
    "BMP": encode_bmp(32000, 32000, 24, 0, b"", bytes(100)),
    "RLE BMP": encode_bmp(32000, 32000, 8, 1, bytes(1024), b"\0\1"),
    "PGM": b"P5 32000 32000 255\n" + bytes(100),
    "TIFF": encode_tiff(GREY, HUGE_TIFF_TAGS, compression="lzw"),
    "TIFF tile": encode_tiff(GREY, {"TileWidth": 32000, "TileLength": 32000}, compression="zstd", tile=(64, 64)),
}


@pytest.mark.parametrize("name", OVERSIZED_HEADERS)
def test_oversized_header_is_rejected_before_decoding(name):
    with pytest.raises(FrameError, match=r"its header declares .* but the file has"):
        decode_frame(OVERSIZED_HEADERS[name])


@pytest.mark.parametrize(
    ("format_name", "mode", "options"),
    [
        ("JPEG", "L", {"optimize": True, "progressive": True}),
        ("PNG", "1", {"optimize": True}),
        ("PNG", "L", {"optimize": True}),
        *(("TIFF", "L", {"compression": name}) for name in ("tiff_lzw", "tiff_adobe_deflate", "packbits")),
        ("TIFF", "1", {"compression": "group4"}),
    ],
)
def test_blank_image_decodes_at_maximum_compression_ratio(format_name, mode, options):
    frame = decode_frame(encode_with_pillow(Image.new(mode, (2448, 2048)), format_name, **options))
    assert frame.shape == (2048, 2448) and not frame.any()
