"""A misspelt config key is an error, and a config's own variables are not."""

import pytest

from tbm import TbmError
from tbm.training.config import find_config, list_shipped_configs, load_config


def write_config(path, text, base="scout"):
    base_path = find_config(str(base))
    path.write_text(f"_base_ = {str(base_path)!r}\n{text}\n", encoding="utf-8")
    return str(path)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("smothing = 3", "smothing.*mean smoothing"),
        ("patch = dict(tilt=180)  # patch", "mean patches"),
        ("Schedule = dict(minutes=1)", "mean schedule"),
        ("precision = []", "mean precisions"),
        ("tilt = 180", "mean patches.tilt"),
        ("optimizer = dict(lr=1)", "mean optim_wrapper.optimizer"),
        ("patches = dict(tilde=180)", "patches.tilde"),
        ("optim_wrapper = dict(clip_grads=dict(max_norm=1))", "no key clip_grads"),
    ],
)
def test_misspelt_key_is_rejected_in_a_file_and_in_its_base(text, message, tmp_path):
    base_path = write_config(tmp_path / "base.py", text)
    for path in (base_path, write_config(tmp_path / "derived.py", "", base_path)):
        with pytest.raises(TbmError, match=message):
            load_config(path)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("smothing=3", "smothing"),
        ("layout.margins=3", "layout.margins"),
        ("optim_wrapper.optimiser.lr=1", "no key optimiser"),
        ("optim_wrapper.paramwise_cfg.norm_decay=0", "no key norm_decay"),
        ("optim_wrapper.paramwise_cfg.custom_keys.neck.lr_mul=2", "mean lr_mult"),
        ("model.test_cfg.rcnn.nms.iou_treshold=0.3", "mean iou_threshold"),
        ("model.train_cfg.rcn.mask_size=14", "mean rcnn"),
    ],
)
def test_misspelt_override_is_rejected(override, message):
    with pytest.raises(TbmError, match=message):
        load_config("swin_patch", [override])


def test_variables_are_accepted_even_if_they_resemble_keys(tmp_path):
    base_path = write_config(tmp_path / "base.py", "patch = 64\nauthor = 'me'")
    text = "tilt = 90\npatches = dict(tilt=tilt, size_wh=(_base_.patch, 32))"
    patches = load_config(write_config(tmp_path / "derived.py", text, base_path)).patches
    assert (patches.tilt, patches.size_wh) == (90, (64, 32))


def test_shipped_configs_have_no_misspelt_keys():
    assert [load_config(name).name for name in list_shipped_configs()] == list(list_shipped_configs())
