# swin_patch.py on a ResNet-50. paper/mask_rcnn_r50.py is the stock one.
_base_ = ["_base_/rcnn.py", "_base_/narrow.py", "_base_/baselines.py"]

model = dict(_base_.narrow_model, backbone=_base_.resnet50, neck=dict(_base_.narrow_model.neck, **_base_.resnet_neck))
patches = _base_.lighting_augmentation
optim_wrapper = _base_.short_schedule_optimizer
