"""Exceptions for user-correctable errors. Each message names the file and the cause."""

lazy from pydantic import ValidationError


class TbmError(Exception):
    """Invalid input or an invalid call. The command line prints the message and exits with status 2."""


class FrameError(TbmError):
    """One frame cannot be inspected. Its verdict is ERROR, and processing continues with the next frame.

    The message contains only the cause; the caller prefixes the file name.
    """


class AmbiguousLabelFormatError(TbmError):
    """Label files of several `formats` conflict, and the caller must name the format that takes precedence."""

    def __init__(self, message: str, formats: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.formats = formats


def format_validation_error(error: ValidationError) -> str:
    """Formats a pydantic `error` as one line of `location: message` entries."""
    issues = [
        (".".join(map(str, details["loc"])), details["msg"].removeprefix("Value error, ")) for details in error.errors()
    ]
    return "; ".join(f"{location}: {message}" if location else message for location, message in issues)


class MissingLabelsError(TbmError):
    """A data set directory has no labels."""
