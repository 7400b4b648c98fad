"""Defect-level metrics of a set of frames. AP covers all scores; every other metric is at one threshold.

The fields of `RecallCounts`, `ClassMetrics` and `Summary` are named after their keys in metrics.json.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Any

import numpy as np

from tbm.evaluation.average_precision import (
    AveragePrecision,
    BoxAnnotation,
    build_box_annotations,
    compute_average_precision,
    compute_mean_ap,
)
from tbm.evaluation.matching import FrameMatches
from tbm.evaluation.ranking import compute_ranking_metrics
from tbm.structures.boxes import compute_box_lengths
from tbm.structures.defects import ANOMALY_LABEL

SIZE_BIN_EDGES = (8, 16, 32, 64, 256)
"""Bin edges for the longer side of a ground-truth box, in pixels."""
SIZE_BIN_NAMES = (
    f"under {SIZE_BIN_EDGES[0]} px",
    *(f"{lower} to {upper - 1} px" for lower, upper in pairwise(SIZE_BIN_EDGES)),
    f"{SIZE_BIN_EDGES[-1]} px and over",
)


def assign_size_bins(xyxy: np.ndarray) -> list[int]:
    """Returns an index into `SIZE_BIN_NAMES` for each of the (N, 4) boxes."""
    return np.digitize(compute_box_lengths(xyxy), SIZE_BIN_EDGES).tolist()


@dataclass(frozen=True)
class RecallCounts:
    """The number of ground-truth `defects`, and how many of them were detected (`found`)."""

    defects: int
    found: int

    @property
    def recall(self) -> float | None:
        return self.found / self.defects if self.defects else None

    def to_record(self) -> dict[str, Any]:
        return {"defects": self.defects, "found": self.found, "recall": self.recall}


@dataclass(frozen=True)
class ClassMetrics(RecallCounts):
    """Metrics of one class. `average_precision` is None if the class has no ground truth.

    `stopped_as_anomaly` counts the defects that are not `found`, but that an auxiliary anomaly covers.
    """

    stopped_as_anomaly: int
    false_alarms: int
    average_precision: AveragePrecision | None
    in_model: bool

    @property
    def ap50(self) -> float | None:
        return self.average_precision.ap50 if self.average_precision else None

    @property
    def ap50_95(self) -> float | None:
        return self.average_precision.ap50_95 if self.average_precision else None

    def to_record(self) -> dict[str, Any]:
        return super().to_record() | {
            "ap50": self.ap50,
            "ap50_95": self.ap50_95,
            "stopped_as_anomaly": self.stopped_as_anomaly,
            "false_alarms": self.false_alarms,
            "in_model": self.in_model,
        }


@dataclass(frozen=True)
class Summary:
    """Metrics of a set of frames. Defects outside the mask or in an ERROR frame count as misses in all of them.

    A ratio with a zero denominator is None, as is mAP without ground truth. `confusion` counts (ground-truth class,
    predicted class); the predicted class of a miss and the ground-truth class of a false positive are None.

    Auxiliary anomalies (see `FrameMatches`) count only in `confusion`, `stopped_as_anomaly`, `anomaly_false_alarms`,
    `clean_frames_flagged`, `frame_auroc` and `frame_ap`. A good-only model has one AP, over defects of all classes.
    """

    threshold: float
    map50: float | None
    map50_95: float | None
    total: RecallCounts
    classes: dict[str, ClassMetrics]
    sizes: dict[str, RecallCounts]
    confusion: Counter[tuple[str | None, str | None]]
    frames: int
    error_frames: int
    defects_in_error_frames: int
    defects_outside_mask: int
    false_alarms: int
    clean_frames: int
    clean_frames_flagged: int
    false_alarms_per_clean_frame: float | None
    false_alarms_per_frame: float | None
    stopped_as_anomaly: int
    anomaly_false_alarms: int
    frame_auroc: float | None
    frame_ap: float | None

    def record(self) -> dict[str, Any]:
        """Returns the metrics as JSON values, as `Result.record` does for a frame."""
        scalars = {key: value for key, value in vars(self).items() if isinstance(value, int | float | None)}
        return {
            **scalars,
            **self.total.to_record(),
            "classes": {name: metrics.to_record() for name, metrics in self.classes.items()},
            "sizes": {name: counts.to_record() for name, counts in self.sizes.items()},
            "confusion": [
                {"labelled": truth_class, "detected": predicted_class, "count": count}
                for (truth_class, predicted_class), count in self.confusion.items()
            ],
        }


def summarise(
    outcomes: Sequence[FrameMatches], truth_classes: Sequence[str], threshold: float | Sequence[float]
) -> Summary:
    """Computes the metrics of matched frames.

    Args:
        outcomes: The matches of each frame.
        truth_classes: The class names that ground-truth labels index. They are matched to the model's by name.
        threshold: One score threshold, or one per frame if models differ by view. The summary states the minimum.
    """
    thresholds = np.broadcast_to(threshold, len(outcomes)).tolist()
    ground_truth: list[BoxAnnotation] = []
    detections: list[BoxAnnotation] = []
    confusion: Counter[tuple[str | None, str | None]] = Counter()
    defects_by_size: Counter[int] = Counter()
    detected_by_size: Counter[int] = Counter()
    truth_counts: Counter[str] = Counter()
    anomaly_only_counts: Counter[str] = Counter()
    false_positive_counts: Counter[str] = Counter()
    clean_frame_false_positives = []
    flagged_clean_frame_count = 0
    for image_id, (matches, score) in enumerate(zip(outcomes, thresholds, strict=True)):
        xyxy = matches.frame.xyxy
        result = matches.result
        class_names = [truth_classes[label] for label in matches.frame.labels.tolist()]
        ground_truth += [
            BoxAnnotation(image_id, ANOMALY_LABEL if matches.is_good_only else name, box)
            for name, box in zip(class_names, xyxy.tolist(), strict=True)
            if matches.is_good_only or name != ANOMALY_LABEL
        ]
        detections += build_box_annotations(image_id, result.defects[~matches.is_auxiliary], result.classes)
        false_positive_labels = result.defects.labels[matches.find_false_positives(score)]
        unmatched_labels = result.defects.labels[matches.find_unmatched_detections(score)]
        truth_counts.update(class_names)
        anomaly_only_counts.update(compress(class_names, matches.find_anomaly_only(score)))
        false_positive_counts.update(result.classes[label] for label in false_positive_labels)
        confusion.update(zip(class_names, get_predicted_classes(matches, class_names, score), strict=True))
        confusion.update((None, result.classes[label]) for label in unmatched_labels)
        defects_by_size.update(assign_size_bins(xyxy))
        detected_by_size.update(assign_size_bins(xyxy[~matches.find_misses(score)]))
        if matches.inspected and not len(xyxy):
            clean_frame_false_positives.append(len(false_positive_labels))
            flagged_clean_frame_count += bool(len(unmatched_labels))

    class_aps = compute_average_precision(ground_truth, detections)
    has_good_only_model = any(matches.is_good_only for matches in outcomes)
    model_classes = dict.fromkeys(name for matches in outcomes for name in matches.result.classes)
    listed_classes = [name for name in model_classes if has_good_only_model or name != ANOMALY_LABEL]
    class_metrics = {
        name: ClassMetrics(
            defects=truth_counts[name],
            found=truth_counts[name] - confusion[name, None] - anomaly_only_counts[name],
            stopped_as_anomaly=anomaly_only_counts[name],
            false_alarms=false_positive_counts[name],
            average_precision=class_aps.get(name),
            in_model=name in model_classes or name not in class_aps,
        )
        for name in (*listed_classes, *truth_counts)
    }
    error_frames = [matches for matches in outcomes if not matches.inspected]
    clean_frame_count = len(clean_frame_false_positives)
    map50, map50_95 = compute_mean_ap(class_aps.values())
    inspected_count = len(outcomes) - len(error_frames)
    unmatched_count = sum(count for (truth_class, _), count in confusion.items() if truth_class is None)
    frame_auroc, frame_ap = compute_ranking_metrics(
        [matches.frame_score for matches in outcomes], [len(matches.frame.xyxy) > 0 for matches in outcomes]
    )
    return Summary(
        threshold=float(np.min(threshold)),
        map50=map50,
        map50_95=map50_95,
        total=RecallCounts(truth_counts.total(), sum(metrics.found for metrics in class_metrics.values())),
        classes=class_metrics,
        sizes={
            name: RecallCounts(defects_by_size[index], detected_by_size[index])
            for index, name in enumerate(SIZE_BIN_NAMES)
        },
        confusion=confusion,
        frames=len(outcomes),
        error_frames=len(error_frames),
        defects_in_error_frames=sum(len(matches.frame.xyxy) for matches in error_frames),
        defects_outside_mask=sum(int(matches.is_outside_mask.sum()) for matches in outcomes),
        false_alarms=false_positive_counts.total(),
        clean_frames=clean_frame_count,
        clean_frames_flagged=flagged_clean_frame_count,
        false_alarms_per_clean_frame=sum(clean_frame_false_positives) / clean_frame_count
        if clean_frame_count
        else None,
        false_alarms_per_frame=false_positive_counts.total() / inspected_count if inspected_count else None,
        stopped_as_anomaly=anomaly_only_counts.total(),
        anomaly_false_alarms=unmatched_count - false_positive_counts.total(),
        frame_auroc=frame_auroc,
        frame_ap=frame_ap,
    )


def get_predicted_classes(matches: FrameMatches, class_names: Sequence[str], threshold: float) -> list[str | None]:
    """Returns, per ground-truth defect: its class if a match has it, else the top-scoring match's class, else None.

    An auxiliary anomaly ranks below every other match.
    """
    detections = matches.result.defects
    pairs = matches.matched_pairs[detections.scores[matches.matched_pairs[:, 1]] >= threshold]
    predicted_classes: list[str | None] = [None] * len(class_names)
    order = np.lexsort((detections.scores[pairs[:, 1]], ~matches.is_auxiliary[pairs[:, 1]]))
    for truth_index, detection_index in pairs[order].tolist():
        if predicted_classes[truth_index] != class_names[truth_index]:
            predicted_classes[truth_index] = matches.result.classes[detections.labels[detection_index]]
    return predicted_classes
