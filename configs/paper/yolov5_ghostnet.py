# The YOLO paper's GhostNet row: ghost layers in the backbone and the neck.
_base_ = "../_base_/yolo.py"

model = dict(backbone=dict(style="ghost"), neck=dict(style="ghost"))
