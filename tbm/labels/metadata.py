"""Metadata files that accompany labels: class name lists, split lists and data.yaml."""

import posixpath
from collections import defaultdict
from functools import cached_property
from pathlib import Path

from tbm.errors import TbmError
from tbm.labels.directory import DatasetDirectory, normalize_name, parse_split_name
from tbm.labels.files import read_text, report_read_errors
from tbm.labels.yolo_config import YoloConfig, read_yolo_config

_CLASS_LIST_NAMES = ("classes.txt", "class_names.txt", "_darknet.labels")


class DatasetMetadata:
    """The metadata of `directory`. `paths` are its class and split lists, which are not label files.

    A `selected_config` replaces the YAML files in `directory`, and its class names replace the class lists.
    """

    def __init__(self, directory: DatasetDirectory, selected_config: YoloConfig | None = None) -> None:
        self._selected_config = selected_config
        self._directory = directory
        self._class_names_by_directory: dict[Path, dict[int, str] | None] = {}
        self._class_lists = directory.find_by_name(*_CLASS_LIST_NAMES) + directory.find_by_suffix(".names")
        self._split_lists = [
            path
            for path in directory.find_by_suffix(".txt")
            if parse_split_name([path.stem]) and not directory.find_images_for_label(path)
        ]
        self.paths = {*self._class_lists, *self._split_lists}

    @cached_property
    def _configs(self) -> list[YoloConfig]:
        if self._selected_config:
            return [self._selected_config]
        return [read_yolo_config(path) for path in self._directory.find_by_suffix(".yaml", ".yml")]

    def get_keypoint_value_count(self, label_path: Path) -> int:
        """Returns the number of keypoint values in each line of `label_path`; 0 unless it is in a pose dataset."""
        pose_configs = [config for config in self._configs if config.keypoint_value_count]
        return next((config.keypoint_value_count for config in pose_configs if config.root in label_path.parents), 0)

    def get_class_names(self, label_path: Path) -> dict[int, str] | None:
        """Returns the class names by index for `label_path`.

        They come from the list in the nearest ancestor directory, or else from any list if all lists are equal.
        """
        if self._selected_config and self._selected_config.class_names:
            return self._selected_config.class_names
        if not self._class_names_by_directory:
            self._read_class_names()
        return self._class_names_by_directory[
            next(parent for parent in label_path.parents if parent in self._class_names_by_directory)
        ]

    def _read_class_names(self) -> None:
        directory = self._directory
        class_lists = {}
        paths_by_directory: dict[Path, list[Path]] = defaultdict(list)
        for path in self._class_lists:
            with report_read_errors(path):
                if names := _read_class_list(path):
                    class_lists[path] = names
                    paths_by_directory[path.parent].append(path)
        for config in self._configs:
            if config.class_names:
                class_lists[config.path] = config.class_names
                paths_by_directory[config.root].append(config.path)
        for paths in paths_by_directory.values():
            if conflicting_path := next((path for path in paths if class_lists[path] != class_lists[paths[0]]), None):
                raise TbmError(
                    f"{paths[0]} and {conflicting_path} list different classes; remove the one that is out of date"
                )
        # A YAML file that names another directory says nothing about the rest.
        redirected_paths = {config.path for config in self._configs if config.root != config.path.parent}
        distinct_class_lists = {
            tuple(names.items()) for path, names in class_lists.items() if path not in redirected_paths
        }
        self._class_names_by_directory = {
            directory.root: dict(distinct_class_lists.pop()) if len(distinct_class_lists) == 1 else None
        }
        self._class_names_by_directory |= {
            parent: class_lists[paths[0]] for parent, paths in paths_by_directory.items()
        }

    @cached_property
    def yaml_splits(self) -> dict[Path, set[str]]:
        """The splits of each image that a YAML file lists, directly or through a list file."""
        splits = defaultdict(set)
        images = set(self._directory.images)
        for config in self._configs:
            for split, stored_path in config.split_paths:
                is_list_file = stored_path.lower().endswith(".txt")
                for path in self._resolve_foreign_path(config.root, stored_path):
                    for image in self._read_split_list(path, split) if is_list_file else images.intersection([path]):
                        splits[image].add(split)
        return dict(splits)

    def read_splits(self, include_yaml: bool) -> dict[Path, set[str]]:
        """Returns each image's splits, from train.txt, val.txt, test.txt and, with `include_yaml`, data.yaml."""
        splits = {image: set(names) for image, names in self.yaml_splits.items()} if include_yaml else {}
        for path in self._split_lists:
            split = parse_split_name([path.stem]) or ""
            for image in self._read_split_list(path, split):
                splits.setdefault(image, set()).add(split)
        return splits

    def _read_split_list(self, path: Path, split: str) -> list[Path]:
        with report_read_errors(path):
            lines = filter(str.strip, read_text(path).splitlines())
        # The same stem under `train` and `val` is two frames, so restrict the lookup to the list's split.
        return [
            images[0] for line in lines if len(images := self._directory.find_images_by_name(line, path, split)) == 1
        ]

    def _resolve_foreign_path(self, root: Path, stored_path: str) -> list[Path]:
        """Returns the files at the best match under `root` for `stored_path`, which may be from another machine."""
        components = posixpath.normpath(normalize_name(stored_path)).split("/")
        depth = len(root.parts)
        files = {
            path: f"/{normalize_name('/'.join(path.parts[depth:]))}/"
            for path in self._directory.files
            if path.parts[:depth] == root.parts
        }
        if components == ["."]:
            return list(files)
        for start in range(len(components)):
            if matches := [
                path for path, name in files.items() if name.startswith(f"/{'/'.join(components[start:])}/")
            ]:
                return matches
        return []


def _read_class_list(path: Path) -> dict[int, str]:
    lines = [line.strip() for line in read_text(path).rstrip().splitlines()]
    if "" in lines:
        raise ValueError(f"line {lines.index('') + 1} is empty, so the class indices are ambiguous; remove it")
    return dict(enumerate(lines))
