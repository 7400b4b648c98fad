"""Executes every Python example of README.md and docs/, in order within each page."""

import json
import re
import shutil
from contextlib import chdir
from pathlib import Path

import pytest

from tbm.runtime import DEMO_MODEL
from tbm.synthetic import write_frames
lazy from tbm.training.config import load_config

pytestmark = pytest.mark.slow

REPOSITORY_ROOT = Path(__file__).parents[1]
PYTHON_BLOCK_PATTERN = re.compile(r"^```python\n(.*?)^```$", re.MULTILINE | re.DOTALL)
PAGE_PATHS = [
    path
    for path in [REPOSITORY_ROOT / "README.md", *sorted(REPOSITORY_ROOT.glob("docs/*.md"))]
    if "```python" in path.read_text(encoding="utf-8")
]


def read_examples(page_path):
    """Returns the page's Python blocks, padded with newlines so that tracebacks show the page's line numbers."""
    text = page_path.read_text(encoding="utf-8")
    examples = ["\n" * text.count("\n", 0, match.start(1)) + match[1] for match in PYTHON_BLOCK_PATTERN.finditer(text)]
    assert len(examples) == text.count("```python"), f"{page_path.name}: a Python block is indented or not closed"
    return examples


@pytest.fixture(scope="module")
def example_directory(tmp_path_factory):
    """A directory with every file that the examples read."""
    directory = tmp_path_factory.mktemp("manual")
    shutil.copytree(DEMO_MODEL, directory / "run" / "model")
    shutil.copytree(REPOSITORY_ROOT / "configs", directory / "configs")
    end_face_path, skirt_path = write_frames(directory / "frames", 2, 1, ["end_face", "skirt"], defects=[4, 2])
    write_frames(directory / "held_out", 2, 2, ["end_face"], defects=[5, 0])
    (directory / "new_frames").mkdir()
    shutil.copy(end_face_path, directory / "frame.bmp")
    shutil.copy(skirt_path, directory / "new_frames" / "liner0007_skirt.bmp")
    return directory


@pytest.mark.parametrize("page_path", PAGE_PATHS, ids=lambda path: path.name)
def test_python_examples_run_without_errors(page_path, example_directory):
    namespace = {"__name__": "__main__"}
    with chdir(example_directory):
        for source in read_examples(page_path):
            if source.lstrip().startswith("_base_"):
                Path("example_config.py").write_text(source, encoding="utf-8")
                assert load_config("example_config.py").model["type"]
                continue
            exec(compile(source, page_path, "exec"), namespace)
            # `inspect` reports a missing or rejected frame in its result instead of raising.
            assert getattr(namespace.get("result"), "error", None) is None

    if page_path.name == "python.md":
        batch_record = json.loads((example_directory / "night_shift" / "results.jsonl").read_text(encoding="utf-8"))
        assert batch_record["verdict"] == "NOK"
        assert namespace["evaluation"].summary.total.recall >= 0.8
        assert (example_directory / "evaluation" / "evaluation.html").is_file()
