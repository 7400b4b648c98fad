"""Recipes: tolerance limits that map measured defects to verdicts. docs/recipes.md describes the file format."""

from tbm.recipe.loading import Recipe, View, load_recipe
from tbm.recipe.parts import get_worst_verdict, judge_frames, judge_part
from tbm.recipe.rules import Rules

__all__ = ["Recipe", "Rules", "View", "get_worst_verdict", "judge_frames", "judge_part", "load_recipe"]
