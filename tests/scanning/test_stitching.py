import numpy as np
import pytest

from surveil.results import Sighting
from surveil.scanning.stitching import stitch
from surveil.scanning.work import Trace

OWN = 10.0, 60.0


def seen(start, stop, x=100):
    return [Sighting(0, time / 10, (x, 50, 40, 40), 0.9, "main") for time in np.arange(10 * start, 10 * stop).tolist()]


def joined(traces, logged):
    joins = stitch([Trace(sightings, confirmed, None) for sightings, confirmed in traces], logged, OWN, 3, 0.5)
    return [(join.earlier, join.sightings[0].time, join.sightings[-1].time) for join in joins]


def test_who_is_who_is_decided_nearest_to_the_cut():
    logged = {1: seen(4, 10), 2: seen(4, 10, 200)}
    swapped = [(seen(4, 7) + seen(7, 12, 200), True), (seen(4, 7, 200) + seen(7, 14), True)]
    assert sorted(joined(swapped, logged)) == [(1, 10, 13.9), (2, 10, 11.9)]


@pytest.mark.parametrize("later, expected", [(seen(30, 30.1), []), (seen(30, 35), [(None, 30, 34.9)])])
def test_a_track_taken_for_a_poster_does_not_carry_a_visit_to_whoever_comes_to_that_place(later, expected):
    assert joined([(seen(4, 8) + later, True)], {1: seen(4, 8)}) == expected


def test_an_unconfirmed_track_continues_a_visit_but_begins_none():
    assert joined([(seen(4, 20), False), (seen(4, 20, 200), False)], {1: seen(4, 10)}) == [(1, 10, 19.9)]
