"""Reads label files as bytes, text, XML or YAML within size limits, and validates common fields."""

import json
import reprlib
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException, ElementTree
lazy import yaml

from tbm.errors import FrameError, TbmError

MAX_FILE_MIB = 512
MAX_YAML_MIB = 1
MAX_XML_DEPTH = 100

IGNORE_CLASS = "__ignore__"
BACKGROUND_CLASSES = ("background", "_background_", "__background__")
NON_DEFECT_CLASSES = (*BACKGROUND_CLASSES, IGNORE_CLASS)
"""Class names that labelling tools use for background and ignore regions, in lower case."""


@contextmanager
def report_read_errors(source_name: object) -> Iterator[None]:
    """Converts any exception caused by a malformed file to a TbmError whose message starts with `source_name`."""
    try:
        yield
    except UnicodeError as error:
        raise TbmError(f"{source_name}: not UTF-8 text; save it as UTF-8 (in Excel: CSV UTF-8)") from error
    except OSError as error:
        raise TbmError(f"{source_name}: cannot be read: {error.strerror or error}") from error
    except RecursionError as error:
        raise TbmError(f"{source_name}: nested too deeply for a label file") from error
    except KeyError as error:
        raise TbmError(f"{source_name}: {error} is missing") from error
    except json.JSONDecodeError as error:
        raise TbmError(f"{source_name}: not valid JSON: {error}") from error
    except ElementTree.ParseError as error:
        raise TbmError(f"{source_name}: not valid XML: {error}") from error
    except DefusedXmlException as error:
        raise TbmError(f"{source_name}: it defines XML entities, which are never expanded") from error
    except (TypeError, AttributeError, LookupError, ArithmeticError) as error:
        raise TbmError(f"{source_name}: a value is missing or of the wrong kind ({error})") from error
    except (ValueError, SyntaxError, FrameError, TbmError) as error:
        raise TbmError(f"{source_name}: {error}") from error


def read_bytes(path: Path, max_mib: int = MAX_FILE_MIB) -> bytes:
    if path.stat().st_size > max_mib * 2**20:
        raise ValueError(f"larger than the {max_mib} MiB that such a file may have")
    return path.read_bytes()


def read_text(path: Path, max_mib: int = MAX_FILE_MIB) -> str:
    text = read_bytes(path, max_mib).decode("utf-8-sig")
    if "\0" in text:  # UTF-16 without a byte order mark decodes as UTF-8 with NUL characters.
        raise UnicodeError
    return text


def parse_xml(content: bytes) -> Element:
    """Returns the root element. Raises RecursionError beyond MAX_XML_DEPTH levels of nesting."""
    depth = 0
    for event, element in ElementTree.iterparse(BytesIO(content), ("start", "end")):  # noqa: B007
        depth += 1 if event == "start" else -1
        if depth > MAX_XML_DEPTH:
            raise RecursionError
    return element


def read_yaml(path: Path) -> dict[str, Any]:
    """Parses a YAML mapping without executing tags.

    All scalars are strings, so the classes `no` and `010` keep their names.
    """
    try:
        document = yaml.load(read_text(path, MAX_YAML_MIB), yaml.BaseLoader)
    except yaml.YAMLError as error:
        raise ValueError(f"not valid YAML: {' '.join(str(error).split())}") from error
    return document if isinstance(document, dict) else {}


def parse_class_name(value: object) -> str:
    """Validates `value` and normalizes it to Unicode NFC, so that names from macOS and Windows compare equal."""
    if not isinstance(value, str | int) or not str(value).strip():
        raise ValueError(f"expected a class name, got {reprlib.repr(value)}")
    return unicodedata.normalize("NFC", str(value))


def parse_frame_size(width: Any, height: Any) -> tuple[int, int] | None:
    """Returns (width, height) in pixels, or None if either is missing or 0, which tools write for an unknown size."""
    wh = int(float(width or 0)), int(float(height or 0))
    return wh if min(wh) > 0 else None
