import numpy as np
import pytest

from tbm.errors import FrameError
from tbm.postprocessing.box_voting import decode_box_votes
from tbm.postprocessing.segmentation import decode_segmentation


def decode_probabilities(probabilities, block_wh=(256, 64)):
    """Decodes a 32x128 map of probabilities at a stride of 2, with class 1 on the right half."""
    subcell_logits = np.log(probabilities / (1 - probabilities)).reshape(8, 4, 32, 4).swapaxes(1, 2).reshape(8, 32, 16)
    class_logits = np.stack([np.full((8, 32), 15.5), np.tile(np.arange(32), (8, 1))], axis=2)
    return decode_segmentation(
        {"defect": subcell_logits, "peak": subcell_logits.max(axis=2), "kind": class_logits}, block_wh, 0.01
    )


@pytest.fixture
def probabilities():
    probabilities = np.full((32, 128), 1e-4, np.float32)
    probabilities[10:16, 20:30] = 0.9
    return probabilities


def test_segmentation_decodes_component_to_pixel_box(probabilities):
    defects = decode_probabilities(probabilities)
    assert (defects.xyxy.tolist(), defects.labels.tolist()) == ([[40, 20, 60, 32]], [0])
    assert defects.scores == pytest.approx([0.9])


def test_segmentation_keeps_weak_defect_connected_to_strong_one(probabilities):
    probabilities[12, 30:80] = 0.012
    probabilities[10:14, 80:84] = 0.15
    defects = decode_probabilities(probabilities)
    assert defects.scores == pytest.approx([0.9, 0.15])
    assert (defects.xyxy[1].tolist(), defects.labels[1]) == ([160, 20, 168, 28], 1)


def test_segmentation_clips_defect_at_padding(probabilities):
    assert decode_probabilities(probabilities, (50, 64)).xyxy.tolist() == [[40, 20, 50, 32]]
    assert not len(decode_probabilities(probabilities, (38, 64)))


def test_segmentation_rejects_nan_output(probabilities):
    with pytest.raises(FrameError, match="not numbers"):
        decode_probabilities(probabilities * np.nan)


@pytest.mark.parametrize(
    ("second_segment", "score", "expected_count"),
    [
        (np.s_[24:26, 36:56], 0.7, 1),
        (np.s_[29:31, 36:56], 0.7, 2),
        (np.s_[18:32, 36:38], 0.7, 2),
        (np.s_[22:28, 36:42], 0.7, 2),
        (np.s_[24:26, 36:56], 0.1, 2),
    ],
    ids=["collinear", "parallel", "perpendicular", "round", "low score"],
)
def test_line_joining_merges_only_collinear_segments(second_segment, score, expected_count):
    probabilities = np.full((32, 128), 1e-4, np.float32)
    probabilities[24:26, 4:28] = 0.9
    probabilities[second_segment] = score
    defects = decode_probabilities(probabilities)
    assert len(defects) == expected_count
    if expected_count == 1:
        assert defects.xyxy.tolist() == [[8, 48, 112, 52]]
        assert defects.outlines[0].any(axis=0).all()


def create_box_votes(*boxes):
    """Each cell whose centre is in one of `boxes` predicts it to within 1 px. A box's label is its index."""
    centres = (np.stack(np.meshgrid(np.arange(32), np.arange(16)) * 2, axis=2) + 0.5) * 8
    class_logits = np.full((16, 32, len(boxes)), -9.0)
    box_offsets = np.zeros((16, 32, 4))
    rng = np.random.default_rng(0)
    for label, box in enumerate(boxes):
        is_inside = ((box - centres) * [-1, -1, 1, 1] > 0).all(axis=2)
        class_logits[is_inside, label] = rng.uniform(0, 2, is_inside.sum())
        box_offsets[is_inside] = (box - centres)[is_inside]
    return {
        "peak": class_logits.max(axis=2),
        "sure": class_logits,
        "reach": box_offsets + rng.uniform(-1, 1, box_offsets.shape),
    }


def test_box_voting_clips_box_predicted_in_padding():
    (box,) = decode_box_votes(create_box_votes((251, 40, 256, 60)), (250, 128), 0.01).xyxy
    assert box[[0, 2]].tolist() == [249, 250]


def test_box_voting_returns_one_box_per_defect():
    defects = decode_box_votes(create_box_votes((10, 10, 90, 70), (200, 40, 300, 60)), (250, 128), 0.01)
    assert sorted(defects.labels) == [0, 1]
    assert defects.xyxy[defects.labels.argsort()] == pytest.approx(
        np.array([[10, 10, 90, 70], [200, 40, 250, 60]]), abs=1
    )
