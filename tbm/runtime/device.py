"""Selecting the backend and the device that run a model."""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

lazy import torch

from tbm.errors import TbmError
from tbm.runtime.card import Precision
from tbm.utils.system import get_usable_cores
lazy from tbm.runtime.backends.openvino import get_cpu_name, get_cpu_precisions

RuntimeName = Literal["auto", "openvino", "torch"]


@dataclass(frozen=True)
class Device:
    """`name` is "cpu", "cuda" or "cuda:N"."""

    backend: Literal["openvino", "torch"]
    name: str

    @property
    def fast_precisions(self) -> list[Precision]:
        """The precisions that are faster than float32 here, the fastest first."""
        if self.backend == "openvino":
            return get_cpu_precisions()
        return [] if self.name == "cpu" else ["float16"]


OPENVINO_CPU = Device("openvino", "cpu")
TORCH_CUDA = Device("torch", "cuda")


def resolve_device(runtime: RuntimeName = "auto", name: str | None = None) -> Device:
    """Without a `name`, selects CUDA where it is available, unless `runtime` is "openvino"."""
    if runtime not in ("auto", "openvino", "torch"):
        raise TbmError(f"unknown runtime {runtime!r}; choose auto, openvino or torch")
    if name is None:
        name = "cuda" if runtime != "openvino" and has_cuda() else "cpu"
    if name == "cpu":
        return Device("torch", name) if runtime == "torch" else OPENVINO_CPU
    if not (match := re.fullmatch(r"cuda(?::([0-9]{1,3}))?", name)):
        raise TbmError(f"unknown device {name!r}; choose cpu, cuda or cuda:N")
    if runtime == "openvino":
        raise TbmError(f"the openvino runtime runs on the cpu only, not on {name}")
    device_count = torch.cuda.device_count() if has_cuda() else 0
    if int(match[1] or 0) >= device_count:
        raise TbmError(f"device {name} is not available: torch is missing or finds {device_count} CUDA devices")
    return Device("torch", name)


def has_cuda() -> bool:
    # Importing torch takes seconds, so first check for an NVIDIA driver.
    driver_paths = ("/proc/driver/nvidia", "/dev/dxg", f"{os.environ.get('SYSTEMROOT')}/System32/nvcuda.dll")
    if not (any(Path(path).exists() for path in driver_paths) and find_spec("torch")):
        return False
    return bool(torch.cuda.is_available())


def describe_hardware() -> str:
    description = f"{len(get_usable_cores())} x {get_cpu_name()}"
    description += " with bfloat16" if "bfloat16" in OPENVINO_CPU.fast_precisions else " without bfloat16"
    if has_cuda():
        description += f", {torch.cuda.get_device_name()}"
    return description
