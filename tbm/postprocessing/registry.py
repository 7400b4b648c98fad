"""The decoders that a model card can name."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from tbm.errors import TbmError
from tbm.postprocessing.anomaly import ANOMALY_OUTPUT
from tbm.postprocessing.box_voting import decode_box_votes
from tbm.postprocessing.boxes import decode_boxes
from tbm.postprocessing.segmentation import decode_segmentation
from tbm.structures.defects import Defects

MIN_SCORE = 0.01
"""Networks report nothing weaker. Thresholds are applied after stitching, so weak pieces still join strong ones."""

NetworkOutputs = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Decoder:
    """`decode(outputs, block_wh, min_score)` returns one block's defects, in its pixels.

    output_names         all the network outputs that `decode` may read
    per_defect_outputs   those whose first axis is the number of detections, and so is dynamic in the exported graph
    activity_output      an (H, W) logit map. Where it is far below `min_score`, `decode` ignores the other outputs,
                         which are (H, W, C), so a GPU need not transfer those cells.
    """

    name: str
    decode: Callable[[NetworkOutputs, tuple[int, int], float], Defects]
    output_names: frozenset[str]
    per_defect_outputs: tuple[str, ...] = ()
    activity_output: str | None = None


_DECODERS: dict[str, Decoder] = {}


def register_decoder(decoder: Decoder) -> None:
    _DECODERS[decoder.name] = decoder


def get_decoder(name: str) -> Decoder:
    if name not in _DECODERS:
        raise TbmError(f"unknown decoder {name!r}; the registered decoders are {', '.join(_DECODERS)}")
    return _DECODERS[name]


_BOX_OUTPUTS = ("boxes", "scores", "labels", "masks")
register_decoder(Decoder("boxes", decode_boxes, frozenset({*_BOX_OUTPUTS, "capped"}), per_defect_outputs=_BOX_OUTPUTS))
register_decoder(Decoder("segmentation", decode_segmentation, frozenset({"peak", "defect", "kind"}), (), "peak"))
register_decoder(Decoder("box_voting", decode_box_votes, frozenset({"peak", "sure", "reach"}), (), "peak"))
# A good-only network has no taught classes. Its anomaly map is decoded with the calibration in its card.
register_decoder(Decoder("anomaly", lambda *_: Defects(), frozenset({ANOMALY_OUTPUT})))
