import numpy as np
import pytest

from surveil.boxes import areas, f_overlap, intersections, iou
from surveil.detection.merging import BOX, CASCADE, COVERED, LOGIT, SAME, TEMPERATURE, merge, rank, suppress
from surveil.detection.verifier import shortlist
from surveil.jit import kernel


def scattered(seed, count=400):
    rng = np.random.default_rng(seed)
    sizes = 2 ** rng.uniform(3, 8, (count, 1)) * rng.uniform(0.6, 1.4, (count, 2))
    return np.hstack([rng.uniform(-50, 400, (count, 2)), sizes]), rng.normal(0, 4, count)


def numbered(boxes, logits):
    """Candidates whose cascade is their row."""
    return np.column_stack([boxes, logits, np.arange(len(boxes))]).astype(float)


def test_overlaps_on_a_worked_example():
    a, b = np.array([[0, 0, 10, 10.0]]), np.array([[5, 0, 10, 10.0], [20, 20, 5, 5]])
    assert f_overlap(a, b).tolist() == [[0.5, 0]]
    assert iou(a, b)[0] == pytest.approx([1 / 3, 0])


def test_two_equal_windows_give_their_mean_and_a_higher_score():
    merged = merge(numbered([[0, 0, 20, 20], [2, 0, 20, 20], [90, 0, 20, 20]], [1, 1, 2]))
    np.testing.assert_allclose(merged, [[1, 0, 20, 20, 1 + TEMPERATURE * np.log(2), 0], [90, 0, 20, 20, 2, 2]])


@pytest.mark.parametrize("seed", range(5))
def test_merging_matches_the_oracle(seed):
    boxes, logits = scattered(seed)
    overlaps, groups = f_overlap(boxes, boxes), {}
    for window in np.argsort(-logits):
        groups.setdefault(next((one for one in groups if overlaps[window, one] > SAME), window), []).append(window)
    merged = merge(numbered(boxes, logits))
    scores, leaders = merged[:, LOGIT], merged[:, CASCADE]
    assert sorted(leaders) == sorted(groups)
    assert (np.diff(scores) <= 0).all()
    for box, score, leader in zip(merged[:, BOX], scores, leaders, strict=True):
        votes = np.exp(logits[groups[leader]] / TEMPERATURE)
        assert score == pytest.approx(TEMPERATURE * np.log(votes.sum()))
        assert box == pytest.approx(np.average(boxes[groups[leader]], axis=0, weights=votes))


@pytest.mark.parametrize("seed", range(5))
def test_suppression_matches_the_oracle(seed):
    boxes, _ = scattered(seed)
    covers, kept = intersections(boxes, boxes) > COVERED * np.minimum.outer(areas(boxes), areas(boxes)), []
    for row in range(len(boxes)):
        if not covers[row, kept].any():
            kept.append(row)
    candidates = numbered(boxes, np.zeros(len(boxes)))
    assert candidates[: suppress(candidates, -np.inf)].tolist() == [[*boxes[row], 0, row] for row in kept]


def test_the_shortlist_leaves_out_the_unlikely_and_what_lies_on_a_sure_face():
    boxes = np.array([[0, 0, 40, 40], [100, 0, 40, 40], [5, 5, 20, 20], [105, 5, 20, 20], [200, 0, 40, 40.0]])
    for fewest, expected in (0, [0, 1, 3]), (5, [0, 1, 3, 4]), (9, [0, 1, 3, 4]):
        candidates = numbered(boxes, [6, 0, -1, -2, -9])
        assert candidates[: shortlist(candidates, fewest), CASCADE].tolist() == expected


@pytest.mark.parametrize("count", [0, 1, 200])
def test_ranking_is_a_stable_sort(count):
    boxes, logits = scattered(0, count)
    candidates = numbered(boxes, logits.round())
    expected = candidates[np.argsort(-logits.round(), kind="stable")]
    kernel(rank.function)(candidates)  # Python cannot call a routine
    assert (candidates == expected).all()
