"""The dataset types that every label format is loaded into. They contain no pixels."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from tbm.errors import TbmError
from tbm.labels.shapes import Shape
from tbm.structures.boxes import to_pixel_boxes
from tbm.structures.defects import Defects
from tbm.utils.graph import map_to_canonical_names

_MAX_EXAMPLE_COUNT = 3
_HELD_OUT_SPLITS = ("test", "val")


@dataclass(frozen=True)
class DatasetIssue:
    """One type of `problem` and all its `cases`. A `fatal` issue would invalidate training or metrics."""

    problem: str
    cases: tuple[str, ...]
    fatal: bool = False

    def __str__(self) -> str:
        remainder_text = (
            f"; and {len(self.cases) - _MAX_EXAMPLE_COUNT:,} more" if len(self.cases) > _MAX_EXAMPLE_COUNT else ""
        )
        return f"{self.problem}: {'; '.join(self.cases[:_MAX_EXAMPLE_COUNT])}{remainder_text}"


def raise_fatal_issues(root: Path, findings: Iterable[DatasetIssue]) -> None:
    """Raises a TbmError that lists every fatal issue in `findings`, if there is one."""
    if messages := [str(finding) for finding in findings if finding.fatal]:
        raise TbmError(f"{root}: " + "\n".join(messages))


@dataclass(frozen=True)
class CocoIds:
    """A frame's `image_id` in its COCO file, and that file's `category_ids` by class name."""

    image_id: int | str
    category_ids: dict[str, int | str]


@dataclass(frozen=True, eq=False)
class LabelledFrame:
    """An image file and its N defects.

    name      the path from the data set's root, with forward slashes
    part      the physical part that it shows; its own name where no parts.csv says
    split     "train", "val", "test" or None
    xyxy      (N, 4) float32, clipped to the frame
    labels    (N,) int64 indices into the data set's classes
    labelled  False for a frame that counts as clean because it has no label file
    ignore_regions  areas that are neither defects nor clean surface, which training and evaluation exclude
    coco_ids        its ids, if a COCO file lists it
    """

    path: Path
    name: str
    wh: tuple[int, int]
    part: str
    split: str | None
    xyxy: np.ndarray
    labels: np.ndarray
    shapes: tuple[Shape, ...]
    labelled: bool
    ignore_regions: tuple[Shape, ...] = ()
    coco_ids: CocoIds | None = None

    def truth(self) -> Defects:
        """Returns the ground truth defects. Their outlines are rasterized on each call."""
        windows = to_pixel_boxes(self.xyxy).tolist()
        outlines = [shape.rasterize_outline(window) for shape, window in zip(self.shapes, windows, strict=True)]
        return Defects(self.xyxy, np.ones(len(self.labels)), self.labels, outlines)

    def rasterize_ignore_regions(self) -> Defects:
        """Returns the `ignore_regions`, clipped to the frame, with the label 0."""
        xyxy = np.reshape([shape.xyxy for shape in self.ignore_regions], (-1, 4)).clip(0, self.wh + self.wh)
        windows = to_pixel_boxes(xyxy.astype(np.float32)).tolist()
        outlines = [shape.rasterize_outline(window) for shape, window in zip(self.ignore_regions, windows, strict=True)]
        return Defects(xyxy, np.ones(len(xyxy)), np.zeros(len(xyxy), np.int64), outlines)


@dataclass(frozen=True)
class Dataset:
    """Labelled frames under the directory `root`.

    classes       class names with at least one label, sorted by name
    label_format  the names of the formats that were read, joined by "+"
    imageless     labelled frames whose image is missing
    duplicates    groups of identical frames and near-duplicates, after `check_dataset`
    fingerprints  the content hash of each image file, after `check_dataset`
    """

    root: Path
    classes: tuple[str, ...]
    frames: tuple[LabelledFrame, ...]
    parts_known: bool
    label_format: str
    findings: tuple[DatasetIssue, ...] = ()
    imageless: tuple[LabelledFrame, ...] = ()
    duplicates: tuple[tuple[LabelledFrame, ...], ...] = ()
    fingerprints: dict[Path, str] = field(default_factory=dict)

    @property
    def notices(self) -> tuple[str, ...]:
        return tuple(map(str, self.findings))

    def training_frames(self) -> tuple[LabelledFrame, ...]:
        """Returns all frames outside the test split. Frames in the "val" split are the user's validation set.

        To prevent data leakage, duplicates of a held-out frame are excluded, and the parts of other `duplicates`
        are merged. Raises TbmError on any fatal issue.
        """
        raise_fatal_issues(self.root, self.findings)
        canonical_parts = map_to_canonical_names(
            (group[0].part, frame.part) for group in self.duplicates for frame in group
        )
        frames = self.select_unleaked_frames()
        if all(frame.split == "val" for frame in frames):
            raise TbmError(
                f"{self.root}: every frame is in a val or test split, or duplicates one that is, and those are never "
                "trained on. "
                "Rename the directory or file that assigns the split, if these frames are meant for training."
            )
        return tuple(
            replace(frame, part=canonical_parts[frame.part]) if frame.part in canonical_parts else frame
            for frame in frames
        )

    def select_unleaked_frames(self) -> list[LabelledFrame]:
        """Returns the frames outside the test split, except the duplicates of a held-out frame in another split."""
        leaked_paths: set[Path] = set()
        for group in self.duplicates:
            if held_out_split := next(
                (split for split in _HELD_OUT_SPLITS if any(frame.split == split for frame in group)), None
            ):
                leaked_paths.update(frame.path for frame in group if frame.split != held_out_split)
        return [frame for frame in self.frames if frame.split != "test" and frame.path not in leaked_paths]

    def evaluation_frames(self) -> tuple[LabelledFrame, ...]:
        """Returns the test split if there is one, else the validation split, else all frames."""
        for split in _HELD_OUT_SPLITS:
            if frames := tuple(frame for frame in self.frames if frame.split == split):
                return frames
        return self.frames
