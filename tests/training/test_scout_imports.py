"""Scout needs only torch. mmengine is imported to read a config file, and for nothing else."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

SCRIPT = """
import sys
from tbm import Inspector
from tbm.cli import main

def train(*arguments):
    try:
        main(["train", "--data", data_directory, "--steps", "2", *arguments])
    except SystemExit as error:
        assert error.code == 0

def list_imported():
    return sorted({"mmcv", "mmdet", "mmengine"} & sys.modules.keys())

data_directory, model_directory = sys.argv[1:]
train("--from", model_directory, "--out", "fine_tuned")
result = Inspector.load("fine_tuned", runtime="torch", score=0.5).inspect(f"{data_directory}/01.png")
assert len(result.defects) == 4, result
assert list_imported() == [], list_imported()
train("--out", "from_scratch", "--set", "patches.batch=2")
assert list_imported() == ["mmengine"], list_imported()
"""


def test_scout_trains_exports_and_runs_without_mmdet_or_mmcv(pores, tmp_path):
    model_directory = Path(__file__).parents[1] / "data" / "models_v1" / "screened"
    command = [sys.executable, "-c", SCRIPT, pores, model_directory]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300)
    assert process.returncode == 0, process.stderr
