# YOLOv3 at full size, on Darknet-53, by the TBM paper's protocol.
_base_ = ["../_base_/rcnn.py", "../_base_/baselines.py"]

model = dict(
    _delete_=True,
    type="Yolo",
    data_preprocessor=_base_.imagenet_preprocessor,
    backbone=dict(type="TimmBackbone", name="darknet53.c2ns_in1k", out_indices=[3, 4, 5], pretrained=True),
    neck=dict(
        type="YoloTopDown", in_channels=[256, 512, 1024], widths=[[128, 256] * 3, [256, 512] * 3, [512, 1024] * 3]
    ),
    bbox_head=dict(type="YoloAnchorHead", num_classes=3, in_channels=[256, 512, 1024]),
    test_cfg=_base_.one_stage_test_cfg,
)
patches = dict(near_defects=1.0)
schedule = dict(epochs=300, decay="steps")
