# The TBM paper's YOLOv5 row: YOLOv5s with its own optimiser, on that paper's patches and blocks.
_base_ = "../_base_/yolo.py"

layout = dict(block_wh=(306, 256), margin=32)
smoothing = 5
patches = dict(_delete_=True, size_wh=(256, 256), batch=6, near_defects=1.0)
schedule = dict(epochs=300)
