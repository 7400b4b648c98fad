"""The frame records of `tbm check`: every label, every clean frame and, with a model, the likely label errors."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from tbm.errors import FrameError
from tbm.evaluation import FrameMatches
from tbm.evaluation.label_audit import MIN_SUSPICION, LabelSuspicion, find_label_suspicions
from tbm.evaluation.label_outliers import measure_label_features, score_outliers
from tbm.imaging.io import read_frame
from tbm.imaging.preprocessing import Preprocessing
from tbm.labels import LabelledFrame
from tbm.masking import Mask
from tbm.postprocessing.registry import MIN_SCORE
from tbm.report.frame_records import (
    TRUTH_COLOUR,
    FrameRecord,
    Item,
    build_detection_shapes,
    build_label_shapes,
    format_box,
    round_box,
    trace_region,
)
from tbm.report.overlay import draw_enlarged
from tbm.report.page import encode_data_url
from tbm.report.pictures import PictureDirectory
from tbm.structures.boxes import compute_box_lengths
from tbm.structures.defects import Defects
from tbm.structures.region import Region
lazy from tbm.line import Line

SUSPICION_SORT_NAME = "Likely errors first"
SORT_NAMES = ("Outliers of each class first", "Largest", "Smallest", "File order")
MAX_EMBEDDED_CROPS = 3000
"""The page crops further labels from the frame files."""
CROP_SIDE_PX = 160
CROP_QUALITY = 80
MIN_OUTLIER_SCORE = 1.5


class LabelBrowser:
    """Decodes each frame once. With a `line`, its mask applies instead of `mask`.

    Attributes:
        suspicions: The item of each likely label error, most likely first.
        labels_outside_mask: A description of each label that has no pixel in its frame's mask.
        unchecked_frames: The name and the cause of each frame on which the mask or the model failed.
    """

    def __init__(
        self, classes: tuple[str, ...], pictures: PictureDirectory, line: Line | None, mask: Mask | None
    ) -> None:
        self._classes = classes
        self._pictures = pictures
        self._line = line
        self._mask = mask
        self._label_items: list[Item] = []
        self._features: list[np.ndarray] = []
        self._crop_count = 0
        self.sort_names = (SUSPICION_SORT_NAME, *SORT_NAMES) if line else SORT_NAMES
        self.records: list[FrameRecord] = []
        self.suspicions: list[Item] = []
        self.labels_outside_mask: list[str] = []
        self.unchecked_frames: list[str] = []
        self.decode_errors: list[str] = []
        self.pixel_format_counts: Counter[str] = Counter()

    def add_frames(self, frames: Iterable[LabelledFrame]) -> None:
        for frame in frames:
            try:
                raw_pixels = read_frame(frame.path)
                preprocessing = Preprocessing.from_frames([raw_pixels])
                pixels = preprocessing.scale_frame(raw_pixels)
            except FrameError as error:
                self.decode_errors.append(f"{frame.name}: {error}")
                continue
            self.pixel_format_counts[f"{preprocessing.bits}-bit {'colour' if preprocessing.colour else 'grey'}"] += 1
            self._add_frame(frame, raw_pixels, pixels)
        self.suspicions.sort(key=lambda item: -item.keys[SUSPICION_SORT_NAME])
        self._rank_outliers()

    def _add_frame(self, frame: LabelledFrame, raw_pixels: np.ndarray, pixels: np.ndarray) -> None:
        ground_truth = frame.truth()
        frame_number = len(self.records) + 1
        record = FrameRecord(frame.name, frame.wh, build_label_shapes(ground_truth, self._classes))
        record.image = self._pictures.link_source(frame.path) or self._pictures.write_full_frame(frame_number, pixels)
        self.records.append(record)
        for index, (xyxy, label) in enumerate(zip(frame.xyxy, frame.labels, strict=True)):
            item = self._create_item(frame, self._classes[label], "label", xyxy)
            item.crop = self._encode_crop(pixels, xyxy, ground_truth[index])
            record.items.append(item)
        self._label_items += record.items
        self._features.append(measure_label_features(pixels, ground_truth))
        if not frame.shapes:
            record.items.append(self._create_item(frame, "clean" if frame.labelled else "no label file", "clean frame"))

        region = None
        try:
            if self._line:
                region = self._audit_labels(self._line, frame, record, raw_pixels, pixels)
            elif self._mask:
                region = self._mask.find(pixels)
        except FrameError as error:
            self.unchecked_frames.append(f"{frame.name}: {error}")
        if region:
            record.contours.append(trace_region("mask", region, TRUTH_COLOUR))
            for index in np.flatnonzero(~region.intersects_defects(ground_truth)).tolist():
                item = record.items[index]
                item.badge = item.badge or "outside the mask"
                item.facets["Kind"].append("outside the mask")
                self.labels_outside_mask.append(f"{frame.name}: {item.title}, {item.lines[0]}")

    def _audit_labels(
        self, line: Line, frame: LabelledFrame, record: FrameRecord, raw_pixels: np.ndarray, pixels: np.ndarray
    ) -> Region | None:
        """Adds the model's suspicions to `record`, and returns the mask. Raises FrameError if the frame is an ERROR."""
        result = line.inspect(raw_pixels, name=frame.name, score=MIN_SCORE)
        if result.cause:
            raise FrameError(result.cause)
        threshold = line.get_inspector(result.view).score
        record.shapes += build_detection_shapes(replace(result, threshold=threshold), MIN_SUSPICION)
        for suspicion in find_label_suspicions(FrameMatches(frame, result), self._classes):
            if suspicion.label_index is None:
                xyxy = np.array(suspicion.xyxy)
                item = self._create_item(frame, str(suspicion.detected_class), suspicion.kind, xyxy)
                item.crop = self._encode_crop(pixels, xyxy, Defects([xyxy], [1], [0]), is_label=False)
                record.items.append(item)
            else:
                item = record.items[suspicion.label_index]
                item.facets["Kind"].append(suspicion.kind)
            item.badge = suspicion.kind
            item.keys[SUSPICION_SORT_NAME] = round(suspicion.score, 4)
            item.lines.append(_format_suspicion(suspicion))
            self.suspicions.append(item)
        return result.region

    def _create_item(self, frame: LabelledFrame, title: str, kind: str, xyxy: np.ndarray | None = None) -> Item:
        """An item without a box sorts last, as does one that is no label in the order of outliers."""
        length = 0 if xyxy is None else round(float(compute_box_lengths(xyxy)), 1)
        keys = (-1e9, length, -length or -1e9, -len(self.records))
        return Item(
            title=title,
            lines=[frame.name] if xyxy is None else [format_box(xyxy.tolist()), frame.name],
            facets={
                "Kind": [kind],
                "Class": [] if xyxy is None else [title],
                "Split": [frame.split] if frame.split else [],
            },
            keys={SUSPICION_SORT_NAME: 0} | dict(zip(SORT_NAMES, keys, strict=True)),
            xyxy=None if xyxy is None else round_box(xyxy),
        )

    def _encode_crop(self, pixels: np.ndarray, xyxy: np.ndarray, defect: Defects, is_label: bool = True) -> str | None:
        if self._crop_count >= MAX_EMBEDDED_CROPS:
            return None
        self._crop_count += 1
        layers = (Defects(), defect) if is_label else (defect, Defects())
        return encode_data_url(draw_enlarged(pixels, xyxy, *layers, CROP_SIDE_PX), CROP_QUALITY)

    def _rank_outliers(self) -> None:
        """Keys each label by its rank within its class, so that the classes alternate; ties go by score."""
        items = self._label_items
        if not items:
            return
        scores, feature_names = score_outliers(np.vstack(self._features), np.array([item.title for item in items]))
        class_ranks: Counter[str] = Counter()
        for index in np.argsort(-scores, kind="stable"):
            item = items[index]
            class_ranks[item.title] += 1
            item.keys[SORT_NAMES[0]] = round(float(scores[index] / (1 + scores[index])) - class_ranks[item.title], 3)
            if scores[index] >= MIN_OUTLIER_SCORE:
                item.lines.append(f"unusual {feature_names[index]}")


def _format_suspicion(suspicion: LabelSuspicion) -> str:
    finding = (
        "the model sees no such defect"
        if suspicion.detected_class is None
        else f"the model sees {suspicion.detected_class}"
    )
    return f"{finding} ({suspicion.score:.2f})"
