# The improved YOLOv5, by the YOLO paper's protocol.
_base_ = "../_base_/yolo.py"

model = dict(neck=dict(style="gsconv", bifpn=True, attention="simam"))
