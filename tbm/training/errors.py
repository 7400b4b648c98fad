"""Errors of a training run that a caller can handle specifically."""

from tbm.errors import TbmError


class RunDirectoryInUseError(TbmError):
    """The output directory of a new run is not empty."""


class UnfinishedRunError(RunDirectoryInUseError):
    """The output directory of a new run holds a run that can be resumed."""


class ResumeError(TbmError):
    """There is no run to resume, or the requested settings differ from the run's."""


class UnknownClassError(TbmError):
    """The labels have a class that the model to fine-tune lacks."""
