"""CSV output for spreadsheets: formula escaping, and the cells of a defect."""

import csv
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

CSV_ENCODING = "utf-8-sig"
"""Excel decodes a file as UTF-8 only if it starts with the byte order mark."""
BOX_COLUMNS = ("x0", "y0", "x1", "y1")

_FORMULA_START = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=(?:[^\S\t\r\n]|")*+[=+\-@])""")


def escape_spreadsheet_text(text: str) -> str:
    """Inserts an apostrophe wherever a spreadsheet could start a formula in `text`.

    A spreadsheet whose separator is a semicolon or a tab ignores a comma-separated file's quoting, so a cell can also
    start after either of those, or after a line break.
    """
    return _FORMULA_START.sub("'", text)


def write_csv_rows(file: TextIO, rows: Iterable[Iterable[Any]]) -> None:
    """Writes `rows` with every string escaped. None is an empty cell. Open `file` with `newline=""`."""
    csv.writer(file).writerows(
        [escape_spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )


def build_defect_row(columns: Sequence[str], frame_fields: Mapping[str, Any], defect: Mapping[str, Any]) -> list[Any]:
    """Returns the cells of one defect record under `columns`; None where neither mapping has the column.

    `defect["xyxy"]` provides the `BOX_COLUMNS`. A field of `defect` overrides one of `frame_fields`.
    """
    fields = {**frame_fields, **defect, **dict(zip(BOX_COLUMNS, defect["xyxy"], strict=True))}
    return [fields.get(column) for column in columns]
