"""HTML rendering. Each page extends `templates/base.html`, autoescapes its context and loads no external resource.

The filters are `class_colour` (a class index as a CSS colour), `format_metric`, `format_percent`, `format_number` and
`format_count` (`3 | format_count("frame")` is "3 frames").
"""

import base64
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
from markupsafe import Markup

from tbm.report.overlay import encode_jpeg, get_class_colour
from tbm.utils.formatting import format_count, format_number, format_percent

STATIC_DIRECTORY = Path(__file__).parent / "static"


def format_metric(value: float | None) -> str:
    """Formats a ratio with three decimals, and None as a dash."""
    return "-" if value is None else f"{value:.3f}"


def read_script(name: str) -> Markup:
    """Returns a file of `static/`, to inline in a `<script>` element."""
    return Markup((STATIC_DIRECTORY / name).read_text(encoding="utf-8"))


TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("tbm.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["read_script"] = read_script
TEMPLATES.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
TEMPLATES.filters.update(
    class_colour=lambda label: f"rgb{get_class_colour(label)}",
    format_metric=format_metric,
    format_count=format_count,
    format_percent=format_percent,
    format_number=format_number,
)


def write_page(path: Path, template: str, **context: Any) -> None:
    """Streams `template` to `path`, so a generator in `context` is never materialized.

    `context` requires `title`. The optional `note` is a banner below it.
    """
    # backslashreplace: a file name with surrogates must not raise UnicodeEncodeError.
    with path.open("w", encoding="utf-8", errors="backslashreplace") as file:
        file.writelines(TEMPLATES.get_template(template).generate(**context))


def encode_data_url(image: np.ndarray, quality: int = 90) -> str:
    """Encodes a greyscale or RGB image as JPEG, for the `src` of an `<img>` in a self-contained page."""
    return "data:image/jpeg;base64," + base64.b64encode(encode_jpeg(image, quality)).decode("ascii")
