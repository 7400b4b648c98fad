"""`tbm mask`: preview a mask on sample frames."""

from pathlib import Path
from typing import Annotated

import typer
lazy import numpy as np

from tbm.cli.options import WORK_DIRS
from tbm.errors import FrameError, TbmError
lazy from tbm.imaging.io import find_frames, read_frame, write_image
lazy from tbm.imaging.preprocessing import Preprocessing
lazy from tbm.masking import Mask, load_mask
lazy from tbm.report.overlay import draw_overlay
lazy from tbm.structures.region import Region
lazy from tbm.utils.locking import lock_output_directory


def mask(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Frames, or directories of frames.")],
    spec: Annotated[
        str,
        typer.Option(
            "--mask",
            metavar="ring|morphology|none|FILE",
            help="A kind of mask; end_face, skirt or inner_wall; or a TOML, PNG or LabelMe file.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="Directory for the masks and overlays.")] = WORK_DIRS / "mask",
) -> None:
    """Preview a mask: write STEM.mask.png (white = inspected) and STEM.overlay.png for each frame."""
    definition = load_mask(spec)
    # Exclude the output of an earlier run.
    frame_paths = [path for path in find_frames(paths) if not path.name.endswith((".mask.png", ".overlay.png"))]
    if not frame_paths:
        raise TbmError(f"{paths[0]}: only masks and overlays here, no frames")
    with lock_output_directory(out):
        failure_count = _write_previews(frame_paths, definition, spec, out)
    success_count = len(frame_paths) - failure_count
    typer.echo(f"Masked {success_count} of {len(frame_paths)} frames; masks and overlays are in {out}")
    if failure_count:
        raise typer.Exit(1)


def _write_previews(frame_paths: list[Path], definition: Mask | None, spec: str, output_directory: Path) -> int:
    """Writes each frame's mask and overlay to `output_directory`. Returns the number of rejected frames."""
    failure_count = 0
    for path, stem in zip(frame_paths, _make_unique_stems(frame_paths), strict=True):
        mask_path = output_directory / f"{stem}.mask.png"
        overlay_path = output_directory / f"{stem}.overlay.png"
        if mask_path.resolve() == Path(spec).resolve():
            raise TbmError(f"{spec}: the preview would overwrite this drawn mask. Choose another --out.")
        try:
            frame = read_frame(path)
            frame = Preprocessing.from_frames([frame]).scale_frame(frame)
            height, width = frame.shape[:2]
            region = definition.find(frame) if definition else Region.from_pixels(np.ones((height, width), bool))
        except FrameError as error:
            failure_count += 1
            typer.echo(f"error: {path}: {error}", err=True)
            for stale_path in (mask_path, overlay_path):
                stale_path.unlink(missing_ok=True)
            continue
        write_image(mask_path, region.rasterize_window((0, 0, width, height)) * np.uint8(255))
        write_image(overlay_path, draw_overlay(frame, region=region))
        area_text = f"{region.area:,} px, {region.area / (width * height):.0%} of the frame"
        ring_text = f"; {region.ring}" if region.ring else ""
        typer.echo(f"{path} -> {mask_path.name}: {area_text}{ring_text}")
    return failure_count


def _make_unique_stems(frame_paths: list[Path]) -> list[str]:
    """Each frame's stem; a repeat becomes STEM-2, STEM-3 and so on. Case is ignored, as Windows ignores it."""
    reserved_stems = {path.stem.casefold() for path in frame_paths}
    counts_by_stem: dict[str, int] = {}
    stems = []
    for path in frame_paths:
        key = path.stem.casefold()
        count = counts_by_stem.get(key, 0) + 1
        while count > 1 and f"{key}-{count}" in reserved_stems:
            count += 1
        counts_by_stem[key] = count
        stems.append(path.stem if count == 1 else f"{path.stem}-{count}")
    return stems
