# The improved YOLOv5 with ECA in SimAM's place.
_base_ = "../_base_/yolo.py"

model = dict(neck=dict(style="gsconv", bifpn=True, attention="eca"))
