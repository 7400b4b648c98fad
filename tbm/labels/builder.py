"""Builds a Dataset by matching annotations to images, and records an issue for everything that does not match."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from tbm.errors import AmbiguousLabelFormatError, TbmError
from tbm.imaging.io import read_frame_size
from tbm.labels.dataset import CocoIds, Dataset, DatasetIssue, LabelledFrame
from tbm.labels.directory import DatasetDirectory, parse_split_name
from tbm.labels.discovery import LabelSet
from tbm.labels.files import BACKGROUND_CLASSES, IGNORE_CLASS, NON_DEFECT_CLASSES, report_read_errors
from tbm.labels.formats.base import FrameAnnotation, LabelFile
from tbm.labels.issues import IssueType
from tbm.labels.merging import SourcedAnnotation, have_equal_labels, merge_annotations
from tbm.labels.parts import read_parts
from tbm.labels.shapes import EMPTY_BOX, Shape, subtract_shape


@dataclass(frozen=True)
class _PendingFrame:
    path: Path
    wh: tuple[int, int]
    split: str | None
    shapes: list[Shape]
    labelled: bool
    ignore_regions: tuple[Shape, ...] = ()
    coco_ids: CocoIds | None = None


class DatasetBuilder:
    """Single-use builder of the Dataset for `label_set`, whose files are in `directory`."""

    def __init__(self, directory: DatasetDirectory, label_set: LabelSet) -> None:
        self.directory = directory
        self.label_set = label_set
        self.cases: dict[IssueType, list[str]] = defaultdict(list)
        self.annotations: dict[Path, list[SourcedAnnotation]] = {}
        self.formats_by_directory: dict[Path, set[str]] = defaultdict(set)
        self.frames: dict[Path, _PendingFrame] = {}
        self.imageless_frames: list[_PendingFrame] = []

    def build_dataset(self) -> Dataset:
        self.cases[IssueType.UNREADABLE_FILE] += self.label_set.read_errors.values()
        files = [file for format_files in self.label_set.files.values() for file in format_files]
        if not self.directory.images and not self.label_set.preferred_format and len(self.label_set.files) > 1:
            paths = {name: format_files[0].path for name, format_files in self.label_set.files.items()}
            raise self._create_conflict_error("there are labels but no images", paths)
        for label_format, format_files in self.label_set.files.items():
            for file in format_files:
                for entry in file.entries:
                    self._match_annotation(label_format, file, entry)
        for image in self.label_set.images:
            if self.annotations.get(image):
                self._add_labelled_frame(image)
        self._add_unlabelled_frames()
        if self.cases[IssueType.UNLABELLED_IMAGE] or not self.annotations:
            fatal_type = IssueType.UNMATCHED_LABELS if self.directory.images else IssueType.NO_IMAGES
            self.cases[fatal_type] = self.cases.pop(IssueType.IMAGE_MISSING, [])
        frames = [self.frames[image] for image in self.directory.images if image in self.frames]
        normalized_names = {
            shape.label: " ".join(shape.label.split())
            for frame in frames + self.imageless_frames
            for shape in frame.shapes
        }
        classes = sorted(set(normalized_names.values()))
        self.cases[IssueType.CLASS_NAME_WHITESPACE] = [
            f"{name!r} as {normalized_name!r}"
            for name, normalized_name in normalized_names.items()
            if name != normalized_name
        ]
        used_classes = {shape.label for file in files for entry in file.entries for shape in entry.shapes}
        declared_classes = {name for file in files for name in file.classes if name.lower() not in NON_DEFECT_CLASSES}
        self.cases[IssueType.EMPTY_CLASS] = sorted(declared_classes - used_classes)
        parts = self._read_part_files()
        class_indices = {name: index for index, name in enumerate(classes)}
        label_indices = {name: class_indices[normalized_name] for name, normalized_name in normalized_names.items()}
        return Dataset(
            self.directory.root,
            tuple(classes),
            tuple(self._build_frame(frame, label_indices, parts) for frame in frames),
            bool(parts),
            "+".join(sorted(self.formats_by_directory[self.directory.root] or self.label_set.files)) or "unknown",
            tuple(
                DatasetIssue(issue_type.problem, tuple(self.cases[issue_type]), issue_type.fatal)
                for issue_type in IssueType
                if self.cases[issue_type]
            ),
            tuple(self._build_frame(frame, label_indices, parts) for frame in self.imageless_frames),
        )

    def _match_annotation(self, label_format: str, file: LabelFile, entry: FrameAnnotation) -> None:
        directory = self.directory
        source_name = directory.get_relative_name(file.path)
        lists_all_frames = self.label_set.readers[label_format].lists_all_frames
        if lists_all_frames:
            split = (
                entry.split or directory.get_split(file.path) or parse_split_name(re.split(r"[\W_]", file.path.stem))
            )
            entry = replace(entry, split=split)
            images = directory.find_images_by_name(entry.image_name, file.path, split)
        elif entry.candidate_images is None:
            images = directory.find_images_for_label(file.path, entry.image_name)
        else:
            images = entry.candidate_images
        case = f"{source_name} ({entry.image_name})" if entry.image_name else source_name
        is_preferred = self.label_set.preferred_format in (None, label_format)
        if len(images) == 1:
            self.annotations.setdefault(images[0], []).append(SourcedAnnotation(label_format, file.path, entry))
        elif images:
            for image in images:
                self.annotations.setdefault(image, [])
            if is_preferred:
                image_names = " or ".join(map(directory.get_relative_name, images[:3]))
                self.cases[IssueType.AMBIGUOUS_IMAGE].append(f"{case}: {image_names}")
        elif is_preferred:
            self.cases[IssueType.IMAGE_MISSING].append(case)
            if entry.wh and entry.image_name:
                stored_name = entry.image_name.replace("\\", "/")
                path = (
                    directory.root / stored_name.lstrip("/")
                    if lists_all_frames
                    else file.path.parent / Path(stored_name).name
                )
                if frame := self._create_pending_frame(path, entry.wh, entry, case):
                    self.imageless_frames.append(frame)

    def _add_labelled_frame(self, image: Path) -> None:
        get_name = self.directory.get_relative_name
        preferred_format = self.label_set.preferred_format
        annotations = self.annotations[image]
        has_preferred_format = any(annotation.label_format == preferred_format for annotation in annotations)
        if (wh := self._read_size(image)) is None:
            return
        by_format: dict[str, SourcedAnnotation] = {}
        for annotation in annotations:
            entry = annotation.entry
            is_overridden = has_preferred_format and annotation.label_format != preferred_format
            if first := by_format.get(annotation.label_format):
                issue_type = IssueType.DUPLICATE_LABELS
                case = f"{get_name(image)} in {get_name(first.path)} and {get_name(annotation.path)}"
            elif entry.wh not in (None, wh):
                issue_type = IssueType.SIZE_MISMATCH
                case = "{} says {}x{} but {} is {}x{}".format(
                    get_name(annotation.path), *entry.wh or (), get_name(image), *wh
                )
            else:
                if entry.is_normalized:
                    entry = replace(entry, shapes=[shape.scale_to_pixels(wh) for shape in entry.shapes])
                by_format[annotation.label_format] = replace(annotation, entry=entry)
                continue
            if not is_overridden:
                self.cases[issue_type].append(case)
                return
        if (selected := merge_annotations(list(by_format.values()), preferred_format)) is None:
            paths = {name: annotation.path for name, annotation in by_format.items()}
            raise self._create_conflict_error(f"the labels of {get_name(image)} differ between formats", paths)
        if preferred_format and not has_preferred_format:
            self.cases[IssueType.OTHER_FORMAT].append(f"{get_name(image)} ({get_name(selected.path)})")
        elif preferred_format:
            self.cases[IssueType.OVERRIDDEN_LABELS] += [
                f"{get_name(image)} ({get_name(annotation.path)})"
                for name, annotation in by_format.items()
                if name != preferred_format and not have_equal_labels(annotation.entry.shapes, selected.entry.shapes)
            ]
        for parent in self._list_parents(image):
            self.formats_by_directory[parent].add(selected.label_format)
        entry = replace(selected.entry, split=selected.entry.split or self._resolve_split(image))
        if frame := self._create_pending_frame(image, wh, entry, get_name(image)):
            self.frames[image] = frame

    def _create_conflict_error(self, problem: str, paths: dict[str, Path]) -> AmbiguousLabelFormatError:
        sources = " and ".join(f"{name} ({self.directory.get_relative_name(path)})" for name, path in paths.items())
        return AmbiguousLabelFormatError(
            f"{self.directory.root}: {problem}: {sources}; set the format option to {' or '.join(paths)}", tuple(paths)
        )

    def _list_parents(self, image: Path) -> Sequence[Path]:
        """Returns the directories from that of `image` up to the root."""
        return image.parents[: len(image.parts) - len(self.directory.root.parts)]

    def _read_size(self, image: Path) -> tuple[int, int] | None:
        try:
            with report_read_errors(self.directory.get_relative_name(image)):
                return read_frame_size(image)
        except TbmError as error:
            self.cases[IssueType.UNREADABLE_FILE].append(str(error))
            return None

    def _resolve_split(self, image: Path) -> str | None:
        listed_splits = self.label_set.splits.get(image, set())
        if (split := self.directory.get_split(image)) or not listed_splits:
            return split
        if "train" in listed_splits and len(listed_splits) > 1:
            self.cases[IssueType.MULTIPLE_SPLITS].append(self.directory.get_relative_name(image))
        return next(split for split in ("train", "test", "val") if split in listed_splits)

    def _create_pending_frame(
        self, path: Path, wh: tuple[int, int], entry: FrameAnnotation, name: str
    ) -> _PendingFrame | None:
        """Returns the frame for `entry`, which is in pixels, or None if it has no valid defect and is not clean."""
        defects: list[Shape] = []
        ignore_regions = []
        is_clean = not entry.tags
        for shape in entry.shapes:
            x0, y0, x1, y1 = shape.xyxy
            case = f"{name}: '{shape.label}' at ({x0:.0f}, {y0:.0f}, {x1:.0f}, {y1:.0f})"
            if shape.label.lower() in BACKGROUND_CLASSES:
                # As in the tools' own mask exports, a background shape erases what was drawn before it.
                defects = [subtract_shape(defect, shape, wh) for defect in defects]
                continue
            is_clean = False
            if shape.xyxy == EMPTY_BOX:
                self.cases[IssueType.EMPTY_GEOMETRY].append(f"{name}: '{shape.label}'")
            elif x0 > wh[0] or y0 > wh[1] or x1 < 0 or y1 < 0:
                self.cases[IssueType.OUT_OF_BOUNDS].append(case)
            elif shape.label.lower() == IGNORE_CLASS:
                self.cases[IssueType.IGNORE_REGION].append(case)
                ignore_regions.append(shape)
            else:
                defects.append(shape)
                # Tolerate 1 px, by which tools overshoot. Strokes are exempt: their width is not part of the label.
                if max(-x0, -y0, x1 - wh[0], y1 - wh[1]) > 1 and not shape.strokes:
                    self.cases[IssueType.CLIPPED_LABEL].append(case)
        if defects or is_clean:
            return _PendingFrame(path, wh, entry.split, defects, True, tuple(ignore_regions), entry.coco_ids)
        if ignore_regions:
            self.cases[IssueType.IGNORE_ONLY].append(name)
        elif tags := [*entry.tags, *(shape.label for shape in entry.shapes if shape.xyxy == EMPTY_BOX)]:
            self.cases[IssueType.TAG_ONLY].append(f"{name} ({', '.join(tags)})")
        return None

    def _add_unlabelled_frames(self) -> None:
        """Adds images without labels as clean frames, unless a file that was not read may contain their labels."""
        get_name = self.directory.get_relative_name
        unused_labels = self.label_set.unused_labels
        if self.label_set.read_errors.keys() - unused_labels.values():
            return  # An unreadable file that matches no image may contain the labels of any image.
        labelled_stems = {image.with_suffix("") for image in self.annotations}
        for image in self.label_set.images:
            if image in self.annotations or unused_labels.get(image) in self.label_set.read_errors:
                continue
            if not self._is_clean_without_labels(image):
                self.cases[IssueType.UNLISTED_IMAGE].append(get_name(image))
            elif image in unused_labels:
                self.cases[IssueType.UNUSED_LABEL_FILE].append(f"{get_name(image)} ({get_name(unused_labels[image])})")
            elif image.with_suffix("") in labelled_stems:
                self.cases[IssueType.STEM_COLLISION].append(get_name(image))
            else:
                self.cases[IssueType.UNLABELLED_IMAGE].append(get_name(image))
                if wh := self._read_size(image):
                    self.frames[image] = _PendingFrame(image, wh, self._resolve_split(image), [], labelled=False)

    def _is_clean_without_labels(self, image: Path) -> bool:
        """Applies the conventions of all formats in the nearest parent directory that has labelled frames."""
        label_set = self.label_set
        formats = next(filter(None, map(self.formats_by_directory.get, self._list_parents(image))), label_set.readers)
        return all(label_set.readers[name].is_clean_without_labels(image, label_set.metadata) for name in formats)

    def _read_part_files(self) -> dict[Path, str]:
        parts: dict[Path, str] = {}
        paths = self.directory.find_by_name("parts.csv")
        for path in paths:
            try:
                with report_read_errors(self.directory.get_relative_name(path)):
                    listed_parts, missing_files = read_parts(path, self.directory)
            except TbmError as error:
                self.cases[IssueType.UNREADABLE_FILE].append(str(error))
            else:
                parts |= listed_parts
                self.cases[IssueType.UNKNOWN_PART_FILE] += missing_files
        if paths and not self.cases[IssueType.UNREADABLE_FILE]:
            self.cases[IssueType.MISSING_PART] = [
                self.directory.get_relative_name(image) for image in self.frames if image not in parts
            ]
        return parts

    def _build_frame(
        self, frame: _PendingFrame, label_indices: dict[str, int], parts: dict[Path, str]
    ) -> LabelledFrame:
        name = self.directory.get_relative_name(frame.path)
        frame_wh = np.array(frame.wh)
        boxes = np.reshape([shape.xyxy for shape in frame.shapes], (-1, 4))
        top_left = boxes[:, :2].clip(0, frame_wh)
        bottom_right = boxes[:, 2:].clip(0, frame_wh)
        # A horizontal or vertical scratch can have zero extent; expand it to 1 px.
        is_degenerate = bottom_right - top_left < 0.01
        top_left = np.where(is_degenerate, np.minimum(np.floor(top_left), frame_wh - 1), top_left)
        xyxy = np.hstack([top_left, np.where(is_degenerate, top_left + 1, bottom_right)]).astype(np.float32)
        labels = np.array([label_indices[shape.label] for shape in frame.shapes], np.int64)
        part = parts.get(frame.path, name)
        return LabelledFrame(
            frame.path,
            name,
            frame.wh,
            part,
            frame.split,
            xyxy,
            labels,
            tuple(frame.shapes),
            frame.labelled,
            frame.ignore_regions,
            frame.coco_ids,
        )
