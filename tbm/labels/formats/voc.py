"""Pascal VOC reader: one XML file per frame."""

from pathlib import Path
from xml.etree.ElementTree import Element

from tbm.labels import shapes
from tbm.labels.files import parse_class_name, parse_frame_size, report_read_errors
from tbm.labels.formats.base import CandidateFile, FrameAnnotation, LabelFile, LabelReader
from tbm.labels.metadata import DatasetMetadata


class VocReader(LabelReader):
    name = "voc"
    display_name = "Pascal VOC"
    suffix = ".xml"

    def read_file(self, candidate: CandidateFile, metadata: DatasetMetadata) -> LabelFile | None:
        root = candidate.xml_root
        if root is None or root.tag != "annotation":
            return None
        return read_voc(candidate.path, root)


def read_voc(path: Path, root: Element) -> LabelFile:
    """Parses a VOC file. Coordinates are zero-based, as in LabelImg and CVAT; the VOC challenge used one-based."""
    boxes = []
    for object_number, element in enumerate(root.findall("object"), 1):
        with report_read_errors(f"object {object_number}"):
            corners = [
                float(_get_required_text(element, f"bndbox/{edge}")) for edge in ("xmin", "ymin", "xmax", "ymax")
            ]
            label = parse_class_name(_get_required_text(element, "name"))
            degrees = float(element.findtext("attributes/attribute[name='rotation']/value") or 0)  # Written by CVAT.
            boxes.append(shapes.create_rotated_box(label, corners, degrees))
    # The defects of a segmented frame are in its mask, so the file alone does not make it clean.
    tags = ("segmented",) if root.findtext("segmented", "").strip() == "1" else ()
    wh = parse_frame_size(root.findtext("size/width"), root.findtext("size/height"))
    return LabelFile(path, [FrameAnnotation(root.findtext("filename", "").strip(), boxes, wh, tags=tags)])


def _get_required_text(element: Element, tag: str) -> str:
    if (text := element.findtext(tag)) is None:
        raise KeyError(tag)
    return text.strip()
