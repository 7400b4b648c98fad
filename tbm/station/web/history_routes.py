"""The routes for history and trends. Their docstrings appear on /docs."""

from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, HTTPException, Path, Query
from fastapi.responses import JSONResponse, Response, StreamingResponse

from tbm.station.schemas import MAX_ID, BoundedDatetime
from tbm.station.service import StationService
from tbm.station.storage.history import History, HistoryFilter, HistoryQuery
from tbm.station.web.api import build_download_headers
from tbm.station.web.exports import stream_parts_csv
from tbm.station.web.trends import MAX_PERIOD, compute_trends


def create_history_router(service: StationService) -> APIRouter:
    history = History(service.store.database)
    router = APIRouter()

    @router.get("/history")
    def list_entries(query: Annotated[HistoryQuery, Query()]) -> Response:
        """Parts with their records (`frames`), newest first. A frame without a part id counts as a part."""
        return JSONResponse(history.find_entries(query, query.limit))

    @router.get("/history.csv", response_class=StreamingResponse)
    def export_parts_csv(history_filter: Annotated[HistoryFilter, Query()]) -> Response:
        """A row for each part that matches."""
        headers = build_download_headers("parts", "csv")
        return StreamingResponse(stream_parts_csv(history, history_filter), headers=headers, media_type="text/csv")

    @router.get("/history/filters")
    def list_filter_values() -> dict[str, list[str]]:
        """The values of `label` and `rule` that are on record."""
        return {"label": history.list_tag_names("class"), "rule": history.list_tag_names("rule")}

    @router.get("/history/{id}")
    def get_entry(id: Annotated[int, Path(ge=0, le=MAX_ID, description="An `id` from `/api/history`.")]) -> Response:
        """One part, with the audit trail of each record as its `events`."""
        if (entry := history.get_entry(id)) is None:
            raise HTTPException(404, f"there is no history entry {id}")
        for record in entry["frames"]:
            record["events"] = service.store.reviews.list_events(record["id"])
            record["has_image"] = record["kept"] or service.store.samples.has_sample(record["id"])
        return JSONResponse(entry)

    @router.get("/trends")
    def get_trends(
        since: Annotated[BoundedDatetime, Query(description="From this ISO 8601 time on.")],
        until: Annotated[BoundedDatetime | None, Query(description="Before this time. Default: now.")] = None,
    ) -> Response:
        """Counts of parts in a period of up to 366 days: by hour, shift, rule, class, position and decision."""
        since = since.astimezone()
        until = (until or datetime.now()).astimezone()
        if not since < until <= since + MAX_PERIOD:
            raise HTTPException(422, f"until must be after since, by at most {MAX_PERIOD.days} days")
        return JSONResponse(compute_trends(history, service.settings, since, until))

    return router
