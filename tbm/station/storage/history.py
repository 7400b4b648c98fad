"""Queries on the history: one entry per pass of a part, or per frame without a part id."""

import json
import re
import sqlite3
from collections.abc import Sequence
from datetime import datetime
from itertools import pairwise
from typing import Any, Literal

from pydantic import Field

from tbm.station.schemas import BoundedDatetime, PageCursor, PageSize, StrictModel, format_timestamp
from tbm.station.storage.database import Database
from tbm.station.storage.records import parse_record_row
from tbm.structures.result import Verdict

_RECENT_RECORD_COUNT = 1000


class HistoryFilter(StrictModel):
    before: PageCursor = None
    text: str | None = Field(
        default=None, max_length=1024, description="Any part of the part id, or of the file name if there is no id."
    )
    verdict: Literal["OK", "NOK", "REVIEW", "ERROR", "PENDING"] | None = Field(
        default=None, description="The machine's verdict on the part."
    )
    label: str | None = Field(default=None, description="A class that the model reported on the part.")
    rule: str | None = Field(default=None, description="A rule that the part violates.")
    since: BoundedDatetime | None = Field(default=None, description="From this ISO 8601 time on.")
    until: BoundedDatetime | None = Field(default=None, description="Before this time.")


class HistoryQuery(HistoryFilter):
    limit: PageSize = 50


class History:
    def __init__(self, database: Database) -> None:
        self._database = database

    def find_entries(self, history_filter: HistoryFilter, limit: int) -> list[dict[str, Any]]:
        """Returns up to `limit` entries that match `history_filter`, newest first."""
        tags = [tag for tag in (("rule", history_filter.rule), ("class", history_filter.label)) if tag[1]]
        # The first tag's index drives the scan in id order, so that a rare tag needs no scan of `history`.
        aliases = [f"tag{index}" for index in range(len(tags))]
        id_column = "tag0.entry_id" if tags else "history.id"
        tables = " CROSS JOIN ".join([*(f"history_tags AS {alias}" for alias in aliases), "history NOT INDEXED"])
        joins = [f"{alias}.kind = ? AND {alias}.name = ? AND {alias}.entry_id = history.id" for alias in aliases]
        escaped_text = history_filter.text and re.sub(r"[\\%_]", r"\\\g<0>", history_filter.text)
        conditions = {
            f"{id_column} < ?": history_filter.before,
            "history.time >= ?": history_filter.since and history_filter.since.timestamp(),
            "history.time < ?": history_filter.until and history_filter.until.timestamp(),
            "verdict = ?": history_filter.verdict,
            "history.name LIKE ? ESCAPE '\\'": f"%{escaped_text}%" if escaped_text else None,
        }
        conditions = {sql: value for sql, value in conditions.items() if value is not None}
        where = " AND ".join([*joins, *conditions]) or "1"
        rows = self._database.execute_sql(
            f"SELECT history.* FROM {tables} WHERE {where} ORDER BY {id_column} DESC LIMIT ?",
            [*(value for tag in tags for value in tag), *conditions.values(), limit],
        )
        return list(map(self._build_entry, rows))

    def find_latest_errors(self, since: float, limit: int) -> list[dict[str, Any]]:
        """Returns up to `limit` ERROR entries from `since`, in seconds since the Unix epoch, newest first."""
        sql = "SELECT * FROM history WHERE verdict = 'ERROR' AND time >= ? ORDER BY time DESC LIMIT ?"
        return list(map(self._build_entry, self._database.execute_sql(sql, (since, limit))))

    def get_entry(self, entry_id: int) -> dict[str, Any] | None:
        return next(map(self._build_entry, self._database.select_newest("history", {"id = ?": entry_id}, 1)), None)

    def get_record_outcome(self, record_id: int) -> dict[str, Any] | None:
        """Returns the `id`, `verdict` and `error` of the entry that `record_id` was recorded for."""
        sql = "SELECT * FROM history WHERE id = (SELECT min(entry_id) FROM history_frames WHERE record_id = ?)"
        for row in self._database.execute_sql(sql, (record_id,)):
            return {"id": row["id"], "verdict": row["verdict"], "error": self._read_pass_state(row)[1]}
        return None

    def find_recent_frame(self, view: str) -> dict[str, int] | None:
        """Returns the `id`, `width` and `height` of a recent frame of `view` ("" for none), preferably an OK one."""
        sql = """SELECT id, record ->> 'width' AS width, record ->> 'height' AS height FROM records NOT INDEXED
            WHERE id > (SELECT max(id) - ? FROM records) AND coalesce(view, '') = ? AND verdict != 'ERROR'
            ORDER BY verdict = 'OK' DESC, id DESC LIMIT 1"""
        return next(map(dict, self._database.execute_sql(sql, (_RECENT_RECORD_COUNT, view))), None)

    def list_tag_names(self, kind: str) -> list[str]:
        return [row[0] for row in self._database.execute_sql("SELECT name FROM tag_names WHERE kind = ?", (kind,))]

    def count_tags(self, kind: str, since: datetime, until: datetime) -> dict[str, int]:
        """Counts the entries from `since` to `until` per tag of `kind`, by descending count. Omits zero counts."""
        sql = """SELECT name, (
            SELECT count(*) FROM history_tags AS tags INDEXED BY history_tags_by_time
            WHERE tags.kind = names.kind AND tags.name = names.name AND time >= ? AND time < ?
        ) AS entry_count FROM tag_names AS names WHERE kind = ? ORDER BY entry_count DESC, name"""
        rows = self._database.execute_sql(sql, (since.timestamp(), until.timestamp(), kind))
        return {name: count for name, count in rows if count}

    def count_verdicts(self, boundaries: Sequence[float]) -> list[dict[str, int]]:
        """Counts the entries per final verdict between each two adjacent `boundaries`, in Unix seconds."""
        interval = "time >= interval.value ->> 0 AND time < interval.value ->> 1"
        columns = ", ".join(
            f"(SELECT count(*) FROM history WHERE verdict = '{verdict}' AND {interval}) AS {verdict}"
            for verdict in Verdict
        )
        sql = f"SELECT {columns} FROM json_each(?) AS interval"
        return list(map(dict, self._database.execute_sql(sql, (json.dumps(list(pairwise(boundaries))),))))

    def _read_pass_state(self, row: sqlite3.Row) -> tuple[list[str], str | None]:
        """Returns the missing views of the entry `row`, and the causes of failure that no record holds."""
        for pass_row in self._database.execute_sql("SELECT * FROM parts WHERE id = ?", (row["pass_id"],)):
            missing = json.loads(pass_row["missing"])
            causes = [
                f"a frame with the verdict {frame['verdict']} could not be recorded"
                for frame in json.loads(pass_row["frames"])
                if frame["id"] is None
            ]
            if missing and pass_row["deadline"] == pass_row["time"]:
                causes.append(f"no frame arrived in time for: {', '.join(missing)}")
            return missing, "; ".join(causes) or None
        return [], None

    def _build_entry(self, row: sqlite3.Row) -> dict[str, Any]:
        sql = (
            "SELECT records.* FROM history_frames JOIN records ON id = record_id WHERE entry_id = ? ORDER BY record_id"
        )
        missing, error = self._read_pass_state(row)
        return {
            "id": row["id"],
            "time": format_timestamp(row["time"]),
            "name": row["name"],
            "verdict": row["verdict"],
            "error": error,
            "missing": missing,
            "frames": list(map(parse_record_row, self._database.execute_sql(sql, (row["id"],)))),
        }
