"""Detection of misspelt config keys, in the places where mmengine and MMDetection would ignore them."""

import ast
from collections.abc import Collection, Iterable, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from tbm.models.building import iterate_nested_dicts

MIN_SIMILARITY = 0.8
"""The `difflib` ratio from which an unknown name is taken for a misspelling of a key."""
MMENGINE_KEYS = ("_base_", "custom_imports")
OPTIM_WRAPPER_KEYS = (
    *("type", "optimizer", "paramwise_cfg", "constructor"),
    *("clip_grad", "accumulative_counts", "loss_scale", "dtype"),
)
PARAMWISE_KEYS = (
    *("custom_keys", "bypass_duplicate", "bias_lr_mult", "dcn_offset_lr_mult"),
    *("bias_decay_mult", "norm_decay_mult", "dwconv_decay_mult", "flat_decay_mult"),
)
SCOUT_PREPROCESSOR_KEYS = ("type", "mean", "std", "pad_size_divisor")
PARAMETER_GROUP_KEYS = ("lr_mult", "decay_mult")
DETECTOR_SETTING_KEYS = (
    *("rpn", "rpn_proposal", "rcnn", "assigner", "sampler", "allowed_border", "pos_weight", "mask_size"),
    *("nms", "nms_pre", "iou_threshold", "score_thr", "max_per_img", "min_bbox_size", "mask_thr_binary"),
)
"""The keys of `train_cfg` and `test_cfg` that the supported detectors read. Other detectors can have more."""


def check_variables(path: Path, names: Iterable[str], keys: Mapping[str, str]) -> None:
    """Raises ValueError if one of the top-level `names` is a misspelt or misplaced key.

    A name that the file or one of its bases reads is a variable. `keys` maps each known key to its dotted path.
    """
    nodes = [node for tree in _parse_with_bases(path) for node in ast.walk(tree)]
    keys = {**keys, **{key: key for key in MMENGINE_KEYS}}
    read_names = set(map(_get_read_name, nodes))
    for name in names:
        if keys.get(name) == name or name in read_names:
            continue
        if match := _find_similar_key(name, keys):
            raise ValueError(f"{name} is not a config key and nothing reads it. Did you mean {keys[match]}?")


def check_nested_keys(model: dict[str, Any], optim_wrapper: dict[str, Any]) -> None:
    """Raises ValueError for a misspelt key in a dict that is not passed to a constructor, which would reject it."""
    _reject_unknown_keys("optim_wrapper", optim_wrapper, OPTIM_WRAPPER_KEYS)
    if model.get("type") == "Scout":
        _reject_unknown_keys("model.data_preprocessor", model.get("data_preprocessor", ()), SCOUT_PREPROCESSOR_KEYS)
    if "constructor" not in optim_wrapper:
        paramwise = optim_wrapper.get("paramwise_cfg") or {}
        _reject_unknown_keys("optim_wrapper.paramwise_cfg", paramwise, PARAMWISE_KEYS)
        for group in iterate_nested_dicts(list(paramwise.get("custom_keys", {}).values())):
            _reject_similar_keys("optim_wrapper.paramwise_cfg.custom_keys", group, PARAMETER_GROUP_KEYS)
    for section in ("train_cfg", "test_cfg"):
        for settings in iterate_nested_dicts(model.get(section)):
            if settings.get("type", "nms") == "nms":
                _reject_similar_keys(f"model.{section}", settings, DETECTOR_SETTING_KEYS)


def _reject_unknown_keys(section: str, names: Iterable[str], keys: Collection[str]) -> None:
    for name in names:
        if name not in keys:
            raise ValueError(f"{section} has no key {name}; expected one of {', '.join(keys)}")


def _reject_similar_keys(section: str, names: Iterable[str], keys: Collection[str]) -> None:
    for name in names:
        if name not in keys and (match := _find_similar_key(name, keys)):
            raise ValueError(f"{section} has no key {name}. Did you mean {match}?")


def _find_similar_key(name: str, keys: Collection[str]) -> str | None:
    return next(iter(get_close_matches(name.lower(), keys, n=1, cutoff=MIN_SIMILARITY)), None)


def _parse_with_bases(path: Path) -> Iterator[ast.Module]:
    if path.suffix != ".py" or not path.is_file():
        return
    tree = ast.parse(path.read_bytes())
    yield tree
    for statement in tree.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id="_base_")], value=value):
                for node in ast.walk(value):
                    if isinstance(node, ast.Constant):
                        yield from _parse_with_bases(path.parent / str(node.value))


def _get_read_name(node: ast.AST) -> str | None:
    """The variable that `node` reads as `name`, `_base_.name` or `_base_["name"]`."""
    match node:
        case (
            ast.Name(id=name, ctx=ast.Load())
            | ast.Attribute(value=ast.Name(id="_base_"), attr=name)
            | ast.Subscript(value=ast.Name(id="_base_"), slice=ast.Constant(value=str(name)))
        ):
            return name
    return None
