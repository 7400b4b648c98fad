"""`tbm configs`: the configs that come with tbm."""

import json
from typing import Annotated

import typer

lazy from tbm.training.config import count_parameters, list_shipped_configs, load_config


def configs(
    classes: Annotated[int, typer.Option(min=1, max=10_000, help="Count parameters for this many classes.")] = 4,
    as_json: Annotated[bool, typer.Option("--json", help="Print a list of objects: name, parameters.")] = False,
) -> None:
    """List each config's name and number of parameters."""
    counts = {
        name: count_parameters(load_config(str(path)).adapt_to_dataset(classes))
        for name, path in list_shipped_configs().items()
    }
    if as_json:
        print(json.dumps([{"name": name, "parameters": count} for name, count in counts.items()], indent=1))
        return
    for name, count in counts.items():
        print(f"{name:{max(map(len, counts))}} {count:12,}")
