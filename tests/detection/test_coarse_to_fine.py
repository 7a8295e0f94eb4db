from dataclasses import replace

import numpy as np
import pytest

from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.model import Model, Search
from surveil.cascade.variants import MASKS, Variant
from surveil.detection.octaves import build_octaves
from surveil.detection.scan import Scanner, X, Y
from tests import oracles
from tests.families import cascade_of, random_lookups

OCTAVES = build_octaves(oracles.texture((200, 260)))
MAIN = cascade_of(random_lookups(24), 4, 0)
MODEL = Model((MAIN, Variant("lower", MASKS["lower"]).apply(MAIN), Variant(rotation=Rotation(30)).apply(MAIN)))


def hits_of(model, tile):
    hits, _ = Scanner(model).scan(OCTAVES, np.array([tile], float))
    return {(int(hit[X]), int(hit[Y])): hit.tolist() for hit in hits}


@pytest.mark.parametrize(("spacing", "left", "top"), [(3, 0, 0), (3, -4, 2), (2, 1, -3), (5, 8, 9)])
def test_it_finds_the_exhaustive_hits_of_the_cells_whose_middle_passes(spacing, left, top):
    columns, rows, slack = 230, 170, 0.25  # more probes than one batch holds
    tile = 1, left, top, columns, rows
    lowered = [replace(one, thresholds=one.thresholds - np.float32(slack)).first(3) for one in MODEL.cascades]
    passing = {corner for one in lowered for corner in hits_of(Model((one,)), tile)}

    def middle(x, y):
        at = np.array([x, y]) // spacing * spacing + spacing // 2
        return tuple(at.clip((left, top), (left + columns - 1, top + rows - 1)).tolist())

    everywhere = hits_of(MODEL, tile)
    expected = {corner: hit for corner, hit in everywhere.items() if middle(*corner) in passing}
    assert 100 < len(expected) < len(everywhere)
    assert hits_of(replace(MODEL, search=Search(spacing, 3, slack)), tile) == expected


def test_with_enough_slack_it_misses_nothing_even_when_levels_were_removed():
    model, tile = Model((MAIN.first(1),)), (1, 0, 0, 40, 30)
    assert hits_of(replace(model, search=Search(3, 3, 99)), tile) == hits_of(model, tile) != {}
