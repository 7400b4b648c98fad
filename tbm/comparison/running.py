"""Trains, evaluates and stores the rows that are missing from a comparison's results directory."""

import hashlib
import logging
import statistics
import subprocess
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import tbm
from tbm.comparison import cost
from tbm.comparison.jobs import run_in_parallel
from tbm.comparison.rows import ResultRow, RowMetrics, read_row, slugify_label
from tbm.comparison.tables import TableEntry
from tbm.errors import TbmError
from tbm.labels import Dataset, load_dataset
from tbm.masking import load_mask
from tbm.models.building import iterate_nested_dicts
from tbm.pipeline.inspector import Inspector
from tbm.report.evaluation import Evaluation
from tbm.runtime import open_model
from tbm.runtime.device import describe_hardware
from tbm.training import run
from tbm.training.config import Config, count_parameters, load_config
from tbm.training.plan import PLAN_FILE, Plan

logger = logging.getLogger(__name__)

DENSE_OVERRIDES = ("screen=0", "precisions=()")
"""Rows compare detectors, so each detector gets the whole training budget and inspects every tile in float32."""


class RowMismatchError(TbmError):
    """A stored row was produced under different conditions than the requested row."""


@dataclass(frozen=True)
class _RowRequest:
    """One entry with one seed. `position` is its index in the table, and `path` its result file."""

    entry: TableEntry
    position: int
    plan: Plan
    path: Path


@dataclass(frozen=True)
class Comparison:
    """The conditions that all rows of a comparison have in common.

    Each row trains for `minutes` or `steps`; if both are None, only its size and latency are measured. `job_count` rows
    train in parallel. Rows are stored in `results_directory`, and training runs and their logs in `runs_directory`.
    """

    training_path: Path
    test_path: Path
    label_format: str | None
    mask: str | None
    minutes: float | None
    steps: int | None
    job_count: int
    results_directory: Path
    runs_directory: Path

    def run_missing_rows(self, tables: Mapping[str, Sequence[TableEntry]], seeds: Sequence[int]) -> None:
        """Stores a row for each entry of `tables` and each of `seeds`, unless a matching row exists."""
        # Validate the test set, every config and every stored row before any training starts.
        test_dataset = load_dataset(self.test_path, self.label_format)
        requests = [
            _RowRequest(
                entry,
                position,
                self._create_plan(entry, seed),
                self.results_directory / table_name / f"{slugify_label(entry.label)}_seed{seed}.json",
            )
            for seed in seeds
            for table_name, entries in tables.items()
            for position, entry in enumerate(entries)
        ]
        missing_requests = list(filter(self._is_missing, requests))
        if self._budget and self.job_count > 1:
            plans = {self._get_run_directory(request.plan): request.plan for request in missing_requests}
            logger.info("Training %d at a time, with logs in %s", self.job_count, self.runs_directory)
            tasks = {
                Path(f"{directory}.log"): partial(_ensure_trained, plan, directory) for directory, plan in plans.items()
            }
            run_in_parallel(tasks, self.job_count)
        # Evaluate after all parallel training has finished, so that no other job affects the latency.
        for request in missing_requests:
            logger.info("== %s, seed %d", request.entry.label, request.plan.seed)
            self._measure_row(request, test_dataset).write(request.path)

    @property
    def _budget(self) -> str | None:
        if self.minutes:
            return f"{self.minutes:g} min"
        return f"{self.steps} steps" if self.steps else None

    @property
    def _effective_job_count(self) -> int:
        """`job_count` under a time budget, where it changes the result; otherwise 1."""
        return self.job_count if self.minutes else 1

    def _get_conditions(self, entry: TableEntry) -> dict[str, Any]:
        """Returns the `ResultRow` fields that must match for a stored row to be reused for `entry`."""
        return {
            "config": Path(entry.config).stem,
            "changes": entry.overrides,
            "budget": self._budget,
            "data": _get_dataset_name(self.training_path),
            "test": _get_dataset_name(self.test_path),
            "mask": Path(self.mask).name if self.mask and entry.use_mask else None,
            "jobs": self._effective_job_count,
        }

    def _is_missing(self, request: _RowRequest) -> bool:
        """Returns whether the row must be produced. Raises RowMismatchError if its stored conditions differ."""
        if not request.path.exists():
            return True
        stored_row = read_row(request.path)
        if stored_row.figures is None or not self._budget:
            return bool(self._budget)
        for key, requested_value in self._get_conditions(request.entry).items():
            stored_value = getattr(stored_row, key)
            if stored_value != requested_value:
                raise RowMismatchError(
                    f"{request.path}: {key}={requested_value!r} differs from the stored {stored_value!r}"
                )
        return False

    def _create_plan(self, entry: TableEntry, seed: int) -> Plan:
        return Plan(
            config=load_config(entry.config, entry.overrides + DENSE_OVERRIDES),
            data=self.training_path.resolve(),
            label_format=self.label_format,
            mask=load_mask(self.mask) if self.mask else None,
            minutes=self.minutes,
            steps=self.steps,
            seed=seed,
        )

    def _get_run_directory(self, plan: Plan) -> Path:
        """Returns the same directory for the rows of any table that have the same `plan` and effective job count."""
        run_key = f"{plan.model_dump_json()} {self._effective_job_count}"
        return self.runs_directory / f"{plan.config.name}_{hashlib.sha256(run_key.encode()).hexdigest()[:8]}"

    def _measure_row(self, request: _RowRequest, test_dataset: Dataset) -> ResultRow:
        """Trains the model if there is a budget and no finished run, then measures its accuracy and cost."""
        entry = request.entry
        plan = request.plan
        run_directory = self._get_run_directory(plan)
        frame_wh = statistics.median_low(frame.wh for frame in test_dataset.evaluation_frames())
        if self._budget:
            _ensure_trained(plan, run_directory)
            model = open_model(run_directory)
            inspector = Inspector.from_model(model, mask=None if entry.use_mask else "none", plain=entry.plain)
            config = Config.model_validate(model.card.config)
            patch_count = model.card.training["patches"]
            metrics, milliseconds = _evaluate_inspector(inspector, test_dataset)
        else:
            config = plan.config.adapt_to_dataset(len(test_dataset.classes))
            patch_count = None
            metrics = None
            milliseconds = cost.measure_untrained_latency(config, frame_wh)
        return ResultRow(
            label=entry.label,
            position=request.position,
            seed=plan.seed,
            patches=patch_count,
            pretrained=any(module.get("pretrained") for module in iterate_nested_dicts(config.model)),
            hardware=describe_hardware(),
            commit=_get_commit(),
            parameters=count_parameters(config),
            gflops=cost.count_gflops(config, frame_wh),
            milliseconds=milliseconds,
            figures=metrics,
            **self._get_conditions(entry),
        )


def _get_dataset_name(path: Path) -> str:
    """Returns the last two components of `path`, such as `bsdata/train`."""
    return "/".join(path.resolve().parts[-2:])


def _ensure_trained(plan: Plan, run_directory: Path) -> None:
    """Starts or resumes the run in `run_directory`, unless it has already exported a model."""
    if not (run_directory / "model").exists():
        run.train_model(plan, run_directory, time.monotonic(), resume=(run_directory / PLAN_FILE).exists())


def _evaluate_inspector(inspector: Inspector, test_dataset: Dataset) -> tuple[RowMetrics, float | None]:
    """Returns the accuracy metrics, and the median latency in milliseconds (None if no frame was inspected)."""
    # A whole-frame baseline is not trained on patches, so it has no patch mAP.
    evaluation = Evaluation.run(inspector, test_dataset, patches=not inspector.layout.shrink)
    summary = evaluation.summary
    metrics = RowMetrics(
        map50=summary.map50,
        map50_95=summary.map50_95,
        ap50={name: class_metrics.ap50 for name, class_metrics in summary.classes.items()},
        patch_map50=evaluation.patches["map50"] if evaluation.patches else None,
        error_frames=summary.error_frames,
    )
    latencies = [outcome.result.milliseconds for outcome in evaluation.outcomes if outcome.inspected]
    return metrics, round(statistics.median(latencies), 1) if latencies else None


def _get_commit() -> str:
    """Returns `git describe` of tbm's checkout, or the package version outside a checkout."""
    repository_root = Path(tbm.__file__).parent.parent
    if not (repository_root / ".git").exists():
        return tbm.__version__
    command = ["git", "describe", "--always", "--dirty"]
    process = subprocess.run(command, cwd=repository_root, capture_output=True, text=True)
    return process.stdout.strip() or tbm.__version__
