"""The issue types that loading a dataset can report."""

from enum import Enum


class IssueType(Enum):
    """Each member is a `problem` description and whether it is `fatal`. Issues are reported in this order."""

    def __init__(self, problem: str, fatal: bool) -> None:
        self.problem = problem
        self.fatal = fatal

    UNREADABLE_FILE = "Files that cannot be read", True
    AMBIGUOUS_IMAGE = "Labels that fit more than one image", True
    DUPLICATE_LABELS = (
        "Frames that are labelled twice (remove one file, or give a COCO or CVAT file in place of the folder)",
        True,
    )
    SIZE_MISMATCH = "Labels made for another image size (was the image resized or turned after labelling?)", True
    OUT_OF_BOUNDS = "Labels wholly outside their frame", True
    NO_IMAGES = "Labels without an image (give the folder that holds both the images and the labels)", True
    UNMATCHED_LABELS = "Labels without an image, while other images have no labels (were they renamed?)", True
    IMAGE_MISSING = "Labels left out because their image is missing", False
    CLIPPED_LABEL = "Labels cut back to their frame", False
    OTHER_FORMAT = "Frames read in another format, because they have no labels in the requested one", False
    OVERRIDDEN_LABELS = "Labels left out because they differ from those in the requested format", False
    IGNORE_REGION = "Ignore regions, which are neither trained on nor scored", False
    IGNORE_ONLY = "Images left out because their only label is an ignore region", False
    EMPTY_GEOMETRY = "Annotations left out because they have no geometry", False
    TAG_ONLY = "Images left out because their only label is a tag or a flag, which has no position", False
    UNLISTED_IMAGE = "Images left out because no label file lists them", False
    UNUSED_LABEL_FILE = "Images left out because a file named like them is empty or was not read as labels", False
    STEM_COLLISION = "Images left out because the labels of that name are for another file", False
    UNLABELLED_IMAGE = "Frames that count as clean because they have no label file", False
    MULTIPLE_SPLITS = "Frames listed for training and for another split, taken as training frames", False
    CLASS_NAME_WHITESPACE = "Class names read without their stray spacing", False
    EMPTY_CLASS = "Classes left out because they have no labels", False
    MISSING_PART = "Frames with no part in parts.csv, each taken as a part of its own", False
    UNKNOWN_PART_FILE = "Files in parts.csv that are not there", False
