"""Reader for "CVAT for images": one XML file for many frames."""

from pathlib import Path
from xml.etree.ElementTree import Element

from tbm.labels import shapes
from tbm.labels.directory import parse_split_name
from tbm.labels.files import parse_class_name, parse_frame_size, report_read_errors
from tbm.labels.formats.base import CandidateFile, FrameAnnotation, LabelFile, LabelReader
from tbm.labels.metadata import DatasetMetadata
from tbm.labels.rle import decode_rle


class CvatReader(LabelReader):
    name = "cvat"
    display_name = "CVAT XML"
    suffix = ".xml"
    lists_all_frames = True

    def read_file(self, candidate: CandidateFile, metadata: DatasetMetadata) -> LabelFile | None:
        root = candidate.xml_root
        if root is None or root.tag != "annotations":
            return None
        return read_cvat(candidate.path, root)


def read_cvat(path: Path, root: Element) -> LabelFile:
    if root.find("track") is not None:
        raise ValueError("contains video tracks, which have no image file names; export it as 'CVAT for images'")
    entries = []
    for image in root.findall("image"):
        with report_read_errors(f"image {image.get('name')}"):
            shape_elements = [element for element in image if element.tag != "tag"]
            shape_elements.sort(key=lambda element: int(element.get("z_order", 0)))
            entry = FrameAnnotation(
                image.attrib["name"],
                shapes.merge_groups(
                    [(_parse_shape(element), int(element.get("group_id", 0)) or None) for element in shape_elements]
                ),
                parse_frame_size(image.get("width"), image.get("height")),
                parse_split_name([image.get("subset", "")]),
                tags=tuple(tag.attrib["label"] for tag in image.findall("tag")),
            )
            entries.append(entry)
    classes = [name.text or "" for name in root.iterfind("meta//labels/label/name")]
    return LabelFile(path, entries, classes)


def _parse_shape(element: Element) -> shapes.Shape:
    def parse_attributes(*keys: str) -> list[float]:
        return [float(element.attrib[key]) for key in keys]

    label = parse_class_name(element.attrib["label"])
    rotation = float(element.get("rotation", 0))
    match element.tag:
        case "box":
            return shapes.create_rotated_box(label, parse_attributes("xtl", "ytl", "xbr", "ybr"), rotation)
        case "ellipse":
            return shapes.create_ellipse(
                label, shapes.parse_points(parse_attributes("cx", "cy"))[0], parse_attributes("rx", "ry"), rotation
            )
        case "polygon" | "polyline" | "points":
            points = [[float(value) for value in pair.split(",")] for pair in element.attrib["points"].split(";")]
            return {"polygon": shapes.create_polygon, "polyline": shapes.create_stroke, "points": shapes.create_dots}[
                element.tag
            ](label, points)
        case "mask":
            left, top, width, height = map(int, parse_attributes("left", "top", "width", "height"))
            rows, first_row = decode_rle([int(count) for count in element.attrib["rle"].split(",")], width, height)
            return shapes.create_bitmap(label, rows, left, top + first_row)
    raise ValueError(f"a <{element.tag}> element is not a supported shape type")
