"""The state that the live page polls."""

import time
from datetime import datetime
from typing import Any

from tbm.station.schemas import MAX_ID, RecordFilter
from tbm.station.service import StationService
from tbm.station.storage.history import History
from tbm.structures.result import VERDICTS_BY_SEVERITY, Verdict

ERROR_LIST_SECONDS = 24 * 3600
MAX_LISTED_ERRORS = 10
MAX_LISTED_CAUSES = 6


def build_status(service: StationService) -> dict[str, Any]:
    store = service.store
    history = History(store.database)
    # Read before the latest record, so that a frame that is recorded in between is covered by one of the two.
    backlog = service.backlog
    is_inspecting = backlog > 0 or service.has_unrecorded_frames()
    now = time.time()
    shift_start = service.settings.get_shift_start(datetime.now()).astimezone()
    latest = next(iter(store.find_records(RecordFilter(), 1)), None)
    part = next(iter(service.part_tracker.find_parts(1, latest["part"])), None) if latest and latest["part"] else None
    frames = part.frames if part else [latest] if latest else []
    failed_frames = [frame for frame in frames if frame["verdict"] != Verdict.OK and frame["id"]]
    failed_frames.sort(key=lambda frame: VERDICTS_BY_SEVERITY.index(frame["verdict"]))
    return {
        "latest": latest,
        "latest_part": part,
        "latest_age_seconds": latest and now - datetime.fromisoformat(latest["time"]).timestamp(),
        "latest_causes": [store.get_record(frame["id"]) for frame in failed_frames[:MAX_LISTED_CAUSES]],
        "is_inspecting": is_inspecting,
        "errors": history.find_latest_errors(now - ERROR_LIST_SECONDS, MAX_LISTED_ERRORS),
        "shift_start": shift_start.isoformat(),
        "counts": store.count_verdicts(shift_start.timestamp()),
        "part_counts": history.count_verdicts([shift_start.timestamp(), MAX_ID])[0],
        "awaiting": store.count_awaiting_review(),
        "reviewed": store.count_reviewed(),
        "backlog": backlog,
        "kept_bytes": store.archive.total_bytes + store.samples.total_bytes,
        "kept_limit": store.archive.max_bytes,
        "problems": service.get_problems(),
    }
