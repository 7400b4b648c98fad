"""Streams the reviewed frames as a LabelMe data set."""

import io
import re
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tbm.errors import FrameError
from tbm.imaging.io import IMAGE_SUFFIXES, decode_frame, encode_image
from tbm.labels.export.labelme import write_labelme
from tbm.report.spreadsheet import CSV_ENCODING
from tbm.station.schemas import Record, RecordFilter
from tbm.station.storage.archive import ArchivedFrame
from tbm.station.storage.records import RecordStore
from tbm.station.storage.reviews import find_export_problem, get_confirmed_labels
from tbm.station.web.exports import encode_csv, iterate_record_batches
from tbm.structures.defects import Defects
from tbm.structures.periodic import split_at_seam


class _ChunkBuffer(io.RawIOBase):
    """Buffers the output of a ZipFile until it is sent."""

    def __init__(self) -> None:
        self.chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self.chunks.append(bytes(data))
        return len(data)

    def drain_bytes(self) -> bytes:
        data = b"".join(self.chunks)
        self.chunks.clear()
        return data


def stream_labelme_zip(store: RecordStore, record_filter: RecordFilter) -> Iterator[bytes]:
    """Yields a zip of the reviewed, archived frames with their confirmed defects, and parts.csv.

    Frames that are duplicates, damaged or incompletely labelled are left out, and listed with the cause in skipped.log.
    """
    buffer = _ChunkBuffer()
    first_ids: dict[str, int] = {}
    part_rows = []
    skipped_lines = []
    with zipfile.ZipFile(buffer, "w") as archive:
        for batch in iterate_record_batches(store, record_filter.model_copy(update={"review": "done"})):
            for record in batch:
                if not record["kept"]:
                    continue
                try:
                    # A duplicate image could leak across a split, or carry conflicting labels.
                    if (newer_id := first_ids.setdefault(record["sha256"], record["id"])) != record["id"]:
                        raise FrameError(f"record {newer_id} has the same image")
                    if problem := find_export_problem(record, record["review"]):
                        raise FrameError(problem)
                    if (frame := store.archive.read_frame(record["id"])) is None:
                        raise FrameError("its file is missing or was modified")
                    files = _build_labelme_files(record, frame)
                except FrameError as error:
                    skipped_lines.append(f"record {record['id']} is not exported: {error}\n")
                    continue
                for name, data in files.items():
                    archive.writestr(name, data)
                    if record["part"] and not name.endswith(".json"):
                        part_rows.append((name, record["part"]))
                yield buffer.drain_bytes()
        if skipped_lines:
            archive.writestr("skipped.log", "".join(skipped_lines))
        if part_rows:
            archive.writestr("parts.csv", encode_csv([("file", "part"), *part_rows], CSV_ENCODING))
    yield buffer.drain_bytes()


def _apply_corrections(record: Record, detections: Defects) -> tuple[Defects, list[str]]:
    """Returns the confirmed `detections` and the drawn boxes, with the class names that their labels index."""
    confirmed_labels = get_confirmed_labels(record, record["review"])
    added = record["review"].get("added", [])
    names = [*confirmed_labels.values(), *(box["label"] for box in added)]
    classes = list(dict.fromkeys(names))
    defects = Defects(
        [*(detections.xyxy[index] for index in confirmed_labels), *(box["xyxy"] for box in added)],
        [*(detections.scores[index] for index in confirmed_labels), *(1.0 for _ in added)],
        [classes.index(name) for name in names],
        [*(detections.outlines[index] for index in confirmed_labels), *(None for _ in added)],
    )
    return defects, classes


def _build_labelme_files(record: Record, frame: ArchivedFrame) -> dict[str, bytes]:
    """Returns the image and its label file by name. Raises FrameError if `frame` cannot be decoded."""
    defects, classes = _apply_corrections(record, frame.shapes.defects)
    # The hash in the name keeps exports of several stations apart; the rest is safe on every file system.
    safe_stem = re.sub(r"[^\w-]+", "_", Path(record["file"]).stem)[:40]
    image_path = Path(frame.name).with_stem(f"{Path(frame.name).stem}-{safe_stem}")
    data = frame.data
    pixels = decode_frame(data)  # A frame that does not decode would fail the training run.
    if image_path.suffix not in IMAGE_SUFFIXES:
        image_path = image_path.with_suffix(".png")
        data = encode_image(pixels, ".png")
    with tempfile.TemporaryDirectory() as directory:
        label_path = Path(directory, "labels.json")
        frame_wh = pixels.shape[1], pixels.shape[0]
        split_defects = split_at_seam(defects, frame_wh, frame.shapes.wrap)[0]
        write_labelme(label_path, Path(directory, image_path), frame_wh, split_defects, classes)
        return {image_path.name: data, image_path.with_suffix(".json").name: label_path.read_bytes()}
