"""The unmodified files of frames that were not OK or were reviewed, under a disk quota."""

import hashlib
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tbm.imaging.headers import TIFF_SIGNATURES
from tbm.station.storage.database import Database
from tbm.station.storage.shapes import FrameShapes, deserialize_shapes

SAMPLE_QUOTA_FRACTION = 0.1

_SUFFIX_BY_SIGNATURE = {
    b"BM": ".bmp",
    b"\x89PNG": ".png",
    b"\xff\xd8": ".jpg",
    **dict.fromkeys(TIFF_SIGNATURES, ".tif"),
    **dict.fromkeys((b"P2", b"P5"), ".pgm"),
    **dict.fromkeys((b"P3", b"P6"), ".ppm"),
}
_KEPT = "kept IS NOT NULL"
_REVIEWED = f"{_KEPT} AND review IS NOT NULL"
_REJECTED = f"{_KEPT} AND review IS NULL AND verdict != 'REVIEW'"
_UNDECIDED = f"{_KEPT} AND review IS NULL AND verdict = 'REVIEW'"


@dataclass(frozen=True)
class ArchivedFrame:
    name: str
    data: bytes
    shapes: FrameShapes


class FrameArchive:
    """Stores frame files in `directory`, up to `max_bytes` in total.

    Eviction is oldest first: unreviewed NOK and ERROR frames, then unreviewed REVIEW frames. Reviewed frames are
    training data, and are evicted last while they take at most half of `max_bytes`. `sample_quota` bytes are left free
    for the OK samples, unless frames are too large to be sampled.
    """

    def __init__(self, database: Database, directory: Path, max_bytes: int) -> None:
        self._database = database
        self.directory = directory
        self.max_bytes = max_bytes
        self.sample_quota = int(max_bytes * SAMPLE_QUOTA_FRACTION)
        self._sync_executor = ThreadPoolExecutor(1)
        directory.mkdir(exist_ok=True)
        self.recover_after_rollback()
        with database.begin_transaction():
            self._evict_frames(0)

    def recover_after_rollback(self) -> None:
        """Deletes the file that an uncommitted transaction may have left, and recomputes `total_bytes`."""
        next_record_id = self._database.query_scalar("SELECT coalesce(max(id), 0) + 1 FROM records")
        for path in self.directory.glob(f"{next_record_id:08d}-{'[0-9a-f]' * 12}.???"):
            path.unlink()
        self.total_bytes = self._sum_bytes("records_kept", _KEPT)

    def can_sample(self, byte_count: int) -> bool:
        """Returns whether a file of `byte_count` bytes fits into each of the two groups of OK samples."""
        return 2 * byte_count < self.sample_quota

    def add_frame(self, record_id: int, data: bytes, sha256: str, shapes: bytes) -> None:
        """Stores `data` and the serialized `shapes` for `record_id`. Must run in a transaction."""
        if not 0 < len(data) <= self.max_bytes:
            return
        self._evict_frames(len(data) + (self.sample_quota if self.can_sample(len(data)) else 0))
        name = build_file_name(record_id, data, sha256)
        self.directory.mkdir(exist_ok=True)  # Users may delete the directory to free disk space.
        (self.directory / name).write_bytes(data)
        self._database.execute_sql(
            "UPDATE records SET kept = ?, kept_bytes = ?, shapes = ? WHERE id = ?",
            (name, len(data), shapes, record_id),
        )
        self.total_bytes += len(data)

    def schedule_sync(self, name: str) -> None:
        """Calls fsync on the file `name` in the background. The verdict waits only for its record."""
        self._sync_executor.submit(_sync_file, self.directory / name)

    def read_frame(self, record_id: int) -> ArchivedFrame | None:
        """Returns None if the frame was not archived, its file is missing, or its SHA-256 differs from its name."""
        for row in self._database.execute_sql(f"SELECT * FROM records WHERE id = ? AND {_KEPT}", (record_id,)):
            try:
                data = (self.directory / row["kept"]).read_bytes()
            except FileNotFoundError:
                return None
            if hashlib.sha256(data).hexdigest()[:12] in row["kept"]:
                return ArchivedFrame(row["kept"], data, deserialize_shapes(row["shapes"]))
        return None

    def close(self) -> None:
        self._sync_executor.shutdown()

    def _sum_bytes(self, index: str, condition: str) -> int:
        sql = f"SELECT coalesce(sum(kept_bytes), 0) FROM records INDEXED BY {index} WHERE {condition}"
        return self._database.query_scalar(sql)

    def _select_for_eviction(self) -> sqlite3.Row:
        candidates = [("records_rejected", _REJECTED), ("records_kept", _UNDECIDED), ("records_reviewed", _REVIEWED)]
        if self._sum_bytes("records_reviewed", _REVIEWED) > self.max_bytes / 2:
            candidates.reverse()
        sql = "SELECT id, kept, kept_bytes FROM records INDEXED BY {} WHERE {} ORDER BY id LIMIT 1"
        return next(row for candidate in candidates for row in self._database.execute_sql(sql.format(*candidate)))

    def _evict_frames(self, required_bytes: int) -> None:
        while self.total_bytes + required_bytes > self.max_bytes:
            row = self._select_for_eviction()
            (self.directory / row["kept"]).unlink(missing_ok=True)
            self._database.execute_sql("UPDATE records SET kept = NULL, shapes = NULL WHERE id = ?", (row["id"],))
            self.total_bytes -= row["kept_bytes"]


def _sync_file(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def build_file_name(record_id: int, data: bytes, sha256: str) -> str:
    suffix = next((suffix for signature, suffix in _SUFFIX_BY_SIGNATURE.items() if data.startswith(signature)), ".bin")
    return f"{record_id:08d}-{sha256[:12]}{suffix}"
