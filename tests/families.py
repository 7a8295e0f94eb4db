"""Slow, obvious versions of the covariance and look-up features, and random weak classifiers of both."""

import numpy as np

from surveil.cascade import lookups
from surveil.cascade.covariance import Covariances
from surveil.cascade.model import Cascade
from surveil.training.learner import random_subwindows

PATTERNS = {
    lookups.EDGE_X: [[1, 0]],
    lookups.EDGE_Y: [[1], [0]],
    lookups.LINE_X: [[0, 1, 0]],
    lookups.LINE_Y: [[0], [1], [0]],
    lookups.CHECKER: [[1, 0], [0, 1]],
    lookups.SURROUND: [[0, 0, 0], [0, 1, 0], [0, 0, 0]],
}


def random_covariances(count):
    rng = np.random.default_rng(0)
    subwindows = random_subwindows(count, (1, 1), (10, 9), 12, rng) * np.int16(2)
    return Covariances(subwindows, rng.normal(0, 0.3, (count, 36)).astype(np.float32))


def random_lookups(count):
    rng, kinds = np.random.default_rng(0), np.arange(count, dtype=np.uint8) % 8
    subwindows = random_subwindows(count, (3, 3), (24, 24), 24, rng)
    subwindows[:, 2:] -= subwindows[:, 2:] % lookups.CELLS[kinds]
    return lookups.Lookups(subwindows, kinds, rng.integers(-127, 128, (count, 512), np.int8))


def cascade_of(weak, depth, threshold):
    levels = (np.arange(len(weak)) * depth // len(weak)).astype(np.int32)
    return Cascade(weak, levels, np.full(depth, threshold, np.float32), np.ones(len(weak), bool), (0.2, 0.1, 0.6, 0.8))


def covariance_vector(patch, subwindow):
    """Of a 26 by 26 patch."""
    p, (x, y, width, height) = patch.astype(int), subwindow
    grey, left, right, above, below = p[1:-1, 1:-1], p[1:-1, :-2], p[1:-1, 2:], p[:-2, 1:-1], p[2:, 1:-1]
    dx, dy, laplacian = right - left, below - above, ((left + right + above + below - 4 * grey) // 4).clip(-128, 127)
    features = np.array([*np.indices((24, 24))[::-1], grey, dx // 2, dy // 2, abs(dx) // 2, abs(dy) // 2, laplacian])
    matrix = np.cov(features[:, y : y + height, x : x + width].reshape(8, -1), bias=True)
    spreads = np.sqrt(np.diag(matrix) + np.array([0, 0, 4, 1, 1, 1, 1, 1]))
    matrix /= np.outer(spreads, spreads)
    np.fill_diagonal(matrix, np.minimum(spreads / spreads[2], 3))
    return [matrix[entry % 8, (entry + entry // 8) % 8] for entry in range(36)]


def lookup_block(patch, subwindow, kind):
    x, y, width, height = subwindow
    pixels = patch[y : y + height, x : x + width].astype(int)
    if kind in PATTERNS:
        cells = np.array(PATTERNS[kind])
        pattern = np.kron(cells, np.ones((height // len(cells), width // cells.shape[1])))
        covariance = (pixels.size * (pattern * pixels).sum() - pattern.sum() * pixels.sum()) / pixels.size**2
        return int(8 + 8 * covariance / (pattern.std() * np.sqrt(pixels.var() + 4)))
    cells = pixels.reshape(3, height // 3, 3, width // 3).sum(axis=(1, 3)).ravel()
    return (cells > (cells.mean() if kind == lookups.MODIFIED_CENSUS else cells[4])) @ 2 ** np.arange(9)
