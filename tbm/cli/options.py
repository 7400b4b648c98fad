"""Options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from tbm.errors import TbmError

WORK_DIRS = Path("work_dirs")

MaskSpec = Annotated[
    str | None,
    typer.Option(
        "--mask",
        metavar="ring|morphology|none|FILE",
        help="The region to inspect. A model's default is the mask that it was trained with.",
    ),
]
RecipeSpec = Annotated[
    str | None,
    typer.Option(
        "--recipe", metavar="FILE|liner", help="Limits in mm. Without a recipe, any defect makes a frame NOK."
    ),
]
Score = Annotated[
    float | None, typer.Option("--score", min=0, max=1, help="Score threshold. Default: the model's threshold.")
]
Runtime = Annotated[
    Literal["auto", "openvino", "torch"],
    typer.Option(
        "--runtime", help="auto selects CUDA or OpenVINO at the fastest validated precision; the others use float32."
    ),
]
Device = Annotated[
    str | None, typer.Option("--device", metavar="cpu|cuda|cuda:N", help="Default: CUDA where it is available.")
]
Dense = Annotated[
    bool, typer.Option("--dense", help="Inspect every block in float32: no screen, no reduced precision.")
]
Format = Annotated[
    Literal["labelme", "coco", "voc", "yolo", "cvat", "labelstudio", "masks"] | None,
    typer.Option("--format", help="The label format that takes precedence for a frame labelled in several."),
]
LabelledData = Annotated[
    Path, typer.Argument(metavar="DIR", help="Labelled frames: a directory, a data.yaml or one label file.")
]
Minutes = Annotated[float | None, typer.Option(help="Time budget of a run, including validation.")]
Steps = Annotated[int | None, typer.Option(min=1, help="Number of training steps, for a reproducible run.")]


def validate_training_budget(minutes: float | None, steps: int | None) -> None:
    """Raises TbmError if both budgets are set, or if `minutes` is not positive and finite."""
    if minutes is not None and steps is not None:
        raise TbmError("give --minutes or --steps, not both")
    if minutes is not None and not 0 < minutes < float("inf"):
        raise TbmError(f"--minutes must be more than 0, got {minutes:g}")
