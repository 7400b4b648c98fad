from pathlib import Path
from typing import Annotated

import typer

from tbm.cli.options import WORK_DIRS, Format, MaskSpec, Minutes, Steps, validate_training_budget
from tbm.comparison.tables import GENERATED_DIRECTORY_PREFIX, TABLES, create_entries
from tbm.errors import TbmError
lazy from tbm.cli.console import GENERATED_FRAMES_NOTICE
lazy from tbm.comparison.rendering import render_results
lazy from tbm.comparison.running import Comparison, RowMismatchError
lazy from tbm.labels import load_dataset
lazy from tbm.masking import load_mask
lazy from tbm.synthetic import get_views_for_mask, replace_frames
lazy from tbm.utils.locking import defer_interrupt, lock_output_path

DEFAULT_TABLE = "baselines"
CUSTOM_TABLE = "configs"
DEFAULT_MINUTES = 15
RENDER_LOCK_TIMEOUT_SECONDS = 60
GENERATED_FRAME_COUNTS = {"train": 120, "test": 24}
RUNS_DIRECTORY = WORK_DIRS / "compare"


def compare(
    configs: Annotated[list[str] | None, typer.Argument(help="Configs by name or file, if no --table.")] = None,
    table: Annotated[list[str] | None, typer.Option(metavar="NAME", help=f"Repeatable: {', '.join(TABLES)}.")] = None,
    data: Annotated[Path | None, typer.Option(help="Labelled frames to train on. Default: generated liners.")] = None,
    test: Annotated[Path | None, typer.Option(help="Frames to evaluate on. Default: the test split of --data.")] = None,
    label_format: Format = None,
    mask: MaskSpec = None,
    minutes: Minutes = None,
    steps: Steps = None,
    seeds: Annotated[int, typer.Option(min=1, help="Train each row with this many seeds, starting at 0.")] = 1,
    jobs: Annotated[int, typer.Option(min=1, help="Rows to train in parallel, on equal numbers of cores.")] = 1,
    untrained: Annotated[bool, typer.Option("--untrained", help="Only measure size and latency.")] = False,
    results: Annotated[Path, typer.Option(help="Directory of the stored rows.")] = Path("results"),
    render: Annotated[Path | None, typer.Option(metavar="RESULTS", help="Only render these stored rows.")] = None,
    out: Annotated[Path, typer.Option(metavar="FILE.md", help="The tables.")] = RUNS_DIRECTORY / "tables.md",
) -> None:
    """Train and evaluate configs under one budget, 15 minutes by default. Run it again to resume."""
    validate_training_budget(minutes, steps)
    if out.suffix != ".md":
        raise TbmError(f"--out {out}: name a Markdown file, such as tables.md; the CSV file and the plot go beside it")
    if configs and table:
        raise TbmError("give configs or --table, not both")
    if unknown_tables := [name for name in table or () if name not in TABLES]:
        raise TbmError(f"--table {unknown_tables[0]}: no such table. Give one of: {', '.join(TABLES)}")
    if configs and len({Path(config).stem.lower() for config in configs}) < len(configs):
        raise TbmError("two of these configs have the same name, and would share a row")

    if render is None:
        if minutes is None and steps is None:
            minutes = DEFAULT_MINUTES
        if configs:
            tables = {CUSTOM_TABLE: create_entries(*configs)}
        else:
            tables = {name: TABLES[name] for name in table or [DEFAULT_TABLE]}
        # `Comparison` is imported before its arguments are evaluated, so a missing torch fails before frame generation.
        comparison = Comparison(
            *_prepare_datasets(data, test, label_format, mask),
            label_format=label_format,
            mask=mask,
            minutes=None if untrained else minutes,
            steps=None if untrained else steps,
            job_count=jobs,
            results_directory=results,
            runs_directory=RUNS_DIRECTORY,
        )
        try:
            comparison.run_missing_rows(tables, range(seeds))
        except RowMismatchError as error:
            raise TbmError(f"{error}. Choose another --results.") from error
    with lock_output_path(out, RENDER_LOCK_TIMEOUT_SECONDS), defer_interrupt():
        render_results(render or results, out)
    print(f"Wrote {out}")


def _prepare_datasets(
    data: Path | None, test: Path | None, label_format: str | None, mask: str | None
) -> tuple[Path, Path]:
    """Returns the paths of the training and test sets. Generates both if `data` is None."""
    if data and not test and not any(frame.split == "test" for frame in load_dataset(data, label_format).frames):
        raise TbmError(f"{data}: has no test split, so give --test: frames of other parts than those trained on")
    if data:
        return data, test or data
    if test:
        raise TbmError("--test needs --data, the frames to train on")
    print(GENERATED_FRAMES_NOTICE)
    views = get_views_for_mask(load_mask(mask) if mask else None)
    dataset_directory = RUNS_DIRECTORY / (GENERATED_DIRECTORY_PREFIX + "_".join(views))
    for seed, (split, frame_count) in enumerate(GENERATED_FRAME_COUNTS.items(), 1):
        if not (dataset_directory / split).exists():
            # Rename when complete, so that an interrupted command leaves no partial data set for the next one.
            partial_directory = dataset_directory / f"{split}.part"
            replace_frames(partial_directory, frame_count, seed, views)
            partial_directory.rename(dataset_directory / split)
    return dataset_directory / "train", dataset_directory / "test"
