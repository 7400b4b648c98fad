# Cascade R-CNN with ResNet-101, by the TBM paper's protocol.
_base_ = ["../_base_/rcnn.py", "../_base_/baselines.py"]

model = dict(backbone=_base_.resnet101, **_base_.cascade_rcnn)
patches = dict(near_defects=1.0)
schedule = dict(epochs=300, decay="steps")
