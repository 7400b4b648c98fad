"""The `tbm` command. The subcommand NAME is the function `tbm.cli.NAME.NAME`."""

import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper
from typing import Annotated

import typer

from tbm import __version__
from tbm.cli.logging_setup import log_to_console
from tbm.errors import AmbiguousLabelFormatError, TbmError

COMMANDS = [
    "demo",
    "generate",
    "train",
    "inspect",
    "evaluate",
    "calibrate",
    "serve",
    "capture",
    "selftest",
    "mask",
    "check",
    "convert",
    "slice",
    "configs",
    "compare",
]

LINE_LIBRARIES = {"asyncua", "cryptography", "paho", "pymodbus", "pypylon"}
TRAINING_LIBRARIES = {
    "nncf",
    "torch",
    "torchvision",
    "mmengine",
    "mmdet",
    "mmcv",
    "timm",
    "safetensors",
    "onnx",
    "matplotlib",
}


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs the command line `arguments` (default: `sys.argv[1:]`) and exits. A user error exits with status 2."""
    # Piped output on Windows uses a legacy code page, which cannot encode every file name.
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    app = typer.Typer(
        help="Find very small surface defects in high-resolution camera frames.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback()(_declare_global_options)
    for command_name in COMMANDS:
        app.command()(getattr(import_module(f"tbm.cli.{command_name}"), command_name))
    try:
        with log_to_console():
            app(arguments, prog_name="tbm")
    except AmbiguousLabelFormatError as error:
        _exit_with_error(f"{error} ({' or '.join(f'--format {name}' for name in error.formats)})")
    except TbmError as error:
        _exit_with_error(str(error))
    except OSError as error:
        _exit_with_error(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except ImportError as error:
        if (install_hint := _get_install_hint(error)) is None:
            raise
        _exit_with_error(install_hint)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        print(f"tbm {__version__}")
        raise typer.Exit


def _declare_global_options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Declares the options that precede the subcommand. Their callbacks handle them."""


def _get_install_hint(error: ImportError) -> str | None:
    """Returns installation instructions if `error` is a missing optional or system library, otherwise None."""
    for extra, libraries in (("train", TRAINING_LIBRARIES), ("line", LINE_LIBRARIES)):
        if (error.name or "").partition(".")[0] in libraries:
            return (
                f"this needs tbm's `{extra}` extra ({error.name} is not installed). "
                f'In the tbm checkout, run `make install` or: pip install ".[{extra}]"'
            )
    if any(library in str(error) for library in ("libGL", "libglib", "libgthread", "libxcb")):
        return (
            f"OpenCV cannot load a desktop library ({error}). Install it (Debian: apt-get install libgl1 libglib2.0-0) "
            f"or switch builds: {sys.executable} -m pip install --force-reinstall --no-deps opencv-python-headless"
        )
    return None


def _exit_with_error(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)
