"""Support for MMDetection detectors. Import this package before `mmdet`, which needs `mmcv_compat`."""

from tbm.models.mmdet import mmcv_compat

__all__ = ["mmcv_compat"]
