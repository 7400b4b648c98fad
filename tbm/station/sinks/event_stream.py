"""Broadcasts verdicts to asyncio subscribers, such as the page's server-sent events."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Any

from tbm.station.schemas import PartVerdict
from tbm.station.sinks.base import RecordedFrame, VerdictSink

MAX_QUEUED_EVENTS = 256
"""A subscriber that falls further behind is disconnected, which bounds its memory."""

type Event = tuple[str, dict[str, Any]]


class EventStreamSink(VerdictSink):
    def __init__(self) -> None:
        self._subscribers: dict[asyncio.Queue[Event], asyncio.AbstractEventLoop] = {}

    def publish_frame(self, frame: RecordedFrame) -> None:
        self._broadcast_event(("frame", {key: frame.record[key] for key in ("id", "time", "part", "view", "verdict")}))

    def publish_part(self, part: PartVerdict) -> None:
        self._broadcast_event(("part", part.model_dump()))

    def stop(self) -> None:
        """Ends every subscription."""
        for queue, loop in self._subscribers.copy().items():
            loop.call_soon_threadsafe(queue.shutdown)

    async def stream_events(self) -> AsyncGenerator[Event]:
        """Yields the name and data of each event, starting with `ready` once the subscription is active."""
        queue: asyncio.Queue[Event] = asyncio.Queue(MAX_QUEUED_EVENTS)
        self._subscribers[queue] = asyncio.get_running_loop()
        try:
            yield "ready", {}
            while True:
                yield await queue.get()
        except asyncio.QueueShutDown:
            return
        finally:
            del self._subscribers[queue]

    def _broadcast_event(self, event: Event) -> None:
        for queue, loop in self._subscribers.copy().items():
            loop.call_soon_threadsafe(_enqueue_event, queue, event)


def _enqueue_event(queue: asyncio.Queue[Event], event: Event) -> None:
    try:
        queue.put_nowait(event)
    except asyncio.QueueFull, asyncio.QueueShutDown:
        queue.shutdown()
