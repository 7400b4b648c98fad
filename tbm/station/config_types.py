"""Base class and field types for the tables of a station's configuration file."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo


class ConfigTable(BaseModel):
    """Rejects unknown keys, so that a misspelt one does not silently select a default."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


def resolve_path(path: Path, info: ValidationInfo) -> Path:
    """Resolves `path` against the validation context, which is the directory of the configuration file."""
    return info.context / path if info.context else path


ConfigPath = Annotated[Path, AfterValidator(resolve_path)]
Port = Annotated[int, Field(ge=0, le=65535, strict=True)]
