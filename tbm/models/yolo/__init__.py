"""The YOLO family, written from the papers' descriptions. Importing it registers its modules with MMDetection."""

import tbm.models.mmdet  # noqa: F401  (must precede every import of mmdet)
from tbm.models.yolo import anchor_free_head, anchor_head, backbones, detector, mobile, pan, top_down

__all__ = ["anchor_free_head", "anchor_head", "backbones", "detector", "mobile", "pan", "top_down"]
