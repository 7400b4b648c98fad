# RetinaNet on a ResNet-50, with swin_patch.py's width and recipe. paper/retinanet_r50.py is the stock one.
_base_ = ["_base_/rcnn.py", "_base_/narrow.py", "_base_/baselines.py"]

default_model = _base_.retinanet
narrow_channels = _base_.narrow_channels
# Anchors from 8 px, where stock starts at 32.
anchor_generator = dict(
    type="AnchorGenerator", octave_base_scale=1, scales_per_octave=3, ratios=[0.5, 1, 2], strides=[8, 16, 32, 64, 128]
)
model = dict(
    default_model,
    _delete_=True,
    backbone=dict(type="TimmBackbone", pretrained=True, **_base_.resnet50),
    neck=dict(default_model.neck, out_channels=narrow_channels),
    bbox_head=dict(
        default_model.bbox_head,
        in_channels=narrow_channels,
        feat_channels=narrow_channels,
        anchor_generator=anchor_generator,
    ),
)
patches = _base_.lighting_augmentation
optim_wrapper = dict(
    _base_.short_schedule_optimizer,
    paramwise_cfg=dict(custom_keys=dict(neck=_base_.new_layer_options, bbox_head=_base_.new_layer_options)),
)
