"""The label format extension point."""

from label_files import get_boxes_by_frame, write_file, write_noise_image

from tbm.labels import discovery, load_dataset
from tbm.labels.formats import READERS
from tbm.labels.formats.base import FrameAnnotation, LabelFile, LabelReader
from tbm.labels.shapes import create_box


class BoxFileReader(LabelReader):
    name = "box"
    display_name = "box files"
    suffix = ".box"

    def read_file(self, candidate, metadata):
        class_name, *xyxy = candidate.content.decode().split()
        return LabelFile(candidate.path, [FrameAnnotation("", [create_box(class_name, xyxy)])])


def test_registered_reader_is_detected_and_loaded(tmp_path, monkeypatch):
    monkeypatch.setattr(discovery, "READERS", [*READERS, BoxFileReader])
    write_noise_image(tmp_path / "a.png")
    write_noise_image(tmp_path / "b.png")
    write_file(tmp_path / "a.box", "pore 1 2 3 4")
    dataset = load_dataset(tmp_path)
    assert dataset.label_format == "box"
    assert get_boxes_by_frame(dataset) == {"a.png": [("pore", 1, 2, 3, 4)], "b.png": []}
