# The YOLO paper's slim neck with BiFPN.
_base_ = "../_base_/yolo.py"

model = dict(neck=dict(style="gsconv", bifpn=True))
