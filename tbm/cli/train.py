import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from tbm.cli.options import WORK_DIRS, Device, Format, MaskSpec, Minutes, Steps, validate_training_budget
from tbm.errors import MissingLabelsError, TbmError
lazy from tbm.masking import load_mask
lazy from tbm.models.errors import PretrainedWeightsError
lazy from tbm.runtime import read_card, resolve_model_directory
lazy from tbm.runtime.device import has_cuda, resolve_device
lazy from tbm.training import distributed, errors, good_only
lazy from tbm.training import plan as plans
lazy from tbm.training.config import load_config
lazy from tbm.training.data.statistics import is_good_only
lazy from tbm.training.fine_tuning import load_model_config
lazy from tbm.training.run import train_model

DEFAULT_CONFIG = "scout"


def train(
    config: Annotated[str | None, typer.Argument(help=f"A config's name or file. Default: {DEFAULT_CONFIG}.")] = None,
    data: Annotated[
        Path | None, typer.Option(help="A directory of labelled frames. Default: generated liners.")
    ] = None,
    good: Annotated[
        Path | None,
        typer.Option(help="A directory of frames of good parts. Without --data, trains a good-only model from them."),
    ] = None,
    false_reject_rate: Annotated[
        float | None,
        typer.Option(
            min=0.0001, max=0.2, help="The fraction of good parts that a good-only model rejects. Default: 0.02."
        ),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="The run's directory. Default: work_dirs/CONFIG.")] = None,
    label_format: Format = None,
    mask: MaskSpec = None,
    minutes: Minutes = None,
    steps: Steps = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**31, help="Default: 0.")] = None,
    resume: Annotated[bool, typer.Option("--resume", help="Resume an interrupted run.")] = False,
    base: Annotated[
        str | None, typer.Option("--from", metavar="MODEL", help="Fine-tune this model, with its config and mask.")
    ] = None,
    pretrained: Annotated[
        str | None, typer.Option(metavar="FILE|none", help="The backbone's weights from a local file, or none.")
    ] = None,
    overrides: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change the config: --set smoothing=3.")
    ] = None,
    device: Device = None,
) -> None:
    """Train a model on labelled frames or on good parts only, and write it to RUN/model."""
    start_time = time.monotonic()
    validate_training_budget(minutes, steps)
    if device:
        _select_device(device)
    base_directory = resolve_model_directory(base).resolve() if base else None
    base_card = read_card(base_directory) if base_directory else None
    is_fine_tuning = base_card is not None and not is_good_only(base_card)
    if is_fine_tuning and (config or overrides or pretrained):
        raise TbmError("--from trains with that model's own config, so it takes no CONFIG, --set or --pretrained")
    base_mask = base_card.mask if base_card else None
    region_mask = load_mask(mask) if mask else base_mask

    if good and not data and not resume:
        if is_fine_tuning:
            raise TbmError(f"{base} has taught classes, which --good alone would lose. Give its labels with --data.")
        if config or overrides or steps or label_format:
            raise TbmError("--good without --data takes no CONFIG, --set, --steps or --format")
        settings = good_only.GoodOnlySettings(
            directory=good,
            mask=region_mask,
            base_card=base_card,
            pretrained=False if pretrained == "none" else pretrained or True,
            false_reject_rate=false_reject_rate or good_only.DEFAULT_FALSE_REJECT_RATE,
            minutes=minutes or good_only.DEFAULT_MINUTES,
            seed=seed or 0,
        )
        with _append_option_hints():
            run_directory = plans.choose_run_directory(out, WORK_DIRS, good_only.MODEL_NAME)
            good_only.train_good_only_model(settings, run_directory, start_time)
        return
    if false_reject_rate:
        raise TbmError(
            "--false-reject-rate applies only to --good without --data. For other models, run `tbm calibrate`."
        )
    if base_card and not is_fine_tuning and not data and not resume:
        raise TbmError(f"{base} is a good-only model. Give labelled frames with --data, or good ones with --good.")

    requested: dict[str, Any] = {
        "data": data and data.resolve(),
        "good": good and good.resolve(),
        "good_model": None if is_fine_tuning else base_directory,
        "minutes": minutes,
        "steps": steps,
        "seed": seed,
        "label_format": label_format,
        "mask": region_mask,
    }
    if base_directory and base_card and is_fine_tuning:
        requested.update(base=base_directory, config=load_model_config(base_directory, base_card))
    elif config or overrides or pretrained or not resume:
        requested["config"] = load_config(config or DEFAULT_CONFIG, overrides or ())
        if pretrained:
            requested["config"] = requested["config"].with_pretrained(False if pretrained == "none" else pretrained)
    requested = {key: value for key, value in requested.items() if value is not None}

    distributed.initialize_process_group()
    with _append_option_hints():
        if resume:
            run_directory = out or plans.find_latest_unfinished_run(WORK_DIRS)
            plan = plans.load_resumed_plan(run_directory, requested)
        else:
            plan = plans.Plan(**requested)
            run_directory = plans.choose_run_directory(out, WORK_DIRS, plan.config.name)
        distributed.wait_for_ranks()
        train_model(plan, run_directory, start_time, resume)


def _select_device(name: str) -> None:
    """Hides every CUDA device but `name` from this process. Must run before torch initializes CUDA."""
    index = name.removeprefix("cuda:")
    if name == "cpu":
        os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
    elif name.startswith("cuda:") and index.isdecimal():
        if "RANK" in os.environ:
            raise TbmError(f"--device {name} would put every torchrun rank on one GPU. Use --device cuda.")
        if (visible_devices := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
            index = dict(enumerate(visible_devices.split(","))).get(int(index), "-1")
        os.environ["CUDA_VISIBLE_DEVICES"] = index
        if not has_cuda():
            raise TbmError(f"device {name} is not available")
    else:
        resolve_device("torch", name)


@contextmanager
def _append_option_hints() -> Iterator[None]:
    """Adds the command-line options that resolve an error to its message."""
    hints = {
        errors.UnfinishedRunError: "Add --resume to continue it, or choose another --out.",
        errors.RunDirectoryInUseError: "Choose another --out.",
        errors.ResumeError: "--resume needs only the --out of an unfinished run.",
        MissingLabelsError: "If these frames show good parts only, pass the directory as --good.",
        errors.UnknownClassError: "Rename the labels, or train a new model without --from.",
        PretrainedWeightsError: (
            "Give a local copy with `--pretrained FILE`, or train from scratch with `--pretrained none`."
        ),
    }
    try:
        yield
    except tuple(hints) as error:
        raise TbmError(f"{error} {hints[type(error)]}") from error
