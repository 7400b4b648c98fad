"""Splits frames into training and validation sets by physical part."""

import random
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from itertools import zip_longest

from tbm.labels import LabelledFrame

VALIDATION_FRACTION = 0.15
"""Of the defects, and of the clean parts."""
MAX_CLASS_FRACTION = 0.3
"""The maximum fraction of any class's defects in the validation set, even if that leaves it too small."""
CANDIDATE_SPLIT_COUNT = 20


def split_frames(
    frames: Sequence[LabelledFrame], seed: int, trained_parts: Container[str] = ()
) -> tuple[list[LabelledFrame], list[LabelledFrame]]:
    """Returns training and validation frames. A `val` split is used if present. `trained_parts` never validate."""
    if validation_frames := [frame for frame in frames if frame.split == "val" and frame.part not in trained_parts]:
        return [frame for frame in frames if frame.split != "val"], _stratify_order(validation_frames, seed)
    counts_by_part: dict[str, Counter[int]] = defaultdict(Counter)
    for frame in frames:
        if frame.part not in trained_parts:
            counts_by_part[frame.part].update(frame.labels.tolist())
    rng = random.Random(seed)
    defective_parts = sorted(part for part, counts in counts_by_part.items() if counts)
    clean_parts = sorted(part for part, counts in counts_by_part.items() if not counts)
    class_counts = Counter(label for frame in frames for label in frame.labels.tolist())
    candidates = [
        _select_parts(rng.sample(defective_parts, len(defective_parts)), counts_by_part, class_counts)
        for _ in range(CANDIDATE_SPLIT_COUNT)
    ]
    # With few parts a candidate can be far from the target fraction, and training needs every other defect.
    target_count = VALIDATION_FRACTION * class_counts.total()
    selected_parts, _ = min(candidates, key=lambda pair: (-min(len(pair[0]), 2), abs(pair[1] - target_count)))
    validation_parts = {*selected_parts, *rng.sample(clean_parts, round(VALIDATION_FRACTION * len(clean_parts)))}
    training_frames = [frame for frame in frames if frame.part not in validation_parts]
    return training_frames, _stratify_order([frame for frame in frames if frame.part in validation_parts], seed)


def _select_parts(
    parts: list[str], counts_by_part: dict[str, Counter[int]], class_counts: Counter[int]
) -> tuple[list[str], int]:
    """Returns the first `parts` that reach the target fraction, at least two if possible, and their defect count."""
    selected_parts: list[str] = []
    selected_counts: Counter[int] = Counter()
    for part in parts:
        if len(selected_parts) >= 2 and selected_counts.total() >= VALIDATION_FRACTION * class_counts.total():
            break
        counts = counts_by_part[part]
        if all(selected_counts[label] + counts[label] <= MAX_CLASS_FRACTION * class_counts[label] for label in counts):
            selected_parts.append(part)
            selected_counts += counts
    return selected_parts, selected_counts.total()


def _stratify_order(frames: Sequence[LabelledFrame], seed: int) -> list[LabelledFrame]:
    """Orders `frames` so that every prefix mixes parts, and clean with defective frames: validation may time out."""
    defective_by_part: dict[str, list[LabelledFrame]] = defaultdict(list)
    clean_by_part: dict[str, list[LabelledFrame]] = defaultdict(list)
    for frame in random.Random(seed).sample(frames, len(frames)):
        frames_by_part = defective_by_part if len(frame.labels) else clean_by_part
        frames_by_part[frame.part].append(frame)
    return _interleave_groups(_interleave_groups(groups.values()) for groups in (defective_by_part, clean_by_part))


def _interleave_groups(groups: Iterable[list[LabelledFrame]]) -> list[LabelledFrame]:
    return [frame for frames in zip_longest(*groups) for frame in frames if frame is not None]
