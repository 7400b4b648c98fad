# The TBM paper's detector with a 7x7 Gaussian filter. swin_t.py has its choice, 5x5.
_base_ = "../_base_/rcnn.py"

smoothing = 7
patches = dict(near_defects=1.0)
schedule = dict(epochs=300, decay="steps")
