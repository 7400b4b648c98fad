"""Renders the images, outlines and heat maps of kept frames."""

import threading
from functools import lru_cache

import cv2
import numpy as np
from starlette.exceptions import HTTPException

from tbm.errors import FrameError
from tbm.imaging.io import decode_frame
from tbm.labels.export.labelme import trace_polygons
from tbm.report.overlay import NO_DEFECTS, draw_enlarged, draw_overlay, render_heat_map
from tbm.station.schemas import Record
from tbm.station.storage.archive import ArchivedFrame
from tbm.station.storage.records import RecordStore
from tbm.structures.boxes import to_pixel_boxes
from tbm.structures.defects import Defects

MIN_HEAT_MAP_THRESHOLD = 0.05


class FrameRenderer:
    def __init__(self, store: RecordStore) -> None:
        self._store = store
        # The page requests a frame's images concurrently; the lock makes them share one decode.
        self._lock = threading.Lock()
        self._decode_cached = lru_cache(1)(self._decode_frame)

    def read_original(self, record_id: int) -> ArchivedFrame:
        record = self._store.get_record(record_id)
        if record is None or (frame := self._store.read_frame(record)) is None:
            raise HTTPException(404, f"the frame of record {record_id} is not kept")
        return frame

    def get_pixels(self, record_id: int) -> np.ndarray:
        """Returns the uint8 frame, extended periodically to contain the defects that cross a seam."""
        return self._get_decoded_frame(record_id)[0]

    def render_overview(self, record_id: int) -> np.ndarray:
        pixels, defects = self._get_decoded_frame(record_id)
        return draw_overlay(
            pixels, defects, longest_side=720, numbers={index: index + 1 for index in range(len(defects))}
        )

    def render_defect(self, record_id: int, index: int, side: int, context: int, marked: bool) -> np.ndarray:
        """Returns a `side`-pixel crop of defect `index` with a margin of `context` frame pixels, outlined if
        `marked`.
        """
        pixels, defects = self._get_decoded_frame(record_id)
        if not 0 <= index < len(defects):
            raise HTTPException(404, f"record {record_id} has no defect {index}")
        crop_xyxy = defects.xyxy[index] + context * np.array([-1, -1, 1, 1])
        return draw_enlarged(pixels, crop_xyxy, defects[index] if marked else NO_DEFECTS, side=side)

    def _get_decoded_frame(self, record_id: int) -> tuple[np.ndarray, Defects]:
        with self._lock:
            return self._decode_cached(record_id)

    def _decode_frame(self, record_id: int) -> tuple[np.ndarray, Defects]:
        frame = self.read_original(record_id)
        try:
            pixels = decode_frame(frame.data)
        except FrameError as error:
            raise HTTPException(404, f"the frame of record {record_id} cannot be shown: {error}") from error
        if pixels.dtype != np.uint8:
            # Scale by the frame's maximum: the model that inspected it may have been replaced.
            pixels = cv2.convertScaleAbs(pixels, alpha=255 / max(1, int(pixels.max())))
        defects = frame.shapes.defects
        if frame.shapes.wrap and len(defects):
            # A defect across the seam extends past the frame, so pad periodically.
            overhang_xy = to_pixel_boxes(defects.xyxy)[:, 2:].max(axis=0) - pixels.shape[1::-1]
            dx, dy = overhang_xy.clip(0).tolist()
            pixels = cv2.copyMakeBorder(pixels, 0, dy, 0, dx, cv2.BORDER_WRAP)
        return pixels, defects


def trace_outlines(defects: Defects) -> list[list[list[list[int]]]]:
    """Returns the polygons of each defect, in frame pixels. A defect without an outline has none."""
    return [
        [] if outline is None else [(vertices + box[:2]).tolist() for vertices in trace_polygons(outline)]
        for outline, box in zip(defects.outlines, to_pixel_boxes(defects.xyxy), strict=True)
    ]


def encode_heat_map(anomaly_map: np.ndarray, record: Record) -> bytes:
    """Returns a PNG file whose colours refer to the score threshold of `record`."""
    rgba = render_heat_map(anomaly_map, max(record["threshold"], MIN_HEAT_MAP_THRESHOLD))
    return cv2.imencode(".png", cv2.cvtColor(rgba, cv2.COLOR_RGBA2BGRA))[1].tobytes()
