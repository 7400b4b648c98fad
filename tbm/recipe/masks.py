"""Mask precedence: the recipe's mask, else the `mask` argument, else the model's."""

import os
from collections.abc import Sequence

from tbm.errors import TbmError
from tbm.masking import Mask
from tbm.recipe.loading import Recipe

MaskChoice = Mask | str | os.PathLike[str] | None


def resolve_masks(mask: MaskChoice, recipe: Recipe | None, views: Sequence[str | None]) -> dict[str | None, MaskChoice]:
    """The mask for each of `views`, or None where the model's mask applies.

    Raises TbmError if `mask` is given but the recipe overrides it in all of `views`: it is never dropped silently.
    """
    masks: dict[str | None, MaskChoice] = {}
    for view in views:
        recipe_mask = recipe.get_view(view).mask if recipe else None
        masks[view] = mask if recipe_mask is None else recipe_mask
    if recipe and mask is not None and mask not in masks.values():
        raise TbmError(f"{recipe.path}: the recipe sets the mask, so omit the mask argument")
    return masks
