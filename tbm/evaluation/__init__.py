"""Matching, metrics, part-level rates, threshold selection and calibration. Rendering belongs to `tbm.report`."""

from tbm.evaluation.matching import FrameMatches
from tbm.evaluation.metrics import Summary, summarise
from tbm.evaluation.threshold import Threshold, select_threshold

__all__ = ["FrameMatches", "Summary", "Threshold", "select_threshold", "summarise"]
