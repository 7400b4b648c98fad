# The YOLO paper's slim neck alone.
_base_ = "../_base_/yolo.py"

model = dict(neck=dict(style="gsconv"))
