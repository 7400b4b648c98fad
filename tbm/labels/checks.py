"""Dataset-level checks: duplicates, data leakage, class names, damaged images and suitability for training."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

from tbm.errors import FrameError
from tbm.imaging.hashing import compute_fingerprint
from tbm.imaging.io import read_frame, to_grey
from tbm.labels.dataset import Dataset, DatasetIssue, LabelledFrame
from tbm.labels.directory import normalize_name
from tbm.labels.merging import have_equal_labels
from tbm.labels.near_duplicates import Signature, compute_signature, find_similar_pairs
from tbm.utils.graph import find_connected_components

_DECODER_THREAD_COUNT = 4


def check_dataset(dataset: Dataset) -> Dataset:
    """Returns `dataset` with additional `findings`, `duplicates` and `fingerprints`. Decodes each frame once."""
    fingerprints, signatures, decode_errors = _hash_frames(dataset.frames)
    identical_groups = _find_repeated_groups(fingerprints, fingerprints.get)
    similar_frames = list(signatures)
    similar_pairs = [(similar_frames[i], similar_frames[j]) for i, j in find_similar_pairs(list(signatures.values()))]
    identical_pairs = [pair for group in identical_groups for pair in pairwise(group)]
    duplicates = [
        sorted(group, key=lambda frame: frame.name)
        for group in find_connected_components(identical_pairs + similar_pairs)
    ]
    similar_groups = [group for group in duplicates if len(set(map(fingerprints.get, group))) > 1]
    dataset = replace(
        dataset,
        duplicates=tuple(map(tuple, duplicates)),
        fingerprints={frame.path: fingerprint for frame, fingerprint in fingerprints.items()},
    )
    cross_split_parts = [
        group for group in _find_repeated_groups(dataset.frames, lambda frame: frame.part) if _crosses_splits(group)
    ]
    similar_class_names = _find_repeated_groups(
        dataset.classes, lambda name: "".join(normalize_name(name).replace("_", " ").replace("-", " ").split())
    )
    training_classes = {
        dataset.classes[label] for frame in dataset.frames if frame.split in (None, "train") for label in frame.labels
    }
    labelled_classes = {dataset.classes[label] for frame in dataset.frames for label in frame.labels}
    cases_by_problem = {
        "Class names that differ only by case or spacing, kept as separate classes": [
            " and ".join(map(repr, names)) for names in similar_class_names
        ],
        "Classes with no label in the training split": sorted(labelled_classes - training_classes)
        if training_classes
        else [],
        "Identical frames on both sides of a split; training leaves out its own copy": _format_groups(
            filter(_crosses_splits, identical_groups)
        ),
        "Near-duplicates on both sides of a split; training leaves out its own copy": _format_groups(
            filter(_crosses_splits, similar_groups), " ~ "
        ),
        "Identical frames with different labels": _format_groups(
            group
            for group in identical_groups
            if not all(have_equal_labels(first.shapes, second.shapes) for first, second in pairwise(group))
        ),
        "Identical frames, which training keeps on one side of its validation split": _format_groups(
            group for group in identical_groups if not _crosses_splits(group)
        ),
        "Near-duplicates, which training keeps on one side of its validation split": _format_groups(
            (group for group in similar_groups if not _crosses_splits(group)), " ~ "
        ),
        "Parts on both sides of a split, which makes scores look better than they are": [
            group[0].part for group in cross_split_parts
        ],
        **_check_training_frames(dataset),
    }
    findings = tuple(
        DatasetIssue(problem, tuple(problem_cases))
        for problem, problem_cases in cases_by_problem.items()
        if problem_cases
    )
    if decode_errors:
        findings += (DatasetIssue("Images that cannot be decoded", tuple(decode_errors), fatal=True),)
    return replace(dataset, findings=dataset.findings + findings)


def _hash_frames(
    frames: tuple[LabelledFrame, ...],
) -> tuple[dict[LabelledFrame, str], dict[LabelledFrame, Signature], list[str]]:
    """Returns each frame's fingerprint, the signature of the first frame with each fingerprint, and decode errors."""

    def hash_frame(frame: LabelledFrame) -> tuple[str, Signature] | str:
        try:
            grey = to_grey(read_frame(frame.path))
        except FrameError as error:
            return f"{frame.name}: {error}"
        return compute_fingerprint(grey), compute_signature(grey)

    fingerprints = {}
    unique_frames: dict[str, tuple[LabelledFrame, Signature]] = {}
    decode_errors = []
    with ThreadPoolExecutor(_DECODER_THREAD_COUNT) as executor:
        results = executor.map(hash_frame, frames, buffersize=4 * _DECODER_THREAD_COUNT)
        for frame, result in zip(frames, results, strict=True):
            if isinstance(result, str):
                decode_errors.append(result)
            else:
                fingerprint, signature = result
                fingerprints[frame] = fingerprint
                unique_frames.setdefault(fingerprint, (frame, signature))
    return fingerprints, dict(unique_frames.values()), decode_errors


def _check_training_frames(dataset: Dataset) -> dict[str, list[str]]:
    """Returns the cases, by problem, that prevent or limit training. None is fatal: the dataset can be a test set."""
    if not dataset.frames:
        return {}
    frames = [frame for frame in dataset.select_unleaked_frames() if frame.split != "val"]
    if not frames:
        return {"Cannot be trained on": ["every frame is in a val or test split, or duplicates one that is"]}
    if not any(frame.shapes for frame in frames):
        return {"Cannot be trained on, except as good parts": ["the training frames have no labelled defect"]}
    if all(frame.shapes for frame in dataset.frames):
        return {"No clean frame": ["the false reject rate cannot be measured; add frames of good parts"]}
    return {}


def _find_repeated_groups[T](items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    """Groups `items` by `key`, and returns the groups with more than one item."""
    groups: dict[Hashable, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return [group for group in groups.values() if len(group) > 1]


def _crosses_splits(frames: list[LabelledFrame]) -> bool:
    return len({frame.split or "train" for frame in frames}) > 1


def _format_groups(groups: Iterable[list[LabelledFrame]], separator: str = " = ") -> list[str]:
    return [separator.join(frame.name for frame in group) for group in groups]
