# The YOLO paper's ShuffleNet row, with the neck at half width.
_base_ = "../_base_/yolo.py"

model = dict(
    backbone=dict(_delete_=True, type="YoloShuffleNet"),
    neck=dict(in_channels=[64, 128, 256], out_channels=[64, 128, 256]),
    bbox_head=dict(in_channels=[64, 128, 256]),
)
