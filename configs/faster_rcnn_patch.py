# swin_patch.py on a ResNet-50, without masks. paper/faster_rcnn_r50.py is the stock one.
_base_ = ["_base_/rcnn.py", "_base_/narrow.py", "_base_/baselines.py"]

model = dict(
    _base_.narrow_model,
    type="FasterRCNN",
    backbone=_base_.resnet50,
    neck=dict(_base_.narrow_model.neck, **_base_.resnet_neck),
    roi_head=dict(_base_.narrow_model.roi_head, **_base_.mask_head_disabled),
)
patches = _base_.lighting_augmentation
optim_wrapper = _base_.short_schedule_optimizer
