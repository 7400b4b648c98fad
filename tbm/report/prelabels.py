"""Pre-labelling: detections as LabelMe files, for manual correction."""

from pathlib import Path

from tbm.labels.export.labelme import write_labelme
from tbm.structures.defects import ANOMALY_LABEL
from tbm.structures.result import Result


def count_anomalies(result: Result) -> int:
    """Returns the number of pre-labels of `result` that have no taught class, and so must be renamed or deleted."""
    return sum(result.classes[label] == ANOMALY_LABEL for label in result.seam_split_defects.labels)


def write_prelabel(result: Result) -> bool:
    """Writes a LabelMe file beside an inspected frame. Returns False, without writing, if one exists."""
    image_path = Path(result.file)
    label_path = image_path.with_suffix(".json")
    if label_path.exists() or label_path.is_symlink() or image_path.with_suffix(".JSON").exists():
        return False
    write_labelme(label_path, image_path, result.frame_wh, result.seam_split_defects, result.classes, simplify=True)
    return True
