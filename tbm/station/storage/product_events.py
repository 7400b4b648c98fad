"""The audit log of product changes, the disagreements of shadow models, and the drift baselines."""

import json
import time
from typing import Any, Literal

from tbm.station.schemas import format_timestamp
from tbm.station.storage.database import Database

EventType = Literal["start", "switch", "rollback", "shadow_start", "shadow_stop", "failure", "baseline_reset"]


class ProductLog:
    """Every write may raise StoreError."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add_event(self, event: EventType, product_number: int, details: dict[str, Any]) -> None:
        with self._database.begin_transaction(clears_error=False):
            values = (time.time(), event, product_number, json.dumps(details))
            self._database.execute_sql("INSERT INTO product_events VALUES (NULL, ?, ?, ?, ?)", values)

    def find_events(self, limit: int, before: int | None = None) -> list[dict[str, Any]]:
        """Returns up to `limit` events with an id below `before`, newest first."""
        return [
            {"id": row["id"], "time": format_timestamp(row["time"]), "event": row["event"], "product": row["product"]}
            | json.loads(row["details"])
            for row in self._database.select_newest("product_events", {"id < ?": before}, limit)
        ]

    def get_last_active_number(self) -> int | None:
        return self._database.query_scalar(
            "SELECT product FROM product_events WHERE event IN ('start', 'switch', 'rollback') ORDER BY id DESC LIMIT 1"
        )

    def add_disagreement(self, record_id: int, details: dict[str, Any]) -> None:
        with self._database.begin_transaction(clears_error=False):
            self._database.execute_sql("REPLACE INTO disagreements VALUES (?, ?)", (record_id, json.dumps(details)))

    def find_disagreements(self, limit: int, before: int | None = None) -> list[dict[str, Any]]:
        """Returns up to `limit` disagreements with a record id below `before`, newest first."""
        rows = self._database.select_newest("disagreements", {"id < ?": before}, limit)
        return [{"id": row["id"]} | json.loads(row["details"]) for row in rows]

    def get_baseline(self, key: str) -> dict[str, float] | None:
        return json.loads(self._database.query_scalar("SELECT baseline FROM baselines WHERE key = ?", (key,)) or "null")

    def set_baseline(self, key: str, baseline: dict[str, float]) -> None:
        with self._database.begin_transaction(clears_error=False):
            self._database.execute_sql("REPLACE INTO baselines VALUES (?, ?)", (key, json.dumps(baseline)))

    def delete_baselines(self, keys: list[str], product_number: int) -> None:
        self.add_event("baseline_reset", product_number, {})
        with self._database.begin_transaction(clears_error=False):
            for key in keys:
                self._database.execute_sql("DELETE FROM baselines WHERE key = ?", (key,))
