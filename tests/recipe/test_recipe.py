"""Boundary tests of each rule type, and validation errors of recipe files."""

from itertools import combinations

import numpy as np
import pytest
from drawing import CLASSES, create_surface, detect_drawn_defects, draw_defect, write_recipe
from hypothesis import given
from hypothesis import strategies as st
from peak_memory import measure_peak_memory

from tbm import Defects, Inspector, TbmError, Verdict
from tbm.imaging.io import write_image
from tbm.masking import RingMask
from tbm.recipe import judge_frames, judge_part, load_recipe
from tbm.recipe.measurement import Geometry
from tbm.recipe.parts import parse_frame_path
from tbm.recipe.spacing import find_spacing_violations

RULE = '[[rule]]\nname = "r"\n'
RING = RingMask(centre=(200, 150), inner_radius=40, outer_radius=145)


@pytest.fixture
def inspect_with_recipe(tmp_path):
    def inspect_defects(text, defect_specs, detector=detect_drawn_defects, frame=None, **options):
        frame = create_surface() if frame is None else frame
        for defect_spec in defect_specs:
            draw_defect(frame, *defect_spec)
        return Inspector(detector, CLASSES, score=0.5, recipe=write_recipe(tmp_path, text), **options).inspect(frame)

    return inspect_defects


DEFECT_A = (20, 20, 10, 10)
DEFECT_B = (100, 20, 10, 10)
DEFECT_C = (200, 20, 10, 10)


@pytest.mark.parametrize(
    ("limit", "defects_at_limit", "defects_over_limit", "text"),
    [
        ("max_length_mm = 0.7", [(20, 20, 35, 5)], [(20, 20, 36, 5)], "0.72 mm long, limit 0.7"),
        ("max_width_mm = 0.1", [(20, 20, 35, 5)], [(20, 20, 35, 6)], "0.12 mm wide, limit 0.1"),
        ("max_area_mm2 = 0.04", [DEFECT_A, DEFECT_B], [(20, 20, 101, 1)], "0.0404 mm² in area, limit 0.04"),
        ("max_count = 2", [DEFECT_A, DEFECT_B], [DEFECT_A, DEFECT_B, DEFECT_C], "3 found, limit 2"),
        ("max_count = 0", [], [(20, 20, 1, 1)], "1 found, limit 0"),
        (
            "max_total_area_mm2 = 0.12",
            [DEFECT_A, DEFECT_B, DEFECT_C],
            [DEFECT_A, DEFECT_B, DEFECT_C, (9, 9, 1, 1)],
            "0.1204 mm² in all, limit 0.12",
        ),
        (
            "min_spacing_mm = 1",
            [DEFECT_A, (60, 70, 5, 5)],
            [DEFECT_A, (59, 70, 5, 5)],
            "0.988 mm apart, at least 1 needed",
        ),
        ("max_count = 0\nignore_below_mm = 0.2", [(20, 20, 9, 9)], [DEFECT_A], "1 found, limit 0"),
    ],
)
def test_limit_passes_at_value_and_fails_one_pixel_beyond(
    inspect_with_recipe, limit, defects_at_limit, defects_over_limit, text
):
    assert (
        inspect_with_recipe(RULE + limit, defects_at_limit).verdict,
        inspect_with_recipe(RULE + limit, defects_at_limit).reasons,
    ) == (Verdict.OK, ())
    record = inspect_with_recipe(RULE + limit, defects_over_limit).record()
    assert (record["verdict"], record["reasons"]) == (
        "NOK",
        [{"rule": "r", "text": text, "defects": list(range(len(defects_over_limit)))}],
    )


def test_reason_lists_only_violating_defects(inspect_with_recipe):
    defect_specs = [(*DEFECT_A, "pit", 0.9), (100, 20, 40, 5, "pit", 0.8), (200, 20, 5, 5, "scratch", 0.7)]
    reasons = inspect_with_recipe(RULE + 'label = "pit"\nmax_length_mm = 0.5', defect_specs).reasons
    assert [(reason.rule, reason.defects) for reason in reasons] == [("r", (1,)), (None, (2,))]
    assert reasons[1].text == "no rule covers scratch here"


@pytest.mark.parametrize(
    ("band", "score", "length", "verdict"),
    [
        ("", 0.5, 40, "NOK"),
        ("", 0.49, 40, "REVIEW"),
        ("", 0.38, 40, "REVIEW"),
        ("", 0.37, 40, "OK"),
        ("", 0.49, 20, "OK"),
        ("review_band = 0\n", 0.49, 40, "OK"),
        ("review_band = 0.8\n", 0.11, 40, "REVIEW"),
    ],
)
def test_review_band_score_gives_review_if_limit_is_violated(inspect_with_recipe, band, score, length, verdict):
    assert (
        inspect_with_recipe(band + RULE + "max_length_mm = 0.5", [(20, 20, length, 5, "pit", score)]).verdict == verdict
    )


@pytest.mark.parametrize(("side", "verdict"), [(17, "OK"), (18, "REVIEW"), (25, "REVIEW"), (26, "NOK")])
def test_box_diagonal_over_length_limit_gives_review(inspect_with_recipe, side, verdict):
    result = inspect_with_recipe(
        RULE + "max_length_mm = 0.5", [(20, 20, side, side)], lambda blocks: detect_drawn_defects(blocks, False)
    )
    assert result.verdict == verdict and all("its box" in reason.text for reason in result.reasons)


RADIAL_ZONE = '[[zone]]\nname = "z"\nmin_radius_mm = 2\n'


@pytest.mark.parametrize(("x", "verdict"), [(290, "OK"), (291, "NOK")])
def test_radial_zone_applies_to_intersecting_defect(inspect_with_recipe, x, verdict):
    text = RADIAL_ZONE + RULE + 'zone = "z"\nmax_count = 0\n[[rule]]\nname = "elsewhere"\nmax_count = 5'
    assert inspect_with_recipe(text, [(x, 148, 10, 4)], mask=RING).verdict == verdict


@pytest.mark.parametrize(("x", "verdict"), [(300, "OK"), (299, "NOK")])
def test_zone_rule_does_not_cover_pixels_outside_zone(inspect_with_recipe, tmp_path, x, verdict):
    permissive_rule = RULE + 'zone = "z"\nmax_count = 5'
    assert inspect_with_recipe(RADIAL_ZONE + permissive_rule, [(x, 148, 10, 4)], mask=RING).verdict == verdict
    write_image(tmp_path / "区域.png", draw_defect(np.zeros((300, 400), np.uint8), 300, 0, 100, 300))
    drawing = '[[zone]]\nname = "z"\nfile = "区域.png"\n'
    assert inspect_with_recipe(drawing + permissive_rule, [(x, 148, 10, 4)]).verdict == verdict
    assert (
        "drawn for 400x300" in inspect_with_recipe(drawing + permissive_rule, [], frame=create_surface(200, 300)).error
    )


@pytest.mark.parametrize(("wrap", "verdict"), [("", "OK"), ('wrap = "x"\n', "NOK"), ('wrap = "y"\n', "OK")])
def test_spacing_is_measured_across_wraparound_seam(inspect_with_recipe, wrap, verdict):
    assert inspect_with_recipe(wrap + RULE + "min_spacing_mm = 1", [DEFECT_A, (370, 20, 10, 10)]).verdict == verdict


@given(st.integers(0, 999), st.floats(0.5, 30), st.sampled_from([6, 40]), st.sampled_from([None, "x"]))
@pytest.mark.slow
def test_spacing_matches_brute_force(seed, min_spacing, count, axis):
    rng = np.random.default_rng(seed)
    scale = (1, 1.5)
    side = 15 * count
    corners = rng.integers(0, side, (count, 2))
    outlines = [None if rng.random() < 0.3 else rng.random((9, 9)) < 0.5 for _ in corners]
    defects = Defects(np.hstack([corners, corners + 9]), np.ones(count), np.zeros(count), outlines)
    points = [np.argwhere(defects.rasterize_window(i, (*xy, *(xy + 9))))[:, ::-1] + xy for i, xy in enumerate(corners)]
    gaps = np.full((count, count), np.inf)
    for first_index, second_index in combinations(range(count), 2):
        offsets = abs(points[first_index][:, None] - points[second_index])
        if axis:
            offsets[..., 0] = np.minimum(offsets[..., 0], abs(side - offsets[..., 0]))
        gaps[first_index, second_index] = gaps[second_index, first_index] = np.linalg.norm(
            np.maximum(offsets - 1, 0) * scale, axis=2
        ).min()
    min_gap, indices = find_spacing_violations(defects, min_spacing, Geometry(scale, (side, side), wrap=axis))
    assert indices == np.flatnonzero(gaps.min(axis=1) < min_spacing).tolist()
    assert min_gap == pytest.approx(gaps.min() if indices else np.inf)


def test_nested_defect_has_zero_gap():
    outlines = [np.ones((90, 90), bool), np.ones((4, 4), bool)]
    defects = Defects([[0, 0, 90, 90], [40, 40, 44, 44]], [1, 1], [0, 0], outlines)
    assert find_spacing_violations(defects, 1, Geometry((1, 1), (100, 100))) == (0, [0, 1])


@pytest.mark.parametrize(("min_spacing", "violation_count"), [(4, 0), (4.5, 10_000), (5000, 10_000)])
@pytest.mark.slow
def test_spacing_of_10000_defects_needs_linear_memory(min_spacing, violation_count):
    corners = np.indices((100, 100)).reshape(2, -1).T * 6
    defects = Defects(np.hstack([corners, corners + 2]), np.ones(10_000), np.zeros(10_000))
    (min_gap, indices), peak_bytes = measure_peak_memory(
        find_spacing_violations, defects, min_spacing, Geometry((1, 1), (600, 600))
    )
    assert (min_gap, len(indices)) == (4 if violation_count else np.inf, violation_count)
    assert peak_bytes < 60e6  # One byte per pair would be 100 MB.


@pytest.mark.slow
def test_all_limits_apply_to_large_outlines_and_many_defects(tmp_path):
    """Two interleaved combs with 180,000 boundary pixels each, 2 px apart, and 1,000 specks below them."""
    comb = np.zeros((830, 840), bool)
    comb[:2] = comb[:, 0::8] = comb[:, 1::8] = True
    specks = np.indices((100, 10)).reshape(2, -1).T * 8 + (0, 900)
    xyxy = [[0, 0, 840, 830], [4, 4, 844, 834], *np.hstack([specks, specks + 2])]
    defects = Defects(xyxy, np.ones(1002), np.zeros(1002), [comb, comb[::-1], *np.ones((1000, 2, 2), bool)])
    recipe = write_recipe(tmp_path, RULE + "min_spacing_mm = 0.1\nmax_length_mm = 2\nmax_count = 1001")
    result = Inspector(lambda blocks: [defects], CLASSES, (1000, 1000), recipe=recipe).inspect(
        create_surface(1000, 1000)
    )
    assert [len(reason.defects) for reason in result.reasons] == [2, 1002, 2]
    assert result.reasons[2].text == "0.04 mm apart, at least 0.1 needed"


def test_capped_or_overexposed_frame_is_never_ok(inspect_with_recipe):
    def detect_capped_defects(blocks):
        return [
            Defects(defects.xyxy, defects.scores, defects.labels, defects.outlines, True)
            for defects in detect_drawn_defects(blocks)
        ]

    permissive_rule = RULE + "ignore_below_mm = 5\nmax_count = 0"
    assert inspect_with_recipe(permissive_rule, [DEFECT_A]).verdict is Verdict.OK
    assert inspect_with_recipe(permissive_rule, [DEFECT_A], detect_capped_defects).verdict is Verdict.REVIEW
    assert (
        "blown out" in inspect_with_recipe(permissive_rule, [DEFECT_A], frame=np.full((300, 400), 255, np.uint8)).error
    )


VIEW = '[[view]]\nname = "top"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (RULE + "max_lenght_mm = 1", "unknown key max_lenght_mm; did you mean max_length_mm?"),
        (RULE + "max_length_mm = -1", "max_length_mm: Input should be greater than or equal to 0"),
        (RULE + "max_length_mm = nan", "max_length_mm: Input should be"),
        (RULE + 'max_length_mm = "0,5"', "max_length_mm: Input should be a valid number"),
        (RULE + "max_count = true", "max_count: Input should be a valid integer"),
        (RULE + "ignore_below_mm = 1", '"r" sets no limit'),
        (RULE + "ignore_below_mm = 1\nmax_length_mm = 0.5", "ignore_below_mm is above max_length_mm"),
        (RULE + 'max_count = 1\nlabel = "Pit"', 'label: the model has no class "Pit"; its classes are pit, scratch'),
        (RULE + "max_count = 1\nlabel = []", "label: "),
        (RULE + 'max_count = 1\nzone = "z"', 'zone: there is no [[zone]] "z"'),
        (RULE + 'max_count = 1\nview = "top"', 'view: there is no [[view]] "top"'),
        (RULE + 'max_count = 1\nwrap = "x"', "wrap belongs at the top"),
        ((RULE + "max_count = 1\n") * 2, 'rule.name: "r" is used 2 times'),
        ('[rule]\nname = "r"', "[[rule]], in double brackets"),
        (RADIAL_ZONE, "no rule uses it"),
        (RADIAL_ZONE + RULE + 'zone = "z"\nmax_count = 0', "needs a ring mask"),
        (RADIAL_ZONE + "max_radius_mm = 1", "min_radius_mm must be less"),
        ('[[zone]]\nname = "z"\nfile = "no.png"\n' + RULE + 'zone = "z"\nmax_count = 0', 'zone "z": file: '),
        ('mask = "rign"', "mask: rign: no such mask"),
        ('wrap = "z"', "wrap: Input should be 'x' or 'y'"),
        ('pattern = "{part}"\n' + VIEW, "pattern: expected {part} and {view}"),
        ('pattern = "{part}_{time}"', "pattern: besides plain text"),
        (VIEW, "choose one of its views: top"),
    ],
)
def test_invalid_recipe_error_names_file_and_key(inspect_with_recipe, text, message):
    with pytest.raises(TbmError, match=r"recipe\.toml") as error:
        inspect_with_recipe(text, [])
    assert message in str(error.value)


@pytest.mark.parametrize("line", ["", "mm_per_pixel = 0", "mm_per_pixel = [1, 2, 3]", 'mm_per_pixel = "0.02"'])
def test_recipe_requires_valid_mm_per_pixel(tmp_path, line):
    (tmp_path / "r.toml").write_text(line, encoding="utf-8-sig")
    with pytest.raises(TbmError, match=r"r\.toml: mm_per_pixel: "):
        load_recipe(tmp_path / "r.toml")


def test_recipe_id_depends_on_limits_but_not_comments(tmp_path):
    ids = [load_recipe(write_recipe(tmp_path, f"{RULE}max_count = {suffix}")).id for suffix in ("1", "1 # one", "2")]
    assert ids[0] == ids[1] != ids[2]


@pytest.mark.parametrize(
    ("pattern", "file", "expected"),
    [
        ("{part}_{view}", "day 1/A_17_inner_wall.BMP", ("A_17", "inner_wall")),
        ("{part}_{view}", "A.1_WALL", ("A.1", "wall")),
        ("{part}_{view}.png", "缸套_wall.png", ("缸套", "wall")),
        ("{part}/{view}_*", r"C:\frames\p7\wall_003.tif", ("p7", "wall")),
        ("*-{view}-{part}", "20240101-wall-p-7.png", ("p-7", "wall")),
        ("{part}_{view}", "p7_skirt.png", (None, None)),
        ("{view}{part}??", "wall01709.jpg", ("017", "wall")),
        ("{view}{part}??", "wall09", (None, None)),
    ],
)
def test_parse_frame_path_returns_part_and_view(pattern, file, expected):
    assert parse_frame_path(pattern, ("wall", "inner_wall"), file) == expected


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        ({"a": "OK", "b": "OK"}, ("OK", ())),
        ({"a": "OK"}, ("ERROR", ("b: no frame",))),
        ({"a": "OK", "b": "ERROR"}, ("ERROR", ("b: ERROR",))),
        ({"a": "REVIEW", "b": "OK"}, ("REVIEW", ("a: REVIEW",))),
        ({"a": "REVIEW", "b": "NOK"}, ("NOK", ("a: REVIEW", "b: NOK"))),
    ],
)
def test_judge_part_is_ok_only_if_all_views_are_ok(verdicts, expected):
    assert judge_part(("a", "b"), verdicts) == expected


def test_judge_frames_uses_worst_verdict_and_errors_without_frames():
    assert judge_frames(("a",), [("a", "1.png", Verdict.NOK), ("a", "2.png", Verdict.OK)])[0] is Verdict.NOK
    assert judge_frames((), [])[0] is Verdict.ERROR
