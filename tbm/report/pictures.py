"""The image files that a page refers to."""

import os
import re
from pathlib import Path
from urllib.parse import quote

import cv2
import numpy as np

from tbm.report.overlay import encode_jpeg, render_heat_map
from tbm.structures.result import Result

PICTURE_NAME_PATTERN = re.compile(r"frame-\d{6,}(-\d+|-full|-heat)?\.(jpg|png)")
MAX_JPEG_SIDE_PX = 65_500
FULL_RESOLUTION_QUALITY = 85
PNG_BIT_DEPTH_OFFSET = 24


class PictureDirectory:
    """A directory beside a page. Its methods return URLs relative to that page."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def delete_pictures(self) -> None:
        """Deletes the pictures of an earlier run, and no other file."""
        for path in self.path.glob("frame-*"):
            if PICTURE_NAME_PATTERN.fullmatch(path.name):
                path.unlink()

    def write_jpeg(self, frame_number: int, suffix: str, image: np.ndarray, quality: int) -> str:
        return self._write_file(frame_number, f"{suffix}.jpg", encode_jpeg(image, quality))

    def write_full_frame(self, frame_number: int, pixels: np.ndarray) -> str | None:
        """Writes a copy of the uint8 frame `pixels`. Returns None if a side exceeds JPEG's limit."""
        if max(pixels.shape) > MAX_JPEG_SIDE_PX:
            return None
        return self.write_jpeg(frame_number, "-full", pixels, FULL_RESOLUTION_QUALITY)

    def write_heat_map(self, frame_number: int, result: Result) -> str | None:
        """Returns None if `result` has no anomaly map, or if its heat map would be fully transparent."""
        if result.anomaly_map is None or result.anomaly_map.max() <= result.threshold / 2:
            return None
        heat_map = cv2.cvtColor(render_heat_map(result.anomaly_map, result.threshold), cv2.COLOR_RGBA2BGRA)
        return self._write_file(frame_number, "-heat.png", cv2.imencode(".png", heat_map)[1].tobytes())

    def link_source(self, source: Path) -> str | None:
        """Returns the URL of the frame file `source`, or None if a browser cannot show it as it was inspected."""
        try:
            if not _is_browser_image(source):
                return None
        except OSError:
            return None
        try:
            relative_path = os.path.relpath(source.resolve(), self.path.parent.resolve())
        except ValueError:  # The frame is on another Windows drive.
            return source.resolve().as_uri()
        return quote(os.fsencode(Path(relative_path).as_posix()))

    def _write_file(self, frame_number: int, suffix: str, content: bytes) -> str:
        path = self.path / f"frame-{frame_number:06d}{suffix}"
        self.path.mkdir(exist_ok=True)
        path.write_bytes(content)
        return f"{self.path.name}/{path.name}"


def _is_browser_image(path: Path) -> bool:
    """A 16-bit PNG is excluded, because a browser shows 10- or 12-bit values as nearly black."""
    if path.suffix.lower() != ".png":
        return path.suffix.lower() in {".bmp", ".jpg", ".jpeg"} and path.is_file()
    with path.open("rb") as file:
        return file.read(PNG_BIT_DEPTH_OFFSET + 1)[-1:] != b"\x10"
