"""Registry of label formats. A new format is one module with a `LabelReader` subclass, and one line here."""

from tbm.labels.formats.base import LabelReader
from tbm.labels.formats.coco import CocoReader
from tbm.labels.formats.cvat import CvatReader
from tbm.labels.formats.label_studio import LabelStudioReader
from tbm.labels.formats.labelme import LabelMeReader
from tbm.labels.formats.masks import MaskReader
from tbm.labels.formats.voc import VocReader
from tbm.labels.formats.yolo import YoloReader

READERS: list[type[LabelReader]] = [
    LabelMeReader,
    LabelStudioReader,
    CocoReader,
    VocReader,
    CvatReader,
    YoloReader,
    MaskReader,
]
"""In priority order: a file belongs to the first reader that recognizes it."""
