"""Parsing and validation of TOML settings files."""

import tomllib
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from tbm.errors import TbmError, format_validation_error

MAX_BYTES = 2**20


def read_toml(path: Path, schema: Any, context: object = None) -> Any:
    """Parses `path` as `schema`: a pydantic model, or a union of them. Validators receive `context`."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise TbmError(f"{path}: larger than the {MAX_BYTES // 2**20} MiB that a settings file may have")
        settings = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return TypeAdapter(schema).validate_python(settings, context=context)
    except OSError as error:
        raise TbmError(f"{path}: cannot be read: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise TbmError(f"{path}: not UTF-8 text. Save it again with the encoding UTF-8.") from error
    except tomllib.TOMLDecodeError as error:
        raise TbmError(
            f"{path}: not valid TOML: {error}. Text needs straight quotes, paths forward slashes, decimals a point."
        ) from error
    except ValidationError as error:
        raise TbmError(f"{path}: {format_validation_error(error)}") from error
    except RecursionError as error:
        raise TbmError(f"{path}: nested too deeply for a settings file") from error
    except (ValueError, OverflowError) as error:  # Such as an integer with more digits than Python converts.
        raise TbmError(f"{path}: a value is out of range: {error}") from error
