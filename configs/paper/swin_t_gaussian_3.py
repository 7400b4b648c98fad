# The TBM paper's detector with a 3x3 Gaussian filter. swin_t.py has its choice, 5x5.
_base_ = "../_base_/rcnn.py"

smoothing = 3
patches = dict(near_defects=1.0)
schedule = dict(epochs=300, decay="steps")
