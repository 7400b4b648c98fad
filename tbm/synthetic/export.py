"""Writes generated frames to disk as a LabelMe dataset."""

from collections.abc import Sequence
from itertools import chain, repeat
from pathlib import Path

from tbm.errors import TbmError
from tbm.imaging.io import write_image
from tbm.masking import Mask
from tbm.synthetic.frame import CLASSES, VIEWS, generate_frame, validate_view_and_seed
from tbm.synthetic.views import SCAN_WH
lazy from tbm.labels.export.labelme import write_labelme

MARKER_FILE_NAME = ".generated"
"""An empty file that marks a directory whose generated frames may be replaced."""


def get_views_for_mask(mask: Mask | None) -> Sequence[str]:
    """Returns the camera view that matches the kind of `mask`, or the three area-scan views if it is None."""
    return [{"ring": "end_face", "morphology": "skirt", "drawn": "inner_wall"}[mask.kind]] if mask else VIEWS[:3]


def replace_frames(
    output_directory: Path, frame_count: int, seed: int, views: Sequence[str] = VIEWS[:3], defects: Sequence[int] = ()
) -> list[Path]:
    """Like `write_frames`, but first deletes the files that an earlier call wrote to `output_directory`.

    Raises TbmError if the directory is not empty and has no marker file.
    """
    if (output_directory / MARKER_FILE_NAME).exists():
        for path in [
            *output_directory.glob("liner*_*.bmp"),
            *output_directory.glob("liner*_*.json"),
            *output_directory.glob("parts.csv"),
        ]:
            path.unlink()
    elif output_directory.exists() and any(output_directory.iterdir()):
        raise TbmError(
            f"{output_directory}: contains files that tbm did not generate. Choose another output directory."
        )
    output_directory.mkdir(parents=True, exist_ok=True)
    (output_directory / MARKER_FILE_NAME).touch()
    return write_frames(output_directory, frame_count, seed, views, defects)


def write_frames(
    output_directory: Path,
    frame_count: int,
    seed: int,
    views: Sequence[str] = VIEWS[:3],
    defects: Sequence[int] = (),
    scan_sizes: Sequence[tuple[int, int]] = (SCAN_WH,),
) -> list[Path]:
    """Writes `frame_count` BMP frames, a LabelMe file for each, and parts.csv. Returns the frame paths.

    Consecutive frames are the `views` of one part. `defects` sets the defect counts of the first frames. The
    `outer_wall` scans cycle through `scan_sizes` (width, height) by part. If any output file exists, nothing is
    written.
    """
    views = list(dict.fromkeys(views))
    if frame_count < 1 or not views:
        raise TbmError(f"expected at least one frame and one view, got {frame_count} and {len(views)}")
    for view in views:
        validate_view_and_seed(view, seed)
    part_view_pairs = [(index // len(views) + 1, views[index % len(views)]) for index in range(frame_count)]
    paths = [output_directory / f"{_format_part_name(part)}_{view}.bmp" for part, view in part_view_pairs]
    parts_path = output_directory / "parts.csv"
    try:
        for path in (*paths, *(path.with_suffix(".json") for path in paths), parts_path):
            if path.exists():
                raise TbmError(f"{path}: already exists, and is never overwritten. Choose another directory.")
        output_directory.mkdir(parents=True, exist_ok=True)
        with parts_path.open("x", encoding="utf-8") as parts_file:
            parts_file.write("file,part\n")
            for path, (part, view), defect_count in zip(
                paths, part_view_pairs, chain(defects, repeat(None)), strict=False
            ):
                size = scan_sizes[part % len(scan_sizes)] if view == "outer_wall" else None
                frame = generate_frame(view, seed, defect_count, part=part, size=size)
                height, width = frame.pixels.shape
                # Labels first: an interrupted run must not leave a frame that would count as clean.
                write_labelme(path.with_suffix(".json"), path, (width, height), frame.defects, CLASSES)
                write_image(path, frame.pixels)
                parts_file.write(f"{path.name},{_format_part_name(part)}\n")
    except OSError as error:
        raise TbmError(f"{output_directory}: cannot write frames there: {error.strerror}") from error
    return paths


def _format_part_name(part: int) -> str:
    return f"liner{part:04d}"
