"""Finds and parses a directory's label files, and identifies the format of each by its content."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from tbm.errors import MissingLabelsError, TbmError
from tbm.labels.directory import DatasetDirectory
from tbm.labels.files import report_read_errors
from tbm.labels.formats import READERS
from tbm.labels.formats.base import CandidateFile, LabelFile, LabelReader
from tbm.labels.metadata import DatasetMetadata
from tbm.labels.yolo_config import YoloConfig


@dataclass(frozen=True)
class LabelSet:
    """The label files of a directory.

    readers           by format name, the reader of each format that is present
    files             by format name, its label files
    preferred_format  the format that takes precedence for a frame that is labelled in several
    read_errors       the error message for each unreadable file that may contain labels
    unused_labels     for an image, a mask or a file named after it that was not read as labels
    splits            for an image, the splits that split lists and YAML files assign it to
    images            the images that can be frames: all, or those that the selected data.yaml lists
    """

    readers: dict[str, LabelReader]
    files: dict[str, list[LabelFile]]
    preferred_format: str | None
    read_errors: dict[Path, str]
    unused_labels: dict[Path, Path]
    splits: dict[Path, set[str]]
    images: list[Path]
    metadata: DatasetMetadata


@dataclass
class _ParseResults:
    """Parsed files by format name, read errors by path, and one file that identifies each detected format."""

    files: dict[str, list[LabelFile]] = field(default_factory=lambda: defaultdict(list))
    read_errors: dict[Path, str] = field(default_factory=dict)
    example_paths: dict[str, Path] = field(default_factory=dict)


def discover_labels(
    directory: DatasetDirectory, label_format: str | None, single_file: Path | None, config: YoloConfig | None = None
) -> LabelSet:
    """Reads the labels of all formats in `directory`, or only `single_file`, or only for the images of `config`."""
    format_names = [reader_class.name for reader_class in READERS]
    if label_format not in (None, *format_names):
        raise TbmError(f"unknown label format '{label_format}'; the formats are {', '.join(format_names)}")
    # Readers come first: they remove label images from the directory's image index, which the metadata queries.
    readers = {reader_class.name: reader_class(directory) for reader_class in READERS}
    metadata = DatasetMetadata(directory, config)
    suffixes = [reader.suffix for reader in readers.values() if reader.suffix]
    candidate_paths = [path for path in directory.find_by_suffix(*suffixes) if path not in metadata.paths]
    images = directory.images
    if config and config.split_paths and images:
        images = [image for image in images if image in metadata.yaml_splits]
        if not images:
            listed_paths = ", ".join(stored_path for _, stored_path in config.split_paths)
            raise TbmError(f"{config.path}: no image in {listed_paths} under {config.root}; correct its 'path' key")
        candidate_paths = [
            path
            for path in candidate_paths
            if not (frames := directory.find_images_for_label(path)) or any(map(metadata.yaml_splits.get, frames))
        ]
    results = _parse_files([single_file] if single_file else candidate_paths, readers, directory, metadata)
    for name, reader in readers.items():
        if reader.label_images and not single_file:
            _read_label_images(reader, metadata, results, is_required=label_format in (None, name))

    present_formats = {*results.example_paths, label_format} - {None} or set(results.files)
    files = {name: results.files[name] for name in readers if name in present_formats and results.files[name]}
    read_errors = _select_read_errors(results.read_errors, readers, label_format, files.keys())
    if not (files.get(label_format) if label_format else files) and not read_errors:
        *leading_names, last_name = (reader.display_name for reader in readers.values())
        raise MissingLabelsError(
            f"{single_file or directory.root}: no {f'{label_format} ' if label_format else ''}labels found. "
            f"The formats are {', '.join(leading_names)} and {last_name}."
        )

    used_paths = {file.path for format_files in files.values() for file in format_files}
    unused_files = {path: directory.find_images_for_label(path) for path in candidate_paths if path not in used_paths}
    for reader in readers.values():
        unused_files |= {path: frames for path, frames in reader.label_images.items() if path not in used_paths}
    unused_labels = {image: path for path, frames in unused_files.items() for image in frames}
    present_readers = {name: readers[name] for name in files}
    splits = metadata.read_splits(include_yaml=any(reader.uses_yaml_splits for reader in present_readers.values()))
    return LabelSet(present_readers, files, label_format, read_errors, unused_labels, splits, images, metadata)


def _parse_files(
    paths: list[Path], readers: dict[str, LabelReader], directory: DatasetDirectory, metadata: DatasetMetadata
) -> _ParseResults:
    """Passes each of `paths` to the readers of its suffix, until one recognizes it."""
    results = _ParseResults()
    for path in paths:
        candidate = CandidateFile(path)
        try:
            with report_read_errors(directory.get_relative_name(path)):
                # It may be a failed export of any frames. An empty .txt file is valid.
                if path.suffix.lower() != ".txt" and candidate.is_empty and not directory.find_images_for_label(path):
                    raise ValueError("it is empty; export the labels again, or remove it")
                for name, reader in readers.items():
                    if reader.suffix == path.suffix.lower() and (file := reader.read_file(candidate, metadata)):
                        results.files[name].append(file)
                        # An empty file is valid in several formats, so it does not identify one.
                        if any(entry.image_name or entry.shapes for entry in file.entries):
                            results.example_paths.setdefault(name, path)
                        break
        except TbmError as error:
            results.read_errors[path] = str(error)
    return results


def _read_label_images(
    reader: LabelReader, metadata: DatasetMetadata, results: _ParseResults, is_required: bool
) -> None:
    """Adds the label images of `reader` to `results`. Unless `is_required`, an error only leaves them unused."""
    try:
        files, read_errors = reader.read_label_images(metadata)
    except TbmError:
        if is_required:
            raise
        return
    results.files[reader.name] += files
    results.read_errors |= read_errors
    results.example_paths.setdefault(reader.name, next(iter(reader.label_images)))


def _select_read_errors(
    read_errors: dict[Path, str], readers: dict[str, LabelReader], label_format: str | None, formats: Collection[str]
) -> dict[Path, str]:
    """Returns the fatal `read_errors`: those that may concern `label_format`, or else any of the present `formats`."""
    if label_format:
        reader = readers[label_format]
        return {
            path: message
            for path, message in read_errors.items()
            if path.suffix.lower() == reader.suffix or path in reader.label_images
        }
    # An unreadable .txt file named after an image may be a free-text note. That image is excluded without an error.
    has_text_labels = not formats or any(readers[name].suffix == ".txt" for name in formats)
    return {path: message for path, message in read_errors.items() if has_text_labels or path.suffix.lower() != ".txt"}
