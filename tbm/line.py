"""A production line's cameras: one inspector for each view of a recipe, or a single one."""

import os
from collections.abc import Mapping
from dataclasses import replace

from tbm.errors import FrameError, TbmError
from tbm.pipeline.inspector import Inspector, Source, get_source_name
from tbm.recipe import get_worst_verdict, judge_part, load_recipe
from tbm.recipe.loading import RecipeChoice
from tbm.recipe.masks import MaskChoice, resolve_masks
from tbm.runtime import RuntimeName, open_model
from tbm.structures.result import Result

__all__ = ["Line", "get_worst_verdict", "judge_part"]


class Line:
    """Routes each frame to its view's inspector. Thread-safe.

    >>> line = Line.load("run/model", recipe="liner")
    >>> result = line.inspect("liner0007_skirt.bmp")
    >>> result.part, result.view, result.verdict, result.reasons
    """

    def __init__(self, inspectors: Inspector | Mapping[str | None, Inspector]) -> None:
        """Takes one inspector, or one for each view of the recipe that they share.

        A single inspector that is bound to a view also takes the frames whose names give no view.
        """
        self._default_view = inspectors.view if isinstance(inspectors, Inspector) else None
        self.inspectors = {inspectors.view: inspectors} if isinstance(inspectors, Inspector) else dict(inspectors)
        self.recipe = next(iter(self.inspectors.values())).recipe
        self.recipe_id = self.recipe.id if self.recipe else None
        self.views = tuple(view for view in self.inspectors if view is not None)
        self.classes = tuple(
            dict.fromkeys(name for inspector in self.inspectors.values() for name in inspector.classes)
        )
        """The classes of all the models. The labels of every result index these."""

    @classmethod
    def load(
        cls,
        model: str | os.PathLike[str] | None,
        mask: MaskChoice = None,
        recipe: RecipeChoice | None = None,
        score: float | None = None,
        runtime: RuntimeName = "auto",
        plain: bool = False,
        dense: bool = False,
        device: str | None = None,
    ) -> Line:
        """`model` and `mask` apply to the views for which the recipe names none. The rest apply to all views."""
        recipe = None if recipe is None else load_recipe(recipe)
        recipe_models = {name: view.model for name, view in recipe.by_view.items()} if recipe else {None: None}
        if recipe and model is not None and all(recipe_models.values()):
            raise TbmError(f"{recipe.path}: every view names its own model, so leave out the model argument")
        masks = resolve_masks(mask, recipe, list(recipe_models))
        open_models = {}
        inspectors = {}
        for view, recipe_model in recipe_models.items():
            if (model_path := recipe_model or model) is None:
                subject = f"the view {view}" if view else "the frames"
                raise TbmError(f"no model was given for {subject}; training writes one as RUN/model")
            if model_path not in open_models:
                open_models[model_path] = open_model(model_path, runtime, dense or plain, device, anomalies=not plain)
            inspectors[view] = Inspector.from_model(open_models[model_path], masks[view], score, plain, recipe, view)
        return cls(inspectors)

    @staticmethod
    def from_inspector(inspector: Inspector | Line) -> Line:
        return inspector if isinstance(inspector, Line) else Line(inspector)

    def parse_file_name(self, file_name: str) -> tuple[str | None, str | None]:
        """Returns the part and the view that the recipe's pattern finds in a name or path, each None if absent."""
        part, view = self.recipe.parse_frame_path(file_name) if self.recipe else (None, None)
        return part, view or self._default_view

    def get_inspector(self, view: str | None) -> Inspector:
        """Raises FrameError if the line has views and `view` is none of them. Without views, `view` is ignored."""
        if not self.views:
            return self.inspectors[None]
        if view not in self.inspectors:
            if self._default_view:
                raise FrameError(f'the frame has the view "{view}", but the inspector has view="{self._default_view}"')
            pattern = self.recipe and self.recipe.pattern
            cause = f'there is no view "{view}"' if view else f'its name does not fit the pattern "{pattern}"'
            raise FrameError(f"{cause}; the recipe's views are {', '.join(self.views)}")
        return self.inspectors[view]

    def get_inspector_or_default(self, view: str | None) -> Inspector:
        """Returns the view's inspector or else the first, so that a frame of an unknown view still has a model name."""
        return self.inspectors.get(view) or next(iter(self.inspectors.values()))

    def get_model_id(self, view: str | None = None) -> str:
        """Returns the id of a view's model, such as `scout@9b1c07e2`; for an unknown view, the ids of all models."""
        inspectors = [self.inspectors[view]] if view in self.inspectors else self.inspectors.values()
        return ", ".join(dict.fromkeys(inspector.model_id for inspector in inspectors))

    def inspect(
        self,
        source: Source,
        *,
        name: str | None = None,
        part: str | None = None,
        view: str | None = None,
        score: float | None = None,
    ) -> Result:
        """A `part` or `view` that is not given is parsed from `name`. A frame of an unknown view gives ERROR."""
        name = get_source_name(source) if name is None else name
        part, view = self._resolve_part_and_view(name, part, view)
        try:
            result = self.get_inspector(view).inspect(source, name=name, score=score)
        except FrameError as error:
            return self.create_error_result(name, error, part, view)
        if part is None and self.recipe and self.recipe.pattern:
            notice = f'the name does not fit the pattern "{self.recipe.pattern}", so the frame counts for no part'
            result = replace(result, notices=(*result.notices, notice))
        defects = result.defects
        if result.classes != self.classes:
            labels = [self.classes.index(result.classes[label]) for label in defects.labels]
            defects = replace(defects, labels=labels)  # type: ignore[arg-type]
        return replace(result, classes=self.classes, defects=defects, part=part, view=view)

    def create_error_result(
        self, name: str, error: Exception, part: str | None = None, view: str | None = None
    ) -> Result:
        """Returns the ERROR for a frame that never reached an inspector, such as one that could not be decoded."""
        part, view = self._resolve_part_and_view(name, part, view)
        result = self.get_inspector_or_default(view).create_error_result(name, error)
        return replace(result, classes=self.classes, part=part, view=view)

    def _resolve_part_and_view(self, name: str, part: str | None, view: str | None) -> tuple[str | None, str | None]:
        parsed_part, parsed_view = self.parse_file_name(name)
        return part or parsed_part, view or parsed_view
