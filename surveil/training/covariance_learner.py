"""The vectors that LogitBoost weighs in the covariance family."""

import numpy as np

from surveil.cascade.covariance import (
    CELLS,
    ENTRIES,
    GRID,
    PADDED,
    SUMS,
    Covariances,
    move_subwindows,
    regions,
    triangle,
)
from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.family import Family
from surveil.cascade.patches import window_planes
from surveil.jit import kernel
from surveil.lanes import store
from surveil.training.learner import random_subwindows


class CovarianceLearner:
    family: type[Family] = Covariances

    def describe(self, patches: np.ndarray, rotation: Rotation) -> np.ndarray:
        """Each window's own integral images."""
        blank = self.linear(np.array([0, 0, GRID, GRID], np.int16), np.zeros(ENTRIES))
        return window_planes(blank, patches, CELLS + 1, SUMS)

    def propose(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """4 to 18 pixels wide and 4 to 10 high, so that a band across the face leaves many of them whole."""
        return random_subwindows(count, (2, 2), (9, 5), CELLS, rng) * np.int16(GRID)

    def vectors(self, features: np.ndarray, rows: np.ndarray, subwindows: np.ndarray, rotation: Rotation) -> np.ndarray:
        vectors = np.empty((len(subwindows), len(rows), PADDED), np.float32)
        moved = move_subwindows(subwindows, rotation) if rotation else subwindows
        _triangles(features, rows, regions(moved, CELLS + 1), vectors)
        return vectors[..., :ENTRIES]

    def linear(self, subwindow: np.ndarray, weights: np.ndarray) -> Covariances:
        return Covariances(subwindow[None], weights[None].astype(np.float32))


@kernel
def _triangles(features: np.ndarray, rows: np.ndarray, regions: np.ndarray, vectors: np.ndarray) -> None:
    for i in range(len(rows)):
        for j in range(len(regions)):
            for k, diagonal in enumerate(triangle(features[rows[i]], 0, regions[j])):
                store(vectors[j, i], 8 * k, diagonal)
