# Swin-T cut after stage 3. The pyramid's coarser levels are subsampled from its last map.
_base_ = "../_base_/rcnn.py"

model = dict(backbone=dict(out_indices=[0, 1, 2]), neck=dict(in_channels=[96, 192, 384]))
patches = dict(near_defects=1.0)
schedule = dict(epochs=300, decay="steps")
