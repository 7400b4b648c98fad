"""Locations of the bundled configs, mask definitions and recipes."""

from pathlib import Path


def get_resource_directory(name: str) -> Path:
    """Returns the directory of `configs`, `masks` or `recipes`: `tbm/_NAME` in a wheel, `NAME` in a checkout."""
    package_directory = Path(__file__).parents[1]
    installed_directory = package_directory / f"_{name}"
    return installed_directory if installed_directory.is_dir() else package_directory.parent / name
