# Faster R-CNN with ResNet-50, by the TBM paper's protocol.
_base_ = ["../_base_/rcnn.py", "../_base_/baselines.py"]

model = dict(type="FasterRCNN", backbone=_base_.resnet50, neck=_base_.resnet_neck, roi_head=_base_.mask_head_disabled)
patches = dict(near_defects=1.0)
schedule = dict(epochs=300, decay="steps")
