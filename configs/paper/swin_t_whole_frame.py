# The TBM paper's "original method": it trains and detects on whole frames. They are shrunk to the
# 800 px height that is MMDetection's default, which makes 2448x2048 into 956x800.
_base_ = "../_base_/rcnn.py"

layout = dict(block_wh=(960, 800), margin=0, shrink=True)
patches = dict(size_wh=(960, 800), batch=2, near_defects=1.0)
schedule = dict(epochs=300, decay="steps")
