"""Parses a YOLO data.yaml: the dataset root, the class names and the paths of each split."""

import os
from dataclasses import dataclass
from pathlib import Path

from tbm.labels.directory import parse_split_name
from tbm.labels.files import parse_class_name, read_yaml, report_read_errors


@dataclass(frozen=True)
class YoloConfig:
    """The content of the YAML file `path`.

    root                  the directory that contains the dataset
    split_paths           (split, path) pairs; a path is relative to `root`, or as written on another machine
    keypoint_value_count  the number of values after the box in each line of a pose dataset; otherwise 0
    """

    path: Path
    root: Path
    class_names: dict[int, str]
    split_paths: list[tuple[str, str]]
    keypoint_value_count: int


def read_yolo_config(path: Path) -> YoloConfig:
    with report_read_errors(path):
        document = read_yaml(path)
        names = document.get("names") or []
        if isinstance(names, str):
            raise ValueError("expected 'names' as a list, or as a table from numbers to names")
        indexed_names = names.items() if isinstance(names, dict) else enumerate(names)
        class_names = {int(index): parse_class_name(name) for index, name in indexed_names}
        split_paths = [
            (split, stored_path.replace("\\", "/"))
            for key, stored_paths in document.items()
            if (split := parse_split_name([key]))
            for stored_path in (stored_paths if isinstance(stored_paths, list) else [stored_paths])
            if isinstance(stored_path, str) and stored_path
        ]
        root = _resolve_root(path.parent, str(document.get("path") or ".").replace("\\", "/"))
        root, split_paths = _rebase_split_paths(root, split_paths)
        keypoint_count, dimension_count = map(int, document.get("kpt_shape") or (0, 0))
        return YoloConfig(path, root, class_names, split_paths, keypoint_count * dimension_count)


def _resolve_root(yaml_directory: Path, stored_root: str) -> Path:
    """Returns the directory that the `path` key names, or `yaml_directory` if the dataset has been moved.

    Ultralytics also resolves it in a `datasets` directory. A path from another machine matches by its last components.
    """
    components = stored_root.split("/")
    candidates = [
        _resolve_local_path(base / prefix, "/".join(components[start:]))
        for start in range(len(components))
        for base, prefix in ((yaml_directory, "."), (yaml_directory, "datasets"), (yaml_directory, "../datasets"))
        if start == 0 or (prefix == "." and components[start])
    ]
    return next((path for path in candidates if path and path.is_dir()), yaml_directory)


def _rebase_split_paths(root: Path, split_paths: list[tuple[str, str]]) -> tuple[Path, list[tuple[str, str]]]:
    """Returns a root that contains every one of `split_paths` that exists, and makes those relative to it."""
    local_paths = {
        stored_path: path.absolute()
        for _, stored_path in split_paths
        if (path := _resolve_local_path(root.absolute(), stored_path))
    }
    absolute_root = Path(os.path.normpath(root.absolute()))
    if not all(path.is_relative_to(absolute_root) for path in local_paths.values()):
        # The `labels` directory is a sibling of `images`.
        dataset_directories = [
            next((ancestor.parent for ancestor in (path, *path.parents[:2]) if ancestor.name == "images"), path.parent)
            for path in local_paths.values()
        ]
        absolute_root = Path(os.path.commonpath(dataset_directories))
        root = absolute_root
    relative_paths = {stored: path.relative_to(absolute_root).as_posix() for stored, path in local_paths.items()}
    return root, [(split, relative_paths.get(stored_path, stored_path)) for split, stored_path in split_paths]


def _resolve_local_path(base: Path, stored_path: str) -> Path | None:
    """Returns `stored_path` from `base` if it exists. A network share is never accessed."""
    path = Path(os.path.normpath(base / stored_path))
    return path if not stored_path.startswith("//") and path.exists() else None
