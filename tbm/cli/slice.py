"""`tbm slice`: the YOLO paper's sliding-window crops, for use in other tools."""

from pathlib import Path
from typing import Annotated

import typer

from tbm.cli.options import WORK_DIRS, Format, LabelledData
from tbm.errors import TbmError
lazy from tbm.labels import load_dataset
lazy from tbm.labels.slicing import write_slices
lazy from tbm.utils.locking import lock_output_path


def slice(
    data: LabelledData,
    out: Annotated[
        Path, typer.Option(help="An empty directory for the crops, their COCO labels and parts.csv.")
    ] = WORK_DIRS / "slice",
    size: Annotated[int, typer.Option(min=32, help="A crop's side in pixels.")] = 640,
    overlap: Annotated[float, typer.Option(help="Overlap of adjacent crops as a fraction of --size, 0 to 0.9.")] = 0.2,
    keep: Annotated[float, typer.Option(help="Keep a clipped box if more than this fraction remains, 0 to 1.")] = 0.3,
    defects_only: Annotated[bool, typer.Option("--defects-only", help="Write no clean crops, as the paper.")] = False,
    label_format: Format = None,
) -> None:
    """Cut labelled frames into overlapping crops, and write them as a COCO set."""
    for option_name, value, max_value in (("overlap", overlap, 0.9), ("keep", keep, 1)):
        if not 0 <= value <= max_value:
            raise TbmError(f"--{option_name} is a fraction from 0 to {max_value}, got {value:g}")

    dataset = load_dataset(data, label_format)
    for notice in dataset.notices:
        print(f"note: {notice}")
    with lock_output_path(out):
        crop_counts = write_slices(dataset, out, size, overlap, keep, defects_only)
    clean_count = 0 if defects_only else crop_counts["clean"]
    print(f"Wrote {crop_counts['defective']} crops with defects and {clean_count} clean to {out}")
    if crop_counts["doubtful"]:
        print(f"Left out {crop_counts['doubtful']} that show only pieces of defects too small for --keep")
    if crop_counts["ignored"]:
        print(f"Left out {crop_counts['ignored']} that overlap an ignore region")
