"""Reader for mask images: binary with one directory per class, or with one value or color per class."""

import re
from collections.abc import Collection
from pathlib import Path

import cv2
import numpy as np

from tbm.errors import TbmError
from tbm.labels import shapes
from tbm.labels.directory import DatasetDirectory, normalize_name, parse_split_name
from tbm.labels.files import IGNORE_CLASS, NON_DEFECT_CLASSES, read_text, report_read_errors
from tbm.labels.formats.base import FrameAnnotation, LabelFile, LabelReader
from tbm.labels.mask_images import MAX_CLASS_INDEX, MaskImage, encode_colors, read_mask_image
from tbm.labels.metadata import DatasetMetadata

_MASK_DIRECTORY_PATTERN = re.compile(
    r"(\w+[_-])?(masks?|gt|ground[ _-]?truths?)|labels?|ann(otations?|_dir)?|segmentationclass(png)?"
)
_MASK_STEM_PATTERN = re.compile(r"(.+)[_-](?:mask|label|gt)((?: - copy| copy)?(?: \(\w+\))?)", re.IGNORECASE)
"""The second group is the suffix that a file manager appends to a copy, as in `17_GT (copy)`."""
_IMAGE_DIRECTORY_PATTERN = re.compile(r"im(g|age)s?")
_MAX_VALUE_COUNT = 255
_MIN_PHOTO_VALUE_COUNT = 6
_IGNORE_VALUE = 255


class MaskReader(LabelReader):
    name = "masks"
    display_name = "mask images"

    def __init__(self, directory: DatasetDirectory) -> None:
        super().__init__(directory)
        self.label_images = _separate_masks(directory)
        self._good_directory_parents = {
            image.parent.parent for image in directory.images if normalize_name(image.parent.name) == "good"
        }
        self._defect_kinds = {
            path.parent.name
            for path, images in self.label_images.items()
            if path.parent.parent.name == "ground_truth" and any(image.parent.parent.name == "test" for image in images)
        }

    def read_label_images(self, metadata: DatasetMetadata) -> tuple[list[LabelFile], dict[Path, str]]:
        return _read_masks(self.directory, metadata, self.label_images)

    def is_clean_without_labels(self, image: Path, metadata: DatasetMetadata) -> bool:
        """In the MVTec layout, a frame in a sibling directory of `good` is defective even if its mask is missing."""
        kind = image.parent.name
        is_defect_kind = image.parent.parent in self._good_directory_parents or kind in self._defect_kinds
        return normalize_name(kind) == "good" or not is_defect_kind


def _separate_masks(directory: DatasetDirectory) -> dict[Path, list[Path]]:
    """Removes masks from the image index of `directory`. Returns the candidate frames of each mask."""
    all_images = directory.images
    non_png_stems = {path.with_suffix("") for path in all_images if path.suffix.lower() != ".png"}
    frame_stems = {}
    for path in all_images:
        if stem_match := _MASK_STEM_PATTERN.fullmatch(path.stem):
            frame_stems[path] = stem_match[1] + stem_match[2]
        elif any(
            map(_MASK_DIRECTORY_PATTERN.fullmatch, normalize_name(directory.get_relative_name(path)).split("/")[:-1])
        ) or (path.suffix.lower() == ".png" and path.with_suffix("") in non_png_stems):
            frame_stems[path] = path.stem
    if not frame_stems:
        return {}
    directory.index_images([path for path in all_images if path not in frame_stems])
    masks = {
        path: directory.find_images_for_label(path, stem=stem) or directory.find_images_for_label(path)
        for path, stem in frame_stems.items()
    }
    # Names are not sufficient: in each directory, the first candidate with a frame must also have mask content.
    first_mask_by_directory = {path.parent: path for path in reversed(masks) if masks[path]}
    mask_directories = {parent for parent, path in first_mask_by_directory.items() if _has_mask_content(path)}
    masks = {path: images for path, images in masks.items() if path.parent in mask_directories}
    directory.index_images([path for path in all_images if path not in masks])
    return masks


def _has_mask_content(path: Path) -> bool:
    try:
        with report_read_errors(path):
            mask = read_mask_image(path)
    except TbmError:
        return True  # Reported later. Classified as a frame, it would make its image count as clean.
    return (
        mask.foreground_fraction < 0.5
        or len(mask.values) < _MIN_PHOTO_VALUE_COUNT
        or np.mean(mask.decompress_pixels() % 255 == 0) > 0.5
    )


def _read_masks(
    directory: DatasetDirectory, metadata: DatasetMetadata, masks: dict[Path, list[Path]]
) -> tuple[list[LabelFile], dict[Path, str]]:
    """Returns the labels, one defect per connected component, and an error message for each unreadable mask."""
    decoded_masks = {}
    read_errors = {}
    for path in masks:
        try:
            with report_read_errors(directory.get_relative_name(path)):
                decoded_masks[path] = read_mask_image(path)
        except TbmError as error:
            read_errors[path] = str(error)
    if sum(mask.foreground_fraction > 0.9 for mask in decoded_masks.values()) > len(decoded_masks) / 2:
        raise TbmError(f"{directory.root}: most masks are filled all over; a mask's background must be black")
    values = {value for mask in decoded_masks.values() for value in mask.values}
    is_binary = _is_binary_dataset(decoded_masks.values())
    has_ignore_value = _has_ignore_value(decoded_masks.values())
    color_names = _read_color_names(directory)
    files: dict[object, LabelFile] = {}
    for path, mask in decoded_masks.items():
        try:
            with report_read_errors(directory.get_relative_name(path)):
                class_names = _map_values_to_names(metadata.get_class_names(path))
                has_class_list = color_names or (values != {255} and values - {255} <= class_names.keys())
                if not has_class_list and is_binary:
                    label = (
                        class_names[1]
                        if len(class_names) == 1 and 1 in class_names
                        else _get_class_from_path(directory, path)
                    )
                    regions = _extract_components(label, mask, mask.binarize_pixels())
                else:
                    regions = _extract_indexed_components(mask, class_names, color_names, has_ignore_value)
        except TbmError as error:
            read_errors[path] = str(error)
            continue
        # Merge the masks that one frame has in several class directories.
        empty_file = LabelFile(path, [FrameAnnotation("", [], mask.wh, candidate_images=masks[path])])
        files.setdefault((*masks[path], mask.wh) if masks[path] else path, empty_file).entries[0].shapes.extend(regions)
    return list(files.values()), read_errors


def _is_binary_dataset(masks: Collection[MaskImage]) -> bool:
    """Returns whether `masks` have one foreground value, apart from the values of antialiasing."""
    antialiased_count = sum(mask.is_antialiased for mask in masks)
    multi_class_count = sum(len(mask.values) > 1 and not mask.is_antialiased for mask in masks)
    return (
        antialiased_count >= max(multi_class_count, 1) or len({value for mask in masks for value in mask.values}) == 1
    )


def _has_ignore_value(masks: Collection[MaskImage]) -> bool:
    """Returns whether 255 marks ignore regions in `masks`: it shares a mask with class indices, not grey levels."""
    return any(_IGNORE_VALUE in mask.values[1:] for mask in masks) and all(
        value <= MAX_CLASS_INDEX or value == _IGNORE_VALUE for mask in masks for value in mask.values
    )


def _map_values_to_names(class_list: dict[int, str] | None) -> dict[int, str]:
    """Maps mask values to class names. Value 0 is the background, whether or not the class list starts with it."""
    if not class_list:
        return {}
    index_offset = 0 if normalize_name(class_list.get(0, "")) in NON_DEFECT_CLASSES else 1
    return {index + index_offset: name for index, name in class_list.items() if index + index_offset}


def _read_color_names(directory: DatasetDirectory) -> dict[int, str]:
    """Maps encoded colors to class names, from the `name:r,g,b::` lines of CVAT's labelmap.txt."""
    class_names = {}
    for path in directory.find_by_name("labelmap.txt"):
        with report_read_errors(path):
            for name, *rgb in re.findall(r"^([^#:\n][^:\n]*):(\d+),(\d+),(\d+)", read_text(path), re.MULTILINE):
                class_names[int(encode_colors(np.array(rgb, int)))] = name
    return class_names


def _get_class_from_path(directory: DatasetDirectory, path: Path) -> str:
    """Returns the nearest parent directory name that is not a split or a generic name, or else "defect"."""
    for name in reversed(directory.get_relative_name(path).split("/")[:-1]):
        if not (
            _MASK_DIRECTORY_PATTERN.fullmatch(normalize_name(name))
            or _IMAGE_DIRECTORY_PATTERN.fullmatch(normalize_name(name))
            or parse_split_name([name])
        ):
            return name
    return "defect"


def _extract_indexed_components(
    mask: MaskImage, class_names: dict[int, str], color_names: dict[int, str], has_ignore_value: bool
) -> list[shapes.Shape]:
    if len(mask.values) > (_MIN_PHOTO_VALUE_COUNT if mask.is_antialiased else _MAX_VALUE_COUNT):
        raise ValueError(f"it has {len(mask.values)} colours; save masks as PNG, with hard edges")
    regions = []
    pixels = mask.decompress_pixels()
    for value in mask.values:
        color = mask.palette[value] if mask.palette else value
        if name := color_names.get(color) or class_names.get(value):
            label = name
        elif value == _IGNORE_VALUE and (has_ignore_value or class_names or color_names):
            label = IGNORE_CLASS
        elif not (class_names or color_names):
            label = f"#{value & 0xFFFFFF:06x}" if value >> 24 else str(value)
        else:
            raise ValueError(f"the value {value & 0xFFFFFF} is not in the list of class names")
        regions += _extract_components(label, mask, pixels == value)
    return regions


def _extract_components(label: str, mask: MaskImage, foreground: np.ndarray) -> list[shapes.Shape]:
    if not foreground.size:
        return []
    _, component_labels, stats, _ = cv2.connectedComponentsWithStats(foreground.view(np.uint8))
    return [
        shapes.create_bitmap(
            label,
            component_labels[y : y + height, x : x + width] == component_label,
            mask.xywh[0] + x,
            mask.xywh[1] + y,
        )
        for component_label, (x, y, width, height, _) in enumerate(stats[1:].tolist(), 1)
    ]
