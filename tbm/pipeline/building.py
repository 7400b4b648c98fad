"""Composing frame detectors."""

from collections.abc import Sequence

from tbm.imaging.preprocessing import Preprocessing
from tbm.pipeline.frame_detector import FrameDetector
from tbm.pipeline.tiled import TiledDetector
from tbm.pipeline.wrappers import CascadeDetector, DownscalingDetector
from tbm.runtime import Model
from tbm.runtime.detector import TileDetector
from tbm.structures.defects import ANOMALY_LABEL
from tbm.tiling.layout import Layout
from tbm.tiling.tilers import create_tiler


def build_tiled_detector(
    tile_detector: TileDetector, layout: Layout, classes: Sequence[str], preprocessing: Preprocessing
) -> FrameDetector:
    detector = TiledDetector(tile_detector, create_tiler(layout), tuple(classes), preprocessing)
    return DownscalingDetector(detector, layout) if layout.shrink else detector


def build_model_detector(model: Model, layout: Layout) -> FrameDetector:
    """Returns the detector of an open `model`, behind its screen if it has one."""
    card = model.card
    detector = build_tiled_detector(model.detector, layout, card.reported_classes, card.preprocessing)
    if model.screen is None:
        return detector
    screen = build_model_detector(model.screen, model.screen.card.layout)
    screen_score = card.screen_score if card.screen is None or card.screen.passed else None
    anomaly_label = card.reported_classes.index(ANOMALY_LABEL) if card.anomaly else None
    return CascadeDetector(detector, screen, screen_score, anomaly_label)
