"""Loading of masks by name or path."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from tbm.errors import TbmError
from tbm.imaging.io import IMAGE_SUFFIXES
from tbm.masking.drawn import DrawnMask
from tbm.masking.morphology import MorphologyMask
from tbm.masking.ring import RingMask
from tbm.utils.resources import get_resource_directory
from tbm.utils.toml import read_toml

Mask = Annotated[RingMask | MorphologyMask | DrawnMask, Field(discriminator="kind")]


def load_mask(spec: str | Path) -> Mask | None:
    """Loads `spec`: `ring`, `morphology`, `none`, a bundled definition's name, or a TOML, PNG or LabelMe file."""
    default_masks: dict[str, Mask | None] = {"ring": RingMask(), "morphology": MorphologyMask(), "none": None}
    if str(spec) in default_masks:
        return default_masks[str(spec)]
    bundled_paths = {path.stem: path for path in sorted(get_resource_directory("masks").glob("*.toml"))}
    path = bundled_paths.get(str(spec), Path(spec))
    if not path.is_file() or path.suffix.lower() not in {".toml", ".json", *IMAGE_SUFFIXES}:
        cause = "not a mask's file type" if path.is_file() else "no such mask"
        raise TbmError(
            f"{spec}: {cause}. Give {', '.join(default_masks | bundled_paths)}, or a TOML, PNG or LabelMe file."
        )
    return read_toml(path, Mask, context=path.parent) if path.suffix.lower() == ".toml" else DrawnMask.read_file(path)
