"""Record, part and query types, shared by the service and the HTTP API. The descriptions appear on /docs."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

from tbm.structures.defects import ANOMALY_LABEL
from tbm.structures.result import Verdict

Record = dict[str, Any]
MAX_PAGE_SIZE = 1000
MAX_NAME_LENGTH = 200
MAX_ID = 2**63 - 1


def format_timestamp(seconds: float) -> str:
    """Formats `seconds` since the Unix epoch as ISO 8601 local time with its UTC offset."""
    return datetime.fromtimestamp(seconds).astimezone().isoformat(timespec="milliseconds")


def _validate_year(value: datetime) -> datetime:
    if not 1971 <= value.year <= 3000:  # Windows cannot convert local times outside of these.
        raise ValueError("the year must lie between 1971 and 3000")
    return value


BoundedDatetime = Annotated[datetime, AfterValidator(_validate_year)]
PageSize = Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE, description=f"Page size, up to {MAX_PAGE_SIZE:,}.")]
PageCursor = Annotated[
    int | None, Field(ge=0, le=MAX_ID, description="For the next page: the last `id` of the previous page.")
]


class StrictModel(BaseModel):
    """Rejects unknown fields, so that a misspelt filter does not match every record."""

    model_config = ConfigDict(extra="forbid")


class RecordFilter(StrictModel):
    before: PageCursor = None
    verdict: Verdict | None = Field(default=None, description="The machine's verdict.")
    part: str | None = Field(default=None, description="A part's id.")
    view: str | None = Field(default=None, description="A view's name.")
    since: BoundedDatetime | None = Field(
        default=None, description="From this ISO 8601 time on; local unless it has an offset."
    )
    until: BoundedDatetime | None = Field(default=None, description="Before this time.")
    review: Literal["awaiting", "done"] | None = Field(
        default=None, description="The review queue, or the reviewed records."
    )


class RecordQuery(RecordFilter):
    limit: PageSize = 100


class PartQuery(StrictModel):
    part: str | None = Field(default=None, description="A part's id.")
    before: PageCursor = None
    limit: PageSize = 100


def _validate_class_name(name: str) -> str:
    if name == ANOMALY_LABEL or not name.isprintable():
        raise ValueError(f"a class name must be printable and other than '{ANOMALY_LABEL}'")
    return name


ClassName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME_LENGTH),
    AfterValidator(_validate_class_name),
]


class AddedLabel(StrictModel):
    """A defect that the model missed."""

    label: ClassName = Field(description="Its class, which may be new.")
    xyxy: list[float] = Field(min_length=4, max_length=4, description="Its box in frame pixels.")


class ReviewChange(StrictModel):
    operator: str = Field(default="", max_length=MAX_NAME_LENGTH, description="Who decided.")
    revision: int | None = Field(
        default=None,
        description="From `/details`. If it is outdated, or omitted when replacing a decision, the reply is 409.",
    )
    request_id: str | None = Field(
        default=None, max_length=MAX_NAME_LENGTH, description="A retry with the same value is stored once."
    )


class Review(ReviewChange):
    """An operator's decision on a frame."""

    verdict: Literal["OK", "NOK"] = Field(description="The operator's verdict.")
    dismissed: list[int] | None = Field(
        default=None, description="Indices into `defects` of the false positives. Default: all for OK, none for NOK."
    )
    relabelled: dict[int, ClassName] = Field(default={}, description="Corrected classes, by index into `defects`.")
    added: list[AddedLabel] = Field(default=[], max_length=MAX_PAGE_SIZE, description="Defects that the model missed.")


class FrameRecord(BaseModel):
    """A line of results.jsonl, with the station's own fields. Only the main fields are listed."""

    model_config = ConfigDict(extra="allow")

    id: int = Field(description="Increases with every record.")
    time: str = Field(description="When it was recorded, in ISO 8601.")
    file: str = Field(description="The upload's name, or the path inside the watched directory.")
    part: str | None
    view: str | None
    verdict: Verdict = Field(description="The machine's verdict. It never changes.")
    error: str | None = Field(description="The cause of an ERROR.")
    defects: list[dict[str, Any]] = Field(description="Each with `label`, `score` and `xyxy` in frame pixels.")
    quality: dict[str, dict[str, float]] = Field(
        default={}, description="By image quality measure: its `value`, `limit`, and `margin` (negative past it)."
    )
    sha256: str = Field(description="Of the frame's file.")
    model: str = Field(description="The name of the model's config.")
    model_id: str = Field(description="Identifies the trained model.")
    recipe: str | None = Field(description="Identifies the recipe and its revision.")
    kept: bool = Field(description="Whether the frame's file is in the store.")
    review: dict[str, Any] | None = Field(description="The operator's decision, with its `time`.")


class PartVerdict(BaseModel):
    """One pass of a part through the station."""

    id: int
    part: str
    time: str = Field(description="When its first frame was recorded.")
    verdict: Literal["OK", "NOK", "REVIEW", "ERROR", "PENDING"] = Field(
        description="PENDING while views are awaited, or instead of OK while a frame has no record yet."
    )
    error: str | None = Field(description="Names the views that timed out.")
    missing: list[str] = Field(description="The recipe's views that have no frame.")
    frames: list[dict[str, Any]] = Field(
        description="The `id`, `view` and `verdict` of each of its frames; `id` is null if it has no record."
    )
    trigger_id: int | None = Field(default=None, description="The trigger that started the pass.")


class ErrorResponse(BaseModel):
    """The body of every failed request."""

    verdict: Literal["ERROR"]
    error: str = Field(description="The cause.")
