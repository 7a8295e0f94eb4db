"""Growing the default weak classifiers: trees that minimise Real AdaBoost's Z."""

from dataclasses import replace

import cv2
import numpy as np

from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.family import Family
from surveil.cascade.gradients import CELL, CELLS, PITCH, PLANES, ROW
from surveil.cascade.patches import lay_out
from surveil.cascade.trees import DEPTH, LEAVES, NEVER, NODES, UNIT, Trees, move_cells
from surveil.jit import kernel, routine
from surveil.training.recipe import Level

BINS = 64
TRIED = 256  # features of a subwindow, at random, that a tree chooses among
_SHAPE = CELLS, CELLS, PLANES  # of a row of features


class TreeLearner:
    family: type[Family] = Trees
    blocks = LEAVES

    def describe(self, patches: np.ndarray, rotation: Rotation) -> np.ndarray:
        rows, columns = np.indices((CELLS, CELLS)).reshape(2, -1)
        cells = move_cells(np.column_stack([columns, rows]), rotation) @ np.array([1, ROW])
        offsets = (cells[:, None] + np.arange(PLANES) * PITCH).ravel().astype(np.uint32)
        features = np.empty((len(patches), len(offsets)), np.uint8)
        for batch, planes, origins in lay_out(_blank(np.zeros(4, np.int16)), patches):
            _gather(planes, origins, offsets, features[batch])
        return features

    def propose(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """4 to 12 cells wide and 3 to 6 high. They are cut to the window, so that its rim gets its share."""
        sizes = rng.integers((4, 3), (13, 7), (count, 2))
        corners = rng.integers(-1, CELLS - sizes + 2)
        low, high = corners.clip(0), (corners + sizes).clip(max=CELLS)
        return (np.hstack([low, high - low]) * CELL).astype(np.int16)

    def grow(
        self, features: np.ndarray, faces: np.ndarray, subwindows: np.ndarray, level: Level, rng: np.random.Generator
    ) -> Trees:
        columns, grid = cv2.transpose(features), np.arange(features.shape[1]).reshape(_SHAPE)
        keys, counts = np.empty(len(faces), np.uint32), np.empty((LEAVES // 2, 2, BINS), np.int32)
        best = np.inf, subwindows[0], np.zeros((NODES, 2), np.int64)
        for subwindow in subwindows:
            x, y, width, height = subwindow // CELL
            tried = rng.permutation(grid[y : y + height, x : x + width].ravel())[:TRIED]
            nodes = np.tile([tried[0], NEVER], (NODES, 1))
            z = _grow(columns, faces, tried, level.depth, nodes, (keys, counts, counts.ravel(), np.empty(LEAVES // 2)))
            best = min(best, (z, subwindow, nodes), key=lambda found: found[0])
        _, subwindow, nodes = best
        tree = _blank(subwindow)
        tree.cells[0, :, 1], tree.cells[0, :, 0], tree.cells[0, :, 2] = np.unravel_index(nodes[:, 0], _SHAPE)
        tree.splits[0] = nodes[:, 1]
        return tree

    def partition(self, weak: Trees, features: np.ndarray) -> np.ndarray:
        columns, rows, planes = weak.cells[0].T
        leaves = np.zeros(len(features), np.uint8)
        for _ in range(DEPTH):
            _descend(features, np.ravel_multi_index((rows, columns, planes), _SHAPE), weak.splits[0], leaves)
        return leaves - NODES

    def assign(self, weak: Trees, values: np.ndarray) -> tuple[Trees, np.ndarray]:
        leaves = np.round(values / UNIT).clip(-127, 127).astype(np.int8)
        return replace(weak, leaves=leaves[None]), leaves * UNIT


def _blank(subwindow: np.ndarray) -> Trees:
    cells, splits = np.zeros((1, NODES, 3), np.uint8), np.full((1, NODES), NEVER, np.uint8)
    return Trees(subwindow[None], cells, splits, np.zeros((1, LEAVES), np.int8))


@kernel
def _gather(planes: np.ndarray, origins: np.ndarray, offsets: np.ndarray, features: np.ndarray) -> None:
    for i in range(len(origins)):
        window, row = planes[origins[i] :], features[i]
        for j in range(len(offsets)):
            row[j] = window[offsets[j]]


@kernel
def _descend(features: np.ndarray, tested: np.ndarray, splits: np.ndarray, nodes: np.ndarray) -> None:
    """One step down for every sample: the loads are independent, so their cache misses overlap."""
    for i in range(len(nodes)):
        node = nodes[i]
        nodes[i] = 2 * node + 1 + (features[i, np.uint64(tested[node])] > splits[node])


@kernel
def _grow(
    columns: np.ndarray, faces: np.ndarray, tried: np.ndarray, depth: int, nodes: np.ndarray, scratch: tuple
) -> float:
    """Fill `nodes` with a feature and a split each, one layer at a time, and give the tree's Z."""
    keys, counts, flat, lowest = scratch
    for i in range(len(keys)):
        keys[i] = faces[i] * BINS  # where the sample's histogram begins: by node of this layer, then by class
    z = np.inf
    for layer in range(depth):
        width = 1 << layer
        for node in range(width):
            lowest[node] = np.inf
        for feature in tried:
            for at in range(width * 2 * BINS):
                flat[at] = 0
            column = columns[feature]
            for i in range(len(keys)):
                flat[np.uint32(keys[i] + np.uint32(column[i] >> 2))] += 1
            for node in range(width):
                cost, last = _best_split(counts[node])
                if cost < lowest[node]:
                    lowest[node], nodes[width - 1 + node, 0], nodes[width - 1 + node, 1] = cost, feature, 4 * last + 3
        for i in range(len(keys)):
            node = keys[i] // (2 * BINS)
            right = columns[nodes[width - 1 + node, 0], i] > nodes[width - 1 + node, 1]
            keys[i] = (2 * node + right) * 2 * BINS + faces[i] * BINS
        z = 0.0
        for node in range(width):
            z += lowest[node]
    return z


@routine
def _best_split(counts: np.ndarray) -> tuple[np.float32, int]:
    """The least sum of sqrt(W+ W-) over both sides, and the last bin on the left. Each count gets 2 more."""
    others = faces = 0
    for at in range(BINS):
        others, faces = others + counts[0, at], faces + counts[1, at]
    best, last, others_left, faces_left = np.float32(np.inf), BINS - 1, 0, 0
    for at in range(BINS):
        others_left, faces_left = others_left + counts[0, at], faces_left + counts[1, at]
        cost = np.sqrt(np.float32((others_left + 2) * (faces_left + 2)))
        cost += np.sqrt(np.float32((others - others_left + 2) * (faces - faces_left + 2)))
        if cost < best:
            best, last = cost, at
    return best, last
