"""`tbm generate`: synthetic, labelled frames of cylinder liners."""

from pathlib import Path
from typing import Annotated

import typer

lazy from tbm.synthetic import VIEWS, write_frames
lazy from tbm.utils.formatting import format_count


def generate(
    out: Annotated[Path, typer.Option(help="Output directory for the frames, their LabelMe files and parts.csv.")],
    frames: Annotated[int, typer.Option(min=1, help="Total number of frames, over all views.")] = 24,
    seed: Annotated[int, typer.Option(min=0, help="Random seed. Different seeds never produce the same frame.")] = 0,
    view: Annotated[
        list[str] | None,
        typer.Option(
            help="end_face, skirt, inner_wall or outer_wall; repeat it for several.", show_default="the first three"
        ),
    ] = None,
) -> None:
    """Write labelled, generated frames of cylinder liners."""
    frame_paths = write_frames(out, frames, seed, view or VIEWS[:3])
    count_text = format_count(len(frame_paths), "generated frame")
    typer.echo(f"Wrote {count_text} (drawn by a program, not photographed) with labels to {out}")
