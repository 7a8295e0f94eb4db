"""Slow, obvious versions of the kernels, and random cascades to compare them on."""

from dataclasses import replace

import cv2
import numpy as np

from surveil.cascade.model import Cascade
from surveil.cascade.trees import NEVER, Trees


def texture(shape, seed=0):
    rng = np.random.default_rng(seed)
    coarse = cv2.resize(rng.uniform(0, 255, (shape[0] // 5 + 2, shape[1] // 5 + 2)), shape[::-1])
    return (coarse + rng.normal(0, 12, shape)).clip(0, 255).astype(np.uint8)


def random_cascade(sizes=(4, 5, 6, 7, 8), seed=0, nested=True):
    """The first three levels have trees of depth 2. Each level passes about half of the windows of a texture."""
    rng = np.random.default_rng(seed)
    count, levels = sum(sizes), np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)
    corners = rng.integers(0, 13, (count, 2))
    cells = np.dstack([corners[:, None] + rng.integers(0, 4, (count, 15, 2)), rng.integers(0, 16, (count, 15))])
    splits = np.where(cells[..., 2] % 8 < 4, 20, np.where(cells[..., 2] % 8 == 4, 80, 128)) + rng.integers(-9, 9, 15)
    splits[levels < 3, 3:] = NEVER
    subwindows = np.hstack([2 * corners, np.full((count, 2), 8)]).astype(np.int16)
    weak = Trees(
        subwindows, cells.astype(np.uint8), splits.astype(np.uint8), rng.integers(-60, 60, (count, 16), np.int8)
    )
    thresholds = np.zeros(len(sizes), np.float32)
    return Cascade(weak, levels, thresholds, np.ones(count, bool), (0.2, 0.1, 0.6, 0.8), nested)


def with_median_thresholds(cascade, patches, quantile=0.3):
    """So that every level rejects some of these patches and passes some."""
    values = [tree_values(cascade.weak, planes(patch)) for patch in patches]
    judged = np.array([statistics(cascade, one)[0] for one in values])
    return replace(cascade, thresholds=(np.quantile(judged, quantile, axis=0) + 1e-3).astype(np.float32))


def planes(patch):
    """(16 rows, 16 columns, 16 planes) of a 48 by 48 patch."""
    p = patch.astype(np.int64)
    dx, dy = (p[2:-2, 3:-1] - p[2:-2, 1:-3]), (p[3:-1, 2:-2] - p[1:-3, 2:-2])
    diagonal = np.minimum(abs(dx), abs(dy))
    falling = np.where((dx < 0) == (dy < 0), diagonal, 0)
    parts = abs(dx) - diagonal, abs(dy) - diagonal, falling, diagonal - falling, dx, dy, p[2:-2, 2:-2]
    across, down, falling, rising, dx, dy, grey = (part.reshape(22, 2, 22, 2).sum((1, 3)) for part in parts)
    magnitude = across + down + (falling + rising) * 3 // 2

    def around(cells):
        return np.lib.stride_tricks.sliding_window_view(cells, (5, 5)).sum((2, 3))

    gain = (np.float32(2**23) / (around(magnitude) + 300).astype(np.float32)).astype(np.int64)
    fine = [part[2:-2, 2:-2] * 16 * gain >> 16 for part in (across, down, falling, rising, magnitude)]
    fine += [(part[2:-2, 2:-2] * 8 * gain >> 16) + 128 for part in (dx, dy)]
    fine.append(((25 * grey[2:-2, 2:-2] - around(grey)) * gain >> 17) + 128)
    fine = np.dstack(fine).clip(0, 255)
    smooth = ((fine[:-2] + fine[2:] + 1) // 2 + fine[1:-1] + 1) // 2
    smooth = ((smooth[:, :-2] + smooth[:, 2:] + 1) // 2 + smooth[:, 1:-1] + 1) // 2
    return np.dstack([fine[1:-1, 1:-1], smooth])


def tree_values(trees, window):
    nodes, each = np.zeros(len(trees), int), np.arange(len(trees))
    for _ in range(4):
        column, row, plane = trees.cells[each, nodes].T
        nodes = 2 * nodes + 1 + (window[row, column, plane] > trees.splits[each, nodes])
    return trees.leaves[each, nodes - 15] / 64


def statistics(cascade, values):
    """What each level compares with its threshold, and its sum, from one window's weak classifier values."""
    judged, sums, total, product = [], [], 0, 1
    for level in range(cascade.depth):
        used = (cascade.levels == level) & cascade.available
        total = total * cascade.nested + values[used].sum()
        boost = knn = np.exp(total) / (np.exp(total) + np.exp(-total))
        if cascade.exemplars:
            known, faces, k = cascade.exemplars
            distances = ((known[used].T - values[used]) ** 2).sum(axis=1)
            knn = max(faces[distances <= np.sort(distances)[k - 1]].mean(), 0.01)
        product *= {"sum": 1, "boost": boost, "knn": knn, "comb": (boost + knn) / 2}[cascade.posterior]
        judged.append(total if cascade.posterior == "sum" else np.log(product))
        sums.append(total)
    return np.array(judged), np.array(sums)


def classify(views, patch):
    """Algorithm 3 behind the pose selector: the view that keeps a window and {cascade: sum} in it, or None."""
    window, shortlisted = planes(patch), []
    for number, view in enumerate(views):
        judged, sums = zip(*(statistics(one, tree_values(one.weak, window)) for one in view), strict=True)
        passes = [np.logical_and.accumulate(own >= one.thresholds) for own, one in zip(judged, view, strict=True)]
        if alive := [c for c in range(len(view)) if passes[c][2]]:
            shortlisted.append((max(sums[c][2] for c in alive), -number, alive, passes, sums))
    if not shortlisted:
        return None
    _, number, alive, passes, sums = max(shortlisted, key=lambda entry: entry[:2])
    for level in range(3, views[0][0].depth):
        if alive and 0 not in alive:
            alive = [max(alive, key=lambda c, before=level - 1: sums[c][before])]
        alive = [c for c in alive if passes[c][level]]
    return (-number, {c: sums[c][-1] for c in alive}) if alive else None
