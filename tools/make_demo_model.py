#!/usr/bin/env python3
"""Rebuilds tbm/demo_model: a scout trained on generated liners of all four views. `make demo-model` runs this."""

import json
import logging
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from tbm.runtime import DEMO_MODEL
from tbm.synthetic import VIEWS, generate_frame, write_frames
lazy from tbm.training.config import load_config
lazy from tbm.training.data.preparation import GENERATED_SEED_OFFSET
lazy from tbm.training.plan import Plan
lazy from tbm.training.run import train_model

FRAME_COUNT = 240
STEP_COUNT = 6000
SCAN_SIZES = [(4096, 3000), (512, 512), (2048, 4096), (1024, 1024), (6144, 2048), (2560, 1536)]
"""Scans of several sizes, so that the model accepts every size that the generator can draw."""
SIGNATURE = DEMO_MODEL / "generator.json"


def generator_signature() -> list[float]:
    """Returns image statistics that change with the generator's output, but are robust to floating-point rounding."""
    statistics = []
    for view in VIEWS:
        frame = generate_frame(view, seed=0, defects=12)
        statistics += [frame.pixels.mean(), frame.pixels.std()]
        for x0, y0, x1, y1 in frame.defects.xyxy.astype(int):
            statistics += [x0, y0, x1, y1, frame.pixels[y0:y1, x0:x1].mean()]
    return [round(float(value), 2) for value in statistics]


def main() -> None:
    with TemporaryDirectory() as temporary_directory:
        data_directory = Path(temporary_directory, "generated liners")
        run_directory = Path(temporary_directory, "run")
        write_frames(data_directory, FRAME_COUNT, GENERATED_SEED_OFFSET, VIEWS, scan_sizes=SCAN_SIZES)
        train_model(
            Plan(config=load_config("scout"), data=data_directory, steps=STEP_COUNT), run_directory, time.monotonic()
        )
        shutil.rmtree(DEMO_MODEL)
        shutil.copytree(run_directory / "model", DEMO_MODEL)
    SIGNATURE.write_text(json.dumps(generator_signature()) + "\n", encoding="utf-8")


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("tbm").setLevel(logging.INFO)
    main()
