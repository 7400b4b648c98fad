# YOLOv5s, set to learn from scratch in minutes on a CPU. paper/yolov5s_640.py is the YOLO paper's protocol.

model = dict(
    type="Yolo",
    data_preprocessor=dict(type="DetDataPreprocessor", mean=[0, 0, 0], std=[255, 255, 255]),
    backbone=dict(type="YoloCSPDarknet", widths=[32, 64, 128, 256, 512], depths=[1, 2, 3, 1]),
    neck=dict(type="YoloPAN", in_channels=[128, 256, 512], out_channels=[128, 256, 512]),
    # Objectness is averaged over all cells, and a patch has one defect where a mosaic of photographs has dozens
    # of objects. At the stock gain of 0.16 for this size, boxes would be learned long before scores.
    bbox_head=dict(
        type="YoloAnchorHead", num_classes=4, in_channels=[128, 256, 512], objectness_gain=2.0, class_gain=1.5
    ),
    test_cfg=dict(score_thr=0.01, nms=dict(type="nms", iou_threshold=0.4)),
)

layout = dict(block_wh=(306, 256), margin=32)
smoothing = 0
screen = 0.2
precisions = ["int8", "bfloat16", "float16"]
# On a CPU a patch costs the same in any batch, so a small batch buys more steps.
patches = dict(size_wh=(256, 256), batch=4, near_defects=0.75, near_false_alarms=0.15, zoom=1.3, tilt=10, lighting=0.25)
schedule = dict(minutes=20, ema_ramp=1000)
optim_wrapper = dict(
    optimizer=dict(type="AdamW", lr=0.0015, betas=(0.9, 0.99), weight_decay=0.05, fused=True),
    paramwise_cfg=dict(flat_decay_mult=0),
)
