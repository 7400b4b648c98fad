"""The drawn mask: a fixed bitmap from an image or a LabelMe file."""

import base64
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path, PureWindowsPath
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from tbm.errors import FrameError, TbmError
from tbm.imaging.headers import MAX_PIXELS, SIZE_LIMIT_TEXT
from tbm.imaging.io import decode_frame, encode_image, read_frame
from tbm.masking.border import BorderRays
from tbm.masking.fixed import FixedMaskDefinition
from tbm.masking.landmarks import Landmarks
from tbm.structures.region import Region
lazy from tbm.labels.files import read_text, report_read_errors
lazy from tbm.labels.formats.labelme import read_labelme
lazy from tbm.labels.shapes import create_polygon, get_box_corners

EXCLUSION_LABEL = "ignore"
"""LabelMe shapes with this label are subtracted from the others, since a polygon cannot have holes."""


class DrawnMask(FixedMaskDefinition):
    """A fixed bitmap. It is embedded, so a model directory needs no other file."""

    kind: Literal["drawn"] = "drawn"
    png: str = Field(repr=False)
    """Base64; white is inspected."""
    drawing_landmarks: Landmarks | None = Field(default=None, exclude=True, repr=False)
    """From the frame that a LabelMe file was drawn on. Never dumped: that frame is no part of a recipe's id."""

    @classmethod
    def read_file(cls, path: Path) -> Self:
        """Reads the LabelMe file or binary image at `path`."""
        pixels, drawn_frame = _read_labelme(path) if path.suffix.lower() == ".json" else (_read_image(path), None)
        if not pixels.any():
            raise TbmError(f"{path}: the mask is empty. Draw the region to inspect, in white or as LabelMe shapes.")
        mask = cls(png=base64.b64encode(encode_image(pixels * np.uint8(255), ".png")).decode("ascii"))
        if drawn_frame is None or drawn_frame.shape[:2] != pixels.shape:
            return mask
        return mask.model_copy(update={"drawing_landmarks": mask._learn_landmarks(drawn_frame)})

    @classmethod
    def _resolve_files(cls, settings: dict[str, Any], directory: Path) -> dict[str, Any]:
        other_settings = dict(settings)
        if not isinstance(file := other_settings.pop("file", None), str):
            raise ValueError('give the drawing, as in: file = "mask.png"')
        drawing = cls.read_file(directory / file)
        return other_settings | {"png": drawing.png, "drawing_landmarks": drawing.drawing_landmarks}

    def fit_expected_range(self, regions: Sequence[Region]) -> Self:
        """The training frames supersede the frame that the mask was drawn on."""
        return super().fit_expected_range(regions).model_copy(update={"drawing_landmarks": None})

    @cached_property
    def _decoded_mask(self) -> tuple[tuple[int, ...], Region]:
        try:
            pixels = np.atleast_3d(decode_frame(base64.b64decode(self.png))).max(axis=2) > 0
        except (ValueError, FrameError) as error:
            raise FrameError(f"the model's drawn mask is damaged: {error}") from error
        return pixels.shape, Region.from_pixels(pixels)

    @cached_property
    def _border_rays(self) -> BorderRays:
        (height, width), region = self._decoded_mask
        return BorderRays.from_contours(region.find_contours(), (width, height))

    def _locate_region(self, frame: np.ndarray) -> Region:
        self._check_frame_size((frame.shape[1], frame.shape[0]))
        return self._decoded_mask[1]

    def _get_border_rays(self, frame_wh: tuple[int, int]) -> BorderRays:
        self._check_frame_size(frame_wh)
        return self._border_rays

    def _get_landmarks(self) -> Landmarks | None:
        return self.landmarks or self.drawing_landmarks

    def _check_frame_size(self, frame_wh: tuple[int, int]) -> None:
        height, width = self._decoded_mask[0]
        if frame_wh != (width, height):
            raise FrameError(
                f"the mask was drawn for {width}x{height} frames, but this one is {frame_wh[0]}x{frame_wh[1]}"
            )


def _read_image(path: Path) -> np.ndarray:
    try:
        levels = np.atleast_3d(read_frame(path)).max(axis=2)
    except FrameError as error:
        raise TbmError(f"{path}: {error}") from error
    # White is 1 in a label image and 65,535 in a 16-bit image. Antialiasing leaves a minority of grey pixels.
    white_level = float(levels.max())
    pixels = levels > white_level / 8
    if np.count_nonzero(pixels & (levels < white_level * 7 / 8)) > np.count_nonzero(pixels) / 2:
        raise TbmError(f"{path}: mostly grey, so not a mask. Paint the region to inspect white and the rest black.")
    return pixels


def _read_labelme(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    """The pixels to inspect, and the frame that they were drawn on, if it is available."""
    with report_read_errors(path):
        document = json.loads(read_text(path).strip() or "{}")
        (entry,) = read_labelme(path, document).entries
        if entry.wh is None:
            raise ValueError("imageWidth and imageHeight must give the frame's size")
        width, height = entry.wh
        if width * height > MAX_PIXELS:
            raise ValueError(f"a mask of {width}x{height} is too large: {SIZE_LIMIT_TEXT}")
        included, excluded = np.zeros((2, height, width), bool)
        for shape in entry.shapes:
            if shape.strokes:
                raise ValueError(f"'{shape.label}' is a line or a point, which encloses nothing. Draw a polygon.")
            filled_shape = shape if shape.has_outline else create_polygon(shape.label, get_box_corners(shape.xyxy))
            target = excluded if shape.label.strip().casefold() == EXCLUSION_LABEL else included
            target |= filled_shape.rasterize_outline((0, 0, width, height))
        return included & ~excluded, _read_drawn_frame(path, document)


def _read_drawn_frame(path: Path, document: dict[str, Any]) -> np.ndarray | None:
    """The frame that the LabelMe `document` at `path` embeds, else the one that it names, else None."""
    image_path = PureWindowsPath(str(document.get("imagePath") or ""))
    # An absolute path belongs to the machine that the file was drawn on, and can name a network share.
    frame_path = path.parent / (image_path.name if image_path.anchor else image_path.as_posix())
    try:
        if document.get("imageData"):
            return decode_frame(base64.b64decode(document["imageData"]))
        return read_frame(frame_path) if frame_path.is_file() else None
    except (FrameError, ValueError) as error:
        key = "imageData" if document.get("imageData") else "imagePath"
        raise ValueError(f"the frame in {key} cannot be read: {error}. Restore it, or set {key} to null.") from error
