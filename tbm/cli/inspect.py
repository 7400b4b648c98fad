from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from tbm.cli.options import WORK_DIRS, Dense, Device, MaskSpec, RecipeSpec, Runtime, Score
from tbm.errors import TbmError
lazy from tbm.batch import inspect_files
lazy from tbm.cli.console import GENERATED_FRAMES_NOTICE, print_result, print_totals_and_exit_on_error
lazy from tbm.imaging.io import find_frames
lazy from tbm.line import Line
lazy from tbm.recipe import load_recipe
lazy from tbm.report.inspection import is_report_picture
lazy from tbm.report.outputs import Outputs
lazy from tbm.report.prelabels import count_anomalies, write_prelabel
lazy from tbm.report.provenance import format_provenance
lazy from tbm.synthetic import get_views_for_mask, replace_frames
lazy from tbm.utils.locking import lock_output_path

GENERATED_FRAME_COUNT = 6


def inspect(
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Frames, or directories of frames. Default: generated.")
    ] = None,
    model: Annotated[str | None, typer.Option(metavar="DIR|demo", help="A model directory.")] = None,
    out: Annotated[Path, typer.Option(help="Output directory.")] = WORK_DIRS / "inspect",
    mask: MaskSpec = None,
    score: Score = None,
    recipe: RecipeSpec = None,
    runtime: Runtime = "auto",
    device: Device = None,
    dense: Dense = False,
    plain: Annotated[
        bool, typer.Option("--plain", help="The TBM paper's tiling: dense, no margin or stitching.")
    ] = False,
    labelme: Annotated[
        bool,
        typer.Option("--labelme", help="Also write a LabelMe file beside each frame that has none, for correction."),
    ] = False,
) -> None:
    """Inspect frames, and write results.jsonl, detections.coco.json, defects.csv and report.html."""
    if paths and model is None and recipe is None:
        raise TbmError("say which model should inspect these frames: --model RUN/model (`tbm train` makes one)")

    loaded_recipe = None if recipe is None else load_recipe(recipe)
    if (
        not paths
        and model is None
        and not (loaded_recipe and all(view.model for view in loaded_recipe.by_view.values()))
    ):
        model = _find_latest_model()
        print(f"No --model was given; using {model}")
    line = Line.load(model, mask, loaded_recipe, score, runtime, plain, dense, device)
    prelabel_counts: Counter[str] = Counter()
    with ExitStack() as stack:
        if paths:
            frame_paths = _find_input_frames(paths)
        else:
            print(GENERATED_FRAMES_NOTICE)
            stack.enter_context(lock_output_path(out / "generated"))
            views = line.views or get_views_for_mask(line.get_inspector_or_default(None).mask)
            frame_paths = replace_frames(out / "generated", GENERATED_FRAME_COUNT, 0, views)
        note = None if paths else GENERATED_FRAMES_NOTICE
        outputs = stack.enter_context(
            Outputs(out, line.classes, note=note, recipe=loaded_recipe, provenance=format_provenance(line))
        )
        for result, pixels in inspect_files(line, frame_paths):
            outputs.add(result, pixels)
            print_result(result)
            if labelme and result.error is None:
                is_written = write_prelabel(result)
                prelabel_counts["written" if is_written else "existing"] += 1
                if is_written:
                    prelabel_counts["anomalies"] += count_anomalies(result)
    for part in outputs.parts:
        print(f"{part['verdict']:6} part {part['part']}  {'; '.join(part['reasons'])}".rstrip())
    if labelme:
        print(
            f"LabelMe files: {prelabel_counts['written']} written; "
            f"{prelabel_counts['existing']} existed already and were left as they are."
        )
    if anomaly_count := prelabel_counts["anomalies"]:
        print(
            f'Shapes labelled "anomaly", which is not a taught class: {anomaly_count}. '
            "Before training, rename each to the class of its defect, or delete it."
        )
    print_totals_and_exit_on_error(outputs, out)


def _find_latest_model() -> str:
    """Returns the most recently written model directory in WORK_DIRS, or "demo" if there is none."""
    card_paths = list(WORK_DIRS.glob("*/model/model.json"))
    return str(max(card_paths, key=lambda path: path.stat().st_mtime).parent) if card_paths else "demo"


def _find_input_frames(paths: list[Path]) -> list[Path]:
    """Returns the frame files in `paths`, excluding the images that an earlier report wrote there."""
    if frame_paths := [path for path in find_frames(paths) if not is_report_picture(path)]:
        return frame_paths
    raise TbmError(f"{paths[0]}: holds a report's pictures, but no frames")
