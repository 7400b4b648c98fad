"""The result of one table row, and its JSON file `RESULTS/TABLE/ROW.json`."""

import re
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from tbm.errors import TbmError, format_validation_error


class RowMetrics(BaseModel):
    """Accuracy on the test frames. An AP is None if there is no ground truth to compute it from."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    map50: float | None
    map50_95: float | None
    ap50: dict[str, float | None] = {}
    patch_map50: float | None = None
    error_frames: int = 0


class ResultRow(BaseModel):
    """docs/comparisons.md describes each field. A row that was not trained has no `figures`."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    label: str
    position: int
    config: str
    changes: tuple[str, ...] = ()
    data: str
    test: str
    mask: str | None = None
    seed: int = 0
    budget: str | None = None
    jobs: int = 1
    patches: int | None = None
    pretrained: bool
    hardware: str
    commit: str | None = None
    parameters: int
    gflops: float | None = None
    milliseconds: float | None = None
    figures: RowMetrics | None = None

    def write(self, path: Path) -> None:
        """Writes the row to `path` atomically, so that an interrupted comparison leaves no partial row."""
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path = path.with_suffix(".part")
        temporary_path.write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")
        temporary_path.replace(path)


def slugify_label(label: str) -> str:
    """Returns `label` in lower case, with each run of non-word characters replaced by an underscore."""
    return re.sub(r"\W+", "_", label.lower()).strip("_")


def read_row(path: Path) -> ResultRow:
    try:
        return ResultRow.model_validate_json(path.read_text(encoding="utf-8-sig", errors="replace"))
    except ValidationError as error:
        raise TbmError(f"{path}: not a row of a comparison: {format_validation_error(error)}") from error


def read_tables(results_directory: Path) -> dict[str, list[ResultRow]]:
    """Reads `TABLE/ROW.json` in `results_directory` and in its direct subdirectories.

    Returns each table's rows, sorted by position and seed, keyed by the table's relative path.
    """
    tables: dict[str, list[ResultRow]] = {}
    for path in sorted([*results_directory.glob("*/[!.]*.json"), *results_directory.glob("*/*/[!.]*.json")]):
        tables.setdefault(path.parent.relative_to(results_directory).as_posix(), []).append(read_row(path))
    if not tables:
        raise TbmError(f"{results_directory}: no rows found; expected files named TABLE/ROW.json")
    return {name: sorted(rows, key=lambda row: (row.position, row.seed)) for name, rows in tables.items()}
