"""Groups frames into passes of a part, and emits the passes that completed or timed out."""

import json
import math
import sqlite3
import threading
import time
from collections import Counter
from contextlib import suppress
from typing import Any

from tbm.recipe import judge_frames
from tbm.station.part_context import PartContext
from tbm.station.schemas import PartVerdict, format_timestamp
from tbm.station.storage.database import Database, StoreError
from tbm.structures.result import Verdict

_MARK_TIMED_OUT = "UPDATE parts SET deadline = time WHERE missing != '[]' AND deadline != time"


class PartTracker:
    """A pass starts with a part's first frame, and accepts frames for `timeout` seconds on the monotonic clock.

    With one frame per view it also ends once all views are in, so that a reused part id needs every view again.
    A new pass inherits the part's frames of the last `timeout` seconds that were not OK: no frame clears another.
    A trigger has a pass of its own, with the trigger's deadline, which neither inherits frames nor accepts others.

    The stored verdict is the one that holds if nothing more comes, so a part also times out while the station is down
    or its disk is full. The stored deadline is wall-clock time and is read only at start-up. It is set to the start
    time once the pass has timed out, so that no clock change reopens it.
    """

    def __init__(self, database: Database, timeout: float, one_frame_per_view: bool) -> None:
        """`one_frame_per_view` applies to the passes that were open at shutdown."""
        self._database = database
        self._timeout = timeout
        self._triggers: dict[int, PartContext] = {}
        self._lock = threading.Lock()
        self._hold_counts: Counter[str] = Counter()
        self._unrecorded_frames: set[tuple[str, str | None, Verdict, PartContext]] = set()
        now = time.time()
        is_open = "time <= ?1 AND ?1 < deadline"
        with suppress(StoreError), database.begin_transaction():
            database.execute_sql(f"{_MARK_TIMED_OUT} AND NOT ({is_open})", (now,))
        open_passes = database.execute_sql(f"SELECT id, deadline, missing FROM parts WHERE {is_open}", (now,))
        self._deadlines = {row["id"]: time.monotonic() + row["deadline"] - now for row in open_passes}
        # By pass id, the monotonic time from which `pop_finished_parts` returns the pass.
        self._finish_times = {
            row["id"]: self._deadlines[row["id"]]
            for row in open_passes
            if not one_frame_per_view or json.loads(row["missing"])
        }

    def hold_part(self, part: str | None) -> None:
        """Reports `part` as PENDING instead of OK until `release_part`, while a frame of it has no record yet."""
        if part:
            with self._lock:
                self._hold_counts[part] += 1

    def release_part(self, part: str | None) -> None:
        if part:
            with self._lock:
                self._hold_counts[part] -= 1
                if not self._hold_counts[part]:
                    del self._hold_counts[part]

    def add_unrecorded_frame(self, part: str | None, view: str | None, verdict: Verdict, context: PartContext) -> None:
        """Counts a frame against `part` although its record could not be written, since it may not be sent again."""
        with self._database.lock_writer():
            if part and verdict is not Verdict.OK and (part, view, verdict, context) not in self._unrecorded_frames:
                self._unrecorded_frames.add((part, view, verdict, context))
                self.hold_part(part)
            self.flush_changes()

    def add_frame(
        self,
        part: str,
        view: str | None,
        verdict: Verdict,
        record_id: int | None,
        now: float,
        context: PartContext,
    ) -> None:
        """Adds a frame that was recorded at wall-clock time `now`. Must run in the transaction of its record.

        A frame whose `record_id` is None leaves its view missing, as does one that is too late for its trigger.
        """
        row = (
            self._open_trigger_pass(part, context, now)
            if context.is_triggered
            else self._open_pass(part, context, record_id, now)
        )
        pass_id = row["id"]
        missing = json.loads(row["missing"])
        unrecorded_frame = {"id": None, "view": view, "verdict": verdict}
        frames = [frame for frame in json.loads(row["frames"]) if frame != unrecorded_frame]
        trigger_field = {"trigger_id": context.trigger_id} if context.is_triggered else {}
        frames.append(unrecorded_frame | {"id": record_id} | trigger_field)
        view_key = context.get_view_key(view)
        if record_id is not None and view_key in missing and (context.is_open or not context.is_triggered):
            missing.remove(view_key)
        # The frames are passed without their views, since an inherited or unrecorded frame does not fill one.
        part_verdict, _ = judge_frames(
            missing, [(None, f"record {frame['id']}", Verdict(frame["verdict"])) for frame in frames]
        )
        self._database.execute_sql(
            "UPDATE parts SET verdict = ?, frames = ?, missing = ? WHERE id = ?",
            (part_verdict.value, json.dumps(frames), json.dumps(missing), pass_id),
        )
        if not context.is_finished:
            is_complete = context.ends_when_complete and not missing
            self._finish_times[pass_id] = -math.inf if is_complete else self._deadlines.get(pass_id, -math.inf)

    def end_trigger(self, context: PartContext) -> None:
        """Times out the pass of a trigger that was cancelled or reached its deadline, even if no frame arrived."""
        with suppress(StoreError), self._database.lock_writer():
            if context.is_finished or not context.part:
                return
            with self._database.begin_transaction(clears_error=False):
                pass_id = self._open_trigger_pass(context.part, context, time.time())["id"]
            with self._lock:
                self._deadlines[pass_id] = -math.inf
            self._finish_times[pass_id] = -math.inf

    def pop_finished_parts(self) -> list[PartVerdict]:
        """Returns the committed passes that completed or timed out since the previous call, oldest first.

        A pass that timed out is an ERROR with `missing` views. Without one frame per view, a pass completes at its
        deadline. No verdict is PENDING. A pass is returned again if an unrecorded frame joins it afterwards.
        A trigger's pass is returned once, with its `trigger_id` unless a later trigger has reused that id.
        """
        with self._database.lock_writer():
            now = time.monotonic()
            self.flush_changes()
            with self._lock:
                held_parts = set(self._hold_counts)
            due_ids = sorted(pass_id for pass_id, finish_time in self._finish_times.items() if finish_time <= now)
            # A pass whose transaction was rolled back has no row.
            rows = [row for pass_id in due_ids for row in self._database.select_newest("parts", {"id = ?": pass_id}, 1)]
            parts = [self._build_verdict(row, now, held_parts) for row in rows]
            finished_parts = [part for part in parts if part.verdict != "PENDING"]
            for part in finished_parts:
                # After a restart, or once the id is reused, the id would name another trigger.
                context = self._triggers.get(part.id)
                part.trigger_id = context.trigger_id if context and not context.is_superseded else None
                if context:
                    context.is_finished = True
            for pass_id in set(due_ids) - {part.id for part in parts if part.verdict == "PENDING"}:
                del self._finish_times[pass_id]
                self._triggers.pop(pass_id, None)
            return finished_parts

    def flush_changes(self) -> None:
        """Stores the timeouts and the unrecorded frames. If the write fails, they stay in memory for the next call."""
        with suppress(StoreError), self._database.lock_writer():
            now = time.monotonic()
            expired_ids = [pass_id for pass_id, deadline in self._deadlines.items() if deadline <= now]
            if not (expired_ids or self._unrecorded_frames):
                return
            with self._database.begin_transaction(clears_error=False):
                for pass_id in expired_ids:
                    self._database.execute_sql(f"{_MARK_TIMED_OUT} AND id = ?", (pass_id,))
                for part, view, verdict, context in self._unrecorded_frames:
                    self.add_frame(part, view, verdict, None, time.time(), context)
            with self._lock:
                for pass_id in expired_ids:
                    del self._deadlines[pass_id]
            while self._unrecorded_frames:
                self.release_part(self._unrecorded_frames.pop()[0])

    def find_parts(self, limit: int, part: str | None = None, before: int | None = None) -> list[PartVerdict]:
        """Returns up to `limit` passes of `part` (default: all parts) with an id below `before`, newest first."""
        # The time and the holds are taken before the rows, and flush_changes() waits for a running transaction. A
        # frame that is being recorded can then neither follow a reported timeout nor be missed by a reported OK.
        now = time.monotonic()
        self.flush_changes()
        with self._lock:
            held_parts = set(self._hold_counts)
        rows = self._database.select_newest("parts", {"part = ?": part, "id < ?": before}, limit)
        return [self._build_verdict(row, now, held_parts) for row in rows]

    def _is_open(self, pass_id: int, now: float) -> bool:
        return now < self._deadlines.get(pass_id, now)

    def _open_pass(self, part: str, context: PartContext, record_id: int | None, now: float) -> sqlite3.Row:
        """Returns the part's latest pass if it accepts an untriggered frame, and otherwise a new one."""
        latest = next(iter(self._database.select_newest("parts", {"part = ?": part}, 1)), None)
        if latest and self._is_open(latest["id"], time.monotonic()) and not self._has_trigger(latest):
            is_complete = context.ends_when_complete and not json.loads(latest["missing"])
            if record_id is None or not is_complete:
                return latest
        frames = self._find_recent_failures(latest, now) if latest else []
        return self._insert_pass(part, context, now, time.monotonic() + self._timeout, frames)

    def _open_trigger_pass(self, part: str, context: PartContext, now: float) -> sqlite3.Row:
        sql = "SELECT * FROM parts WHERE id = ? AND time = ?"
        if context.pass_key and (rows := self._database.execute_sql(sql, context.pass_key)):
            return rows[0]
        row = self._insert_pass(part, context, now, context.deadline, [])
        context.pass_key = (row["id"], now)
        self._triggers[row["id"]] = context
        return row

    def _insert_pass(
        self, part: str, context: PartContext, now: float, deadline: float, frames: list[dict[str, Any]]
    ) -> sqlite3.Row:
        """`now` is wall-clock time, and `deadline` is on the monotonic clock."""
        stored_deadline = now + max(deadline - time.monotonic(), 0)
        values = (part, now, stored_deadline, json.dumps(frames), json.dumps(context.required_views))
        [row] = self._database.execute_sql(
            "INSERT INTO parts VALUES (NULL, ?, ?, ?, 'ERROR', ?, ?) RETURNING *", values
        )
        self._triggers.pop(row["id"], None)  # The id of a rolled-back pass is reused.
        with self._lock:
            self._deadlines[row["id"]] = deadline
        return row

    def _has_trigger(self, row: sqlite3.Row) -> bool:
        return any("trigger_id" in frame for frame in json.loads(row["frames"]))

    def _find_recent_failures(self, row: sqlite3.Row, now: float) -> list[dict[str, Any]]:
        """The frames of the pass `row` that were not OK and are less than `timeout` seconds old."""

        def get_time(frame: dict[str, Any]) -> float:
            return self._database.query_scalar("SELECT time FROM records WHERE id = ?", (frame["id"],)) or row["time"]

        failures = [frame for frame in json.loads(row["frames"]) if frame["verdict"] != Verdict.OK]
        recent_failures = [frame for frame in failures if now - get_time(frame) < self._timeout]
        return [{key: value for key, value in frame.items() if key != "trigger_id"} for frame in recent_failures]

    def _build_verdict(self, row: sqlite3.Row, now: float, held_parts: set[str]) -> PartVerdict:
        missing = json.loads(row["missing"])
        verdict = row["verdict"]
        error = None
        context = self._triggers.get(row["id"])
        if missing and self._is_open(row["id"], now):
            verdict = "PENDING"
        elif missing:
            error = f"no frame arrived in time for: {', '.join(missing)}"
        elif verdict == Verdict.OK and context and context.unrecorded_count:
            verdict = "PENDING"
        elif verdict == Verdict.OK and row["part"] in held_parts:
            latest_id = self._database.query_scalar("SELECT max(id) FROM parts WHERE part = ?", (row["part"],))
            verdict = "PENDING" if row["id"] == latest_id else verdict
        frames = json.loads(row["frames"])
        trigger_id = next((frame["trigger_id"] for frame in frames if "trigger_id" in frame), None)
        if context:
            trigger_id = context.trigger_id
        return PartVerdict(
            id=row["id"],
            part=row["part"],
            time=format_timestamp(row["time"]),
            verdict=verdict,
            error=error,
            missing=missing,
            frames=frames,
            trigger_id=trigger_id,
        )
