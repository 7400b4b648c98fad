"""COCO average precision (AP) of boxes, computed by pycocotools."""

import contextlib
import io
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
lazy from pycocotools.coco import COCO
lazy from pycocotools.cocoeval import COCOeval

from tbm.structures.defects import Defects


@dataclass(frozen=True)
class BoxAnnotation:
    """A ground-truth box or a detection. A detection on an `is_ignored` box is neither a true nor a false positive."""

    image_id: int
    class_name: str
    xyxy: Sequence[float]
    score: float = 1.0
    is_ignored: bool = False


@dataclass(frozen=True)
class AveragePrecision:
    """AP of one class. `precision_curve` is the precision at IoU 0.5 for the recalls 0, 0.01, ... 1."""

    ap50: float
    ap50_95: float
    precision_curve: tuple[float, ...]


def build_box_annotations(image_id: int, defects: Defects, classes: Sequence[str]) -> list[BoxAnnotation]:
    fields = zip(defects.labels.tolist(), defects.xyxy.tolist(), defects.scores.tolist(), strict=True)
    return [BoxAnnotation(image_id, classes[label], xyxy, score) for label, xyxy, score in fields]


def compute_average_precision(
    ground_truth: Sequence[BoxAnnotation], detections: Sequence[BoxAnnotation]
) -> dict[str, AveragePrecision]:
    """Returns the AP by class name, for the classes that occur in `ground_truth`."""
    class_names = sorted({box.class_name for box in ground_truth if not box.is_ignored})
    if not class_names:
        return {}
    category_ids = {name: index for index, name in enumerate(class_names)}
    image_ids = {box.image_id for box in (*ground_truth, *detections)}
    with contextlib.redirect_stdout(io.StringIO()):
        evaluator: Any = COCOeval(
            _build_coco(ground_truth, image_ids, category_ids), _build_coco(detections, image_ids, category_ids), "bbox"
        )
        # COCO's limit of 100 detections per image would score a perfect result on 400 pores at 0.25.
        evaluator.params.maxDets = [len(detections)]
        evaluator.params.areaRng = [[0, np.inf]]
        evaluator.params.areaRngLbl = ["all"]
        evaluator.evaluate()
        evaluator.accumulate()
    # Round, because the epsilon in pycocotools' denominator leaves a perfect score slightly below 1.
    precisions = evaluator.eval["precision"][..., 0, 0].round(12).transpose(2, 0, 1)  # (class, IoU, recall)
    return {
        name: AveragePrecision(float(precision[0].mean()), float(precision.mean()), tuple(precision[0].tolist()))
        for name, precision in zip(class_names, precisions, strict=True)
    }


def compute_mean_ap(class_aps: Collection[AveragePrecision]) -> tuple[float | None, float | None]:
    """Returns mAP50 and mAP50:95; both are None if `class_aps` is empty."""
    if not class_aps:
        return None, None
    return fmean(ap.ap50 for ap in class_aps), fmean(ap.ap50_95 for ap in class_aps)


def _build_coco(boxes: Sequence[BoxAnnotation], image_ids: Collection[int], category_ids: dict[str, int]) -> Any:
    coco: Any = COCO()
    coco.dataset = {
        "images": [{"id": image_id} for image_id in image_ids],
        "categories": [{"id": category_id} for category_id in category_ids.values()],
        # Ids start at 1, because pycocotools reads 0 as "unmatched".
        "annotations": [
            _to_coco_annotation(annotation_id, box, category_ids[box.class_name])
            for annotation_id, box in enumerate(boxes, 1)
            if box.class_name in category_ids
        ],
    }
    coco.createIndex()
    return coco


def _to_coco_annotation(annotation_id: int, box: BoxAnnotation, category_id: int) -> dict[str, Any]:
    x0, y0, x1, y1 = box.xyxy
    return {
        "id": annotation_id,
        "image_id": box.image_id,
        "category_id": category_id,
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        "area": (x1 - x0) * (y1 - y0),
        "score": box.score,
        "iscrowd": int(box.is_ignored),
    }
