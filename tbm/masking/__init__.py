"""Region-of-interest (ROI) masks: the pixels of a frame that show the surface to inspect.

>>> region = load_mask("ring").find(frame)
>>> defects = defects[region.intersects_defects(defects)]
"""

from tbm.masking.drawn import DrawnMask
from tbm.masking.loading import Mask, load_mask
from tbm.masking.morphology import MorphologyMask
from tbm.masking.ring import RingMask

__all__ = ["DrawnMask", "Mask", "MorphologyMask", "RingMask", "load_mask"]
