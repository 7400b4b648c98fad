"""Shadow mode: a candidate version inspects the active version's frames, and affects no verdict."""

import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tbm.station.part_context import ProductVersion
from tbm.station.storage.product_events import ProductLog
from tbm.structures.result import Result

MAX_QUEUED_FRAMES = 8
"""Further frames are skipped and counted, so that a slow candidate cannot exhaust memory."""

logger = logging.getLogger(__name__)


class ShadowRun:
    """Compares `version` with the recorded verdicts on one background thread, and stores the disagreements."""

    def __init__(self, version: ProductVersion, log: ProductLog) -> None:
        self.version = version
        self.counts = {"compared": 0, "disagreements": 0, "skipped": 0}
        self._log = log
        self._executor = ThreadPoolExecutor(1)
        self._lock = threading.Lock()
        self._queued_count = 0
        self._is_closed = False

    def submit_frame(self, pixels: np.ndarray, result: Result, record_id: int) -> None:
        with self._lock:
            if self._is_closed or self._queued_count >= MAX_QUEUED_FRAMES:
                self.counts["skipped"] += 1
                return
            self._queued_count += 1
            self._executor.submit(self._compare_frame, pixels, result, record_id)

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
        self._executor.shutdown()

    def _compare_frame(self, pixels: np.ndarray, result: Result, record_id: int) -> None:
        line = self.version.line
        outcome = "compared"
        try:
            shadow_result = line.inspect(pixels, name=result.file, part=result.part, view=result.view)
            if shadow_result.verdict is not result.verdict:
                details = {
                    "file": result.file,
                    "verdict": result.verdict,
                    "shadow_verdict": shadow_result.verdict,
                    "shadow_model_id": line.get_model_id(result.view),
                    "shadow_error": shadow_result.error,
                    "shadow_defects": shadow_result.record()["defects"],
                }
                self._log.add_disagreement(record_id, details)
                self.counts["disagreements"] += 1
        except Exception:
            logger.exception("%s: shadow inspection failed", result.file)
            outcome = "skipped"
        with self._lock:
            self.counts[outcome] += 1
            self._queued_count -= 1
