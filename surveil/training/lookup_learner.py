"""Choosing the tutorial's weak classifiers: the rectangle or census feature whose blocks part the classes best."""

from dataclasses import replace

import numpy as np

from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.family import Family
from surveil.cascade.lookups import (
    BLOCKS,
    CELLS,
    CENSUS,
    INTEGRALS,
    MODIFIED_CENSUS,
    RECTANGLES,
    SMALLEST,
    UNIT,
    WINDOW,
    Lookups,
    block,
    features,
)
from surveil.cascade.patches import window_planes
from surveil.jit import kernel
from surveil.training.learner import random_subwindows
from surveil.training.recipe import Level

KINDS = {"rectangles": RECTANGLES, "census": [CENSUS], "modified_census": [MODIFIED_CENSUS]}
_SIDE = WINDOW + 1  # of a window's integral images


class LookupLearner:
    family: type[Family] = Lookups
    blocks = BLOCKS

    def describe(self, patches: np.ndarray, rotation: Rotation) -> np.ndarray:
        """Each window's own integral images. They cannot be moved, so `learner_for` allows no rotation."""
        return window_planes(_blank(np.array([0, 0, 2, 1]), RECTANGLES[0]), patches, _SIDE, INTEGRALS)

    def propose(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return random_subwindows(count, (SMALLEST, SMALLEST), (18, 12), WINDOW, rng)

    def grow(
        self, rows: np.ndarray, faces: np.ndarray, subwindows: np.ndarray, level: Level, rng: np.random.Generator
    ) -> Lookups:
        """Real AdaBoost takes the least Z, the sum of sqrt(W+ W-) with 1 more in each count; discrete, the error."""
        kinds = rng.choice(KINDS[level.features], len(subwindows))
        spare = subwindows[:, 2:] % CELLS[kinds]
        subwindows = np.hstack([subwindows[:, :2] + rng.integers(spare + 1), subwindows[:, 2:] - spare])
        counts = np.zeros((2, len(subwindows), BLOCKS), np.int32)
        _count(rows, faces, features(subwindows, kinds, _SIDE), counts)
        costs = counts.min(axis=0) if level.discrete else np.sqrt((counts + np.float32(1)).prod(axis=0))
        best = costs.sum(axis=1).argmin()
        return _blank(subwindows[best], kinds[best])

    def partition(self, weak: Lookups, rows: np.ndarray) -> np.ndarray:
        blocks = np.empty(len(rows), np.uint16)
        _partition(rows, features(weak.subwindows, weak.kinds, _SIDE)[0], blocks)
        return blocks

    def assign(self, weak: Lookups, values: np.ndarray) -> tuple[Lookups, np.ndarray]:
        table = np.round(values / UNIT).clip(-127, 127).astype(np.int8)
        return replace(weak, values=table[None]), table * UNIT


def _blank(subwindow: np.ndarray, kind: int) -> Lookups:
    return Lookups(subwindow[None].astype(np.int16), np.array([kind], np.uint8), np.zeros((1, BLOCKS), np.int8))


@kernel
def _count(rows: np.ndarray, faces: np.ndarray, tried: np.ndarray, counts: np.ndarray) -> None:
    for i in range(len(rows)):
        window, own = rows[i], counts[faces[i]]
        for j in range(len(tried)):
            own[j, block(window, tried[j])] += 1


@kernel
def _partition(rows: np.ndarray, feature: np.ndarray, blocks: np.ndarray) -> None:
    for i in range(len(rows)):
        blocks[i] = block(rows[i], feature)
