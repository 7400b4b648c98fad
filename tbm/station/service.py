"""The station's core: inspects the frames of its sources, records them, and publishes the verdicts to its sinks."""

import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from tbm.errors import FrameError
from tbm.imaging.io import decode_frame
from tbm.line import Line
from tbm.station.frame_files import compute_sha256, encode_if_kept, hash_frame
from tbm.station.part_context import PartContext
from tbm.station.part_router import PartRouter
from tbm.station.part_tracker import PartTracker
from tbm.station.products import ProductConfig, ProductManager
from tbm.station.settings import StationSettings
from tbm.station.sinks.base import RecordedFrame, VerdictSink
from tbm.station.sinks.drift import DriftMonitor
from tbm.station.sources.base import Frame, FrameSource
from tbm.station.storage.database import StoreError
from tbm.station.storage.frozen_camera import compute_pixel_checksum, detect_frozen_camera
from tbm.station.storage.records import RecordStore, parse_record_row
from tbm.structures.defects import Defects
from tbm.structures.result import Result, Verdict

WORKER_COUNT = 2
"""One inference uses every core. A second worker decodes or records meanwhile; more would only take memory."""
PART_POLL_SECONDS = 0.05
"""The interval at which finished parts are published. A frame from `submit_frame` also triggers it at once."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inspection:
    """A frame's result before it is recorded. It must not be published."""

    frame: Frame
    context: PartContext
    result: Result
    is_decoded: bool = False
    pixel_checksum: str | None = None
    pixels: np.ndarray | None = None


class StationService:
    """Thread-safe. Add sources and sinks, then enter the context to run them. Leaving it closes the store.

    >>> service = StationService(line, Path("store"), StationSettings())
    >>> service.add_sink(sink)
    >>> with service:
    ...     record = service.submit_frame(Frame("a.png", data, part="A17")).result().record
    """

    def __init__(
        self,
        line: Line | None,
        store_directory: Path,
        settings: StationSettings,
        products: Sequence[ProductConfig] = (),
    ) -> None:
        """Takes either a loaded `line` or `products`, of which it loads the one that was active last, or the first."""
        self.settings = settings
        self.store = RecordStore(store_directory, round(settings.keep_gb * 1e9))
        with ExitStack() as stack:
            stack.callback(self.store.close)
            self.products = ProductManager(self.store.database, products, line)
            stack.pop_all()
        self.part_tracker = PartTracker(
            self.store.database, settings.part_timeout, self.products.active_version.has_one_frame_per_view
        )
        self._router = PartRouter(lambda: self.products.active_version, settings.part_timeout)
        self._sources: list[FrameSource] = []
        self.drift = DriftMonitor(self.products)
        self._sinks: list[VerdictSink] = [self.drift]
        self._callback_errors: dict[Callable[..., None], str] = {}
        self._inspection_executor = ThreadPoolExecutor(WORKER_COUNT)
        self._hash_executor = ThreadPoolExecutor(WORKER_COUNT)
        self._submit_lock = threading.Lock()
        self._publish_lock = threading.Lock()
        self._latest_futures: dict[str | None, Future[RecordedFrame]] = {}
        self._parts_changed = threading.Event()
        self._is_stopping = False
        self._part_thread = threading.Thread(target=self._run_part_loop, daemon=True)

    @property
    def line(self) -> Line:
        """The active product's inspectors. A part that started before a switch finishes with the previous ones."""
        return self.products.active_version.line

    def add_source(self, source: FrameSource) -> None:
        source.attach_service(self)
        self._sources.append(source)

    def add_sink(self, sink: VerdictSink) -> None:
        self._sinks.append(sink)

    def __enter__(self) -> Self:
        # Shutdown runs in reverse: sources, queued frames, finished parts, sinks, store.
        with ExitStack() as stack:
            stack.callback(self.store.close)
            stack.callback(self.products.close)
            for sink in self._sinks:
                sink.start()
                stack.callback(sink.stop)
            self._part_thread.start()
            stack.callback(self._stop_part_loop)
            stack.enter_context(self._hash_executor)
            stack.enter_context(self._inspection_executor)
            for source in self._sources:
                source.start()
                stack.callback(source.stop)
            self._exit_stack = stack.pop_all()
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._exit_stack.close()

    @property
    def backlog(self) -> int:
        """The number of frames that wait in the sources."""
        return sum(source.backlog for source in self._sources)

    def has_unrecorded_frames(self) -> bool:
        """Returns whether a frame from `submit_frame` is queued or being inspected."""
        return not all(future.done() for future in self._latest_futures.copy().values())

    def get_problems(self) -> list[str]:
        """Returns the distinct failures of the store, the sources and the sinks. Empty while healthy."""
        messages = [self.store.database.error_message, *self._callback_errors.copy().values()]
        messages += [message for source in self._sources for message in source.get_problems()]
        messages += [message for sink in self._sinks for message in sink.get_problems()]
        return list(dict.fromkeys(filter(None, messages)))

    def expect_part(self, trigger_id: int, part: str) -> None:
        """Assigns the next frames without a trigger id to this trigger and `part`, until each view has one.

        Without views that is one frame. The deadline is `part_timeout`. An earlier trigger that still awaits frames is
        cancelled. Call this before the cameras are triggered. It does not block.
        """
        self._router.expect_part(trigger_id, part)

    def cancel_part(self, trigger_id: int) -> None:
        """Ends the trigger as at its deadline: an incomplete pass becomes ERROR. Late frames are still recorded."""
        self._router.cancel_part(trigger_id)
        self._parts_changed.set()

    def open_trigger(self, trigger_id: int, part: str) -> PartContext:
        """Returns the `Frame.context` for the frames of this trigger, however late they arrive."""
        return self._router.open_trigger(trigger_id, part)

    def submit_frame(self, frame: Frame) -> Future[RecordedFrame]:
        """Queues `frame` for inspection and recording. Its part is held meanwhile. The future may raise StoreError."""
        # Hashing a full frame takes milliseconds, so it runs in parallel with the inspection.
        sha256_future = self._hash_executor.submit(hash_frame, frame)
        frame = self._router.assign_frame(frame)
        order_key = frame.view if frame.context and frame.view in frame.context.version.line.views else None

        def process_frame(previous_future: Future[RecordedFrame] | None) -> RecordedFrame:
            inspection = self._inspect_assigned_frame(frame)
            # A view's frames are recorded in order of arrival, so that of two equal ones the later is the repeat.
            if previous_future:
                wait([previous_future])
            return self.record_inspection(inspection, sha256_future.result())

        def release_part(_: Future[RecordedFrame]) -> None:
            self.part_tracker.release_part(frame.part)
            self._parts_changed.set()

        with self._submit_lock:
            self.part_tracker.hold_part(frame.part)
            future = self._inspection_executor.submit(process_frame, self._latest_futures.get(order_key))
            future.add_done_callback(release_part)
            self._latest_futures[order_key] = future
        return future

    def inspect_frame(self, frame: Frame) -> Inspection:
        """Decodes and inspects `frame` on the calling thread. Any failure becomes an ERROR result."""
        return self._inspect_assigned_frame(self._router.assign_frame(frame))

    def _inspect_assigned_frame(self, frame: Frame) -> Inspection:
        assert frame.context
        context = frame.context
        line = context.version.line
        pixels = None
        is_decoded = True
        pixel_checksum = None
        try:
            if frame.error:
                raise frame.error
            pixels = decode_frame(frame.data) if frame.pixels is None else frame.pixels
            checksum_future = self._hash_executor.submit(compute_pixel_checksum, pixels)
            result = line.inspect(pixels, name=frame.name, part=frame.part, view=frame.view)
            pixel_checksum = checksum_future.result()
        except FrameError as error:
            is_decoded = False
            result = line.create_error_result(frame.name, error, frame.part, frame.view)
        except Exception as error:
            # One frame's exception, such as a MemoryError, is recorded and must not stop the station.
            logger.exception("%s: inspection failed", frame.name)
            cause = FrameError(f"inspection failed: {type(error).__name__}: {error}")
            result = line.create_error_result(frame.name, cause, frame.part, frame.view)
        # Encoding here keeps it out of the transaction, which every other verdict waits for.
        return Inspection(encode_if_kept(frame, result), context, result, is_decoded, pixel_checksum, pixels)

    def record_inspection(self, inspection: Inspection, sha256: str) -> RecordedFrame:
        """Commits `inspection`, whose file has the hash `sha256`, then publishes it. Raises StoreError otherwise."""
        with self._publish_lock:
            recorded_frame = self._commit_inspection(inspection, sha256)
            self._router.release_frame(inspection.frame)
            for sink in self._sinks:
                self._run_callback(sink.publish_frame, recorded_frame)
        self._parts_changed.set()
        if inspection.pixels is not None:
            self.products.submit_to_shadow(
                inspection.context.version, inspection.pixels, inspection.result, recorded_frame.record["id"]
            )
        return recorded_frame

    def _commit_inspection(self, inspection: Inspection, sha256: str) -> RecordedFrame:
        """Writes the record, the archived file, the part's pass and the watched file's stamp in one transaction."""
        frame = inspection.frame
        context = inspection.context
        result = inspection.result
        checksum = inspection.pixel_checksum
        database = self.store.database
        extra_fields: dict[str, Any] = {"model_id": context.version.line.get_model_id(result.view)}
        if context.version.number:
            extra_fields["product"] = context.version.number
        if frame.trigger_id is not None:
            extra_fields["trigger_id"] = frame.trigger_id
        with database.lock_writer():
            self.part_tracker.flush_changes()
            try:
                with database.begin_transaction():
                    if checksum and (cause := detect_frozen_camera(database, result, checksum)):
                        result = _convert_to_error(result, cause)
                        frame = encode_if_kept(frame, result)
                    if frame.pixels is not None and frame.data:
                        sha256 = compute_sha256(frame.data)
                    row = self.store.insert_record(result, frame.data, {"sha256": sha256} | extra_fields)
                    if result.part:
                        self.part_tracker.add_frame(
                            result.part, result.view, result.verdict, row["id"], row["time"], context
                        )
                    if frame.watched_file:
                        self.store.write_watched_file(frame.watched_file)
            except StoreError:
                self.store.archive.recover_after_rollback()
                if frame.watched_file is None:  # A watched file is retried; another frame may not be sent again.
                    self.part_tracker.add_unrecorded_frame(result.part, result.view, result.verdict, context)
                    if context.is_triggered:
                        context.cancel()
                raise
        if row["kept"]:
            self.store.archive.schedule_sync(row["kept"])
        self.store.samples.schedule_sample(row["id"], sha256, frame.data or frame.pixels, result)
        return RecordedFrame(
            parse_record_row(row), result, frame.trigger_id, frame.timestamp, inspection.is_decoded, context.version
        )

    def _run_part_loop(self) -> None:
        while not self._is_stopping:
            self._parts_changed.wait(PART_POLL_SECONDS)
            self._parts_changed.clear()
            self._run_callback(self._publish_finished_parts)

    def _stop_part_loop(self) -> None:
        self._is_stopping = True
        self._parts_changed.set()
        self._part_thread.join()
        self._run_callback(self._publish_finished_parts)

    def _publish_finished_parts(self) -> None:
        with self._publish_lock:
            for context in self._router.pop_ended_triggers():
                self.part_tracker.end_trigger(context)
            for part in self.part_tracker.pop_finished_parts():
                for sink in self._sinks:
                    self._run_callback(sink.publish_part, part)

    def _run_callback(self, callback: Callable[..., None], *arguments: object) -> None:
        """Reports an exception of `callback` through `get_problems`, until its next successful call."""
        try:
            callback(*arguments)
        except Exception as error:
            if callback not in self._callback_errors:
                logger.exception("%s failed", callback.__qualname__)
            self._callback_errors[callback] = f"{callback.__qualname__} failed: {type(error).__name__}: {error}"
        else:
            self._callback_errors.pop(callback, None)


def _convert_to_error(result: Result, cause: str) -> Result:
    """Keeps the quality measurements and drops the defects, which are of another part. An ERROR keeps its cause."""
    if result.verdict is Verdict.ERROR:
        return result
    error = f"{result.file}: {cause}"
    return replace(result, verdict=Verdict.ERROR, error=error, defects=Defects(), reasons=(), measurements=())
