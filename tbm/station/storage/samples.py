"""A bounded sample of OK frames, in which an escape can be found and labelled."""

import logging
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from tbm.imaging.io import encode_image
from tbm.station.storage.archive import FrameArchive
from tbm.station.storage.shapes import serialize_shapes
from tbm.structures.result import Result, Verdict

MAX_SAMPLES_PER_GROUP = 50
MAX_DOUBTFUL_AGE_SECONDS = 7 * 24 * 3600
"""Without it, old frames would occupy the doubtful group permanently."""
MAX_QUEUED_WRITES = 4
"""Further frames are not sampled, which bounds the memory while the disk is slow."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class SampleFile:
    record_id: int
    doubt: float
    time: float
    size: int
    path: Path


@dataclass(frozen=True)
class Sample:
    data: bytes
    shapes: bytes


def compute_doubt(result: Result) -> float:
    """Returns the maximum, from 0 to 1, of the defect scores, the anomaly score and 1 - each image quality margin."""
    quality_doubts = [1 - measurement.margin for measurement in result.quality]
    return min(1.0, max(0.0, result.anomaly_score or 0.0, *result.defects.scores.tolist(), *quality_doubts))


class SampleStore:
    """Keeps the most recent and the most doubtful OK frames as `ID-DOUBT.zip`, with DOUBT in thousandths.

    Each group takes at most half of `archive.sample_quota`. Files are written on a background thread and without a
    transaction, so they delay no verdict.
    """

    def __init__(self, directory: Path, archive: FrameArchive) -> None:
        self._directory = directory
        self._archive = archive
        self._executor = ThreadPoolExecutor(1)
        self._write_slots = threading.Semaphore(MAX_QUEUED_WRITES)
        self._retain_files([_describe_file(path) for path in directory.glob(f"{'[0-9]' * 12}-{'[0-9]' * 4}.zip")])

    @property
    def total_bytes(self) -> int:
        return sum(file.size for file in self._files.values())

    def schedule_sample(self, record_id: int, sha256: str, image: bytes | np.ndarray | None, result: Result) -> None:
        """Queues the file or pixels `image` of the committed record `record_id`, if `result` is OK."""
        if result.verdict is not Verdict.OK or image is None:
            return
        if self._archive.can_sample(memoryview(image).nbytes) and self._write_slots.acquire(blocking=False):
            self._executor.submit(self._write_sample, record_id, sha256, image, result)

    def read_sample(self, record_id: int, sha256: str) -> Sample | None:
        """Returns None if the frame is not sampled, or its file is missing, damaged or of another record."""
        if (file := self._files.get(record_id)) is None:
            return None
        try:
            with zipfile.ZipFile(file.path) as container:
                is_same_record = container.read("sha256") == sha256.encode("ascii")
                return Sample(container.read("frame"), container.read("shapes")) if is_same_record else None
        except OSError, KeyError, zipfile.BadZipFile:
            return None

    def has_sample(self, record_id: int) -> bool:
        return record_id in self._files

    def close(self) -> None:
        self._executor.shutdown()

    def _write_sample(self, record_id: int, sha256: str, image: bytes | np.ndarray, result: Result) -> None:
        path = self._directory / f"{record_id:012d}-{round(compute_doubt(result) * 1000):04d}.zip"
        try:
            if isinstance(image, np.ndarray):
                image = encode_image(image, ".bmp" if image.dtype == np.uint8 else ".png")
            self._directory.mkdir(exist_ok=True)
            with zipfile.ZipFile(path, "w") as container:
                container.writestr("sha256", sha256)
                container.writestr("frame", image)
                container.writestr("shapes", serialize_shapes(result))
            self._retain_files([*self._files.values(), _describe_file(path)])
        except OSError as error:
            logger.warning("%s: cannot store the OK sample: %s", path, error)
            path.unlink(missing_ok=True)
        finally:
            self._write_slots.release()

    def _retain_files(self, files: list[SampleFile]) -> None:
        """Selects `recent` and `doubtful` from `files`, and deletes the others."""
        group_bytes = min(self._archive.sample_quota, self._archive.max_bytes - self._archive.total_bytes) // 2
        min_time = time.time() - MAX_DOUBTFUL_AGE_SECONDS
        newest_first = sorted(files, key=lambda file: -file.record_id)
        candidates = [file for file in newest_first if file.doubt and file.time > min_time]
        self.recent = _select_within_quota(newest_first, group_bytes)
        self.doubtful = _select_within_quota(sorted(candidates, key=lambda file: -file.doubt), group_bytes)
        self._files = {file.record_id: file for file in self.recent + self.doubtful}
        for file in set(files) - set(self._files.values()):
            try:
                file.path.unlink(missing_ok=True)
            except PermissionError:  # Windows does not delete a file that is being read. The next call retries.
                self._files = self._files | {file.record_id: file}


def _describe_file(path: Path) -> SampleFile:
    record_id, doubt_permille = map(int, path.stem.split("-"))
    status = path.stat()
    return SampleFile(record_id, doubt_permille / 1000, status.st_mtime, status.st_size, path)


def _select_within_quota(files: list[SampleFile], max_bytes: int) -> list[SampleFile]:
    selected = []
    for file in files[:MAX_SAMPLES_PER_GROUP]:
        max_bytes -= file.size
        if max_bytes >= 0:
            selected.append(file)
    return selected
