# YOLOv3 at the YOLO paper's scale: half the width and a third of the depth, like YOLOv5s.
_base_ = "../_base_/yolo.py"

model = dict(
    backbone=dict(type="YoloDarknet", widths=[16, 32, 64, 128, 256, 512], depths=[1, 1, 3, 3, 1]),
    neck=dict(
        _delete_=True,
        type="YoloTopDown",
        in_channels=[128, 256, 512],
        widths=[[64, 128] * 2, [128, 256] * 3, [256, 512] * 3],
    ),
)
