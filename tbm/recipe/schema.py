"""The pydantic schema of a recipe file, with all validation that needs no other file."""

from collections import Counter
from difflib import get_close_matches
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from tbm.recipe.parts import check_pattern
from tbm.structures.periodic import Axis


def _coerce_to_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _coerce_to_pair(value: Any) -> Any:
    pair = value if isinstance(value, list) else [value, value]
    if len(pair) != 2 or not all(type(side) in (int, float) and 0 < side <= 1000 for side in pair):
        raise ValueError("expected a number above 0, as in 0.02, or a pixel's width and height, as in [0.02, 0.05]")
    if max(pair) > 50 * min(pair):
        raise ValueError("a pixel's width and height may differ by a factor of 50 at most")
    return pair


Name = Annotated[str, Field(min_length=1)]
Names = Annotated[tuple[Name, ...], BeforeValidator(_coerce_to_list), Field(min_length=1)]
NonNegativeNumber = Annotated[float, Field(ge=0, strict=True)]
PixelCount = Annotated[int, Field(gt=0, strict=True)]
PixelSize = Annotated[tuple[float, float], BeforeValidator(_coerce_to_pair)]


class TomlTable(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> Any:
        for key, value in table.items() if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                if key in RecipeFile.model_fields:
                    raise ValueError(f"{key} belongs at the top of the file, above the first [[table]]")
                close_matches = get_close_matches(key.lower(), cls.model_fields, 1, 0.7)
                hint = (
                    f"did you mean {close_matches[0]}?"
                    if close_matches
                    else f"the keys here are {', '.join(cls.model_fields)}"
                )
                raise ValueError(f"unknown key {key}; {hint}")
            if cls is RecipeFile and key in ("view", "zone", "rule") and not isinstance(value, list):
                raise ValueError(f"{key}: start each with [[{key}]], in double brackets")
        return table


class CameraSettings(TomlTable):
    """Settings that a view inherits from the top level of the file unless it overrides them."""

    mm_per_pixel: PixelSize | None = None
    mask: Name | None = None
    wrap: Axis | None = None
    frame_size: tuple[PixelCount, PixelCount] | None = None


class ViewTable(CameraSettings):
    name: Name
    model: Name | None = None


class ZoneTable(TomlTable):
    name: Name
    min_radius_mm: NonNegativeNumber | None = None
    max_radius_mm: NonNegativeNumber | None = None
    file: Name | None = None

    @model_validator(mode="after")
    def _check_shape(self) -> Self:
        if (self.file is None) == (self.min_radius_mm is None and self.max_radius_mm is None):
            raise ValueError(f'"{self.name}" needs either a drawing in file, or min_radius_mm and/or max_radius_mm')
        if self.max_radius_mm is not None and (self.min_radius_mm or 0) >= self.max_radius_mm:
            raise ValueError(f'"{self.name}": min_radius_mm must be less than max_radius_mm')
        return self


class Rule(TomlTable):
    """A set of limits. If `label`, `view` or `zone` is unset, it applies to every class, view or position."""

    name: Name
    label: Names | None = None
    view: Names | None = None
    zone: Name | None = None
    ignore_below_mm: NonNegativeNumber = 0
    max_length_mm: NonNegativeNumber | None = None
    max_width_mm: NonNegativeNumber | None = None
    max_area_mm2: NonNegativeNumber | None = None
    max_count: Annotated[int, Field(ge=0, strict=True)] | None = None
    max_total_area_mm2: NonNegativeNumber | None = None
    min_spacing_mm: NonNegativeNumber | None = None

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        limits = [key for key in type(self).model_fields if key.startswith(("max_", "min_"))]
        if all(getattr(self, key) is None for key in limits):
            raise ValueError(f'"{self.name}" sets no limit; give one of {", ".join(limits)}. max_count = 0 allows none')
        if self.max_length_mm is not None and self.ignore_below_mm > self.max_length_mm:
            raise ValueError(f'"{self.name}": ignore_below_mm is above max_length_mm, so it would hide defects over it')
        return self


class RecipeFile(CameraSettings):
    note: str | None = None
    pattern: Name | None = None
    review_band: float = Field(0.25, ge=0, le=0.9, strict=True)
    view: tuple[ViewTable, ...] = ()
    zone: tuple[ZoneTable, ...] = ()
    rule: tuple[Rule, ...] = ()

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for key in ("view", "zone", "rule"):
            for name, count in Counter(table.name.casefold() for table in getattr(self, key)).items():
                if count > 1:
                    raise ValueError(f'{key}.name: "{name}" is used {count} times')
        views = [view.name for view in self.view]
        zones = [zone.name for zone in self.zone]
        for rule in self.rule:
            for key, referenced_names, defined_names in (
                ("view", rule.view or (), views),
                ("zone", [rule.zone], zones),
            ):
                for name in set(referenced_names) - {None, *defined_names}:
                    choices = ", ".join(defined_names) or "none"
                    raise ValueError(f'rule "{rule.name}": {key}: there is no [[{key}]] "{name}"; there are: {choices}')
        for name in set(zones) - {rule.zone for rule in self.rule}:
            raise ValueError(f'zone "{name}": no rule uses it. Add zone = "{name}" to the rule that is meant')
        if self.pattern:
            check_pattern(self.pattern, views)
        if self.mm_per_pixel is None and not (self.view and all(view.mm_per_pixel for view in self.view)):
            raise ValueError("mm_per_pixel: missing. Give it at the top of the file, or in every [[view]]")
        return self
