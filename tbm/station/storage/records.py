"""The frame records. Each is immutable; the operator's review is stored beside it."""

import json
import os
import sqlite3
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tbm.station.schemas import Record, RecordFilter, format_timestamp
from tbm.station.storage.archive import ArchivedFrame, FrameArchive, build_file_name
from tbm.station.storage.database import Database
from tbm.station.storage.migrations import AWAITING_REVIEW
from tbm.station.storage.reviews import ReviewLog
from tbm.station.storage.samples import SampleStore
from tbm.station.storage.shapes import FrameShapes, deserialize_shapes, serialize_shapes
from tbm.structures.result import Result, Verdict


@dataclass(frozen=True)
class WatchedFile:
    path: Path
    stamp: str
    sha256: str


class RecordStore:
    """A directory with records.sqlite, kept/ and samples/. Thread-safe; locked by one process at a time."""

    def __init__(self, directory: Path, max_archive_bytes: int) -> None:
        directory.mkdir(parents=True, exist_ok=True)
        self.database = Database(directory)
        self.archive = FrameArchive(self.database, directory / "kept", max_archive_bytes)
        self.samples = SampleStore(directory / "samples", self.archive)
        self.reviews = ReviewLog(self.database, self.archive, self.samples)

    def insert_record(self, result: Result, data: bytes, extra_fields: dict[str, Any]) -> sqlite3.Row:
        """Inserts the record of `result`, and archives the file `data` unless it is OK. Must run in a transaction.

        `extra_fields` are added to the record and must include `sha256`.
        """
        record_json = json.dumps(result.record() | extra_fields)
        record_id = self.database.query_scalar(
            "INSERT INTO records (time, verdict, part, view, record) VALUES (?, ?, ?, ?, ?) RETURNING id",
            (time.time(), result.verdict.value, result.part, result.view, record_json),
        )
        if result.verdict is not Verdict.OK:
            self.archive.add_frame(record_id, data, extra_fields["sha256"], serialize_shapes(result))
        return self.database.execute_sql("SELECT * FROM records WHERE id = ?", (record_id,))[0]

    def get_record(self, record_id: int) -> Record | None:
        return next(map(parse_record_row, self.database.select_newest("records", {"id = ?": record_id}, 1)), None)

    def read_frame(self, record: Record) -> ArchivedFrame | None:
        """Returns the frame of `record` from the archive or the OK samples, or None if neither has it."""
        if sample := self.samples.read_sample(record["id"], record["sha256"]):
            name = build_file_name(record["id"], sample.data, record["sha256"])
            return ArchivedFrame(name, sample.data, deserialize_shapes(sample.shapes))
        return self.archive.read_frame(record["id"])

    def read_shapes(self, record: Record) -> FrameShapes | None:
        """Returns the shapes of `read_frame`, without reading an archived file."""
        if shapes := self.database.query_scalar("SELECT shapes FROM records WHERE id = ?", (record["id"],)):
            return deserialize_shapes(shapes)
        frame = self.read_frame(record)
        return frame.shapes if frame else None

    def find_records(self, record_filter: RecordFilter, limit: int) -> list[Record]:
        """Returns up to `limit` records that match `record_filter`, newest first."""
        conditions = {
            "id < ?": record_filter.before,
            "verdict = ?": record_filter.verdict,
            "part = ?": record_filter.part,
            "view = ?": record_filter.view,
            "time >= ?": record_filter.since and record_filter.since.timestamp(),
            "time < ?": record_filter.until and record_filter.until.timestamp(),
            f"{AWAITING_REVIEW} AND ?": record_filter.review == "awaiting" or None,
            "review IS NOT NULL AND ?": record_filter.review == "done" or None,
        }
        # Without statistics, the query planner would read every NOK record through `records_by_verdict`.
        table = "records INDEXED BY records_awaiting" if record_filter.review == "awaiting" else "records"
        return [parse_record_row(row) for row in self.database.select_newest(table, conditions, limit)]

    def count_verdicts(self, since: float) -> dict[str, int]:
        """Counts the records per verdict from `since`, in seconds since the Unix epoch."""
        columns = ", ".join(f"count(*) FILTER (WHERE verdict = '{verdict}') AS {verdict}" for verdict in Verdict)
        sql = f"SELECT {columns} FROM records INDEXED BY records_by_time WHERE time >= ?"
        return dict(self.database.execute_sql(sql, (since,))[0])

    def count_awaiting_review(self) -> int:
        return self.database.query_scalar(
            f"SELECT count(*) FROM records INDEXED BY records_awaiting WHERE {AWAITING_REVIEW}"
        )

    def count_reviewed(self) -> int:
        """Counts the reviewed records whose frames are still archived."""
        return self.database.query_scalar(
            "SELECT count(*) FROM records INDEXED BY records_reviewed WHERE kept IS NOT NULL AND review IS NOT NULL"
        )

    def get_watched_file(self, path: Path) -> WatchedFile | None:
        """Returns the stamp and hash that were last recorded for `path`."""
        rows = self.database.execute_sql("SELECT stamp, sha256 FROM files WHERE path = ?", (os.fsencode(path),))
        return WatchedFile(path, *rows[0]) if rows else None

    def update_watched_file(self, file: WatchedFile) -> None:
        """Stores the new stamp of a file whose content is already recorded."""
        with self.database.begin_transaction():
            self.write_watched_file(file)

    def close(self) -> None:
        self.samples.close()
        self.archive.close()
        self.database.close()

    def write_watched_file(self, file: WatchedFile) -> None:
        """Stores the stamp and hash of `file`. Must run in a transaction."""
        self.database.execute_sql(
            "REPLACE INTO files VALUES (?, ?, ?)", (os.fsencode(file.path), file.stamp, file.sha256)
        )


def parse_record_row(row: sqlite3.Row) -> Record:
    return {
        "id": row["id"],
        "time": format_timestamp(row["time"]),
        **json.loads(row["record"]),
        "kept": row["kept"] is not None,
        "review": json.loads(row["review"] or "null"),
    }
