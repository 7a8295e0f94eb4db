import numpy as np
import pytest

from tests.scenes import LINE, play, together, walk

LEFT = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]


@pytest.mark.parametrize(
    ("script", "counts"),
    [
        (walk((0, 100, 20), (2, 100, 220)), (1, 0)),
        (walk((0, 100, 220), (2, 100, 20)), (0, 1)),
        (walk((0, 100, 20), (2, 100, 220), (4, 100, 20)), (1, 1)),
        (walk((0, 100, 20), (2, 100, 125), (4, 100, 20)), (0, 0)),
        (walk((0, 100, 116), (1, 100, 220)), (1, 0)),
        (walk((0, 280, 20), (2, 280, 220), (4, 100, 220)), (0, 0)),
    ],
    ids=["in", "out", "in and out", "turns back", "crosses before confirmation", "round the end"],
)
@pytest.mark.parametrize("fps", [5, 25])
def test_crossings(script, counts, fps):
    results = play(script, 4.2, fps, {"lines": [{"name": "door", "points": [[0, 0.5], [0.6, 0.5]]}]})
    assert results[-1].counts.lines == {"door": counts}
    assert sum(event.kind == "line" for result in results for event in result.events) == sum(counts)


@pytest.mark.parametrize("reach", [5, 25, 60])
def test_someone_who_loiters_on_a_line_is_counted_once(reach):
    loiter = [(2 + i, 100, 120 + reach * (-1) ** i) for i in range(10)]
    results = play(walk((0, 100, 20), *loiter, (13, 100, 220)), 13, 10, {"lines": [LINE]})
    assert results[-1].counts.lines == {"door": (1, 0)}


def test_the_net_count_of_any_walk_is_where_it_ended():
    rng = np.random.default_rng(1)
    for _ in range(10):
        ys = [15, *rng.uniform(15, 225, 4), end := rng.choice([15, 225])]
        results = play(walk(*((2 * i, 100, y) for i, y in enumerate(ys))), 10, 10, {"lines": [LINE]})
        inward, outward = results[-1].counts.lines["door"]
        assert inward - outward == (end == 225)


def test_zone_dwell_adds_up_over_returns_and_counts_the_visit_once():
    script = walk((0, 260, 100), (1, 60, 100), (3, 60, 100), (4, 260, 100), (5, 60, 100), (6, 60, 100))
    results = play(script, 6, settings={"zones": [{"name": "till", "points": LEFT}]})
    assert [results[i].counts.zones["till"] for i in (5, 50, 100, 140, -1)] == [(0, 0), (1, 1), (0, 1), (1, 1), (0, 1)]
    assert results[-1].ended[0].zones["till"] == pytest.approx(4.5, abs=0.15)
    assert [e.direction for r in results for e in r.events if e.kind == "zone"] == ["in", "out", "in", "out"]


def test_masked_faces_are_neither_shown_nor_counted():
    script = together(walk((0, -2, 20), (2, 100, 220)), walk((0, 260, 20), (2, 260, 220)))
    results = play(script, 2, settings={"masks": [LEFT]})
    assert results[-1].counts.total == 1 and all(len(result.faces) == 1 for result in results[:-1])
