"""Stitching the output of an exact mock detector. Defects have DEFECT_LEVEL on a grey frame."""

from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from peak_memory import measure_peak_memory

from tbm import Defects, Inspector, Verdict
from tbm.masking import RingMask
from tbm.tiling.layout import Layout
from tbm.tiling.tilers import create_tiler

DEFECT_LEVEL = 230
TILER = create_tiler(Layout())


def create_mock_detector(outlines=True, rng=None):
    def detect_defects(blocks):
        detections = []
        for block in blocks:
            defect_mask = (block[..., 0] == DEFECT_LEVEL).view(np.uint8)
            if not defect_mask.any():
                detections.append(Defects())
                continue
            _, components, stats, _ = cv2.connectedComponentsWithStats(defect_mask)
            boxes = [(x, y, x + width, y + height) for x, y, width, height, _ in stats[1:]]
            defect_outlines = [components[y0:y1, x0:x1] == index for index, (x0, y0, x1, y1) in enumerate(boxes, 1)]
            scores = rng.uniform(0.02, 1, len(boxes)) if rng else np.full(len(boxes), 0.9)
            detections.append(Defects(boxes, scores, [0] * len(boxes), defect_outlines if outlines else None))
        return detections

    return detect_defects


def create_surface(width=2448, height=2048):
    frame = np.full((height, width), 100, np.uint8)
    frame[:, 1::3] = 110
    return frame


def inspect_frame(frame, outlines=True, rng=None, **options):
    return Inspector(create_mock_detector(outlines, rng), ["mark"], **options).inspect(frame)


def get_defect_box(frame):
    x, y, width, height = cv2.boundingRect((frame == DEFECT_LEVEL).view(np.uint8))
    return [x, y, x + width, y + height]


def draw_scratch(frame, rng, sweep_angle):
    """Draws a 1,500 x 4 px scratch at a random position and angle. It curves by `sweep_angle` radians."""
    headings = rng.uniform(0, np.pi) + sweep_angle * np.linspace(-0.5, 0.5, 100)
    points = np.cumsum(15 * np.column_stack([np.cos(headings), np.sin(headings)]), axis=0)
    points -= points.min(axis=0)
    points += rng.uniform(4, np.array(frame.shape[::-1]) - points.max(axis=0) - 4)
    cv2.polylines(frame, [points.round().astype(np.int32)], False, DEFECT_LEVEL, 3)
    return frame


@pytest.mark.slow
def test_stitching_restores_200_random_scratches():
    rng = np.random.default_rng(0)
    for index in range(200):
        frame = draw_scratch(create_surface(), rng, sweep_angle=rng.uniform(-4, 4) if index % 2 else 0)
        defects = inspect_frame(frame, rng=rng).defects
        x0, y0, x1, y1 = get_defect_box(frame)
        assert defects.xyxy.tolist() == [[x0, y0, x1, y1]], index
        assert (defects.outlines[0] == (frame[y0:y1, x0:x1] == DEFECT_LEVEL)).all(), index


@pytest.mark.parametrize("options", [{"outlines": False}, {"margin": 0}, {"outlines": False, "margin": 0}])
@pytest.mark.slow
def test_stitching_restores_scratches_without_outlines_or_margins(options):
    rng = np.random.default_rng(1)
    for index in range(25):
        frame = draw_scratch(create_surface(), rng, sweep_angle=0)
        assert inspect_frame(frame, rng=rng, **options).defects.xyxy.tolist() == [get_defect_box(frame)], index


@pytest.mark.parametrize("row", [256, 254, 224, 288, 300])
def test_horizontal_scratch_along_seam_is_one_defect(row):
    frame = create_surface()
    frame[row - 2 : row + 2, 400:1900] = DEFECT_LEVEL
    assert inspect_frame(frame, rng=np.random.default_rng(row)).defects.xyxy.tolist() == [[400, row - 2, 1900, row + 2]]


@pytest.mark.parametrize("angle", np.radians([0, 10, 30, 45, 60, 90, 135]))
def test_parallel_scratches_40_px_apart_are_not_merged(angle):
    frame = create_surface()
    tangent = np.array([np.cos(angle), np.sin(angle)])
    normal = np.array([-np.sin(angle), np.cos(angle)])
    for offset in (-20, 20):
        endpoints = [
            (np.array([1224, 1024]) + offset * normal + distance * tangent).astype(int) for distance in (-750, 750)
        ]
        cv2.line(frame, *endpoints, DEFECT_LEVEL, 3)
    defects = inspect_frame(frame, rng=np.random.default_rng(2)).defects
    assert np.hypot(*(defects.xyxy[:, 2:] - defects.xyxy[:, :2]).T) == pytest.approx([1500, 1500], abs=10)


@pytest.mark.parametrize("outlines", [True, False])
@pytest.mark.parametrize("centres", [[], [(306, 100)], [(612, 512)], [(345, 288)], [(306, 100), (306, 120)]])
def test_pores_on_seams_and_corners_are_not_duplicated(centres, outlines):
    frame = create_surface()
    for centre in centres:
        cv2.circle(frame, centre, 6, DEFECT_LEVEL, -1)
    result = inspect_frame(frame, outlines)
    assert sorted(result.defects.xyxy.tolist()) == [[x - 6, y - 6, x + 7, y + 7] for x, y in centres]
    assert (result.blocks, result.verdict) == (64, Verdict.NOK if centres else Verdict.OK)


def test_unstitched_layout_splits_corner_pore_into_four_pieces():
    frame = cv2.circle(create_surface(), (612, 512), 6, DEFECT_LEVEL, -1)
    assert len(inspect_frame(frame, margin=0, stitch=False).defects) == 4


@pytest.mark.parametrize(("width", "height"), [(200, 150), (307, 257), (8192, 100)])
def test_every_pixel_is_inspected_for_irregular_frame_size(width, height):
    frame = create_surface(width, height)
    frame[:] = np.where(np.indices(frame.shape).sum(axis=0) % 2, DEFECT_LEVEL, frame)
    defects = inspect_frame(frame).defects
    assert len(defects) == 1
    assert (defects.rasterize_window(0, (0, 0, width, height)) == (frame == DEFECT_LEVEL)).all()


@pytest.mark.slow
def test_result_is_independent_of_batch_size_and_threads():
    frame = create_surface()
    expected = []
    for index, block in enumerate(TILER.split_frame((2448, 2048))):
        x = block.core[0] + 3 * index
        y = block.core[1] + 2 * index
        frame[y : y + 5, x : x + 4 + index] = DEFECT_LEVEL
        expected.append([x, y, x + 4 + index, y + 5])
    for batch_size in (1, 7, 64):
        inspector = Inspector(create_mock_detector(), ["mark"], batch_size=batch_size)
        with ThreadPoolExecutor(8) as executor:
            for result in executor.map(inspector.inspect, [frame] * 8):
                assert sorted(result.defects.xyxy.tolist()) == sorted(expected)


def create_ring_frame():
    frame = create_surface() // 4
    cv2.circle(frame, (1224, 1024), 930, 160, -1)
    return cv2.circle(frame, (1224, 1024), 700, 25, -1)


def test_ring_mask_filters_defects_and_skips_blocks():
    frame = create_ring_frame()
    for radius in (810, 930, 960, 300):
        cv2.circle(frame, (1224 + radius, 1024), 6, DEFECT_LEVEL, -1)
    result = inspect_frame(frame, mask="ring")
    assert sorted(result.defects.xyxy[:, 0] + 6 - 1224) == [810, 930]
    assert result.blocks == 64
    assert result.blocks_inspected < 45


@pytest.mark.parametrize(
    ("frame", "mask"),
    [
        (create_surface(), "ring"),
        (create_ring_frame(), RingMask(inner_radius=300, outer_radius=400)),
        (np.zeros((2048, 2448), np.uint8), None),
        (np.full((2048, 2448), 255, np.uint8), None),
        (np.full((2048, 2448, 3), (40, 90, 140), np.uint8), None),
        (np.random.default_rng(0).integers(0, 9, (2048, 2448), np.uint8), None),
        (cv2.putText(np.zeros((2048, 2448), np.uint8), "12:00", (20, 60), 0, 2, 200, 4), None),
    ],
    ids=["no ring", "another ring", "black", "blown out", "blank", "noisy black", "black with a time stamp"],
)
def test_uninspectable_frame_gives_error_verdict(frame, mask):
    result = inspect_frame(frame, mask=mask)
    assert result.verdict is Verdict.ERROR
    assert result.error


@pytest.mark.slow
def test_scan_peak_memory_is_under_half_of_frame_size():
    frame = create_surface(8192, 9000)
    for index in range(500):
        cv2.circle(frame, (100 + 320 * (index % 25), 100 + 440 * (index // 25)), 6, DEFECT_LEVEL, -1)
    result, peak_bytes = measure_peak_memory(inspect_frame, frame)
    assert len(result.defects) == 500
    assert peak_bytes < frame.nbytes / 2


@pytest.mark.slow
def test_stitching_preserves_20000_boxes():
    corners = np.stack(np.meshgrid(np.arange(160) * 15 + 5, np.arange(125) * 16 + 5), axis=-1).reshape(-1, 2)
    boxes = np.hstack([corners, corners + 6])
    blocks = TILER.split_frame((2448, 2048))
    detections = []
    for block in blocks:
        clipped_boxes = np.hstack(
            [np.maximum(boxes[:, :2], block.window[:2]), np.minimum(boxes[:, 2:], block.window[2:])]
        )
        clipped_boxes = clipped_boxes[(clipped_boxes[:, 2:] > clipped_boxes[:, :2]).all(axis=1)]
        detections.append(Defects(clipped_boxes, np.full(len(clipped_boxes), 0.9), np.zeros(len(clipped_boxes))))
    assert sorted(TILER.merge_detections(blocks, detections).xyxy.tolist()) == sorted(boxes.tolist())


@pytest.mark.slow
def test_stitching_memory_is_linear_in_piece_count():
    tiler = create_tiler(Layout(block_wh=(1024, 4000), margin=160))
    blocks = tiler.split_frame((2048, 4000))
    corners = np.indices((20, 500)).reshape(2, -1).T * 8 + (945, 0)
    pieces = Defects(np.hstack([corners, corners + 2]), np.ones(10_000), np.zeros(10_000))
    defects, peak_bytes = measure_peak_memory(tiler.merge_detections, blocks, [pieces, pieces])
    assert sorted(defects.xyxy.tolist()) == sorted(pieces.xyxy.tolist())
    assert peak_bytes < 60e6  # One byte per pair would be 100 MB.


def test_low_score_piece_does_not_merge_or_enlarge_defects():
    blocks = TILER.split_frame((612, 256))
    confident_boxes = [[300, 50, 312, 62], [300, 70, 312, 82]]
    detections = [
        Defects(confident_boxes, [0.9, 0.8], [0, 0]),
        Defects([*confident_boxes, [290, 45, 420, 90]], [0.85, 0.7, 0.05], [0, 0, 0]),
    ]
    defects = TILER.merge_detections(blocks, detections)
    assert sorted(defects[defects.scores > 0.5].xyxy.tolist()) == confident_boxes


def test_pieces_of_different_classes_are_not_merged():
    detections = [Defects([[300, 50, 312, 62]], [0.9], [label]) for label in (0, 1)]
    assert sorted(TILER.merge_detections(TILER.split_frame((612, 256)), detections).labels) == [0, 1]


def test_capped_block_gives_review_verdict():
    result = Inspector(lambda blocks: [Defects(capped=True) for _ in blocks], ["mark"]).inspect(
        create_surface(300, 200)
    )
    assert result.verdict is Verdict.REVIEW
    assert "limit" in result.notices[0]
