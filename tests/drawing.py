"""Shapes of known size, and a mock detector that decodes each defect's class and score from its grey level."""

from pathlib import Path

import cv2
import numpy as np

from tbm import Defects
from tbm.imaging.io import write_image
from tbm.imaging.preprocessing import Preprocessing
from tbm.labels.export.labelme import write_labelme
from tbm.pipeline.detector_contract import BlockFunctionAdapter
from tbm.runtime import Model, ModelCard, read_card
from tbm.tiling.layout import Layout

CLASSES = ("pit", "scratch")
SURFACE_LEVEL = 200


def create_surface(width=400, height=300, seed=0):
    return np.random.default_rng(seed).integers(SURFACE_LEVEL, SURFACE_LEVEL + 20, (height, width), np.uint8)


def encode_grey_level(label="pit", score=0.9):
    return 100 * CLASSES.index(label) + round(score * 100) - 1


def draw_defect(frame, x, y, width, height, label="pit", score=0.9):
    frame[y : y + height, x : x + width] = encode_grey_level(label, score)
    return frame


def detect_drawn_defects(blocks, outlines=True):
    detections_by_block = []
    for block in blocks:
        detections = []
        for value in np.unique(block[..., 0][block[..., 0] < SURFACE_LEVEL]).tolist():
            _, components, stats, _ = cv2.connectedComponentsWithStats((block[..., 0] == value).view(np.uint8))
            for index, (x, y, width, height, _) in enumerate(stats[1:], 1):
                outline = components[y : y + height, x : x + width] == index if outlines else None
                detections.append(((x, y, x + width, y + height), (value % 100 + 1) / 100, value // 100, outline))
        detections_by_block.append(Defects(*zip(*detections, strict=True)))
    return detections_by_block


def write_pores(directory, seed, radii):
    directory.mkdir(exist_ok=True)
    rng = np.random.default_rng(seed)
    for index in range(24):
        frame = cv2.GaussianBlur(rng.normal(140, 25, (224, 320)), (0, 0), 1).astype(np.uint8)
        defects = []
        for column in range(4 if index % 3 else 0):
            radius = int(rng.integers(*radii))
            x = 80 * column + int(rng.integers(5, 50))
            y = int(rng.integers(5, 195))
            outline = cv2.circle(np.zeros((2 * radius + 1,) * 2, np.uint8), (radius, radius), radius, 1, -1) > 0
            frame[y : y + len(outline), x : x + len(outline)][outline] //= 3
            defects.append(((x, y, x + len(outline), y + len(outline)), 1, 0, outline))
        path = directory / f"{index:02}.png"
        write_image(path, frame)
        write_labelme(path.with_suffix(".json"), path, (320, 224), Defects(*zip(*defects, strict=True)), ["pore"])
    return directory


def write_recipe(directory, text, scale="0.02"):
    path = directory / "recipe.toml"
    path.write_text(f"mm_per_pixel = {scale}\n{text}", encoding="utf-8")
    return path


def define_rectangle(length, width):
    return (lambda u, v: (abs(u) < length / 2) & (abs(v) < width / 2)), length * width


def define_ellipse(length, width):
    return (lambda u, v: np.hypot(u / length, v / width) < 0.5), np.pi * length * width / 4


def define_arc(length, width, degrees, round_ends=False):
    sweep_angle = np.radians(degrees)
    radius = (length - width if round_ends else length) / sweep_angle
    end_area = np.pi * width**2 / 4 if round_ends else 0

    def contains_point(u, v):
        u = u + radius * min(1, 2 - sweep_angle / np.pi)
        band = (abs(np.hypot(u, v) - radius) < width / 2) & (abs(np.arctan2(v, u)) <= sweep_angle / 2)
        ends = np.hypot(u - radius * np.cos(sweep_angle / 2), abs(v) - radius * np.sin(sweep_angle / 2)) < width / 2
        return band | (ends & round_ends)

    return contains_point, radius * sweep_angle * width + end_area


def define_s_curve(length, width):
    radius = length / (2 * np.pi)

    def contains_point(u, v):
        return abs(np.hypot(np.where(v > 0, u - radius, u + radius), v) - radius) < width / 2

    return contains_point, length * width


def rasterize_shape(contains_point, frame_wh, centre, degrees, pixel_wh=(1, 1)):
    """Returns the pixels whose centres satisfy `contains_point`, in `pixel_wh` units, rotated about `centre`."""
    x, y = ((np.arange(n) + 0.5 - c) * side for n, c, side in zip(frame_wh, centre, pixel_wh, strict=True))
    cos = np.cos(np.radians(degrees))
    sin = np.sin(np.radians(degrees))
    return contains_point(x * cos + y[:, None] * sin, y[:, None] * cos - x * sin)


def write_model(directory, classes=CLASSES, **fields):
    """Writes a model directory with a card and no network, for `open_mock_model`."""
    directory.mkdir()
    (directory / "weights.safetensors").write_bytes(b"none")
    defaults = {"name": directory.name, "outlines": True, "mask": None, "score": 0.5, "checksums": {}, "config": {}}
    ModelCard(classes=classes, preprocessing=Preprocessing(), layout=Layout(), **defaults | fields).write(directory)
    return directory


def open_mock_model(model, *_arguments, **_options):
    return Model(read_card(Path(model)), BlockFunctionAdapter(detect_drawn_defects))


def assert_defects_close(actual, expected):
    """Asserts equal defects to within 1 px: floating-point summation order can move a pixel across a threshold."""
    assert len(actual) == len(expected)
    if len(actual):
        distances = np.abs(actual.xyxy[:, None] - expected.xyxy[None]).max(axis=2)
        assert sorted(distances.argmin(axis=1)) == list(range(len(expected)))
        assert distances.min(axis=1).max() <= 1
        assert np.abs(actual.scores - expected.scores[distances.argmin(axis=1)]).max() < 0.03
