# YOLOv8s's neck and head on a whole Swin-T. The YOLO paper's 13.2 M is less than a Swin-T alone.
_base_ = "../_base_/yolo.py"

model = dict(
    data_preprocessor=dict(mean=[123.675, 116.28, 103.53], std=[58.395, 57.12, 57.375]),
    backbone=dict(
        _delete_=True,
        type="TimmBackbone",
        name="swin_tiny_patch4_window7_224.ms_in1k",
        out_indices=[1, 2, 3],
        pretrained=True,
    ),
    neck=dict(style="c2f", in_channels=[192, 384, 768]),
    bbox_head=dict(type="YoloAnchorFreeHead"),
    test_cfg=dict(nms=dict(iou_threshold=0.7)),
)
# The rate that Swin is fine-tuned at.
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))))
