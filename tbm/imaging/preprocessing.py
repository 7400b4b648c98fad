"""Conversion of camera frames to network input, shared by training and inference."""

from collections.abc import Iterable
from typing import Literal

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict

from tbm.errors import FrameError
from tbm.imaging.io import to_grey

Bits = Literal[8, 10, 12, 14, 16]
Smoothing = Literal[0, 3, 5, 7]

HIGH_BIT_DEPTHS: tuple[Bits, ...] = (10, 12, 14, 16)


def sample_pixels(frame: np.ndarray) -> np.ndarray:
    """Returns a strided view of about 128x128 pixels of `frame`, for statistics."""
    return frame[:: max(1, frame.shape[0] // 128), :: max(1, frame.shape[1] // 128)]


def resize_frame(frame: np.ndarray, wh: tuple[int, int]) -> np.ndarray:
    return frame if frame.shape[1::-1] == wh else cv2.resize(frame, wh, interpolation=cv2.INTER_AREA)


def _estimate_bit_depth(frame: np.ndarray) -> Bits:
    """Returns the smallest standard bit depth that holds the 99.9th percentile, which excludes hot pixels."""
    if frame.dtype == np.uint8:
        return 8
    max_value = np.percentile(sample_pixels(frame), 99.9)
    return next(bits for bits in HIGH_BIT_DEPTHS if max_value < 2**bits)


def _has_colour(frame: np.ndarray) -> bool:
    return frame.ndim == 3 and bool(np.ptp(sample_pixels(frame), axis=2).any())


class Preprocessing(BaseModel):
    """The pixel format and filter that were selected in training.

    bits       the depth of the data; above 8 it comes in 16-bit files, and 2**bits - 1 becomes 255
    colour     whether the training frames had colour; None disables colour conversion
    smoothing  side of the Gaussian filter, or 0 for none
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    bits: Bits = 8
    colour: bool | None = None
    smoothing: Smoothing = 0

    @classmethod
    def from_frames(cls, frames: Iterable[np.ndarray], smoothing: Smoothing = 0) -> Preprocessing:
        bit_depths, colour_flags = zip(
            *((_estimate_bit_depth(frame), _has_colour(frame)) for frame in frames), strict=True
        )
        return cls(bits=max(bit_depths), colour=any(colour_flags), smoothing=smoothing)

    def scale_frame(self, frame: np.ndarray) -> np.ndarray:
        """Converts `frame` to contiguous uint8, grey or RGB. Raises FrameError if its bit depth is not `bits`."""
        if frame.ndim == 3 and frame.shape[2] in (1, 4):
            frame = frame[..., 0] if frame.shape[2] == 1 else frame[..., :3]
        if frame.shape[2:] not in ((), (3,)) or frame.ndim < 2 or not frame.size:
            raise FrameError(f"expected a grey (H, W) or RGB (H, W, 3) frame, got shape {frame.shape}")
        if frame.dtype not in (np.uint8, np.uint16):
            raise FrameError(f"expected uint8 or uint16 pixels, got {frame.dtype}")
        bit_depth = _estimate_bit_depth(frame)
        if (bit_depth == 8) != (self.bits == 8) or not self.bits - 4 < bit_depth <= self.bits:
            raise FrameError(f"the frame holds {bit_depth}-bit data, but the model takes {self.bits}-bit frames")
        if self.bits == 8:
            return np.ascontiguousarray(frame)
        return cv2.convertScaleAbs(frame, alpha=255 / (2**self.bits - 1))

    def get_notices(self, frame: np.ndarray) -> tuple[str, ...]:
        if self.colour and not _has_colour(frame):
            return ("the frame is grey, but the model was trained on colour frames",)
        return ()

    def filter_frame(self, frame: np.ndarray) -> np.ndarray:
        """Applies greyscale conversion and Gaussian smoothing to the output of `scale_frame`."""
        if self.colour is False:
            frame = to_grey(frame)
        # The paper gives no sigma; 0 takes OpenCV's standard kernel for the size.
        return cv2.GaussianBlur(frame, (self.smoothing,) * 2, 0) if self.smoothing else frame
