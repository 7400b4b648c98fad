"""Builders of evaluation inputs."""

from types import SimpleNamespace

import numpy as np

from tbm.evaluation import FrameMatches
from tbm.structures.defects import Defects
from tbm.structures.result import Result, Verdict

CLASSES = ("pore", "scratch")
NO_DEFECTS = Defects()


def make_defects(*rows):
    """Each row is x0, y0, x1, y1, score, label."""
    table = np.reshape(rows, (-1, 6))
    return Defects(table[:, :4], table[:, 4], table[:, 5])


def make_frame_matches(
    truth=NO_DEFECTS, detections=NO_DEFECTS, part="a", classes=CLASSES, verdict=Verdict.NOK, region=None
):
    frame = SimpleNamespace(xyxy=truth.xyxy, labels=truth.labels, truth=lambda: truth, part=part, ignore_regions=())
    return FrameMatches(frame, Result("frame", "model", classes, verdict, detections, region=region))
