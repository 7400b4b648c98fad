import pytest

from tbm.errors import TbmError
from tbm.utils.toml import read_toml


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a=" + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("a=" + "{a=" * 5000 + "1" + "}" * 5000, "nested too deeply"),
        ("a." * 100_000 + "a=1", "nested too deeply"),
        ("a=" + "9" * 5000, "out of range"),
    ],
    ids=["arrays", "tables", "dotted key", "integer"],
)
def test_read_toml_names_file_and_cause_for_extreme_input(tmp_path, content, cause):
    path = tmp_path / "settings.toml"
    path.write_text(content, encoding="utf-8")
    with pytest.raises(TbmError, match=f"settings.toml: .*{cause}"):
        read_toml(path, dict)
