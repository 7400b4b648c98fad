from pathlib import Path

import pytest
from drawing import write_pores
from hypothesis import settings

from tbm.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    directory = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not directory.is_dir():
        pytest.skip("needs the public data sets in ../shared/data")
    return directory


@pytest.fixture
def tbm_command(capsys):
    """Runs `tbm ARGUMENTS` in this process, and returns its exit status and its combined stdout and stderr."""

    def run_command(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        return exit_info.value.code, "".join(capsys.readouterr())

    return run_command


@pytest.fixture(scope="session")
def pores(tmp_path_factory):
    """A small, easy labelled set: 24 frames of 12 parts, two in three of them with four dark pores."""
    directory = write_pores(tmp_path_factory.mktemp("pores"), seed=0, radii=(4, 10))
    (directory / "parts.csv").write_text(
        "file,part\n" + "".join(f"{index:02}.png,p{index // 2}\n" for index in range(24))
    )
    return directory
