from pathlib import Path
from typing import Annotated

import typer

from tbm.cli.options import WORK_DIRS, Format, LabelledData
lazy from tbm.labels import scan_dataset
lazy from tbm.labels.export.coco import write_coco
lazy from tbm.utils.formatting import format_count
lazy from tbm.utils.locking import lock_output_path


def convert(
    data: LabelledData,
    out: Annotated[
        Path,
        typer.Option(metavar="FILE.json|DIR", help="One file for all frames, or a directory with one file per split."),
    ] = WORK_DIRS / "convert",
    label_format: Format = None,
) -> None:
    """Write a data set's labels as COCO. The images are not copied."""
    dataset = scan_dataset(data, label_format)
    with lock_output_path(out):
        frames_by_path = write_coco(dataset, out)
    for issue in dataset.findings:
        if not issue.fatal:
            print(f"note: {issue}")
    for path, frames in frames_by_path.items():
        label_count = sum(len(frame.labels) for frame in frames)
        print(f"Wrote {path}: {format_count(len(frames), 'frame')}, {format_count(label_count, 'label')}")
