"""The settings of one camera."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt, model_validator

PixelFormat = Literal[
    "Mono8",
    "Mono12",
    "BayerRG8",
    "BayerGR8",
    "BayerGB8",
    "BayerBG8",
    "BayerRG12",
    "BayerGR12",
    "BayerGB12",
    "BayerBG12",
]


class CameraConfig(BaseModel):
    """One `[[camera]]` table. A setting that is None keeps the camera's own value.

    Attributes:
        view: The recipe's view that the camera takes; None for a recipe without views.
        directory: Makes it an emulated camera, whose n-th trigger plays the n-th image file by name, in a loop.
        serial: The serial number of a real camera, which is searched for on `transport` only.
        trigger: "software", or "hardware" for a rising edge on `trigger_line`.
        roi: The sensor's x offset, y offset, width and height, in pixels.
        timeout: Seconds from a software trigger to its frame, after which the camera counts as lost.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    view: str | None = None
    directory: Path | None = None
    serial: str | None = None
    transport: Literal["usb", "gige", "cxp"] | None = None
    trigger: Literal["software", "hardware"] = "software"
    trigger_line: str = "Line1"
    exposure_us: float | None = Field(default=None, gt=0)
    gain_db: float | None = None
    pixel_format: PixelFormat = "Mono8"
    roi: tuple[NonNegativeInt, NonNegativeInt, PositiveInt, PositiveInt] | None = None
    timeout: float = Field(default=5.0, gt=0, le=3600)

    @model_validator(mode="after")
    def _validate_device(self) -> Self:
        if self.directory and (self.serial or self.transport or self.roi):
            raise ValueError("an emulated camera (directory) takes no serial, transport or roi")
        if not self.directory and not (self.serial and self.transport):
            raise ValueError("expected serial and transport for a real camera, or directory for an emulated one")
        return self

    @property
    def name(self) -> str:
        return self.view or self.serial or "emulator"
