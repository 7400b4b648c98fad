# The TBM paper's detector, sized to learn in minutes on a CPU. paper/swin_t.py is the paper's exact protocol.
_base_ = ["_base_/rcnn.py", "_base_/narrow.py"]

model = dict(_base_.narrow_model, backbone=dict(frozen=["patch_embed", "layers_0", "layers_1"], drop_path_rate=0.0))
patches = _base_.lighting_augmentation
optim_wrapper = _base_.short_schedule_optimizer
