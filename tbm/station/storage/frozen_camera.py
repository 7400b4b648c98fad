"""Detects a camera that delivers its previous image again. Sensor noise makes any two real exposures differ."""

import zlib

import numpy as np

from tbm.station.storage.database import Database
from tbm.structures.result import Result


def compute_pixel_checksum(frame: np.ndarray) -> str:
    """Independent of the file's format and metadata. CRC-32 suffices, since a collision only causes an ERROR."""
    return f"{frame.shape} {zlib.crc32(np.ascontiguousarray(frame).data):08x}"


def detect_frozen_camera(database: Database, result: Result, checksum: str) -> str | None:
    """The cause of an ERROR if the view's previous frame had `checksum` under another part; otherwise None.

    Runs in the transaction of the record insert. A frame without a part id is identified by its file name. The image
    stays with its first owner, so a retry of that part passes and a retry of any later one does not.
    """
    view = result.view or ""
    owner = f"part {result.part}" if result.part else f"file {result.file}"
    first_owner = database.query_scalar(
        "SELECT owner FROM latest_frames WHERE view = ? AND checksum = ?", (view, checksum)
    )
    if first_owner is None:
        database.execute_sql("REPLACE INTO latest_frames VALUES (?, ?, ?)", (view, checksum, owner))
    if first_owner in (None, owner):
        return None
    return f"frozen camera: every pixel equals the previous frame, which was first recorded for {first_owner}"
