"""The networks, and the wrappers that run and export them. MMDetection is imported only for detectors that need it."""

import warnings

from tbm.models.building import build_detector, rebuild_detector
from tbm.models.wrapper import Wrapper, wrap_detector

__all__ = ["Wrapper", "build_detector", "rebuild_detector", "wrap_detector"]

# The OpenMMLab packages and the ONNX tracer use APIs that torch has deprecated, which users cannot act on.
warnings.filterwarnings("ignore", module=r"(mmengine|mmcv|mmdet)\.")
warnings.filterwarnings("ignore", message=r".*(torch\.jit\.|TorchScript|torch\.meshgrid)")
