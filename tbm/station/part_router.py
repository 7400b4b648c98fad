"""Assigns each arriving frame to a trigger, a part and a product version."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from tbm.station.part_context import PartContext, ProductVersion
from tbm.station.sources.base import Frame


class PartRouter:
    """Thread-safe. A part keeps the version that was active at its trigger or first frame, for `timeout` seconds."""

    def __init__(self, get_active_version: Callable[[], ProductVersion], timeout: float) -> None:
        self._get_active_version = get_active_version
        self._timeout = timeout
        self._lock = threading.RLock()
        self._expected: PartContext | None = None
        self._incomplete: PartContext | None = None
        self._triggers: WeakValueDictionary[int, PartContext] = WeakValueDictionary()
        self._open_triggers: list[PartContext] = []
        self._open_parts: dict[str | None, PartContext] = {}
        self._unrecorded_files: dict[Path, PartContext] = {}

    def expect_part(self, trigger_id: int, part: str) -> None:
        with self._lock:
            if self._expected and self._expected.awaited_views:
                self._expected.cancel()
                self._incomplete = self._expected
            self._expected = self._create_trigger(trigger_id, part)

    def cancel_part(self, trigger_id: int) -> None:
        with self._lock:
            if context := self._triggers.get(trigger_id):
                context.cancel()

    def open_trigger(self, trigger_id: int, part: str | None) -> PartContext:
        """Returns the context of this trigger and part if it still awaits frames, and otherwise a new one."""
        with self._lock:
            context = self._triggers.get(trigger_id)
            if context and context.awaited_views and context.is_open and part in (None, context.part):
                return context
            return self._create_trigger(trigger_id, part)

    def assign_frame(self, frame: Frame) -> Frame:
        """Returns `frame` with its `context`, `trigger_id`, `part` and `view`. Call `release_frame` once recorded."""
        with self._lock:
            path = frame.watched_file and frame.watched_file.path
            # A watched file is inspected again while it is incomplete or cannot be recorded.
            context = self._unrecorded_files.get(path) if path else None
            if context is None:
                context = frame.context or self._select_context(frame)
                context.unrecorded_count += 1
            if path:
                self._unrecorded_files[path] = context
            named_part, named_view = context.version.line.parse_file_name(frame.name)
            view = frame.view or named_view
            context.awaited_views.discard(context.get_view_key(view))
            part = context.part or frame.part or named_part
            return replace(frame, context=context, trigger_id=context.trigger_id, part=part, view=view)

    def release_frame(self, frame: Frame) -> None:
        with self._lock:
            if frame.context:
                frame.context.unrecorded_count -= 1
            if frame.watched_file:
                self._unrecorded_files.pop(frame.watched_file.path, None)

    def pop_ended_triggers(self) -> list[PartContext]:
        """Returns the triggers that were cancelled or reached their deadline since the previous call."""
        with self._lock:
            while self._open_parts and not (oldest := next(iter(self._open_parts.values()))).is_open:
                del self._open_parts[oldest.part]
            ended = [context for context in self._open_triggers if not context.is_open]
            self._open_triggers = [
                context for context in self._open_triggers if not context.is_finished and context not in ended
            ]
            return ended

    def _create_trigger(self, trigger_id: int, part: str | None) -> PartContext:
        if previous := self._triggers.get(trigger_id):
            previous.is_superseded = True
        context = PartContext(self._get_active_version(), part, time.monotonic(), self._timeout, trigger_id)
        self._triggers[trigger_id] = context
        self._open_triggers.append(context)
        return context

    def _select_context(self, frame: Frame) -> PartContext:
        active_version = self._get_active_version()
        if frame.trigger_id is not None:
            return self.open_trigger(frame.trigger_id, _get_part(frame, active_version))
        expected = self._expected
        if expected and expected.awaited_views and expected.is_open and frame.timestamp >= expected.start_time:
            # A late frame that names the previous trigger's part must not fill a view of this one.
            incomplete = self._incomplete
            if incomplete and expected.part != incomplete.part == _get_part(frame, incomplete.version):
                return incomplete
            return expected
        for version in dict.fromkeys(context.version for context in self._open_parts.values()):
            context = self._open_parts.get(_get_part(frame, version))
            if context and context.version is version and context.accepts_frames:
                return context
        context = PartContext(active_version, _get_part(frame, active_version), time.monotonic(), self._timeout)
        if context.part:
            self._open_parts.pop(context.part, None)  # The dictionary stays sorted by deadline.
            self._open_parts[context.part] = context
        return context


def _get_part(frame: Frame, version: ProductVersion) -> str | None:
    return frame.part or version.line.parse_file_name(frame.name)[0]
