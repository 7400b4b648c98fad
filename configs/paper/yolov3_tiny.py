# The YOLO paper's YOLOv3-tiny, which has two levels.
_base_ = "../_base_/yolo.py"

model = dict(
    backbone=dict(_delete_=True, type="YoloTinyDarknet"),
    neck=dict(_delete_=True, type="YoloTopDown", in_channels=[256, 1024], widths=[[256], [256, 512]]),
    bbox_head=dict(
        in_channels=[256, 512],
        strides=[16, 32],
        anchors=[[(10, 14), (23, 27), (37, 58)], [(81, 82), (135, 169), (344, 319)]],
    ),
)
