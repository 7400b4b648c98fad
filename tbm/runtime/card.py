"""`model.json`: all that inspection needs to know besides the network itself."""

import hashlib
import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError, model_validator
from pydantic_core import to_json

from tbm.errors import TbmError, format_validation_error
from tbm.imaging.preprocessing import Preprocessing
from tbm.imaging.quality.frame_limits import FrameLimits
from tbm.imaging.quality.reference import QualityReference
from tbm.masking import Mask
from tbm.postprocessing.anomaly import AnomalyCalibration
from tbm.structures.defects import ANOMALY_LABEL
from tbm.tiling.layout import Layout

FORMAT_VERSION = 2
CARD_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
GRAPH_FILE = "model.onnx"
INT8_FILES = ("int8.xml", "int8.bin")
SCREEN_DIRECTORY = "screen"

Precision = Literal["float32", "bfloat16", "float16", "int8"]


class OptimizationCheck(BaseModel):
    """The result of an inference optimization on the validation frames, against every block in float32."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    passed: bool
    reason: str


class ModelCard(BaseModel):
    """docs/models.md describes each field."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    format_version: int = FORMAT_VERSION
    name: str
    classes: tuple[str, ...] = Field(min_length=1)
    preprocessing: Preprocessing
    layout: Layout
    decoder: str
    outlines: bool
    capture: QualityReference | FrameLimits | None = None
    mask: Mask | None
    score: float = Field(ge=0, le=1)
    anomaly: AnomalyCalibration | None = None
    finds_defects: bool = True
    screen: OptimizationCheck | None = None
    screen_id: str | None = None
    screen_score: float = Field(default=0, ge=0, le=1)
    precisions: dict[Precision, OptimizationCheck] = {}
    checksums: dict[str, int]
    config: dict[str, Any]
    training: dict[str, Any] = {}
    validation: dict[str, Any] = {}

    _stored_document: dict[str, Any] | None = PrivateAttr(default=None)
    """The JSON object that the card was read from, without the defaults of fields that were added since."""

    @model_validator(mode="before")
    @classmethod
    def _migrate_decoder(cls, fields: Any) -> Any:
        """Format version 1 names no decoder; it follows from the stored config."""
        if not isinstance(fields, dict) or "decoder" in fields:
            return fields
        match fields.get("config"):
            case {"model": {"type": "Scout", "box_head": True}}:
                return fields | {"decoder": "box_voting"}
            case {"model": {"type": "Scout"}}:
                return fields | {"decoder": "segmentation"}
        return fields | {"decoder": "boxes"}

    @property
    def reported_classes(self) -> tuple[str, ...]:
        """`classes`, followed by `anomaly` if the model reports anomalies."""
        return tuple(dict.fromkeys([*self.classes, ANOMALY_LABEL])) if self.anomaly else self.classes

    @property
    def id(self) -> str:
        """The name and a digest of the stored JSON object, which holds the weights' checksums and the threshold.

        The digest is of compact JSON in stored key order, so indentation, line ends and the schema do not affect it.
        """
        return f"{self.name}@{hashlib.sha256(to_json(self._get_document())).hexdigest()[:8]}"

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """A copy whose stored form differs from this card's only in the fields of `update`."""
        card = super().model_copy(update=update, deep=deep)
        if update and self._stored_document is not None:
            card._stored_document = self._stored_document | json.loads(card.model_dump_json(include=set(update)))
        return card

    def override(self, **fields: Any) -> Self:
        """A copy for one load, with `fields` changed in memory only: it keeps this card's id and stored form."""
        card = super().model_copy(update=fields)
        card._stored_document = self._get_document()
        return card

    def write(self, model_directory: Path) -> None:
        """Writes `model.json`. The card that is read back has this card's id."""
        (model_directory / CARD_FILE).write_bytes(to_json(self._get_document(), indent=1) + b"\n")

    def read_verified_file(self, model_directory: Path, name: str) -> bytes:
        """The contents of a model file, verified against `checksums`.

        Load these bytes and never the path: the file can be overwritten after the check, and libraries memory-map it.
        """
        path = model_directory / name
        if not path.is_file():
            raise TbmError(f"{path}: missing from the model directory")
        contents = path.read_bytes()
        # Damaged weights still load, and could then find nothing in any frame.
        if zlib.crc32(contents) != self.checksums.get(name):
            raise TbmError(f"{path}: damaged, or from another model: it does not match {CARD_FILE}")
        return contents

    def _get_document(self) -> dict[str, Any]:
        document = self._stored_document or json.loads(self.model_dump_json())
        # A threshold that was edited to `1` is the same as `1.0`.
        return document | {key: float(document[key]) for key in ("score", "screen_score") if key in document}


def compute_checksum(path: Path) -> int:
    return zlib.crc32(path.read_bytes())


def read_card(model_directory: Path) -> ModelCard:
    path = model_directory / CARD_FILE
    if not path.is_file():
        cause = f"it has no {CARD_FILE}" if model_directory.is_dir() else "there is no such directory"
        raise TbmError(f"{model_directory}: not a model directory: {cause}. `tbm train` writes one as RUN/model.")
    try:
        fields = json.loads(path.read_bytes())
        version = fields.get("format_version") if isinstance(fields, dict) else None
        if isinstance(version, int) and version > FORMAT_VERSION:
            raise TbmError(f"{path}: format version {version} needs a newer tbm; this one reads {FORMAT_VERSION}")
        card = ModelCard.model_validate(fields)
    except ValidationError as error:
        raise TbmError(f"{path}: damaged: {format_validation_error(error)}") from error
    except (ValueError, RecursionError) as error:
        raise TbmError(f"{path}: damaged: not JSON ({error})") from error
    card._stored_document = fields
    return card
