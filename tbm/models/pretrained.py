"""ImageNet weights of timm's networks."""

from pathlib import Path
from typing import Any

import timm
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from torch import nn

from tbm.models.errors import PretrainedWeightsError


def create_pretrained_model(name: str, weights_file: str | None = None, **options: Any) -> nn.Module:
    """Returns `timm.create_model(name, **options)` with the weights in `weights_file`, by default downloaded once."""
    path = weights_file or _download_weights(name)
    if not Path(path).is_file():
        raise PretrainedWeightsError(f"{path}: no such file of pretrained weights.")
    try:
        return timm.create_model(name, pretrained=True, pretrained_cfg_overlay={"file": path}, **options)
    except Exception as error:  # each file format's reader raises its own exception types
        raise PretrainedWeightsError(f"{path}: not the weights of timm's {name}.") from error


def _download_weights(name: str) -> str:
    # timm itself would query the hub on every start, even for a cached file.
    source = (f"timm/{name}", "model.safetensors")
    if isinstance(cached_path := try_to_load_from_cache(*source), str):
        return cached_path
    try:
        return hf_hub_download(*source)
    except Exception as error:  # HTTP, timeout and proxy errors have no common base class
        raise PretrainedWeightsError(
            f"the pretrained weights huggingface.co/{source[0]} could not be downloaded ({type(error).__name__})."
        ) from error
