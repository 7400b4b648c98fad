# The YOLO paper's improved YOLOv5: YOLOv5s and three independent switches.
# paper/yolov5_gsconv_bifpn_simam_640.py trains it by the paper's protocol.
_base_ = "yolov5s.py"

model = dict(neck=dict(style="gsconv", bifpn=True, attention="simam"))
