"""Reader for parts.csv, which maps frames to physical parts."""

import csv
import io
from pathlib import Path

from tbm.labels.directory import DatasetDirectory, normalize_name
from tbm.labels.files import read_text

_SEPARATORS = ",;\t|"


def read_parts(path: Path, directory: DatasetDirectory) -> tuple[dict[Path, str], list[str]]:
    """Returns the part of each image listed in `path`, and the listed file names that match no image."""
    parts: dict[Path, str] = {}
    missing_files = []
    for line_number, file_name, part in _parse_rows(read_text(path)):
        images = directory.find_images_by_name(file_name, path)
        if len(images) > 1:
            raise ValueError(f"line {line_number}: {len(images)} images are named '{file_name}'; include its directory")
        if not images:
            missing_files.append(file_name)
        elif part and parts.setdefault(images[0], part) != part:
            raise ValueError(f"line {line_number}: '{file_name}' is given to both '{parts[images[0]]}' and '{part}'")
    return parts, missing_files


def _parse_rows(text: str) -> list[tuple[int, str, str]]:
    """Returns (line number, file name, part) for each row.

    Excel's separator depends on the locale, so the one that yields the `file` and `part` columns is used.
    """
    for separator in _SEPARATORS:
        reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True)
        header: list[str] = []
        try:
            while not {"file", "part"} <= set(header):
                header = [normalize_name(cell.strip()) for cell in next(reader)]
        except StopIteration, csv.Error:
            continue
        rows = []
        try:
            for row in reader:
                cells = dict(zip(header, (cell.strip() for cell in row), strict=False))
                if any(cell.strip() for cell in row[len(header) :]):
                    raise csv.Error("more cells than the header has; put a name that holds the separator in quotes")
                if cells.get("file"):
                    # Normalize: as two parts, `A7` and `a7` could be assigned to different splits.
                    rows.append(
                        (reader.line_num, cells["file"], " ".join(normalize_name(cells.get("part", "")).split()))
                    )
        except csv.Error as error:
            raise ValueError(f"line {reader.line_num}: {error}") from error
        return rows
    raise ValueError("expected a header row with the columns 'file' and 'part'")
