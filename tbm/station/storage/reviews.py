"""Operators' decisions: the current one beside each record, and an append-only audit trail."""

import hashlib
import json
import time
from typing import Any

from tbm.errors import TbmError
from tbm.station.schemas import Record, ReviewChange, format_timestamp
from tbm.station.storage.archive import FrameArchive
from tbm.station.storage.database import Database, StoreError
from tbm.station.storage.migrations import UNLABELLED_REJECT
from tbm.station.storage.samples import SampleStore
from tbm.structures.defects import ANOMALY_LABEL


class ReviewConflictError(TbmError):
    """The record's decision is not the one that the change was based on. Nothing was stored."""


class ReviewLog:
    def __init__(self, database: Database, archive: FrameArchive, samples: SampleStore) -> None:
        self._database = database
        self._archive = archive
        self._samples = samples

    def list_events(self, record_id: int) -> list[dict[str, Any]]:
        """Returns every change of the decision on `record_id`, oldest first. `review` is None for a withdrawal."""
        rows = self._database.execute_sql("SELECT * FROM review_events WHERE record_id = ? ORDER BY id", (record_id,))
        return [
            {"time": row["time"], "operator": row["operator"], "review": json.loads(row["review"] or "null")}
            for row in rows
        ]

    def set_review(self, record: Record, decision: dict[str, Any] | None, change: ReviewChange) -> None:
        """Stores `decision` on `record`, or withdraws the current one if None. Raises ReviewConflictError.

        The file of a sampled OK frame moves into the archive, where it is retained as training data.
        """
        record_id = record["id"]
        sample = self._samples.read_sample(record_id, record["sha256"]) if decision else None
        with self._database.lock_writer():
            repeat_sql = "SELECT 1 FROM review_events WHERE record_id = ? AND request_id = ?"
            if self._database.query_scalar(repeat_sql, (record_id, change.request_id)):
                return
            self._check_revision(record_id, change.revision, is_withdrawal=decision is None)
            try:
                with self._database.begin_transaction():
                    self._write_change(record, decision, change)
                    if sample and not self._get_kept_name(record_id):
                        # The record of a camera's OK frame has the hash of its pixels, not of this file.
                        sha256 = hashlib.sha256(sample.data).hexdigest()
                        self._archive.add_frame(record_id, sample.data, sha256, sample.shapes)
            except StoreError:
                self._archive.recover_after_rollback()
                raise
        if sample and (name := self._get_kept_name(record_id)):
            self._archive.schedule_sync(name)

    def list_named_classes(self) -> list[str]:
        """Returns the class names that operators have assigned."""
        return [row[0] for row in self._database.execute_sql("SELECT name FROM operator_classes")]

    def count_exportable(self) -> int:
        """Counts the distinct archived images whose newest reviewed record has complete labels."""
        return self._database.query_scalar(
            """SELECT count(*) FROM (
                SELECT max(id), export_problem FROM records INDEXED BY records_exported
                WHERE kept IS NOT NULL AND review IS NOT NULL GROUP BY json_extract(record, '$.sha256')
            ) WHERE export_problem IS NULL"""
        )

    def _get_kept_name(self, record_id: int) -> str | None:
        return self._database.query_scalar("SELECT kept FROM records WHERE id = ?", (record_id,))

    def _write_change(self, record: Record, decision: dict[str, Any] | None, change: ReviewChange) -> None:
        timestamp = format_timestamp(time.time())
        review_json = decision and json.dumps(decision | {"operator": change.operator, "time": timestamp})
        self._database.execute_sql(
            "UPDATE records SET review = ?, export_problem = ? WHERE id = ?",
            (review_json, decision and find_export_problem(record, decision), record["id"]),
        )
        self._database.execute_sql(
            "INSERT INTO review_events VALUES (NULL, ?, ?, ?, ?, ?)",
            (record["id"], timestamp, change.operator, review_json, change.request_id),
        )
        if decision:
            drawn_names = [box["label"] for box in decision.get("added", ())]
            for class_name in {*decision.get("relabelled", {}).values(), *drawn_names}:
                self._database.execute_sql("INSERT OR IGNORE INTO operator_classes VALUES (?)", (class_name,))

    def _check_revision(self, record_id: int, revision: int | None, is_withdrawal: bool) -> None:
        events = self.list_events(record_id)
        latest = events[-1] if events else None
        if revision is None and (is_withdrawal or not (latest and latest["review"])):
            return
        if revision != len(events):
            state = "has no decision"
            if latest:
                action = f"decided as {latest['review']['verdict']}" if latest["review"] else "reopened"
                state = f"was already {action} by {latest['operator'] or 'an unnamed operator'}"
            raise ReviewConflictError(f"record {record_id} {state}; its revision is {len(events)}")


def get_confirmed_labels(record: Record, decision: dict[str, Any]) -> dict[int, str]:
    """Returns the class name by defect index, for the model's defects that `decision` does not dismiss."""
    dismissed = set(decision["dismissed"])
    relabelled = decision.get("relabelled", {})
    return {
        index: relabelled.get(str(index), defect["label"])
        for index, defect in enumerate(record["defects"])
        if index not in dismissed
    }


def find_export_problem(record: Record, decision: dict[str, Any]) -> str | None:
    """Returns why the labels of `decision` are incomplete. Training would treat an unlabelled defect as background."""
    labels = get_confirmed_labels(record, decision).values()
    if ANOMALY_LABEL in labels:
        return f"a confirmed {ANOMALY_LABEL} has no class name"
    if decision["verdict"] == "NOK" and not labels and not decision.get("added"):
        return UNLABELLED_REJECT
    return None
