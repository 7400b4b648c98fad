# The YOLO paper's Mask R-CNN-Swin-T row: that detector with its own optimiser, on that paper's crops.
_base_ = "../_base_/rcnn.py"

layout = dict(block_wh=(512, 512), margin=64)
smoothing = 0
patches = dict(
    size_wh=(640, 640), batch=8, near_defects=1.0, window_overlap=0.2, keep=0.3, translate=0.1, salt_and_pepper=0.01
)
schedule = dict(epochs=150, decay="steps")
