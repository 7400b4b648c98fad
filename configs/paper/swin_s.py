# Swin-S in Swin-T's place.
_base_ = "../_base_/rcnn.py"

model = dict(backbone=dict(name="swin_small_patch4_window7_224.ms_in1k"))
patches = dict(near_defects=1.0)
schedule = dict(epochs=300, decay="steps")
