"""The interface that every label format implements, with its input and output types."""

import json
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar
from xml.etree.ElementTree import Element

from tbm.labels.dataset import CocoIds
from tbm.labels.directory import DatasetDirectory
from tbm.labels.files import parse_xml, read_bytes
from tbm.labels.metadata import DatasetMetadata
from tbm.labels.shapes import Shape


@dataclass(frozen=True)
class FrameAnnotation:
    """The labels that a label file gives one frame.

    image_name        the image path as written in the file; empty if only the label file's name identifies it
    wh                the frame size in pixels that the file declares, if any
    split             the split that the file declares, if any
    is_normalized     whether `shapes` are in fractions of the frame size instead of pixels
    tags              image-level labels
    candidate_images  the matching image files, if the reader has already resolved them
    coco_ids          the frame's ids in a COCO file
    """

    image_name: str
    shapes: list[Shape]
    wh: tuple[int, int] | None = None
    split: str | None = None
    is_normalized: bool = False
    tags: tuple[str, ...] = ()
    candidate_images: list[Path] | None = None
    coco_ids: CocoIds | None = None


@dataclass(frozen=True)
class LabelFile:
    """A parsed label file. `classes` are the class names that it declares, whether or not a shape uses them."""

    path: Path
    entries: list[FrameAnnotation]
    classes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class CandidateFile:
    """A file that may contain labels. Its content is read and parsed at most once, however many readers test it."""

    path: Path

    @cached_property
    def content(self) -> bytes:
        return read_bytes(self.path)

    @cached_property
    def is_empty(self) -> bool:
        return not self.content.strip()

    @cached_property
    def json_document(self) -> Any:
        """The parsed JSON value, or None for an empty file."""
        return None if self.is_empty else json.loads(self.content)

    @cached_property
    def xml_root(self) -> Element | None:
        """The XML root element, or None for an empty file."""
        return None if self.is_empty else parse_xml(self.content)

    def has_json_key(self, *keys: str) -> bool:
        """Returns whether the file is a JSON object with at least one of `keys`."""
        return isinstance(self.json_document, dict) and any(key in self.json_document for key in keys)


class LabelReader:
    """Reads one label format in one dataset directory.

    A format stored in text files sets `suffix` and overrides `read_file`. A format stored in images fills
    `label_images` in its constructor and overrides `read_label_images`. Readers only parse: matching annotations to
    images, clipping and reporting are shared by all formats.
    """

    name: ClassVar[str]
    """The value of `label_format` that selects this reader."""
    display_name: ClassVar[str]
    suffix: ClassVar[str | None] = None
    """Lower-case suffix of the files that are passed to `read_file`."""
    lists_all_frames: ClassVar[bool] = False
    """Whether a file lists every frame, clean ones included. An unlisted image is then excluded instead of clean."""
    uses_yaml_splits: ClassVar[bool] = False
    """Whether the `train`, `val` and `test` keys of YAML files assign splits."""

    def __init__(self, directory: DatasetDirectory) -> None:
        self.directory = directory
        # Image files that are labels in this format, each with the frames that it may belong to.
        self.label_images: dict[Path, list[Path]] = {}

    def read_file(self, candidate: CandidateFile, metadata: DatasetMetadata) -> LabelFile | None:
        """Parses `candidate`, or returns None if it is not in this format.

        For malformed content, raise ValueError or let KeyError or TypeError propagate; the caller adds the file name.
        """
        return None

    def read_label_images(self, metadata: DatasetMetadata) -> tuple[list[LabelFile], dict[Path, str]]:
        """Decodes `label_images`. Returns their labels, and an error message for each unreadable image."""
        return [], {}

    def is_clean_without_labels(self, image: Path, metadata: DatasetMetadata) -> bool:
        """Returns whether this format's convention makes `image`, which no label file mentions, a clean frame."""
        return not self.lists_all_frames
