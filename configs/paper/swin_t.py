# The TBM paper's own protocol: the stock Mask R-CNN, defect patches only, 300 epochs. It wants a GPU.
_base_ = "../_base_/rcnn.py"

patches = dict(near_defects=1.0)
schedule = dict(epochs=300, decay="steps")
