"""The state that the frames of one pass of a part share."""

import math
import time
from dataclasses import dataclass

from tbm.line import Line

SINGLE_VIEW = "frame"
"""The view that a trigger awaits if the recipe has none."""


@dataclass(frozen=True, eq=False)
class ProductVersion:
    """A product's recipe and models as they were loaded. `number` is 0 for a station without a product list."""

    number: int
    name: str
    line: Line

    @property
    def has_one_frame_per_view(self) -> bool:
        """A `*` in the recipe's pattern lets a view have any number of files."""
        recipe = self.line.recipe
        return bool(self.line.views) and not (recipe and "*" in (recipe.pattern or ""))


class PartContext:
    """Identifies one pass by object identity, since part ids and trigger ids are both reused.

    Attributes:
        required_views: The views without which the pass is an ERROR.
        awaited_views: The required views of which no frame has arrived.
        unrecorded_count: The number of frames that arrived and have no record yet.
        pass_key: The `id` and `time` of a trigger's row in `parts`. A rolled-back id is reused with another time.
        is_finished: Whether a trigger's verdict was emitted.
        is_superseded: Whether a later trigger has the same `trigger_id`.
    """

    def __init__(
        self,
        version: ProductVersion,
        part: str | None,
        start_time: float,
        timeout: float,
        trigger_id: int | None = None,
    ) -> None:
        self.version = version
        self.part = part
        self.start_time = start_time
        self.deadline = start_time + timeout
        self.trigger_id = trigger_id
        self.is_triggered = trigger_id is not None
        self.required_views = version.line.views or ((SINGLE_VIEW,) if self.is_triggered else ())
        self.ends_when_complete = self.is_triggered or version.has_one_frame_per_view
        self.awaited_views: set[str | None] = set(self.required_views)
        self.unrecorded_count = 0
        self.pass_key: tuple[int, float] | None = None
        self.is_finished = False
        self.is_superseded = False

    @property
    def is_open(self) -> bool:
        return time.monotonic() < self.deadline

    @property
    def accepts_frames(self) -> bool:
        return self.is_open and bool(self.awaited_views or not self.ends_when_complete)

    def cancel(self) -> None:
        self.deadline = -math.inf

    def get_view_key(self, view: str | None) -> str | None:
        """Returns the entry of `required_views` that a frame of `view` would fill."""
        return view if self.version.line.views else SINGLE_VIEW
