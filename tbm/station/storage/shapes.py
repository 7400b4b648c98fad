"""The exact boxes, outlines and anomaly map that are stored with a frame's file."""

import json
import zlib
from base64 import b64decode, b64encode
from dataclasses import dataclass

import numpy as np

from tbm.structures.boxes import to_pixel_boxes
from tbm.structures.defects import Defects
from tbm.structures.periodic import Axis
from tbm.structures.result import Result


@dataclass(frozen=True)
class FrameShapes:
    """`anomaly_map` has scores from 0 to 1, quantized to 8 bits."""

    defects: Defects
    classes: list[str]
    wrap: Axis | None
    anomaly_map: np.ndarray | None


def serialize_shapes(result: Result) -> bytes:
    defects = result.defects
    outlines = [None if outline is None else _encode_bytes(np.packbits(outline)) for outline in defects.outlines]
    fields = [defects.xyxy.tolist(), defects.scores.tolist(), defects.labels.tolist(), outlines, result.classes]
    fields.append(result.wrap)
    if result.anomaly_map is not None:
        fields += [result.anomaly_map.shape, _encode_bytes((result.anomaly_map * 255).round().astype(np.uint8))]
    return zlib.compress(json.dumps(fields).encode("ascii"), 1)


def deserialize_shapes(data: bytes) -> FrameShapes:
    xyxy, scores, labels, packed_outlines, classes, wrap, *map_fields = json.loads(zlib.decompress(data))
    boxes = to_pixel_boxes(Defects(xyxy, scores, labels).xyxy)
    outlines = [
        bits and np.unpackbits(_decode_bytes(bits), count=width * height).reshape(height, width)
        for bits, (width, height) in zip(packed_outlines, (boxes[:, 2:] - boxes[:, :2]).tolist(), strict=True)
    ]
    anomaly_map = _decode_bytes(map_fields[1]).reshape(map_fields[0]) / np.float32(255) if map_fields else None
    return FrameShapes(Defects(xyxy, scores, labels, outlines), classes, wrap, anomaly_map)


def _encode_bytes(array: np.ndarray) -> str:
    return b64encode(array.tobytes()).decode("ascii")


def _decode_bytes(text: str) -> np.ndarray:
    return np.frombuffer(b64decode(text), np.uint8)
