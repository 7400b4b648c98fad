"""Batch inspection of files, with the next file decoded on a prefetch thread."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from tbm.errors import FrameError
from tbm.imaging.io import read_frame
from tbm.line import Line
from tbm.pipeline.inspector import Inspector
from tbm.structures.result import Result

REPEAT_NOTICE = "the frame is an exact repeat of the previous one: it is a copy, or the camera is frozen"
_SAMPLED_ROW_STEP = 64


def inspect_files(
    inspector: Inspector | Line, paths: Sequence[Path], score: float | None = None
) -> Iterator[tuple[Result, np.ndarray | None]]:
    """Yields each file's result in order, with its uint8 pixels if it could be read.

    A frame whose pixels equal those of the previous frame, or of the previous frame of its view, gets a notice.
    """
    line = Line.from_inspector(inspector)
    previous_frames: dict[str | None, np.ndarray] = {}
    previous_view = None
    with ThreadPoolExecutor(1) as executor:
        pending_reads = [executor.submit(read_frame, path) for path in paths[:1]]
        for index, path in enumerate(paths):
            pending_reads += [executor.submit(read_frame, next_path) for next_path in paths[index + 1 : index + 2]]
            view = line.parse_file_name(str(path))[1]
            try:
                frame = pending_reads.pop(0).result()
                pixels = line.get_inspector(view).preprocessing.scale_frame(frame)
            except FrameError as error:
                yield line.create_error_result(str(path), error), None
                continue
            is_repeat = any(_is_same_frame(frame, previous_frames.get(key)) for key in {view, previous_view})
            previous_frames[view] = frame
            previous_view = view
            result = line.inspect(frame, name=str(path), score=score)
            if is_repeat and result.error is None:
                result = replace(result, notices=(*result.notices, REPEAT_NOTICE))
            yield result, pixels


def _is_same_frame(frame: np.ndarray, other_frame: np.ndarray | None) -> bool:
    """Compares a sample of rows first: sensor noise makes two captures differ there."""
    if other_frame is None or (frame.shape, frame.dtype) != (other_frame.shape, other_frame.dtype):
        return False
    rows = slice(None, None, _SAMPLED_ROW_STEP)
    # np.array_equal would allocate a boolean array of the frame's size.
    return np.array_equal(frame[rows], other_frame[rows]) and cv2.norm(frame, other_frame, cv2.NORM_INF) == 0
