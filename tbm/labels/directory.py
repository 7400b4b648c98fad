"""Index of the files in a dataset directory, which resolves label files and stored image names to images.

Names match regardless of letter case, Unicode normalization form and path separator, because most labels are
created on Windows or macOS.
"""

import posixpath
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from tbm.imaging.io import IMAGE_SUFFIXES, walk_files

PathKey = tuple[str, ...]

_SPLIT_NAME_PATTERN = re.compile(r"(train|val|test)(?:ing|id|idation)?(?:[ _-]?(?:set|data|images|labels|\d{4}))?")
_AUXILIARY_DIRECTORY_PATTERN = re.compile(r"segmentationobject\w*|(segmentationclass|annotations)visualization")
"""Directories of a VOC export whose images are neither frames nor class masks."""
_UPLOAD_PREFIX_PATTERN = re.compile(r"[0-9a-f]{8}(?:-|__)(.+)")
"""Label Studio prefixes the names of uploaded files."""


def normalize_name(text: str) -> str:
    """Returns `text` in Unicode NFC, case-folded, with no-break spaces replaced by spaces."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ").casefold()


def parse_split_name(names: Iterable[str]) -> str | None:
    """Returns the split ("train", "val" or "test") of the first split name in `names`; `val2017` gives "val"."""
    return next((match[1] for name in names if (match := _SPLIT_NAME_PATTERN.fullmatch(normalize_name(name)))), None)


def _normalize_path(path: str) -> PathKey:
    return tuple(posixpath.normpath(normalize_name(path.strip()).replace("\\", "/")).split("/"))


def _strip_image_suffix(key: PathKey) -> PathKey:
    stem, suffix = posixpath.splitext(key[-1])
    return (*key[:-1], stem) if suffix in IMAGE_SUFFIXES else key


class DatasetDirectory:
    """All `files` under `root`, and an index of the `images` among them."""

    def __init__(self, root: Path) -> None:
        self.root = root
        files = list(walk_files(root))
        # Inspection outputs under the root are neither frames nor labels.
        output_directories = {path.parent for path in files if path.name == "results.jsonl"}
        self.files = [
            path
            for path in files
            if path.name != "detections.coco.json"
            and not _AUXILIARY_DIRECTORY_PATTERN.fullmatch(path.parent.name.lower())
            and not (
                output_directories
                and path.parent.name == "report_pictures"
                and path.parent.parent in output_directories
            )
        ]
        self.index_images([path for path in self.files if path.suffix.lower() in IMAGE_SUFFIXES])

    def index_images(self, images: list[Path]) -> None:
        """Sets `images`, and indexes each by every pair of directory prefix and path suffix, for O(1) lookups."""
        self.images = images
        self._image_keys = {
            image: _strip_image_suffix(_normalize_path(self.get_relative_name(image))) for image in images
        }
        self._images_by_prefix: dict[PathKey, dict[PathKey, list[Path]]] = {}
        for image, key in self._image_keys.items():
            for depth in range(len(key)):
                images_by_suffix = self._images_by_prefix.setdefault(key[:depth], {})
                for start in range(depth, len(key)):
                    images_by_suffix.setdefault(key[start:], []).append(image)
        self._image_directory_names = {name for key in self._image_keys.values() for name in key[-2:-1]}

    def get_relative_name(self, path: Path) -> str:
        return "/".join(path.parts[len(self.root.parts) :])

    def find_by_suffix(self, *suffixes: str) -> list[Path]:
        return [path for path in self.files if path.suffix.lower() in suffixes]

    def find_by_name(self, *names: str) -> list[Path]:
        return [path for path in self.files if path.name.lower() in names]

    def get_split(self, path: Path) -> str | None:
        """Returns the split that the parent directories of `path` name, if any."""
        return parse_split_name(path.parts[len(self.root.parts) : -1])

    def find_images_by_name(self, stored_name: str, source_path: Path, split: str | None = None) -> list[Path]:
        """Returns the images that match `stored_name`, a path stored in the file `source_path`; normally one."""
        key = _strip_image_suffix(_normalize_path(stored_name))
        exact_key = _normalize_path(posixpath.join(self.get_relative_name(source_path.parent), "/".join(key)))
        matches = self._images_by_prefix.get(exact_key[:-1], {}).get(exact_key[-1:], [])
        matches = [
            image
            for image in matches
            if self._image_keys[image] == exact_key and self._is_allowed_in_split(split, image)
        ]
        return _filter_by_exact_name(
            matches or self._find_nearest_images(key if len(key) > 1 else exact_key, source_path, split), stored_name
        )

    def find_images_for_label(self, label_path: Path, stored_name: str = "", stem: str | None = None) -> list[Path]:
        """Returns the images that the single-frame label file `label_path` may belong to.

        The label file's stem (or `stem`) takes precedence over `stored_name`, which is stale after both files are
        renamed.
        """
        stem = stem or label_path.stem
        split = self.get_split(label_path)
        matches = self._find_nearest_images(
            _strip_image_suffix(_normalize_path(f"{self.get_relative_name(label_path.parent)}/{stem}".lstrip("/"))),
            label_path,
            split,
        )
        # An image in the label file's directory takes precedence over same-named images in subdirectories.
        matches = [image for image in matches if image.parent == label_path.parent] or matches
        if len(matches) != 1 and stored_name:
            stored_name_matches = self.find_images_by_name(stored_name, label_path, split)
            matches = [image for image in stored_name_matches if image in matches] or matches or stored_name_matches
        return _filter_by_exact_name(matches, stem)

    def _find_nearest_images(self, key: PathKey, source_path: Path, split: str | None) -> list[Path]:
        """Returns the images with the longest path suffix in common with `key`.

        Only the nearest ancestor directory of `source_path` that contains any images is searched.
        """
        prefix = _normalize_path(self.get_relative_name(source_path))[:-1]
        while prefix and prefix not in self._images_by_prefix:
            prefix = prefix[:-1]
        # A label whose image is missing from `camera1` must not match the same name in `camera2`.
        required_directories = self._image_directory_names.intersection(key[-2:-1])
        for start in range(len(key)):
            matches = self._images_by_prefix.get(prefix, {}).get(key[start:], [])
            if matches := [
                image
                for image in matches
                if required_directories <= set(self._image_keys[image]) and self._is_allowed_in_split(split, image)
            ]:
                return matches
        if prefix_match := _UPLOAD_PREFIX_PATTERN.fullmatch(key[-1]):
            return self._find_nearest_images((*key[:-1], prefix_match[1]), source_path, split)
        return []

    def _is_allowed_in_split(self, split: str | None, image: Path) -> bool:
        return split is None or self.get_split(image) in (split, None)


def _filter_by_exact_name(images: list[Path], stored_name: str) -> list[Path]:
    """Among `images` that differ only in suffix or letter case, returns the best matches for `stored_name`."""
    if len(images) < 2:
        return images
    name = stored_name.strip().replace("\\", "/").rpartition("/")[2]
    return (
        [image for image in images if name in (image.name, image.stem)]
        or [image for image in images if normalize_name(image.name) == normalize_name(name)]
        or images
    )
