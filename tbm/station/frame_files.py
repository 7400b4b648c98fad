"""The file and the hash under which a frame is recorded."""

import hashlib
from dataclasses import replace

import numpy as np

from tbm.imaging.io import encode_image
from tbm.station.sources.base import Frame
from tbm.structures.result import Result, Verdict


def compute_sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def hash_frame(frame: Frame) -> str:
    """A camera's frame that is not kept has no file, so its record has the hash of its pixels."""
    return hashlib.sha256(frame.data if frame.pixels is None else np.ascontiguousarray(frame.pixels).data).hexdigest()


def encode_if_kept(frame: Frame, result: Result) -> Frame:
    """Adds `data` to a camera's frame that is not OK. BMP takes the least time, but holds only 8 bits."""
    if frame.pixels is None or frame.data or result.verdict is Verdict.OK:
        return frame
    return replace(frame, data=encode_image(frame.pixels, ".bmp" if frame.pixels.dtype == np.uint8 else ".png"))
