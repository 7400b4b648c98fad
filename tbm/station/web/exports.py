"""Streaming CSV exports of records and of parts."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from tbm.report.spreadsheet import BOX_COLUMNS, CSV_ENCODING, build_defect_row, write_csv_rows
from tbm.station.schemas import Record, RecordFilter
from tbm.station.storage.history import History, HistoryFilter
from tbm.station.storage.records import RecordStore

_REVIEW_KEYS = ("verdict", "operator", "time")
_COLUMNS = (
    *("id", "time", "file", "part", "view", "verdict", "error", "sha256", "model", "model_id", "recipe", "reasons"),
    *(f"review_{key}" for key in _REVIEW_KEYS),
    *("label", "score", "length_mm", "width_mm", "area_mm2", *BOX_COLUMNS, "dismissed"),
    *("part_verdict", "part_error"),
)
_PART_COLUMNS = ("id", "time", "part", "verdict", "error", "views", "rules", "classes", "records", "decisions")
_BATCH_SIZE = 200


def stream_results_csv(store: RecordStore, record_filter: RecordFilter) -> Iterator[bytes]:
    """Yields a CSV file with a row for each defect, and one for each frame without any."""
    history = History(store.database)
    yield encode_csv([_COLUMNS], CSV_ENCODING)
    for batch in iterate_record_batches(store, record_filter):
        yield encode_csv(row for record in batch for row in _build_record_rows(record, history))


def stream_parts_csv(history: History, history_filter: HistoryFilter) -> Iterator[bytes]:
    """Yields a CSV file with a row for each history entry."""
    yield encode_csv([_PART_COLUMNS], CSV_ENCODING)
    while entries := history.find_entries(history_filter, _BATCH_SIZE):
        yield encode_csv(map(_build_part_row, entries))
        history_filter = history_filter.model_copy(update={"before": entries[-1]["id"]})


def iterate_record_batches(store: RecordStore, record_filter: RecordFilter) -> Iterator[list[Record]]:
    while batch := store.find_records(record_filter, _BATCH_SIZE):
        yield batch
        record_filter = record_filter.model_copy(update={"before": batch[-1]["id"]})


def _build_part_row(entry: dict[str, Any]) -> list[Any]:
    records = entry["frames"]
    list_cells = (
        [*(record["error"] for record in records), entry["error"]],
        [record["view"] for record in records],
        [reason["rule"] for record in records for reason in record["reasons"]],
        [defect["label"] for record in records for defect in record["defects"]],
        [str(record["id"]) for record in records],
        [f"{record['id']}: {record['review']['verdict']}" for record in records if record["review"]],
    )
    joined_cells = ["; ".join(dict.fromkeys(filter(None, values))) for values in list_cells]
    return [entry["id"], entry["time"], entry["name"], entry["verdict"], *joined_cells]


def _build_record_rows(record: Record, history: History) -> Iterator[list[Any]]:
    review = record["review"] or {}
    reasons = "; ".join(": ".join(filter(None, (reason["rule"], reason["text"]))) for reason in record["reasons"])
    frame_fields = record | {"reasons": reasons} | {f"review_{key}": review.get(key) for key in _REVIEW_KEYS}
    if record["part"] and (outcome := history.get_record_outcome(record["id"])):
        frame_fields |= {"part_verdict": outcome["verdict"], "part_error": outcome["error"]}
    for index, defect in enumerate(record["defects"]):
        dismissed = index in review["dismissed"] if review else None
        yield build_defect_row(_COLUMNS, frame_fields, defect | {"dismissed": dismissed})
    if not record["defects"]:
        yield [frame_fields.get(column) for column in _COLUMNS]


def encode_csv(rows: Iterable[Iterable[Any]], encoding: str = "utf-8") -> bytes:
    text = io.StringIO()
    write_csv_rows(text, rows)
    return text.getvalue().encode(encoding, errors="replace")
