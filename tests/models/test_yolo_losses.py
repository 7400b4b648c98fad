"""CIoU, the two assigners and the two losses against their formulas, written out again as plain loops."""

import math
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from tbm.models.yolo.anchor_free_head import YoloAnchorFreeHead
from tbm.models.yolo.anchor_head import COCO_ANCHORS, YoloAnchorHead
from tbm.models.yolo.anchors import match_anchors, optimize_anchors, select_positive_cells
from tbm.models.yolo.ciou import compute_ciou
from tbm.models.yolo.task_aligned_assignment import assign_task_aligned

from mmengine.structures import InstanceData  # isort: skip

ANCHORS = torch.tensor(COCO_ANCHORS, dtype=torch.float32)
BOXES = st.tuples(*[st.floats(0, 100)] * 2, *[st.floats(1, 100)] * 2).map(
    lambda b: (b[0], b[1], b[0] + b[2], b[1] + b[3])
)
# Per image: boxes and labels, on a 96x64 patch. The first two boxes share cells.
GROUND_TRUTHS = [([[10, 9, 31, 44], [12, 11, 33, 41], [70, 2, 95, 9]], [2, 0, 1]), ([], []), ([[3, 5, 90, 62]], [1])]
STRIDES = (8, 16, 32)


def compute_reference_ciou(a, b):
    (wa, ha), (wb, hb) = ((box[2] - box[0], box[3] - box[1]) for box in (a, b))
    intersection = max(0, min(a[2], b[2]) - max(a[0], b[0])) * max(0, min(a[3], b[3]) - max(a[1], b[1]))
    iou = intersection / (wa * ha + wb * hb - intersection)
    distance = math.dist((a[0] + wa / 2, a[1] + ha / 2), (b[0] + wb / 2, b[1] + hb / 2))
    diagonal = math.dist((min(a[0], b[0]), min(a[1], b[1])), (max(a[2], b[2]), max(a[3], b[3])))
    v = 4 / math.pi**2 * (math.atan(wa / ha) - math.atan(wb / hb)) ** 2
    return iou - distance**2 / diagonal**2 - (v * v / (1 - iou + v) if v > 1e-12 else 0)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def compute_cross_entropy(logit, target):
    return -target * np.log(sigmoid(logit)) - (1 - target) * np.log(1 - sigmoid(logit))


def assign_reference(centres, boxes, scores, truth, labels):
    """Returns {cell index: (ground truth index, target score)}."""
    candidates = {}
    for truth_index, (box, label) in enumerate(zip(truth, labels, strict=True)):
        ranked = []
        for cell, (x, y) in enumerate(centres):
            if box[0] < x < box[2] and box[1] < y < box[3]:
                overlap = max(0, compute_reference_ciou(box, boxes[cell]))
                ranked.append((scores[cell][label] ** 0.5 * overlap**6, overlap, cell))
        for metric, overlap, cell in sorted(ranked)[-10:]:
            candidates[cell] = max(candidates.get(cell, (-1,)), (overlap, metric, truth_index))
    assigned = {}
    for cell, (_, metric, truth_index) in candidates.items():
        truth_candidates = [candidate for candidate in candidates.values() if candidate[2] == truth_index]
        assigned[cell] = (
            truth_index,
            metric / max(candidate[1] for candidate in truth_candidates) * max(truth_candidates)[0],
        )
    return assigned


def create_instances(truths):
    return [
        InstanceData(bboxes=torch.tensor(boxes).float().reshape(-1, 4), labels=torch.tensor(labels).long())
        for boxes, labels in truths
    ]


def create_random_maps(channels):
    generator = torch.Generator().manual_seed(0)
    return [
        torch.randn(len(GROUND_TRUTHS), channels, 64 // stride, 96 // stride, generator=generator) for stride in STRIDES
    ]


@given(BOXES, BOXES)
def test_ciou_matches_reference(a, b):
    result = compute_ciou(torch.tensor(a, dtype=torch.float64), torch.tensor(b, dtype=torch.float64))
    assert result.item() == pytest.approx(compute_reference_ciou(a, b), abs=1e-5)


def test_ciou_matches_known_value():
    # Squares that share 1 of 7 units; their centres are a third of the enclosing diagonal apart.
    assert compute_ciou(torch.tensor([0.0, 0, 2, 2]), torch.tensor([1.0, 1, 3, 3])).item() == pytest.approx(
        1 / 7 - 1 / 9
    )


@pytest.mark.parametrize(
    ("size", "expected"),
    [
        ((8, 8), [0, 1]),
        ((40, 52), [1, 2, 3, 4, 5, 6, 7]),  # exactly four times the first anchor
        ((1, 400), [1]),  # fits none, and gets its best
    ],
)
def test_anchors_match_within_a_factor_of_four(size, expected):
    assert match_anchors(torch.tensor([size]).float(), ANCHORS).flatten().nonzero()[:, 0].tolist() == expected


@pytest.mark.parametrize(
    ("centre", "expected"),
    [
        ((2.2, 1.9), {(2, 1), (1, 1), (2, 2)}),
        ((2.7, 1.1), {(2, 1), (3, 1), (2, 0)}),
        ((2.5, 1.5), {(2, 1)}),
        ((0.2, 2.8), {(0, 2)}),
        ((5.0, 3.0), {(4, 2)}),
    ],
)
def test_positive_cells_are_centre_cell_and_nearest_neighbours(centre, expected):
    _, cells = select_positive_cells(torch.tensor([centre]), torch.tensor([5, 3]))
    assert sorted(map(tuple, cells.tolist())) == sorted(expected)


def test_anchors_with_sufficient_recall_are_unchanged():
    assert torch.equal(
        optimize_anchors(torch.tensor([[12.0, 9], [80, 60]]), ANCHORS.flatten(0, 1)), ANCHORS.flatten(0, 1)
    )


@pytest.mark.parametrize("count", [1, 60])
def test_anchors_are_fitted_to_scratches_and_pinholes(count):
    shapes = np.tile([[200, 3], [3, 150], [2, 2]], (count, 1))
    sizes = torch.tensor(shapes * np.random.default_rng(0).uniform(1, 1.2, shapes.shape)).float()
    head = YoloAnchorHead(1, [4, 4, 4])
    head.fit_anchors(sizes)
    anchors = head.state_dict()["anchors"].reshape(9, 2).numpy()
    assert (np.diff(anchors.prod(axis=1)) >= 0).all()
    for size in sizes.numpy():
        assert min(max(*(size / anchor), *(anchor / size)) for anchor in anchors) < 1.25


def test_anchor_loss_matches_reference():
    maps = create_random_maps(3 * 8)
    expected = np.zeros(3)
    for level, stride, anchors, weight in zip(maps, STRIDES, COCO_ANCHORS, (4, 1, 0.4), strict=True):
        logits = level.double().numpy().reshape(len(GROUND_TRUTHS), 3, 8, *level.shape[2:])
        target = np.zeros_like(logits[:, :, 4])
        box_losses = []
        class_losses = []
        for image, (boxes, labels) in enumerate(GROUND_TRUTHS):
            for (box, label), (a, anchor) in product(zip(boxes, labels, strict=True), enumerate(anchors)):
                if not all(0.25 < (box[i + 2] - box[i]) / anchor[i] < 4 for i in (0, 1)):
                    continue
                cx, cy = (box[0] + box[2]) / 2 / stride, (box[1] + box[3]) / 2 / stride
                for y, x in np.ndindex(*level.shape[2:]):
                    distance_x, distance_y = abs(x + 0.5 - cx), abs(y + 0.5 - cy)
                    if (distance_x < 1 and y == int(cy)) or (distance_y < 1 and x == int(cx)):
                        t = logits[image, a, :, y, x]
                        centre = (2 * sigmoid(t[:2]) - 0.5 + (x, y)) * stride
                        size = (2 * sigmoid(t[2:4])) ** 2 * anchor
                        overlap = compute_reference_ciou([*(centre - size / 2), *(centre + size / 2)], box)
                        target[image, a, y, x] = max(target[image, a, y, x], overlap)
                        box_losses.append(1 - overlap)
                        class_losses.append(compute_cross_entropy(t[5:], np.eye(3)[label]))
        expected += (
            np.mean(box_losses),
            weight * compute_cross_entropy(logits[:, :, 4], target).mean(),
            np.mean(class_losses),
        )
    losses = YoloAnchorHead(3, [4, 4, 4], objectness_gain=0.16).loss_by_feat(maps, create_instances(GROUND_TRUTHS))
    gains = np.array([0.05, 0.16, 0.5 * 3 / 80]) * len(GROUND_TRUTHS)
    np.testing.assert_allclose([loss.item() for loss in losses.values()], expected * gains, rtol=1e-4)


def test_single_class_has_no_class_loss_and_uses_objectness_score():
    head = YoloAnchorHead(1, [4, 4, 4])
    (maps,) = head([torch.zeros(1, 4, 64 // stride, 96 // stride) for stride in STRIDES])
    assert head.loss_by_feat(maps, create_instances([([[10, 9, 31, 44]], [0])]))["loss_class"] == 0
    assert head.decode_candidates(maps)[1][0, 0, 0].item() == pytest.approx(
        maps[0][0, 4, 0, 0].sigmoid().item(), rel=1e-4
    )


@pytest.mark.parametrize("seed", range(3))
def test_task_aligned_assignment_matches_reference(seed):
    rng = np.random.default_rng(seed)
    centres = np.array(list(product(range(4, 96, 8), range(4, 64, 8))), float)
    boxes = np.tile(centres, 2) + rng.uniform(8, 20, (len(centres), 4)) * [-1, -1, 1, 1]
    scores = rng.uniform(0.01, 1, (len(centres), 3))
    truth = np.array(GROUND_TRUTHS[0][0], float)
    labels = np.array(GROUND_TRUTHS[0][1])
    cells, truth_indices, target_score = assign_task_aligned(
        *map(torch.tensor, (centres, boxes, scores, truth, labels))
    )
    actual = {
        cell: (truth_index, pytest.approx(t, abs=1e-5))
        for cell, truth_index, t in np.stack([cells, truth_indices, target_score], axis=1)
    }
    assert actual == assign_reference(centres, boxes, scores, truth, labels)


def test_box_between_cell_centres_is_assigned_nearest_cell():
    centres = torch.tensor([[4.0, 4], [12, 4], [20, 4]])
    boxes = centres.repeat(1, 2) + torch.tensor([-6, -6, 6, 6])
    pore = torch.tensor([[13.0, 1, 17, 5]])
    cells, _, target_score = assign_task_aligned(centres, boxes, torch.full((3, 1), 0.01), pore, torch.tensor([0]))
    assert cells.tolist() == [1]
    assert target_score.item() == pytest.approx(compute_reference_ciou(pore[0].tolist(), boxes[1].tolist()), rel=1e-4)


def test_anchor_free_loss_matches_reference():
    maps = create_random_maps(64 + 3)
    cells = [(i, x, y) for i, level in enumerate(maps) for y, x in np.ndindex(*level.shape[2:])]
    strides = np.array([[STRIDES[i]] for i, _, _ in cells])
    centres = (np.array(cells)[:, 1:] + 0.5) * strides
    sums = np.zeros(3)
    total = 0
    for level in maps:
        level[:, :64] -= torch.arange(64)[:, None, None] % 16 / 2
    for image, (truth, labels) in enumerate(GROUND_TRUTHS):
        values = np.array([maps[i][image, :, y, x].tolist() for i, x, y in cells])
        probabilities = np.exp(values[:, :64]).reshape(-1, 4, 16)
        probabilities /= probabilities.sum(axis=2, keepdims=True)
        boxes = np.tile(centres, 2) + probabilities @ np.arange(16) * strides * [-1, -1, 1, 1]
        target = np.zeros((len(cells), 3))
        for cell, (truth_index, target_score) in assign_reference(
            centres, boxes, sigmoid(values[:, 64:]), truth, labels
        ).items():
            target[cell, labels[truth_index]] = target_score
            sums[0] += target_score * (1 - compute_reference_ciou(boxes[cell], truth[truth_index]))
            for side, distance in enumerate(abs(truth[truth_index] - np.tile(centres[cell], 2)) / strides[cell]):
                sums[2] -= target_score * np.interp(distance, np.arange(16), np.log(probabilities[cell, side])) / 4
        sums[1] += compute_cross_entropy(values[:, 64:], target).sum()
        total += target.sum()
    losses = YoloAnchorFreeHead(3, [4, 4, 4]).loss_by_feat(maps, create_instances(GROUND_TRUTHS))
    assert total > 1
    expected = sums * [7.5, 0.5, 1.5] * len(GROUND_TRUTHS) / total
    np.testing.assert_allclose([loss.item() for loss in losses.values()], expected, rtol=1e-4)


def test_ciou_of_a_collapsed_box_has_finite_gradients():
    box = torch.tensor([[300.0, 300, 300, 300]], requires_grad=True)
    compute_ciou(box, torch.tensor([[290.0, 290, 310, 320]])).sum().backward()
    assert box.grad.isfinite().all()
