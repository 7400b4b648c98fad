import re

import pytest

from tbm.cli import main


@pytest.mark.slow
def test_demo_line_rejects_a_defective_part_through_cameras_and_modbus(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("tbm.cli.demo.DEFECT_COUNTS", ((5, 4, 4),))
    with pytest.raises(SystemExit) as exit_info:
        main(["demo", "--line", "--parts", "1", "--port", "0", "--out", str(tmp_path)])
    assert exit_info.value.code == 0
    assert re.findall(r"^trigger (\d+) +(\w+) +(\w+)", capsys.readouterr().out, re.M) == [("1", "liner0001", "NOK")]
