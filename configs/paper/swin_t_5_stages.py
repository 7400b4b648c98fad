# Swin-T with a fifth stage, which starts from random weights.
_base_ = "../_base_/rcnn.py"

model = dict(backbone=dict(fifth_stage=True), neck=dict(in_channels=[96, 192, 384, 768, 1536]))
patches = dict(near_defects=1.0)
schedule = dict(epochs=300, decay="steps")
