"""Entry points that load a dataset from a directory, a multi-frame label file or a YOLO data.yaml."""

from pathlib import Path

from tbm.errors import TbmError
from tbm.labels.builder import DatasetBuilder
from tbm.labels.dataset import Dataset, raise_fatal_issues
from tbm.labels.directory import DatasetDirectory, normalize_name
from tbm.labels.discovery import discover_labels
from tbm.labels.formats import READERS
from tbm.labels.yolo_config import read_yolo_config


def load_dataset(path: Path, label_format: str | None = None) -> Dataset:
    """Loads the labelled frames of `path`: a directory, one COCO, CVAT or Label Studio file, or a data.yaml.

    Labels of all formats are read. `label_format` names the reader that takes precedence for a frame whose labels
    differ between formats. Raises TbmError on any fatal issue.
    """
    dataset = scan_dataset(path, label_format)
    raise_fatal_issues(dataset.root, dataset.findings)
    return dataset


def scan_dataset(path: Path, label_format: str | None = None) -> Dataset:
    """Like `load_dataset`, but records fatal issues in `findings` and excludes the frames that they affect."""
    path = Path(path)
    if not path.exists():
        raise TbmError(f"{path}: no such file or directory")
    single_file = None
    config = None
    if path.is_dir():
        directory = DatasetDirectory(path)
    elif path.suffix.lower() in (".yaml", ".yml"):
        config = read_yolo_config(path)
        directory = DatasetDirectory(config.root)
        label_format = label_format or "yolo"
    elif path.suffix.lower() in {reader.suffix for reader in READERS if reader.lists_all_frames}:
        single_file = path
        directory = DatasetDirectory(path.parent)
        # COCO's layout stores the images next to the `annotations` directory.
        if not directory.images and normalize_name(path.resolve().parent.name) == "annotations":
            single_file = path.resolve()
            directory = DatasetDirectory(single_file.parents[1])
    else:
        raise TbmError(
            f"{path}: expected a directory of labelled frames, a COCO, CVAT or Label Studio file, or data.yaml"
        )
    label_set = discover_labels(directory, label_format, single_file, config)
    if single_file and not all(reader.lists_all_frames for reader in label_set.readers.values()):
        raise TbmError(f"{path}: this file labels one frame; pass the dataset directory")
    return DatasetBuilder(directory, label_set).build_dataset()
