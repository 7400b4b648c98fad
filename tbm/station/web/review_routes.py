"""The routes for decisions, corrections and kept frames. Their docstrings appear on /docs."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, HTTPException, Path, Query
from fastapi.responses import JSONResponse, Response, StreamingResponse

from tbm.imaging.io import encode_image
from tbm.station.schemas import FrameRecord, Record, RecordFilter, Review, ReviewChange
from tbm.station.service import StationService
from tbm.station.storage.history import History
from tbm.station.storage.reviews import ReviewConflictError, find_export_problem
from tbm.station.web.api import RecordId, build_download_headers, require_record
from tbm.station.web.labelme_export import stream_labelme_zip
from tbm.station.web.rendering import FrameRenderer, encode_heat_map, trace_outlines
from tbm.structures.defects import ANOMALY_LABEL


def create_review_router(service: StationService) -> APIRouter:
    store = service.store
    history = History(store.database)
    renderer = FrameRenderer(store)
    router = APIRouter()

    def store_change(record: Record, decision: dict[str, Any] | None, change: ReviewChange) -> Response:
        try:
            store.reviews.set_review(record, decision, change)
        except ReviewConflictError as error:
            raise HTTPException(409, str(error)) from error
        return JSONResponse(require_record(store, record["id"]))

    @router.post("/results/{id}/review", response_model=FrameRecord)
    def set_review(id: RecordId, review: Review) -> Response:
        """Records an operator's decision and label corrections, beside the machine's verdict.

        An OK or ERROR frame must be kept, and an ERROR frame cannot be passed.
        """
        record = require_record(store, id)
        if record["verdict"] == "ERROR" and review.verdict == "OK":
            raise HTTPException(409, f"record {id} is ERROR: a frame that was not inspected cannot be passed")
        has_file = record["kept"] or store.samples.has_sample(id)
        if record["verdict"] in ("OK", "ERROR") and not (has_file or record["review"]):
            raise HTTPException(409, f"record {id} is {record['verdict']}, and its frame is not kept")
        if review.added:
            _validate_added_labels(review, renderer.get_pixels(id).shape)
        return store_change(record, _build_decision(record, review), review)

    @router.delete("/results/{id}/review", response_model=FrameRecord)
    def withdraw_review(id: RecordId, change: Annotated[ReviewChange, Query()]) -> Response:
        """Puts a frame back into the review queue. The audit trail keeps the decision."""
        return store_change(require_record(store, id), None, change)

    @router.get("/results/{id}/details")
    def get_details(id: RecordId) -> Response:
        """A `record` with its audit trail (`events`, of which there are `revision`), outlines and known classes."""
        # The events are read first, so that a concurrent decision makes the revision outdated and causes a conflict.
        events = store.reviews.list_events(id)
        record = require_record(store, id)
        shapes = store.read_shapes(record)
        classes = dict.fromkeys([*service.line.classes, *store.reviews.list_named_classes()])
        return JSONResponse(
            {
                "record": record,
                "revision": len(events),
                "events": events,
                "part": history.get_record_outcome(id),
                "has_image": shapes is not None,
                "has_heat_map": shapes is not None and shapes.anomaly_map is not None,
                "outlines": trace_outlines(shapes.defects) if shapes else [],
                "classes": [name for name in classes if name != ANOMALY_LABEL],
                "export_problem": record["review"] and find_export_problem(record, record["review"]),
            }
        )

    @router.get("/results/{id}/frame", response_class=Response)
    def download_frame(id: RecordId) -> Response:
        """A kept frame's file, as it arrived."""
        frame = renderer.read_original(id)
        headers = build_download_headers(*frame.name.split("."))
        return Response(frame.data, headers=headers, media_type="application/octet-stream")

    @router.get("/results/{id}/image.bmp", response_class=Response)
    def get_full_image(id: RecordId) -> Response:
        """A kept frame at full resolution, with 8 bits per channel."""
        return Response(encode_image(renderer.get_pixels(id), ".bmp"), media_type="image/bmp")

    @router.get("/results/{id}/heat-map.png", response_class=Response)
    def get_heat_map(id: RecordId) -> Response:
        """A kept frame's anomaly scores, as a translucent image that spans the frame."""
        record = require_record(store, id)
        shapes = store.read_shapes(record)
        if shapes is None or shapes.anomaly_map is None:
            raise HTTPException(404, f"record {id} has no anomaly map")
        return Response(encode_heat_map(shapes.anomaly_map, record), media_type="image/png")

    @router.get("/results/{id}/overview.jpg", response_class=Response)
    def get_overview_image(id: RecordId) -> Response:
        """A kept frame, reduced, with its defects numbered from 1."""
        return _create_jpeg_response(renderer.render_overview(id))

    @router.get("/results/{id}/defects/{index}.jpg", response_class=Response)
    def get_defect_image(
        id: RecordId,
        index: Annotated[int, Path(description="Into `defects`, from 0.")],
        side: Annotated[int, Query(ge=32, le=2048, description="The image's size in pixels.")] = 640,
        context: Annotated[int, Query(ge=0, le=4096, description="More frame pixels on each side.")] = 0,
        marked: Annotated[bool, Query(description="Whether the outline is drawn.")] = True,
    ) -> Response:
        """One defect, enlarged."""
        return _create_jpeg_response(renderer.render_defect(id, index, side, context, marked))

    @router.get("/samples")
    def list_samples() -> Response:
        """The sampled OK frames, as the lists `recent` and `doubtful` of records with their `doubt` from 0 to 1."""
        groups = {"recent": store.samples.recent, "doubtful": store.samples.doubtful}
        return JSONResponse(
            {
                name: [record | {"doubt": file.doubt} for file in files if (record := store.get_record(file.record_id))]
                for name, files in groups.items()
            }
        )

    @router.get("/reviewed")
    def count_reviewed_frames() -> dict[str, int]:
        """How many reviewed frames are `kept`, and how many distinct ones have complete labels (`exportable`)."""
        return {"kept": store.count_reviewed(), "exportable": store.reviews.count_exportable()}

    @router.get("/reviewed.zip", response_class=StreamingResponse)
    def export_reviewed_frames(record_filter: Annotated[RecordFilter, Query()]) -> Response:
        """The reviewed frames that are still kept, as a LabelMe data set for `tbm train`."""
        headers = build_download_headers("reviewed", "zip")
        return StreamingResponse(
            stream_labelme_zip(store, record_filter), headers=headers, media_type="application/zip"
        )

    return router


def _build_decision(record: Record, review: Review) -> dict[str, Any]:
    """Returns the stored form of `review`, in which `relabelled` and `added` appear only if they are not empty."""
    all_indices = set(range(len(record["defects"])))
    default_indices = all_indices - set(review.relabelled) if review.verdict == "OK" else set()
    dismissed = default_indices if review.dismissed is None else set(review.dismissed)
    for field, indices in (("dismissed", dismissed), ("relabelled", set(review.relabelled))):
        if not indices <= all_indices:
            raise HTTPException(422, f"{field}: record {record['id']} has no defect {min(indices - all_indices)}")
    corrections = review.model_dump(mode="json", include={"relabelled", "added"}, exclude_defaults=True)
    return {"verdict": review.verdict, "dismissed": sorted(dismissed), **corrections}


def _validate_added_labels(review: Review, image_shape: tuple[int, ...]) -> None:
    height, width = image_shape[:2]
    for label in review.added:
        x0, y0, x1, y1 = label.xyxy
        if not (0 <= x0 <= x1 - 1 <= width - 1 and 0 <= y0 <= y1 - 1 <= height - 1):
            raise HTTPException(422, f"added: {label.xyxy} is no box of at least 1 px in the {width}x{height} frame")


def _create_jpeg_response(image: np.ndarray) -> Response:
    return Response(encode_image(image, ".jpg"), media_type="image/jpeg")
