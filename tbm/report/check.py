"""The text and the page of `tbm check`."""

from collections import Counter
from pathlib import Path

from tbm.evaluation.class_statistics import compute_class_statistics
from tbm.evaluation.holdout import ProgressTracker
from tbm.labels import Dataset, DatasetIssue
from tbm.masking import Mask
from tbm.report.label_browser import LabelBrowser
from tbm.report.page import write_page
from tbm.report.pictures import PictureDirectory
from tbm.utils.formatting import format_count
lazy from tbm.line import Line

CLASS_HEADINGS = ("Class", "Labels", "Frames", "Box only", "Shortest, px", "Median", "Longest")
FORMAT_NAMES = {
    "labelme": "LabelMe",
    "coco": "COCO",
    "voc": "Pascal VOC",
    "yolo": "YOLO",
    "cvat": "CVAT XML",
    "labelstudio": "Label Studio JSON",
    "masks": "mask images",
}
MAX_LISTED_SIZES = 4
PICTURE_DIRECTORY_NAME = ".check_pictures"
"""Hidden, so that a data set around the output directory does not load the pictures as clean frames."""


class CheckReport:
    """Reads every frame, and writes a copy of those that a browser cannot show under `output_directory`.

    `line` ranks likely label errors. Labels are tested against its mask or, without it, against `mask`.
    `issues` are the data set's, plus those that need the pixels; fatal ones come first.
    """

    def __init__(
        self,
        dataset: Dataset,
        output_directory: Path,
        line: Line | None = None,
        mask: Mask | None = None,
        progress: ProgressTracker = iter,
    ) -> None:
        self._dataset = dataset
        self._frames = dataset.frames or dataset.imageless
        self._page_path = output_directory / "check.html"
        self._model_id = line.get_model_id() if line else None
        self._mask = line.get_inspector_or_default(None).mask if line else mask
        # Delete the previous page first: after an interrupt, it would reference this run's pictures.
        self._page_path.unlink(missing_ok=True)
        pictures = PictureDirectory(output_directory / PICTURE_DIRECTORY_NAME)
        pictures.delete_pictures()
        browser = LabelBrowser(dataset.classes, pictures, line, mask)
        browser.add_frames(progress(dataset.frames))
        self._browser = browser
        reported_errors = {case for issue in dataset.findings if issue.fatal for case in issue.cases}
        new_errors = tuple(error for error in browser.decode_errors if error not in reported_errors)
        pixel_issues = (
            DatasetIssue("Images that cannot be shown", new_errors, fatal=True),
            DatasetIssue("Labels outside the mask, which are never inspected", tuple(browser.labels_outside_mask)),
            DatasetIssue(f"Frames on which the {'model' if line else 'mask'} fails", tuple(browser.unchecked_frames)),
        )
        issues = [*dataset.findings, *(issue for issue in pixel_issues if issue.cases)]
        self.issues = sorted(issues, key=lambda issue: not issue.fatal)

    def format_suspicions(self) -> list[str]:
        """Returns one line for each likely label error, most likely first."""
        return [
            f"{item.lines[1]}: {item.badge}: {item.title}, {item.lines[0]}; {item.lines[2]}"
            for item in self._browser.suspicions
        ]

    def format_overview(self) -> dict[str, str]:
        """Returns the data set's properties by row heading, omitting empty ones."""
        dataset = self._dataset
        frames = self._frames
        clean_frames = [frame for frame in frames if not frame.shapes]
        size_counts = Counter("{}x{}".format(*frame.wh) for frame in frames)
        sizes = _format_counts(size_counts, MAX_LISTED_SIZES)
        if len(size_counts) > MAX_LISTED_SIZES:
            sizes += f", and {format_count(len(size_counts) - MAX_LISTED_SIZES, 'other size')}"
        split_counts = Counter(frame.split or "none" for frame in frames)
        pixel_formats = _format_counts(self._browser.pixel_format_counts)
        overview = {
            "Format": ", ".join(FORMAT_NAMES.get(name, "") for name in dataset.label_format.split("+")),
            "Frames": f"{len(frames):,}{' (no images)' if frames and not dataset.frames else ''}: "
            f"{len(frames) - len(clean_frames):,} with defects and {len(clean_frames):,} clean, "
            f"of which {sum(not frame.labelled for frame in clean_frames):,} without a label file",
            "Sizes": sizes,
            "Pixels": pixel_formats,
            "Splits": _format_counts(split_counts) if set(split_counts) - {"none"} else "none",
            "Parts": f"{len({frame.part for frame in frames}):,}, from parts.csv"
            if dataset.parts_known
            else "not known; a parts.csv would keep each physical part on one side of the validation split",
            "Model": self._model_id,
            "Mask": self._mask
            and f"{self._mask.kind}; {format_count(len(self._browser.labels_outside_mask), 'label')} outside it",
        }
        return {heading: value for heading, value in overview.items() if value}

    def format_class_rows(self) -> list[tuple[str, ...]]:
        """Returns one row per class, with the columns `CLASS_HEADINGS`."""
        classes = self._dataset.classes
        return [
            (name, *(f"{value:,.0f}" for value in statistics))
            for name, statistics in zip(classes, compute_class_statistics(self._frames, len(classes)), strict=True)
        ]

    def write_html(self) -> Path:
        """Writes check.html and returns its path."""
        write_page(
            self._page_path,
            "check.html",
            title=f"Data set {self._dataset.root.resolve().name}",
            overview=self.format_overview(),
            issues=self.issues,
            headings=CLASS_HEADINGS,
            rows=self.format_class_rows(),
            has_frames=bool(self._browser.records),
            has_model=self._model_id is not None,
            frames=(record.to_json() for record in self._browser.records),
            sort_names=self._browser.sort_names,
        )
        return self._page_path


def _format_counts(counts: Counter[str], max_count: int | None = None) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in counts.most_common(max_count))
