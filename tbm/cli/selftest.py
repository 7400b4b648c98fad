from pathlib import Path
from typing import Annotated

import typer

from tbm.cli.options import Dense, Device, MaskSpec, RecipeSpec, Runtime, Score
from tbm.errors import TbmError
lazy from tbm.batch import inspect_files
lazy from tbm.imaging.io import find_frames
lazy from tbm.line import Line
lazy from tbm.station.config import read_station_config
lazy from tbm.structures.result import Verdict


def selftest(
    directory: Annotated[
        Path, typer.Argument(help="Reference frames, in subdirectories named OK, NOK, REVIEW or ERROR.")
    ],
    config: Annotated[Path | None, typer.Option(metavar="FILE", help="Use the models of this station.toml.")] = None,
    product: Annotated[int | None, typer.Option(help="The product's number in --config. Default: the first.")] = None,
    model: Annotated[str | None, typer.Option(metavar="DIR|demo", help="A model directory.")] = None,
    mask: MaskSpec = None,
    recipe: RecipeSpec = None,
    score: Score = None,
    runtime: Runtime = "auto",
    device: Device = None,
    dense: Dense = False,
) -> None:
    """Check that reference frames still get their expected verdicts. Exits with status 1 if any does not."""
    expected_verdicts = {path: _get_expected_verdict(path, directory) for path in find_frames([directory])}
    if config:
        if (model, mask, recipe, score, runtime, device, dense) != (None, None, None, None, "auto", None, False):
            raise TbmError("--config already describes the models; combine it only with --product")
        line = _load_configured_line(config, product)
    elif product is not None:
        raise TbmError("--product needs --config")
    else:
        line = Line.load(model, mask, recipe, score, runtime, dense=dense, device=device)
    failure_count = 0
    results = inspect_files(line, list(expected_verdicts))
    for (path, expected), (result, _) in zip(expected_verdicts.items(), results, strict=True):
        if result.verdict is not expected:
            failure_count += 1
            cause = f" ({result.cause})" if result.cause else ""
            print(f"FAIL   {path}: expected {expected}, got {result.verdict}{cause}")
    frame_count = len(expected_verdicts)
    print(f"{frame_count - failure_count} of {frame_count} reference frames passed with {line.get_model_id()}")
    if failure_count:
        raise typer.Exit(1)


def _get_expected_verdict(path: Path, directory: Path) -> Verdict:
    name = next(iter(path.relative_to(directory).parts), "").upper()
    if name not in Verdict:
        raise TbmError(f"{path}: no expected verdict; move it into a subdirectory named {', '.join(Verdict)}")
    return Verdict(name)


def _load_configured_line(path: Path, product_number: int | None) -> Line:
    config = read_station_config(path)
    products = config.get_products()
    for product in products:
        if product_number in (None, product.number):
            return product.load_line()
    if product_number is not None:
        raise TbmError(f"{path}: there is no product {product_number}, only {[product.number for product in products]}")
    return Line.load(
        config.model, config.mask, config.recipe, config.score, config.runtime, dense=config.dense, device=config.device
    )
