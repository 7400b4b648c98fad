"""Loads a directory of frames of good parts, which needs no labels."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from tbm.errors import MissingLabelsError, TbmError
from tbm.imaging.io import read_frame_size
from tbm.labels import Dataset, LabelledFrame, load_dataset
from tbm.labels.directory import DatasetDirectory
from tbm.labels.files import report_read_errors
from tbm.labels.parts import read_parts


def load_good_dataset(root: Path) -> Dataset:
    """Returns the frames under `root` that are outside a test split. Raises TbmError if one has a labelled defect."""
    if not root.is_dir():
        raise TbmError(f"{root}: expected a directory of frames of good parts")
    try:
        dataset = load_dataset(root)
    except MissingLabelsError:
        dataset = _load_unlabelled_dataset(root)
    frames = tuple(frame for frame in dataset.frames if frame.split != "test")
    if not frames:
        raise TbmError(f"{root}: no images outside a test split")
    if defective_names := [frame.name for frame in frames if len(frame.labels)]:
        raise TbmError(
            f"{root}: expected only good parts, but {len(defective_names)} frames have labelled defects, "
            f"such as {defective_names[0]}"
        )
    return replace(dataset, classes=(), frames=frames, findings=())


def add_good_frames(dataset: Dataset, good_dataset: Dataset) -> Dataset:
    """Returns `dataset` with the frames of `good_dataset` that it does not already have, as clean frames."""
    known_paths = {frame.path.resolve() for frame in dataset.frames}
    prefix = f"{good_dataset.root.name}/"
    frames = tuple(
        # A part that is named in parts.csv keeps its name, since it can be in both directories.
        replace(frame, name=prefix + frame.name, part=prefix + frame.part if frame.part == frame.name else frame.part)
        for frame in good_dataset.frames
        if frame.path.resolve() not in known_paths
    )
    return replace(dataset, frames=dataset.frames + tuple(replace(frame, split=None) for frame in frames))


def _load_unlabelled_dataset(root: Path) -> Dataset:
    directory = DatasetDirectory(root)
    parts: dict[Path, str] = {}
    for path in directory.find_by_name("parts.csv"):
        with report_read_errors(str(path)):
            parts |= read_parts(path, directory)[0]
    frames = []
    for path in directory.images:
        name = directory.get_relative_name(path)
        with report_read_errors(str(path)):
            frame_wh = read_frame_size(path)
        frames.append(
            LabelledFrame(
                path=path,
                name=name,
                wh=frame_wh,
                part=parts.get(path, name),
                split=directory.get_split(path),
                xyxy=np.zeros((0, 4), np.float32),
                labels=np.zeros(0, np.int64),
                shapes=(),
                labelled=False,
            )
        )
    return Dataset(root, (), tuple(frames), bool(parts), "none")
