# YOLOv5s and the YOLO paper's protocol: 640 px sliding-window crops, batch 8, 150 epochs, Adam. It needs a GPU.
# Unspecified values are YOLOv5's defaults; docs/papers.md lists the rest.

model = dict(
    type="Yolo",
    data_preprocessor=dict(type="DetDataPreprocessor", mean=[0, 0, 0], std=[255, 255, 255]),
    backbone=dict(type="YoloCSPDarknet", widths=[32, 64, 128, 256, 512], depths=[1, 2, 3, 1]),
    neck=dict(type="YoloPAN", in_channels=[128, 256, 512], out_channels=[128, 256, 512]),
    bbox_head=dict(type="YoloAnchorHead", num_classes=4, in_channels=[128, 256, 512]),
    test_cfg=dict(score_thr=0.01, nms=dict(type="nms", iou_threshold=0.45)),
)

# With its margin, a block is as large as a crop.
layout = dict(block_wh=(512, 512), margin=64)
smoothing = 0
patches = dict(
    size_wh=(640, 640),
    batch=8,
    near_defects=1.0,
    window_overlap=0.2,
    keep=0.3,
    mosaic=1.0,
    translate=0.1,
    salt_and_pepper=0.01,
    zoom=1.5,
    lighting=0.4,
)
schedule = dict(epochs=150, warmup=0.02, decay="linear", ema_ramp=2000)
optim_wrapper = dict(
    # The paper's 0.01 is YOLOv5's rate for SGD.
    optimizer=dict(type="Adam", lr=0.001, betas=(0.937, 0.999), weight_decay=0.0005),
    paramwise_cfg=dict(flat_decay_mult=0),
    clip_grad=dict(max_norm=10),
)
