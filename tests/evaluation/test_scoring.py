from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from surveil.cascade.storage import load_model
from surveil.datasets.labels import Label, LabelledImage
from surveil.evaluation.comparison import file_names
from surveil.evaluation.curves import Curve, removing_levels
from surveil.evaluation.gallery import worst_false_positives, worst_misses
from surveil.evaluation.groups import by_attribute, by_size, telling_attributes
from surveil.evaluation.matching import NEVER, Criterion
from surveil.evaluation.outcome import Found, Outcome
from surveil.evaluation.sets import LabelledSet
from surveil.evaluation.tables import Table
from surveil.evaluation.tracks import score_tracks


def square(x, side=10):
    return np.array([x, 0, side, side], float)


def image(*labels):
    return LabelledImage.of(Path("a.png"), [Label(*label) for label in labels])


def judge(images, found, criterion=None):
    return Outcome.judge(LabelledSet("set", images, None), found, criterion or Criterion())


def overlap(a, b, measure):
    """By counting pixels."""
    a, b = ({(x, y) for x in range(p, p + w) for y in range(q, q + h)} for p, q, w, h in (a.astype(int), b.astype(int)))
    return len(a & b) / len(a | b) if measure == "iou" else 2 * len(a & b) / (len(a) + len(b))


def count_slowly(labels, found, threshold, measure):
    taken, false = set(), 0
    for score, box in sorted(zip(found.scores, found.boxes, strict=True), key=lambda pair: -pair[0]):
        if score >= threshold:
            near = {i: value for i, one in enumerate(labels.boxes) if (value := overlap(box, one, measure)) > 0.5}
            if free := [i for i in near if not labels.ignored[i] and i not in taken]:
                taken.add(max(free, key=near.get))
            elif not labels.ignored[list(near)].any():
                false += 1
    return len(taken), false


@pytest.mark.parametrize("measure", ["f", "iou"])
def test_one_matching_serves_every_threshold(measure):
    rng = np.random.default_rng(0)

    def boxes():
        return rng.integers((0, 0, 6, 6), (9, 9, 12, 12), (rng.integers(6), 4)).astype(float)

    images = [image(*((box, rng.random() < 0.2, {}) for box in boxes())) for _ in range(25)]
    found = [Found(some, rng.random(len(some)).round(1)) for some in (boxes() for _ in images)]
    outcome = judge(images, found, Criterion(measure))
    counts = []
    for threshold in np.arange(12) / 10:
        counts.append(
            np.sum([count_slowly(*pair, threshold, measure) for pair in zip(images, found, strict=True)], axis=0)
        )
        assert (outcome.found(threshold).sum(), outcome.false_positives(threshold)) == tuple(counts[-1])
    for allowed in range(counts[0][1] + 2):
        best = 100 * max(true for true, false in counts if false <= allowed) / len(outcome.attributes)
        threshold = outcome.threshold_for(allowed)
        assert outcome.false_positives(threshold) <= allowed
        assert outcome.recall(threshold) == pytest.approx(best) == Curve.of(outcome).recall_at(allowed)


def test_average_precision():
    curve = Curve.sweep(np.array([0.9, 0.5, 0.4, NEVER]), np.array([0.7, 0.1]))
    assert curve.average_precision(4) == pytest.approx(25 * (1 + 3 / 4 + 3 / 4))
    assert Curve.sweep(np.array([NEVER]), np.empty(0)).average_precision(1) == 0


def test_removing_levels_adds_points_past_the_end_until_there_are_enough():
    model, removed = load_model("default"), []

    def sweep(shorter):
        [depth] = {cascade.depth for cascade in shorter.cascades}
        removed.append(model.main.depth - depth)
        return Curve(np.array([0, 1, 10 * len(removed)]), np.array([0, 90, 60 + len(removed)]))

    curve = removing_levels(Curve(np.array([0, 2]), np.array([0, 50])), model, sweep, range(1, 99), 15)
    assert (removed, curve.false.tolist(), curve.recall.tolist()) == ([1, 2], [0, 2, 10, 20], [0, 50, 61, 62])


def test_groups_and_the_worst_mistakes():
    faces = [(square(0, 30), False, {"yaw": 15, "rim": [1]}), (square(100, 50), False, {"yaw": -15, "rim": [2]})]
    faces += [(square(200, 31), False, {"yaw": 15}), (square(300, 70), False, {})]
    boxes = np.array([square(0, 30), square(100, 50), square(500), square(600), square(700)])
    outcome = judge([image(*faces)], [Found(boxes, np.array([0.9, 0.2, 0.6, 0.8, 0.1]))])
    assert by_size(outcome, 0.5) == {"24 to 32": (2, 50), "48 to 64": (1, 0), "64 to 96": (1, 0)}
    assert list(by_attribute(outcome, "yaw", 0.5).items()) == [("-15", (1, 0)), ("15", (2, 50)), ("(none)", (1, 0))]
    assert telling_attributes(outcome) == ["yaw"]
    assert [one.box[0] for one in worst_misses(outcome, 0.5, 9)] == [300, 200, 100]
    assert [one.box[0] for one in worst_false_positives(outcome, 0.5, 9)] == [600, 500]


def test_idf1_is_the_best_of_all_pairings():
    rng = np.random.default_rng(1)
    labels = [
        image(*((square(50 * person), False, {"person": person}) for person in range(3)), (square(150), True, {}))
    ]
    places = np.array([rng.permutation(5)[:4] for _ in range(30)])  # 3 is the ignored region, and 4 is empty
    frames = [[{"box": square(50 * place), "person": track} for track, place in enumerate(row)] for row in places]
    frames[0].append({"box": square(400), "person": None})
    agreed = max(
        sum((places[:, track] == who).sum() for who, track in enumerate(one)) for one in permutations(range(4), 3)
    )
    expected = 200 * agreed / (90 + (places != 3).sum()), 100 * (places < 3).sum() / 90, 3, 4
    assert score_tracks(labels * 30, frames, Criterion()) == pytest.approx(expected)
    assert score_tracks(labels, [[]], Criterion()) == (0, 0, 3, 0)


def test_names_stay_text():
    assert file_names(["../x", "X", "", "a/b: c"]) == ["x", "X-2", "unnamed", "a-b-c"]
    assert Table("t", ["a", "b"], [["x|\x1b[2J", 0.25]]).text().splitlines()[-1] == "| x\\| [2J | 0.2 |"
