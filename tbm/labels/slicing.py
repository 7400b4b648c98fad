"""Exports a dataset as sliding-window crops with COCO labels."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from tbm.errors import FrameError, TbmError
from tbm.imaging.io import read_frame, write_image
from tbm.labels import Dataset
from tbm.labels.export.coco import CocoWriter
from tbm.structures.boxes import Box
from tbm.structures.defects import Defects
from tbm.tiling.sliding_windows import compute_inside_fractions, create_sliding_windows, crop_defects

LABELS_FILE_NAME = "annotations.coco.json"

_UNSAFE_NAME_CHARACTERS = re.compile(r"""[,;|"=+@\x00-\x1f]""")
"""Cell separators, quotes and formula prefixes, which are replaced in crop names.

A spreadsheet may split a name in parts.csv at a separator, and evaluate the rest as a formula. Escaping it with an
apostrophe would break the match with the file name. The frame number prefix keeps the names unique.
"""


def assign_defects_to_windows(
    ground_truth: Defects, windows: np.ndarray, min_inside_fraction: float
) -> Iterator[tuple[Box, Defects | None]]:
    """Yields each of the (N, 4) xyxy `windows` with its defects, in window coordinates.

    A window gets a defect if it contains all of its box, or a fraction above `min_inside_fraction`. A defect that
    no window gets is assigned to the window with the largest fraction. A window that contains only smaller
    fragments yields None, because it is not clean either.
    """
    boxes: list[Box] = list(map(tuple, windows.tolist()))
    inside_fractions = compute_inside_fractions(ground_truth.xyxy, windows[:, None])
    for window_index, defect_index in np.argwhere(inside_fractions):
        inside_fractions[window_index, defect_index] *= len(
            crop_defects(ground_truth[defect_index], boxes[window_index])
        )
    is_assigned = (inside_fractions > min_inside_fraction) | (inside_fractions == 1)
    unassigned_indices = np.flatnonzero(~is_assigned.any(axis=0))
    is_assigned[inside_fractions.argmax(axis=0)[unassigned_indices], unassigned_indices] = True
    for box, window_fractions, is_selected in zip(boxes, inside_fractions, is_assigned, strict=True):
        yield (
            box,
            None if window_fractions.any() and not is_selected.any() else crop_defects(ground_truth[is_selected], box),
        )


def write_slices(
    dataset: Dataset,
    output_directory: Path,
    crop_size: int,
    overlap: float,
    min_inside_fraction: float,
    defects_only: bool,
) -> Counter[str]:
    """Writes square PNG crops of `crop_size` pixels and their labels, with one subdirectory per split.

    `overlap` is a fraction of `crop_size`. parts.csv maps each crop to its frame's part, so that overlapping crops
    stay in one split. Returns the counts of `defective` and `clean` windows, and of those that are not written:
    `doubtful` (fragments only) and `ignored` (on an ignore region).
    """
    if output_directory.exists() and any(output_directory.iterdir()):
        raise TbmError(f"{output_directory}: is not empty. Choose another output directory.")
    if output_directory.resolve().is_relative_to(dataset.root.resolve()):
        raise TbmError(f"{output_directory}: is inside the data set being sliced. Choose another output directory.")
    output_directory.parent.mkdir(parents=True, exist_ok=True)
    # Write to a staging directory first: a partial dataset would look like a complete one.
    with TemporaryDirectory(prefix=".slicing", dir=output_directory.parent) as staging_directory:
        counts = _write_crops(
            dataset, Path(staging_directory), (crop_size, crop_size), overlap, min_inside_fraction, defects_only
        )
        output_directory.mkdir(exist_ok=True)
        for path in list(Path(staging_directory).iterdir()):
            path.rename(output_directory / path.name)
    return counts


def _write_crops(
    dataset: Dataset,
    output_directory: Path,
    size_wh: tuple[int, int],
    overlap: float,
    min_inside_fraction: float,
    defects_only: bool,
) -> Counter[str]:
    counts: Counter[str] = Counter()
    with ExitStack() as exit_stack:
        parts_writer = csv.writer(
            exit_stack.enter_context((output_directory / "parts.csv").open("w", encoding="utf-8", newline=""))
        )
        parts_writer.writerow(["file", "part"])
        part_numbers: dict[str, int] = {}
        writers: dict[Path, CocoWriter] = {}
        for frame_number, frame in enumerate(dataset.frames, 1):
            split_directory = output_directory / (frame.split or "train")
            if split_directory not in writers:
                split_directory.mkdir()
                writers[split_directory] = exit_stack.enter_context(
                    CocoWriter(split_directory / LABELS_FILE_NAME, dataset.classes)
                )
            try:
                pixels = read_frame(frame.path)
            except FrameError as error:
                raise TbmError(f"{frame.path}: {error}") from error
            part_number = part_numbers.setdefault(frame.part, len(part_numbers) + 1)
            stem = _UNSAFE_NAME_CHARACTERS.sub("_", frame.path.stem)
            ignore_regions = frame.rasterize_ignore_regions()
            windows = create_sliding_windows(frame.wh, size_wh, overlap)
            for (x0, y0, x1, y1), labels in assign_defects_to_windows(frame.truth(), windows, min_inside_fraction):
                is_ignored = any(ignore_regions.intersects(i, (x0, y0, x1, y1)) for i in range(len(ignore_regions)))
                if is_ignored:
                    counts["ignored"] += 1
                    continue
                counts["doubtful" if labels is None else "defective" if len(labels) else "clean"] += 1
                if labels is None or (defects_only and not len(labels)):
                    continue
                name = f"{frame_number:05d}_{stem}_{x0}_{y0}.png"
                write_image(split_directory / name, pixels[y0:y1, x0:x1])
                writers[split_directory].add(name, (x1 - x0, y1 - y0), labels, scored=False)
                parts_writer.writerow([f"{split_directory.name}/{name}", f"part{part_number}"])
    return counts
