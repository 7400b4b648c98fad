from itertools import pairwise

import cv2
import numpy as np
import pytest
from pydantic import ValidationError

from tbm import Defects, Inspector, Verdict
from tbm.imaging.quality.correction import merge_detections
from tbm.imaging.quality.fitting import fit_quality_reference, sample_quality
from tbm.imaging.quality.frame_limits import FrameLimits
from tbm.imaging.quality.reference import QualityReference
from tbm.structures.region import Region
from tbm.synthetic import generate_frame

FRAME_HW = (480, 640)


def draw_frame(seed, center_xy=(320, 240), background=30, frame_hw=FRAME_HW):
    """A textured, lit disc on a plain background."""
    rng = np.random.default_rng(seed)
    texture = cv2.GaussianBlur(rng.normal(0, 45, frame_hw), (0, 0), 1.5) + rng.uniform(140, 160)
    disc = cv2.circle(np.zeros(frame_hw), center_xy, 200, 1, -1)
    disc = cv2.GaussianBlur(disc, (0, 0), 1)
    return to_uint8(disc * texture + (1 - disc) * background + rng.normal(0, min(background, 2), frame_hw))


def to_uint8(pixels):
    return np.rint(pixels).clip(0, 255).astype(np.uint8)


def add_noise(pixels, sigma):
    return to_uint8(pixels + np.random.default_rng(0).normal(0, sigma, pixels.shape))


def overwrite(frame, index, value):
    frame = frame.copy()
    frame[index] = value[index] if np.shape(value) == frame.shape else value
    return frame


def fit_reference(frames):
    return fit_quality_reference([sample_quality(frame, None, Defects(), str(n)) for n, frame in enumerate(frames)])


def get_fault(reference, frame, region=None):
    report = reference.assess(frame, region)
    return report.error or report.doubt


def create_inspector(reference, detector=lambda blocks: [Defects() for _ in blocks], **keywords):
    inspector = Inspector(detector, ["pore"], block_wh=(4096, 4096), **keywords)
    inspector.capture = reference
    return inspector


@pytest.fixture(scope="module")
def reference():
    return fit_reference([draw_frame(seed) for seed in range(12)])


@pytest.fixture(scope="module")
def frame():
    return draw_frame(100)


@pytest.mark.parametrize("gain", [0.7, 0.75, 1, 1.25])
def test_other_parts_pass_at_ordinary_gains(reference, gain):
    assert [get_fault(reference, to_uint8(draw_frame(seed) * gain)) for seed in range(20, 30)] == [None] * 10


def test_a_blur_of_one_pixel_passes_with_a_lower_margin(reference, frame):
    sharp, soft = (reference.assess(pixels, None) for pixels in (frame, cv2.GaussianBlur(frame, (0, 0), 1)))
    assert (soft.error, soft.doubt) == (None, None)
    margins = [{one.name: one.margin for one in report.measurements}["sharpness_x"] for report in (sharp, soft)]
    assert 0 < margins[1] < margins[0] - 0.3


def test_a_part_that_moved_passes(reference):
    assert get_fault(reference, draw_frame(100, center_xy=(410, 260))) is None


PATCH = np.s_[170:310, 250:390]
FAULTS = {
    "dark": (lambda frame: frame // 3, "far darker"),
    "bright": (lambda frame: to_uint8(frame * 1.7), "far brighter"),
    "haze": (lambda frame: to_uint8(frame * 0.45 + 80), "haze"),
    "defocus": (lambda frame: add_noise(cv2.GaussianBlur(frame, (0, 0), 3), 2), "focus"),
    "heavy defocus": (lambda frame: add_noise(cv2.GaussianBlur(frame, (0, 0), 12), 3), "focus"),
    "horizontal smear": (lambda frame: add_noise(cv2.blur(frame, (15, 1)), 2), "focus"),
    "vertical smear": (lambda frame: add_noise(cv2.blur(frame, (1, 41)), 2), "focus"),
    "noise": (lambda frame: add_noise(frame, 10), "far noisier"),
    "mosaic": (lambda frame: overwrite(frame, np.s_[1::2, 1::2], to_uint8(frame * 0.8)), "Bayer"),
    "no part": (lambda frame: add_noise(np.full(FRAME_HW, 30), 2), "a part is there"),
    "shadow": (lambda frame: overwrite(frame, PATCH, frame // 3), "shadow"),
    "failed lamp": (lambda frame: overwrite(frame, np.s_[:, :320], to_uint8(frame * 0.4)), "darker"),
    "local blur": (lambda frame: overwrite(frame, PATCH, add_noise(cv2.GaussianBlur(frame, (0, 0), 4), 2)), "oil"),
    "glare": (lambda frame: overwrite(frame, PATCH, 255), "glare"),
    "dropped rows": (lambda frame: overwrite(frame, np.s_[200:203], 0), "rows 200 to 202"),
    "lost leading packets": (
        lambda frame: overwrite(frame.ravel(), np.s_[: 100 * 640 + 620], 0).reshape(FRAME_HW),
        "rows 0 to 99",
    ),
    "repeated rows": (lambda frame: overwrite(frame, np.s_[200:220], frame[199]), "rows 200 to 219"),
    "half written": (lambda frame: overwrite(frame, np.s_[300:], 128), "rows 300 to 479"),
    "dead columns": (lambda frame: overwrite(frame, np.s_[:, 300:310], 255), "columns 300 to 309"),
    "lost packet": (lambda frame: overwrite(frame, np.s_[240, 200:380], 0), "row 240 has a run of 180 zero"),
    "top quarter": (lambda frame: frame[:120], "640 x 120 px, but the model's training frames were 640 x 480"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_capture_fault_gives_an_error_that_names_its_cause(reference, frame, name):
    apply_fault, cause = FAULTS[name]
    result = create_inspector(reference).inspect(apply_fault(frame))
    assert result.verdict is Verdict.ERROR
    assert cause in result.error


@pytest.mark.parametrize(
    ("measure", "apply_fault"),
    [
        ("sharpness_x", lambda frame, strength: add_noise(cv2.GaussianBlur(frame, (0, 0), strength), 3)),
        ("sharpness_x", lambda frame, strength: add_noise(cv2.blur(frame, (3 * strength, 1)), 3)),
        ("contrast", lambda frame, strength: add_noise(150 + (frame - 150.0) / strength, 3)),
        ("noise", lambda frame, strength: add_noise(frame, 3 * strength)),
    ],
)
def test_a_margin_never_recovers_as_its_fault_grows(reference, frame, measure, apply_fault):
    reports = [reference.assess(apply_fault(frame, strength), None) for strength in (1, 2, 4, 8, 16)]
    margins = [next(one.margin for one in report.measurements if one.name == measure) for report in reports]
    assert all(later < earlier + 0.05 for earlier, later in pairwise(margins))
    assert margins[-1] < 0 < margins[0]


def test_a_fault_outside_the_region_is_ignored(reference, frame):
    region = Region.from_pixels(overwrite(np.zeros(FRAME_HW, bool), np.s_[120:360, 330:470], True))
    for index in (np.s_[170:310, 140:280], np.s_[50:53]):
        spoilt = overwrite(frame, index, 0)
        assert get_fault(reference, spoilt) is not None
        assert get_fault(reference, spoilt, region) is None


def test_the_record_holds_each_measurement_even_on_error(reference, frame):
    inspector = create_inspector(reference)
    accepted, refused = (inspector.inspect(pixels).record()["quality"] for pixels in (frame, frame // 3))
    assert accepted.keys() == refused.keys() >= {"brightness", "noise", "sharpness_x", "local_sharpness"}
    assert all(measurement["margin"] > 0.5 for measurement in accepted.values())
    assert refused["brightness"]["value"] < refused["brightness"]["limit"]
    assert refused["brightness"]["margin"] < 0


def test_dim_light_on_a_black_background_is_not_taken_for_dropped_lines():
    frames = [draw_frame(seed, background=1) for seed in range(7)]
    reference = fit_reference(frames[:6])
    dim = to_uint8(np.where(frames[6] < 4, 0, frames[6] * 0.7))
    assert get_fault(reference, dim) is None
    assert "rows 300 to 479" in get_fault(reference, overwrite(dim, np.s_[300:], 0))


def test_a_defect_in_a_dim_area_is_found_after_illumination_correction(reference, frame):
    def detect_bright_spots(blocks):
        return [
            Defects([[315, 235, 325, 245]], [0.9], [0]) if block[240, 320, 0] > 200 else Defects() for block in blocks
        ]

    marked = overwrite(frame, np.s_[235:245, 315:325], 240)
    dim = to_uint8(marked * 0.7)
    assert create_inspector(None, detect_bright_spots).inspect(dim).verdict is Verdict.OK
    for pixels in (marked, dim):
        result = create_inspector(reference, detect_bright_spots).inspect(pixels)
        assert (result.verdict, len(result.defects)) == (Verdict.NOK, 1)


def test_merging_keeps_the_stronger_duplicate_and_every_other_defect():
    original = Defects([[0, 0, 10, 10], [50, 50, 60, 60], [100, 0, 300, 10]], [0.2, 0.9, 0.5], [0, 0, 0])
    corrected = Defects([[1, 1, 11, 11], [50, 50, 60, 60], [100, 0, 120, 10]], [0.8, 0.7, 0.6], [0, 0, 0])
    assert sorted(merge_detections(original, corrected).scores.tolist()) == pytest.approx([0.5, 0.6, 0.8, 0.9])


def test_each_camera_view_has_its_own_limits():
    bright = [draw_frame(seed) for seed in range(6)]
    inverted = [255 - frame for frame in bright]
    reference = fit_reference(bright + inverted)
    assert len(reference.views) == 2
    assert [get_fault(reference, frame) for frame in (draw_frame(50), 255 - draw_frame(50))] == [None, None]
    assert "shadow" in get_fault(reference, FAULTS["shadow"][0](draw_frame(50)))


def test_a_side_that_varied_in_training_may_vary_but_not_be_cut_short():
    frames = [generate_frame("outer_wall", seed, 0, size=(512, 512 + 20 * seed)).pixels for seed in range(8)]
    reference = fit_reference(frames)
    scan = generate_frame("outer_wall", 3, 0, size=(512, 900)).pixels
    assert get_fault(reference, scan) is None
    assert "were 512 x (512 to 652)" in get_fault(reference, scan[:300])
    assert "500 x 900 px" in get_fault(reference, scan[:, :500])


def test_a_recipe_states_the_only_accepted_size(tmp_path):
    def draw_texture(seed, frame_hw):
        return to_uint8(cv2.GaussianBlur(np.random.default_rng(seed).normal(150, 45, frame_hw), (0, 0), 1.5))

    reference = fit_reference([draw_texture(seed, (256, 256)) for seed in range(8)])
    (tmp_path / "recipe.toml").write_text("mm_per_pixel = 0.1\nframe_size = [640, 480]\n")
    inspector = create_inspector(reference, recipe=tmp_path / "recipe.toml")
    assert inspector.inspect(draw_texture(9, FRAME_HW)).verdict is Verdict.OK
    assert "frame_size is 640 x 480" in inspector.inspect(draw_texture(9, (256, 256))).error
    assert "focus" in inspector.inspect(cv2.GaussianBlur(draw_texture(9, FRAME_HW), (0, 0), 3)).error


def test_a_colour_model_refuses_grey_frames(frame):
    tint = np.array([1, 0.8, 0.5])
    reference = fit_reference([to_uint8(draw_frame(seed)[..., None] * tint) for seed in range(4)])
    assert get_fault(reference, to_uint8(frame[..., None] * tint)) is None
    assert "less colour" in get_fault(reference, to_uint8(frame * 0.83))


def test_a_merged_reference_accepts_the_frames_of_both(reference, frame):
    dim_reference = fit_reference([draw_frame(seed) // 3 for seed in range(4)])
    assert get_fault(dim_reference, frame) is not None
    merged = dim_reference.merge(reference)
    assert [get_fault(merged, pixels) for pixels in (frame, frame // 3)] == [None, None]


def test_a_reference_survives_json_and_damage_is_refused(reference, frame):
    restored = QualityReference.model_validate_json(reference.model_dump_json())
    assert restored.assess(frame, None).measurements == reference.assess(frame, None).measurements
    document = reference.model_dump()
    document["views"][0]["envelope"] = document["views"][0]["envelope"][:40]
    with pytest.raises(ValidationError):
        QualityReference.model_validate(document)


@pytest.mark.parametrize("frame_hw", [(1, 1), (3, 500), (500, 3), (9, 9), (33, 47)])
def test_frames_smaller_than_a_tile_are_assessed(frame_hw):
    frames = [np.random.default_rng(seed).integers(100, 200, frame_hw, np.uint8) for seed in range(4)]
    reference = fit_reference(frames)
    assert get_fault(reference, frames[0]) is None
    assert get_fault(reference, frames[0] // 8) is not None


@pytest.mark.parametrize("name", ["dark", "bright", "no part", "defocus", "dropped rows", "lost packet"])
def test_the_limits_of_format_version_1_still_apply(frame, name):
    limits = FrameLimits(least_highlight=85, most_mean=125, least_contrast=0.3, least_sharpness=0.3, widest_bands={})
    apply_fault, cause = FAULTS[name]
    assert get_fault(limits, frame) is None
    assert cause in get_fault(limits, apply_fault(frame))


def test_a_shadow_is_found_anywhere_in_a_frame_larger_than_the_training_frames():
    def draw_texture(seed, frame_hw):
        return to_uint8(cv2.GaussianBlur(np.random.default_rng(seed).normal(150, 45, frame_hw), (0, 0), 1.5))

    reference = fit_reference([draw_texture(seed, (128, 128 + 4 * seed)) for seed in range(8)])
    long_frame = draw_texture(9, (128, 1024))
    assert get_fault(reference, long_frame) is None
    for x in range(0, 256, 64):
        assert "shadow" in get_fault(reference, overwrite(long_frame, np.s_[32:96, x : x + 64], long_frame // 3))
