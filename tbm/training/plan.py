"""The settings of a run. They are stored in its directory, so that it resumes with the same ones."""

import hashlib
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError

from tbm.errors import TbmError, format_validation_error
from tbm.labels import LabelledFrame
from tbm.masking import Mask
from tbm.training.config import Config
from tbm.training.errors import ResumeError, RunDirectoryInUseError, UnfinishedRunError

PLAN_FILE = "plan.json"
GENERATED_DIRECTORY = "generated"


class Plan(BaseModel):
    """The settings of a supervised run. `minutes` and `steps` default to the config's length.

    data        labelled frames; by default, generated liners
    good        a directory of further clean frames
    base        the model to fine-tune
    good_model  a good-only model, whose preprocessing, mask range and image quality reference are reused
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    config: Config
    data: Path | None = None
    good: Path | None = None
    base: Path | None = None
    good_model: Path | None = None
    label_format: str | None = None
    mask: Mask | None = None
    minutes: float | None = None
    steps: int | None = None
    seed: int = 0


class _StoredPlan(BaseModel):
    plan: Plan
    labels: str


def _hash_labels(frames: Sequence[LabelledFrame]) -> str:
    rows = [(frame.name, frame.part, frame.labels.tolist(), frame.xyxy.tolist()) for frame in frames]
    return hashlib.sha256(ascii(rows).encode()).hexdigest()


def _read_stored_plan(run_directory: Path) -> _StoredPlan:
    path = run_directory / PLAN_FILE
    if not path.is_file():
        raise TbmError(f"{run_directory}: no run to resume here: it has no {PLAN_FILE}")
    try:
        return _StoredPlan.model_validate_json(path.read_bytes())
    except ValidationError as error:
        raise TbmError(f"{path}: damaged: {format_validation_error(error)}") from error


def load_resumed_plan(run_directory: Path, requested: dict[str, Any]) -> Plan:
    """Returns the plan of an unfinished run. The plan fields in `requested` must equal the stored ones."""
    if (run_directory / "model").exists():
        raise TbmError(f"{run_directory}: this run has finished; its model is {run_directory / 'model'}")
    plan = _read_stored_plan(run_directory).plan
    stored_values = plan.model_dump(mode="json")
    requested_values = plan.model_copy(update=requested).model_dump(mode="json")
    for key in requested:
        if stored_values[key] != requested_values[key]:
            if isinstance(requested_values[key], dict):
                difference = f"{key} differs from the one"
            else:
                difference = f"{key}={requested_values[key]} differs from {key}={stored_values[key]}"
            raise ResumeError(f"cannot resume run: {difference} in {run_directory / PLAN_FILE}.")
    return plan


def store_plan(run_directory: Path, plan: Plan, frames: Sequence[LabelledFrame], resume: bool) -> None:
    """Writes the plan, or for a resumed run checks that the data is still the same."""
    path = run_directory / PLAN_FILE
    labels = _hash_labels(frames)
    if not resume:
        run_directory.mkdir(parents=True, exist_ok=True)
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(_StoredPlan(plan=plan, labels=labels).model_dump_json(indent=1))
        except FileExistsError as error:
            raise RunDirectoryInUseError(f"{run_directory}: another run has just started in this directory.") from error
    elif _read_stored_plan(run_directory).labels != labels:
        # Another split could put frames that were trained on into validation.
        raise TbmError(f"{plan.data}: the frames or labels have changed since {run_directory} began. Start a new run.")


def choose_run_directory(output_directory: Path | None, parent: Path, name: str) -> Path:
    """Returns `output_directory` if it is unused, or by default the first unused `parent/name`, `parent/name_2`..."""
    if output_directory is None:
        names = (name if number == 1 else f"{name}_{number}" for number in count(1))
        return next(parent / name for name in names if not (parent / name).exists())
    # A run that failed to start leaves only its generated frames.
    if output_directory.exists() and (
        not output_directory.is_dir() or any(path.name != GENERATED_DIRECTORY for path in output_directory.iterdir())
    ):
        error_class = UnfinishedRunError if (output_directory / PLAN_FILE).exists() else RunDirectoryInUseError
        raise error_class(f"{output_directory}: already in use, and a run never overwrites anything.")
    return output_directory


def find_latest_unfinished_run(parent: Path) -> Path:
    plan_paths = [path for path in parent.glob(f"*/{PLAN_FILE}") if not path.with_name("model").exists()]
    if not plan_paths:
        raise ResumeError(f"{parent}: no unfinished run to resume.")
    return max(plan_paths, key=lambda path: path.stat().st_mtime).parent
