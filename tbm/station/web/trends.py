"""Yield, Pareto, defect map and overrule counts for a period, all counted in parts."""

import math
from collections import Counter
from datetime import datetime, timedelta
from typing import Any

from tbm.station.settings import StationSettings
from tbm.station.storage.history import History
from tbm.station.storage.history_schema import MAP_GRID_SIZE

MAX_PERIOD = timedelta(days=366)
MAX_HOUR_COUNT = 7 * 24
"""`hours` covers only the end of a longer period."""


def compute_trends(history: History, settings: StationSettings, since: datetime, until: datetime) -> dict[str, Any]:
    """`since` and `until` are aware local times. The first hour and shift start at `since`."""
    shifts = _count_intervals(history, _list_shift_starts(settings, since, until), until)
    total: Counter[str] = Counter()
    for shift in shifts:
        total.update(shift["counts"])
    maps: dict[str, list[list[int]]] = {}
    for cell, count in history.count_tags("cell", since, until).items():
        x, y, view = cell.split(" ", 2)
        maps.setdefault(view, []).append([int(x), int(y), count])
    return {
        "counts": total,
        "hours": _count_intervals(history, _list_hour_starts(since, until), until),
        "shifts": shifts,
        "rules": list(history.count_tags("rule", since, until).items()),
        "classes": list(history.count_tags("cause", since, until).items()),
        "decisions": history.count_tags("review", since, until),
        "maps": [
            {"view": view, "grid_size": MAP_GRID_SIZE, "frame": history.find_recent_frame(view), "cells": cells}
            for view, cells in sorted(maps.items())
        ],
    }


def _list_hour_starts(since: datetime, until: datetime) -> list[datetime]:
    last_start = (until - timedelta(microseconds=1)).replace(minute=0, second=0, microsecond=0)
    hour_count = min(MAX_HOUR_COUNT, math.ceil((last_start - since) / timedelta(hours=1)) + 1)
    return [max(since, last_start - timedelta(hours=index)).astimezone() for index in reversed(range(hour_count))]


def _list_shift_starts(settings: StationSettings, since: datetime, until: datetime) -> list[datetime]:
    starts = set()
    local_time = until.replace(tzinfo=None)
    while since not in starts:
        local_time = settings.get_shift_start(local_time - timedelta(microseconds=1))
        starts.add(max(since, local_time.astimezone()))
    return sorted(starts)


def _count_intervals(history: History, starts: list[datetime], until: datetime) -> list[dict[str, Any]]:
    counts = history.count_verdicts([boundary.timestamp() for boundary in (*starts, until)])
    return [{"start": start.isoformat(), "counts": count} for start, count in zip(starts, counts, strict=True)]
