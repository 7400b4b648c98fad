"""Loading of recipe files into the rules, mask and model of each view."""

import hashlib
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tbm.errors import TbmError
from tbm.masking import Mask, load_mask
from tbm.recipe.parts import parse_frame_path
from tbm.recipe.rules import Rules
from tbm.recipe.schema import RecipeFile, ViewTable, ZoneTable
from tbm.recipe.zones import DrawnZone, RadialZone, Zone
from tbm.utils.resources import get_resource_directory
from tbm.utils.toml import read_toml

DEFAULT_PATTERN = "{part}_{view}"


@dataclass(frozen=True)
class View:
    """The settings of one view. `mask` and `model` are None if unset; a mask kind without parameters stays a string."""

    rules: Rules
    mask: Mask | str | None
    model: str | None
    frame_wh: tuple[int, int] | None


@dataclass(frozen=True)
class Recipe:
    """`id` is the file's name and a digest of its settings and drawings, such as `liner@3f2a9c1d`."""

    path: Path
    id: str
    note: str | None
    pattern: str | None
    by_view: dict[str | None, View]
    """A recipe without views has one entry, under None."""

    @property
    def views(self) -> tuple[str, ...]:
        return tuple(name for name in self.by_view if name is not None)

    def get_view(self, name: str | None) -> View:
        if name not in self.by_view:
            cause = f"choose one of its views: {', '.join(self.views)}" if self.views else "it lists no views"
            raise TbmError(f"{self.path}: {cause}")
        return self.by_view[name]

    def parse_frame_path(self, file: str) -> tuple[str | None, str | None]:
        return parse_frame_path(self.pattern, self.views, file) if self.pattern else (None, None)


RecipeChoice = Recipe | str | os.PathLike[str]


def load_recipe(spec: RecipeChoice) -> Recipe:
    """Loads `spec`: a bundled recipe's name, or a TOML file. Paths in the file are relative to its directory."""
    if isinstance(spec, Recipe):
        return spec
    bundled_paths = {path.stem: path for path in sorted(get_resource_directory("recipes").glob("*.toml"))}
    path = bundled_paths.get(os.fspath(spec), Path(spec))
    if not path.is_file():
        raise TbmError(f"{spec}: no such recipe. Give a TOML file, or {', '.join(bundled_paths)}.")
    recipe_file: RecipeFile = read_toml(path, RecipeFile)
    zones = {zone.name: _build_zone(zone, path) for zone in recipe_file.zone}
    tables: dict[str | None, ViewTable] = {view.name: view for view in recipe_file.view} or {
        None: ViewTable(name="all")
    }
    by_view = {name: _build_view(recipe_file, table, zones, path) for name, table in tables.items()}
    drawings = [zone.png for zone in zones.values() if isinstance(zone, DrawnZone)]
    masks = [view.mask.model_dump_json() for view in by_view.values() if not isinstance(view.mask, str | None)]
    digest = hashlib.sha256("\n".join([recipe_file.model_dump_json(exclude_unset=True), *drawings, *masks]).encode())
    pattern = recipe_file.pattern or (DEFAULT_PATTERN if recipe_file.view else None)
    return Recipe(path, f"{path.stem}@{digest.hexdigest()[:8]}", recipe_file.note, pattern, by_view)


def _build_view(recipe_file: RecipeFile, table: ViewTable, zones: dict[str, Zone], path: Path) -> View:
    view_rules = tuple(rule for rule in recipe_file.rule if rule.view is None or table.name in rule.view)
    scale = table.mm_per_pixel or recipe_file.mm_per_pixel
    assert scale is not None
    view_zones = {rule.zone: zones[rule.zone] for rule in view_rules if rule.zone}
    rules = Rules(view_rules, view_zones, scale, table.wrap or recipe_file.wrap, recipe_file.review_band)
    mask: Mask | str | None = table.mask or recipe_file.mask
    if isinstance(mask, str) and mask not in ("ring", "morphology", "none"):
        # A name without a suffix refers to a bundled mask.
        mask = _read_referenced_file(
            load_mask, _resolve_path(path, mask) if Path(mask).suffix else Path(mask), f"{path}: mask"
        )
    model = table.model if table.model is None or table.model == "demo" else str(_resolve_path(path, table.model))
    return View(rules, mask, model, table.frame_size or recipe_file.frame_size)


def _build_zone(table: ZoneTable, path: Path) -> Zone:
    if table.file is None:
        return RadialZone(table.min_radius_mm or 0, table.max_radius_mm or math.inf)
    return _read_referenced_file(
        DrawnZone.read_file, _resolve_path(path, table.file), f'{path}: zone "{table.name}": file'
    )


def _resolve_path(recipe_path: Path, relative_path: str) -> Path:
    return recipe_path.parent / relative_path.replace("\\", "/")


def _read_referenced_file[T](read: Callable[[Path], T], path: Path, key: str) -> T:
    try:
        return read(path)
    except TbmError as error:
        raise TbmError(f"{key}: {error}") from error
