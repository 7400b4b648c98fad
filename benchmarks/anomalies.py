#!/usr/bin/env python3
"""Measures how a model treats damage that it was not taught.

    benchmarks/anomalies.py painted MODEL DATA [--mask MASK]   clean frames of DATA, as they are and with painted damage
    benchmarks/anomalies.py omit CLASS DATA OUTPUT             links the frames of DATA that lack CLASS, to train on
    benchmarks/anomalies.py recall CLASS MODEL DATA            how many defects of CLASS are reported as any class

The damage is drawn here, with other code than training uses.
"""

import argparse
from collections import Counter
from pathlib import Path

import cv2
import numpy as np

import tbm
from tbm.imaging.io import read_frame
from tbm.labels import load_dataset
from tbm.labels.export.labelme import write_labelme
from tbm.structures.defects import ANOMALY_LABEL

DAMAGE_KINDS = ("stain", "washer", "swarf", "break-out", "tape")
MIN_SURFACE_LEVEL = 25


def paint_damage(frame: np.ndarray, kind: str, x: int, y: int, rng: np.random.Generator) -> np.ndarray:
    """Returns a copy of `frame` with one obvious fault, 50 to 130 px across, centred on `x` and `y`."""
    radius = int(rng.integers(25, 65))
    pixels = np.atleast_3d(frame).astype(np.float32)
    level = float(pixels[max(y - 20, 0) : y + 20, max(x - 20, 0) : x + 20].mean())
    shape = np.zeros(frame.shape[:2], np.float32)
    fill: np.ndarray | float = 235 if level < 140 else 35
    if kind == "stain":
        for dx, dy in rng.normal(0, radius / 3, (7, 2)).astype(int).tolist():
            cv2.circle(shape, (x + dx, y + dy), radius // 2, 1, -1)
        shape = cv2.GaussianBlur(shape, (0, 0), 3)
        fill = pixels * (np.array([0.55, 0.4, 0.25]) if frame.ndim == 3 else 0.42)
    elif kind == "washer":
        cv2.circle(shape, (x, y), radius, 1, radius // 3)
    elif kind == "swarf":
        t = np.linspace(-1, 1, 80)
        curl = np.column_stack(
            [x + radius * t + 9 * np.cos(14 * t), y + radius * rng.uniform(-1, 1) * t + 9 * np.sin(14 * t)]
        )
        cv2.polylines(shape, [curl.astype(np.int32)], False, 1, 4)
    elif kind == "break-out":
        corners = cv2.convexHull((rng.uniform(-radius, radius, (12, 2)) + np.array([x, y])).astype(np.int32))
        cv2.fillConvexPoly(shape, corners, 1)
        fill = 0.3 * level * (1 + 1.2 * cv2.blur(rng.normal(0, 1, shape.shape), (3, 3)))[..., None]
    else:
        corners = cv2.boxPoints(((x, y), (2 * radius, radius), rng.uniform(0, 180)))
        cv2.fillConvexPoly(shape, corners.astype(np.int32), 1)
    alpha = cv2.GaussianBlur(shape, (0, 0), 0.8)[..., None]
    return (pixels + alpha * (fill - pixels)).clip(0, 255).astype(np.uint8).reshape(frame.shape)


def report_painted_damage(inspector: tbm.Inspector, data: Path, max_painted_count: int) -> None:
    rng = np.random.default_rng(0)
    verdicts: Counter[str] = Counter()
    escapes: Counter[str] = Counter()
    painted_count = 0
    for frame in (frame for frame in load_dataset(data).frames if not len(frame.labels)):
        pixels = read_frame(frame.path)
        result = inspector.inspect(pixels)
        verdicts[result.verdict] += 1
        if result.verdict != "OK" or painted_count == max_painted_count:
            continue
        painted_count += 1
        height, width = pixels.shape[:2]
        grey = cv2.blur(np.atleast_3d(pixels).max(axis=2), (31, 31))
        is_surface = grey > max(MIN_SURFACE_LEVEL, 0.6 * np.percentile(grey, 90))
        if result.region:
            is_surface &= result.region.rasterize_window((0, 0, width, height))
        candidates = np.flatnonzero(cv2.erode(is_surface.view(np.uint8), np.ones((41, 41)), borderValue=0))
        for kind in DAMAGE_KINDS:
            y, x = divmod(int(rng.choice(candidates)), width)
            if inspector.inspect(paint_damage(pixels, kind, x, y, rng)).verdict == "OK":
                escapes[kind] += 1
    print(f"{verdicts.total()} clean frames: {dict(verdicts)}; REVIEW means that only an anomaly stopped the frame")
    print(f"Painted damage was OK in {escapes.total()} of {painted_count * len(DAMAGE_KINDS)} frames: {dict(escapes)}")


def link_frames_without_class(class_name: str, data: Path, output_directory: Path) -> None:
    dataset = load_dataset(data)
    output_directory.mkdir(parents=True)
    frames = [frame for frame in dataset.frames if dataset.classes.index(class_name) not in frame.labels]
    for frame in frames:
        path = output_directory / frame.path.name
        path.symlink_to(frame.path.resolve())
        write_labelme(path.with_suffix(".json"), path, frame.wh, frame.truth(), dataset.classes)
    print(f"Linked {len(frames)} of {len(dataset.frames)} frames")


def report_recall(class_name: str, inspector: tbm.Inspector, data: Path) -> None:
    dataset = load_dataset(data)
    counts: Counter[str] = Counter()
    for frame in dataset.frames:
        indices = np.flatnonzero(frame.labels == dataset.classes.index(class_name))
        if not len(indices):
            continue
        result = inspector.inspect(frame.path)
        for box in np.rint(frame.xyxy[indices]).astype(int).tolist():
            defects = result.defects
            labels = {result.classes[defects.labels[i]] for i in range(len(defects)) if defects.intersects(i, box)}
            counts[
                "taught" if labels - {ANOMALY_LABEL} else "anomaly" if labels else "ERROR" if result.error else "missed"
            ] += 1
    print(f"{class_name}: {counts['taught'] + counts['anomaly']} of {counts.total()} reported: {dict(counts)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("mode", choices=["painted", "omit", "recall"])
    parser.add_argument("arguments", nargs="+")
    parser.add_argument("--mask")
    parser.add_argument("--frames", type=int, default=50, help="the most clean frames to paint on")
    options = parser.parse_args()
    match options.mode, *options.arguments:
        case "painted", model, data:
            report_painted_damage(tbm.Inspector.load(model, mask=options.mask), Path(data), options.frames)
        case "omit", class_name, data, output_directory:
            link_frames_without_class(class_name, Path(data), Path(output_directory))
        case "recall", class_name, model, data:
            report_recall(class_name, tbm.Inspector.load(model, mask=options.mask), Path(data))
        case _:
            parser.error("wrong number of arguments")


if __name__ == "__main__":
    main()
