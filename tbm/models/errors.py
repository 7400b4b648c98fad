"""Errors of building a detector that a caller can handle specifically."""

from tbm.errors import TbmError


class PretrainedWeightsError(TbmError):
    """The backbone's pretrained weights cannot be downloaded or loaded."""
