# The YOLO paper's baseline, by its protocol.
_base_ = "../_base_/yolo.py"
