# The YOLO paper's YOLOv8s.
_base_ = "../_base_/yolo.py"

model = dict(
    backbone=dict(style="c2f", depths=[1, 2, 2, 1], stem_kernel=3),
    neck=dict(style="c2f"),
    bbox_head=dict(type="YoloAnchorFreeHead"),
    test_cfg=dict(nms=dict(iou_threshold=0.7)),
)
