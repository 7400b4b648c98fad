# faster_rcnn_patch.py with three box heads in a cascade. paper/cascade_rcnn_r50.py is the stock one.
_base_ = ["_base_/rcnn.py", "_base_/narrow.py", "_base_/baselines.py"]

narrow_model = _base_.narrow_model
default_model = _base_.cascade_rcnn
bbox_heads = [
    {**head, **narrow_model.roi_head.bbox_head, "loss_bbox": dict(type="L1Loss", loss_weight=2)}
    for head in default_model.roi_head.bbox_head
]
stage_configs = [
    dict(stage, sampler=dict(stage.sampler, **narrow_model.train_cfg.rcnn.sampler))
    for stage in default_model.train_cfg.rcnn
]
model = dict(
    narrow_model,
    type="CascadeRCNN",
    backbone=_base_.resnet50,
    neck=dict(narrow_model.neck, **_base_.resnet_neck),
    roi_head={**narrow_model.roi_head, **default_model.roi_head, "bbox_head": bbox_heads},
    train_cfg=dict(narrow_model.train_cfg, rcnn=stage_configs),
)
patches = _base_.lighting_augmentation
optim_wrapper = _base_.short_schedule_optimizer
