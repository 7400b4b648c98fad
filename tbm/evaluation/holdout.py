"""Selection of held-out frames: groups frames by part, and prevents data leakage from the model's training set."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tbm.batch import inspect_files
from tbm.errors import TbmError
from tbm.evaluation.matching import FrameMatches
from tbm.imaging.hashing import compute_file_fingerprints
from tbm.labels import Dataset, LabelledFrame
from tbm.labels.directory import normalize_name
from tbm.line import Line
from tbm.runtime import MIN_SCORE
from tbm.utils.formatting import format_count
from tbm.utils.graph import map_to_canonical_names

ProgressTracker = Callable[[Sequence[LabelledFrame]], Iterable[LabelledFrame]]


@dataclass(frozen=True)
class HoldoutSet:
    """Frames of parts that no model of `line` was trained on. `tuning_parts` were used to select a threshold."""

    line: Line
    frames: tuple[LabelledFrame, ...]
    fingerprints: frozenset[str]
    tuning_parts: frozenset[str]
    notices: tuple[str, ...]

    def inspect_frames(self, progress: ProgressTracker = iter) -> Iterator[tuple[FrameMatches, np.ndarray | None]]:
        """Inspects each frame once, at the minimum score. Yields its matches and its pixels (None if unreadable)."""
        score = min(MIN_SCORE, *(inspector.score for inspector in self.line.inspectors.values()))
        results = inspect_files(self.line, [frame.path for frame in self.frames], score)
        for frame, (result, pixels) in zip(progress(self.frames), results, strict=True):
            # Ground truth ends at the frame's edge, so match it to detections that are split at the seam.
            split_result = replace(result, defects=result.seam_split_defects, measurements=())
            model_classes = self.line.get_inspector_or_default(result.view).classes
            yield FrameMatches(frame, split_result, result, model_classes), pixels


def select_holdout_set(line: Line, dataset: Dataset, candidate_frames: Sequence[LabelledFrame]) -> HoldoutSet:
    """Removes the training parts of `line` from `candidate_frames`. Raises TbmError if no frame remains."""
    # Also fingerprint the candidate parts' frames in other splits: training on any of them is leakage.
    candidate_names = {frame.name for frame in candidate_frames}
    candidate_parts = {_get_part_name(line, frame) for frame in candidate_frames} - {None}
    frames = [
        *candidate_frames,
        *(
            frame
            for frame in dataset.frames
            if frame.name not in candidate_names and _get_part_name(line, frame) in candidate_parts
        ),
    ]
    fingerprints = compute_file_fingerprints([frame.path for frame in frames])
    declared_parts = [_get_part_name(line, frame) for frame in frames]
    unmerged_parts = [part or frame.name for part, frame in zip(declared_parts, frames, strict=True)]
    parts = _merge_duplicate_parts(unmerged_parts, fingerprints)
    cards = [inspector.card for inspector in line.inspectors.values() if inspector.card]

    def find_used_parts(usage_key: str) -> frozenset[str]:
        used_fingerprints = {
            fingerprint for card in cards for fingerprint in card.training.get("fingerprints", {}).get(usage_key, ())
        }
        return frozenset(
            part for part, fingerprint in zip(parts, fingerprints, strict=True) if fingerprint in used_fingerprints
        )

    training_parts = find_used_parts("weights")
    holdout_indices = [index for index in range(len(candidate_frames)) if parts[index] not in training_parts]
    if not holdout_indices:
        raise TbmError(
            f"{dataset.root}: the model was trained on every one of these parts, so none is held out. "
            "Use labelled frames of other parts."
        )
    notices = []
    if excluded_count := len(candidate_frames) - len(holdout_indices):
        notices.append(f"Left out: {format_count(excluded_count, 'frame')} of parts that the model was trained on.")
    if any("weights" not in card.training.get("fingerprints", {}) for card in cards):
        notices.append("The model does not list its training frames, so they cannot be recognised and left out.")
    if unnamed_count := sum(declared_parts[index] is None for index in holdout_indices):
        notices.append(
            f"Neither parts.csv nor a recipe's pattern names the part in {format_count(unnamed_count, 'frame')}, so "
            "the bounds assume one part a frame. If a part is in several frames, they are too narrow."
        )
    if duplicate_count := len(set(unmerged_parts)) - len(set(parts)):
        notices.append(
            f"Not counted again: {format_count(duplicate_count, 'part')} with a frame identical to another part's."
        )
    return HoldoutSet(
        line=line,
        frames=tuple(replace(frames[index], part=parts[index]) for index in holdout_indices),
        fingerprints=frozenset(filter(None, (fingerprints[index] for index in holdout_indices))),
        tuning_parts=find_used_parts("threshold") - training_parts,
        notices=tuple(notices),
    )


def _get_part_name(line: Line, frame: LabelledFrame) -> str | None:
    """Returns the part name from parts.csv, else from the recipe's pattern, else None."""
    if frame.part != frame.name:
        return frame.part
    part = line.parse_file_name(str(frame.path))[0]
    return part and normalize_name(part)


def _merge_duplicate_parts(parts: Sequence[str], fingerprints: Sequence[str | None]) -> list[str]:
    """Returns each frame's part name, with one name for all parts that have a fingerprint in common."""
    first_part_by_fingerprint: dict[str, str] = {}
    canonical_names = map_to_canonical_names(
        (first_part_by_fingerprint.setdefault(fingerprint, part), part)
        for part, fingerprint in zip(parts, fingerprints, strict=True)
        if fingerprint
    )
    return [canonical_names.get(part, part) for part in parts]
