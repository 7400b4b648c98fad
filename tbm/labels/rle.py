"""Run-length encoding (RLE) of masks, starting with background.

Unlike pycocotools, these functions allocate no full-frame array.
"""

from collections.abc import Sequence

import numpy as np
from pycocotools import mask as coco_mask

from tbm.imaging.headers import MAX_PIXELS, SIZE_LIMIT_TEXT


def decode_rle(counts: Sequence[int], line_length: int, line_count: int) -> tuple[np.ndarray, int]:
    """Decodes `counts` for a mask of `line_count` lines (rows or columns) of `line_length` pixels.

    Returns a boolean (K, line_length) array from the first to the last line with foreground, and the index of the
    first.
    """
    if line_length * line_count > MAX_PIXELS:
        raise ValueError(f"a mask is too large: {SIZE_LIMIT_TEXT}")
    if min(counts, default=0) < 0 or sum(counts) > line_length * line_count:
        raise ValueError(f"a mask's run lengths do not fit its {line_length * line_count} pixels")
    run_boundaries = np.cumsum(counts[: len(counts) // 2 * 2], dtype=np.int64)
    if not run_boundaries.size:
        return np.zeros((0, line_length), bool), 0
    first_line = int(run_boundaries[0]) // line_length
    end_line = -(-int(run_boundaries[-1]) // line_length)
    lengths = np.diff(run_boundaries, prepend=first_line * line_length, append=end_line * line_length)
    return np.repeat(np.arange(len(lengths)) % 2 == 1, lengths).reshape(-1, line_length), first_line


def parse_coco_counts(text: str) -> list[int]:
    """Decodes COCO's compressed counts: 5 bits per character, and from index 3 on a delta to counts[i - 2]."""
    counts: list[int] = []
    value = 0
    shift = 0
    for character in text:
        bits = ord(character) - 48
        if not 0 <= bits < 64 or shift > 35:
            raise ValueError("a mask's compressed run lengths are damaged")
        value |= (bits & 31) << shift
        shift += 5
        if not bits & 32:
            value -= 1 << shift if bits & 16 else 0
            counts.append(value + counts[-2] if len(counts) > 2 else value)
            value = 0
            shift = 0
    return counts


def decode_label_studio_rle(data: bytes, frame_wh: tuple[int, int]) -> np.ndarray:
    """Decodes a brush region, which is an RGBA image as a bit stream. Returns (H, W) booleans from its alpha channel.

    The header has the value count, the bits per value, and four sizes of run length fields. Each run has a repeat
    flag, the index of its length field's size, its length minus 1, and then one repeated value or all its values.
    """
    width, height = frame_wh
    if width * height > MAX_PIXELS:
        raise ValueError(f"a mask is too large: {SIZE_LIMIT_TEXT}")
    bit_offset = 0

    def read_bits(bit_count: int) -> int:
        nonlocal bit_offset
        first_byte = bit_offset // 8
        bit_offset += bit_count
        if bit_offset > 8 * len(data):
            raise ValueError("a brush mask's run lengths are truncated")
        return int.from_bytes(data[first_byte : (bit_offset + 7) // 8]) >> (-bit_offset % 8) & ((1 << bit_count) - 1)

    value_count = read_bits(32)
    if value_count != 4 * width * height:
        raise ValueError(f"a brush mask has {value_count // 4} pixels, but its image is {width}x{height}")
    value_bits = read_bits(5) + 1
    length_field_bits = [read_bits(4) + 1 for _ in range(4)]
    foreground = np.zeros(width * height, bool)
    start = 0
    while start < value_count:
        is_repeated = read_bits(1)
        end = start + 1 + read_bits(length_field_bits[read_bits(2)])
        step = end - start if is_repeated else 1
        for index in range(start, end, step):
            # Pixel i has its alpha at index 4 * i + 3.
            foreground[index // 4 : (index + step) // 4] = read_bits(value_bits) > 127
        start = end
    return foreground.reshape(height, width)


def encode_coco_rle(pixels: np.ndarray, left: int, top: int, frame_wh: tuple[int, int]) -> dict[str, object]:
    """Returns the compressed COCO RLE of a frame of size `frame_wh` whose only foreground is `pixels`.

    `pixels` has its top left corner at (`left`, `top`) and must be inside the frame.
    """
    width, height = frame_wh
    columns, rows = np.nonzero(np.diff(pixels.T, axis=1, prepend=False, append=False))
    run_boundaries, occurrence_counts = np.unique((columns + left) * height + rows + top, return_counts=True)
    # Merge a run that ends at the bottom of a column with one that starts at the top of the next.
    run_boundaries = run_boundaries[(occurrence_counts == 1) & (run_boundaries < width * height)]
    counts = np.diff(run_boundaries, prepend=0, append=width * height).tolist()
    encoded = coco_mask.frPyObjects({"size": [height, width], "counts": counts}, height, width)
    return {"size": [height, width], "counts": encoded["counts"].decode("ascii")}
