import numpy as np
import pytest

from tbm import Defects, Inspector, Verdict
from tbm.errors import FrameError
from tbm.imaging.io import write_image
from tbm.imaging.preprocessing import Preprocessing
from tbm.synthetic import generate_frame


def set_pixels(frame, index, value):
    frame[index] = value
    return frame


def test_scale_frame_preserves_12_bit_contrast_and_rejects_other_depths():
    frame = set_pixels(np.full((64, 64), 2000, np.uint16), np.s_[10:20, 10:20], 1800)
    preprocessing = Preprocessing.from_frames([frame])
    assert preprocessing.bits == 12
    assert np.unique(preprocessing.scale_frame(frame)).tolist() == [112, 125]
    for mismatched_preprocessing, mismatched_frame in (
        (preprocessing, frame * 16),
        (preprocessing, frame.astype(np.uint8)),
        (Preprocessing(bits=16), frame),
    ):
        with pytest.raises(FrameError, match="bit"):
            mismatched_preprocessing.scale_frame(mismatched_frame)


def test_colour_model_accepts_grey_frame_with_notice():
    inspector = Inspector(lambda blocks: [Defects() for _ in blocks], ["pore"])
    inspector.preprocessing = Preprocessing(colour=True)
    result = inspector.inspect(generate_frame("outer_wall", 0, size=(512, 512)).pixels)
    assert result.verdict is Verdict.OK
    assert "grey" in result.notices[0]


def test_detector_receives_rgb_order_from_path_and_array(tmp_path):
    frame = set_pixels(np.full((64, 64, 3), (0, 0, 200), np.uint8), np.s_[10:20, 10:20], (200, 0, 0))
    write_image(tmp_path / "spot.png", frame)
    received_blocks = []
    inspector = Inspector(lambda blocks: received_blocks.extend(blocks) or [Defects()], ["spot"])
    for source in (frame, tmp_path / "spot.png", str(tmp_path / "spot.png")):
        inspector.inspect(source)
    assert [block[15, 15].tolist() for block in received_blocks] == [[200, 0, 0]] * 3
