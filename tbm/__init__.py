"""Finds very small surface defects in high-resolution camera frames."""

import os

lazy from tbm.errors import TbmError
lazy from tbm.pipeline.inspector import Inspector
lazy from tbm.structures.defects import Defects
lazy from tbm.structures.result import Result, Verdict

__version__ = "0.1.0"
__all__ = ["Defects", "Inspector", "Result", "TbmError", "Verdict"]

# These libraries report usage unless told not to, and read the switch while they are imported. None has been yet.
os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
