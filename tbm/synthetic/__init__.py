"""Seeded, labelled frames of cylinder liners, for the demo, tests and training without data."""

from tbm.synthetic.export import get_views_for_mask, replace_frames, write_frames
from tbm.synthetic.frame import CLASSES, VIEWS, GeneratedFrame, generate_frame
from tbm.synthetic.views import TrueRing

__all__ = [
    "CLASSES",
    "VIEWS",
    "GeneratedFrame",
    "TrueRing",
    "generate_frame",
    "get_views_for_mask",
    "replace_frames",
    "write_frames",
]
