"""Model directories, and the backends that run them."""

from tbm.postprocessing.registry import MIN_SCORE
from tbm.runtime.card import ModelCard, read_card
from tbm.runtime.device import RuntimeName
from tbm.runtime.loading import DEMO_MODEL, Model, open_model, resolve_model_directory

__all__ = [
    "DEMO_MODEL",
    "MIN_SCORE",
    "Model",
    "ModelCard",
    "RuntimeName",
    "open_model",
    "read_card",
    "resolve_model_directory",
]
