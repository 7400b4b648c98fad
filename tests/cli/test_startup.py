"""Import-time behaviour, global options and logging of the command line."""

import logging
import os
import re
import subprocess
import sys

import pytest

import tbm
from tbm.cli.logging_setup import log_to_console

TRACE_TELEMETRY_SOURCE = """
import os, sys
OPT_OUT_VARIABLES = {"openvino": "OPENVINO_TELEMETRY_OPTOUT", "openvino_telemetry": "OPENVINO_TELEMETRY_OPTOUT",
            "huggingface_hub": "HF_HUB_DISABLE_TELEMETRY"}
class ImportTracer:
    def find_spec(self, name, path=None, target=None):
        if name in OPT_OUT_VARIABLES:
            print("importing", name, "with", os.environ.get(OPT_OUT_VARIABLES[name]))
sys.meta_path.insert(0, ImportTracer())
def block_network_access(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "urllib.Request"):
        print("network:", event, arguments)
        raise OSError("no network in this test")
sys.addaudithook(block_network_access)
"""

BLOCK_IMPORTS_TEMPLATE = """
import sys
class ImportBlocker:
    def find_spec(self, name, path=None, target=None):
        if name in {names}:
            raise ImportError({message!r}, name=name)
sys.meta_path.insert(0, ImportBlocker())
"""
BLOCK_TORCH_SOURCE = BLOCK_IMPORTS_TEMPLATE.format(
    names=("torch", "mmengine", "mmdet", "matplotlib", "scipy"), message="No module"
)


def run_tbm(prelude, *arguments, cwd):
    """Runs the Python source `prelude` and then `tbm ARGUMENTS` in a new interpreter."""
    environment = {key: value for key, value in os.environ.items() if key != "CI" and "TELEMETRY" not in key}
    code = f"{prelude}\nfrom tbm.cli import main\nmain()"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=300)


@pytest.mark.slow
def test_train_disables_telemetry_before_importing_libraries(pores, tmp_path):
    # Training exports, validates and takes its EMA from timm, so it loads every library that any command does.
    process = run_tbm(
        TRACE_TELEMETRY_SOURCE, "train", "--data", pores, "--steps", 1, "--set", "schedule.ema_ramp=9", cwd=tmp_path
    )
    assert process.returncode == 0, process.stderr
    import_lines = {line for line in process.stdout.splitlines() if line.startswith("importing")}
    assert {"importing openvino with 1", "importing huggingface_hub with 1"} <= import_lines
    assert all(line.endswith("with 1") for line in import_lines)
    assert "network:" not in process.stdout


@pytest.mark.slow
def test_fine_tuning_resolves_optimizer_in_new_process(pores, tmp_path):
    assert run_tbm("", "train", "--data", pores, "--out", "first", "--steps", 1, cwd=tmp_path).returncode == 0
    process = run_tbm("", "train", "--from", "first", "--data", pores, "--steps", 1, cwd=tmp_path)
    assert process.returncode == 0, process.stderr


@pytest.mark.slow
def test_demo_runs_without_torch_or_network(tmp_path):
    process = run_tbm(TRACE_TELEMETRY_SOURCE + BLOCK_TORCH_SOURCE, "demo", cwd=tmp_path)
    assert process.returncode == 0, process.stderr
    assert "importing openvino with 1" in process.stdout
    assert "network:" not in process.stdout
    assert "generated" in process.stdout


def test_help_does_not_import_numpy_opencv_or_pydantic(tmp_path):
    process = run_tbm(
        BLOCK_IMPORTS_TEMPLATE.format(names=("numpy", "cv2", "pydantic"), message="too slow"), "--help", cwd=tmp_path
    )
    assert process.returncode == 0
    assert "inspect" in process.stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("prelude", "command", "install_hint"),
    [
        (BLOCK_TORCH_SOURCE, "train", 'pip install ".[train]"'),
        (
            BLOCK_IMPORTS_TEMPLATE.format(names=("cv2",), message="libGL.so.1: cannot open"),
            "demo",
            "opencv-python-headless",
        ),
    ],
    ids=["torch", "libGL"],
)
def test_missing_library_error_includes_install_hint(prelude, command, install_hint, tmp_path):
    process = run_tbm(prelude, command, cwd=tmp_path)
    assert process.returncode == 2
    assert install_hint in process.stderr
    assert "Traceback" not in process.stderr


def test_version_option_prints_package_version(tbm_command):
    assert tbm_command("--version") == (0, f"tbm {tbm.__version__}\n")


def test_log_to_console_routes_records_by_level_and_restores_logger(capsys, caplog):
    logger = logging.getLogger("tbm.training.trainer")
    with log_to_console():
        logger.debug("hidden")
        logger.info("step %d", 3)
        logger.warning("low memory")
        logging.getLogger("tbm.station.service").error("disk full")
    logger.warning("after the block")
    captured = capsys.readouterr()
    assert captured.out == "step 3\n"
    assert re.fullmatch(r"low memory\n\d{4}-\d\d-\d\d [\d:,]+ disk full\n", captured.err)
    assert caplog.messages == ["after the block"]
