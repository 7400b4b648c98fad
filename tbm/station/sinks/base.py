"""The interface between the service and the consumers of its verdicts."""

from dataclasses import dataclass

from tbm.station.part_context import ProductVersion
from tbm.station.schemas import PartVerdict, Record
from tbm.structures.result import Result


@dataclass(frozen=True)
class RecordedFrame:
    """A frame whose record is durable.

    Attributes:
        record: The stored record, as the HTTP API returns it.
        result: The result that `record` was built from.
        trigger_id: `Frame.trigger_id`.
        timestamp: `Frame.timestamp`, on the monotonic clock.
        is_decoded: False if the frame could not be acquired or decoded.
        version: The product version that judged it.
    """

    record: Record
    result: Result
    trigger_id: int | None
    timestamp: float
    is_decoded: bool
    version: ProductVersion


class VerdictSink:
    """Receives each verdict after its record is durable. Override the methods that the sink needs.

    The `publish_*` calls are serialized, in commit order, and delay the next record: put any I/O on a separate
    thread. An exception is logged and fails the health check until the same method succeeds; other sinks still run.
    Nothing is replayed after a restart, so a sink that must miss no verdict catches up from the store.
    """

    def start(self) -> None:
        """Called before any source starts."""

    def stop(self) -> None:
        """Called after the last verdict."""

    def publish_frame(self, frame: RecordedFrame) -> None:
        """Receives a frame's verdict. An OK frame does not imply an OK part."""

    def publish_part(self, part: PartVerdict) -> None:
        """Receives a pass that completed or timed out. See `PartTracker.pop_finished_parts`."""

    def get_problems(self) -> list[str]:
        """Returns the reasons why verdicts are not delivered. Any entry fails the health check."""
        return []
