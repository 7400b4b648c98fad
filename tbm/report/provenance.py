"""The provenance table of the inspection, evaluation and calibration pages."""

from datetime import datetime

import tbm
from tbm.utils.formatting import format_count
lazy from tbm.labels import Dataset
lazy from tbm.line import Line


def format_creation_time() -> str:
    return f"{datetime.now().astimezone():%Y-%m-%d %H:%M %z}, by tbm {tbm.__version__}"


def format_provenance(line: Line, dataset: Dataset | None = None, frame_count: int = 0) -> dict[str, str]:
    """Returns the date, version, data set, recipe, models and rules, by row heading."""
    provenance = {"Made": format_creation_time()}
    if dataset is not None:
        provenance["Data"] = f"{format_count(frame_count, 'frame')} of {dataset.root}"
    provenance["Recipe"] = line.recipe_id or "none: any defect makes a part NOK"
    rule_rows = {}
    for view, inspector in line.inspectors.items():
        mask_kind = inspector.mask.kind if inspector.mask else "none"
        heading = f"Model, {view}" if view else "Model"
        provenance[heading] = f"{inspector.model_id}, threshold {inspector.score:g}, mask {mask_kind}"
        for rule in inspector.rules.rules if inspector.rules else ():
            settings = rule.model_dump(exclude_defaults=True, exclude={"name"})
            rule_rows[f"Rule “{rule.name}”"] = ", ".join(
                f"{key} = {' or '.join(value) if isinstance(value, tuple) else value}"
                for key, value in settings.items()
            )
    return provenance | rule_rows
