"""A level's posterior probability when weak classifiers are missing (Bouges et al., section 3.3)."""

import numpy as np

from surveil.cascade.family import respond
from surveil.cascade.model import POSTERIORS
from surveil.cascade.plan import CASCADES, Plan
from surveil.cascade.windows import MEMO_BITS, Windows
from surveil.jit import inline, routine

SUM, BOOST, KNN, COMB = map(POSTERIORS.index, ("sum", "boost", "knn", "comb"))
_MIX = np.uint64(0x9E3779B97F4A7C15)
FLOOR = 0.01  # of P_knn: one level with no face among the neighbours must not zero the whole product


@inline
def log_boost(total: np.float32) -> np.float32:
    """The logarithm of P_boost (equation 7)."""
    return min(total + total, np.float32(0)) - np.log(np.float32(1) + np.exp(-abs(total + total)))


@routine
def log_posterior(
    plan: Plan, view: int, cascade: int, level: int, planes: np.ndarray, windows: Windows, row: int
) -> float:
    """The logarithm of P_knn or P_comb (equations 8 and 9) for one window, whose sums are up to date."""
    kind = plan.posteriors[view, cascade, 0]
    knn = max(_knn(plan, view, cascade, level, planes, windows, row), FLOOR)
    return np.log(knn if kind == KNN else (np.exp(log_boost(windows.sums[row, cascade])) + knn) / 2)


@routine
def _knn(plan: Plan, view: int, cascade: int, level: int, planes: np.ndarray, windows: Windows, row: int) -> float:
    """Most windows give one of a few vectors of values, so answers are remembered by a 64-bit hash of the vector."""
    runs = plan.runs[plan.level_runs[view, level] : plan.level_runs[view, level + 1]]
    values, origin = windows.weak_values, windows.origins[row : row + 1]
    key = np.uint64(1 + cascade + CASCADES * (view + len(plan.cascades) * level)) * _MIX
    for start, stop, users in runs:
        for weak in range(start, stop if users >> cascade & 1 else start):
            respond(plan.weak, weak, weak + 1, planes, origin, values[weak:])
            key = (key ^ key >> np.uint64(29) ^ np.uint64(values.view(np.uint32)[weak])) * _MIX
    slot = key >> np.uint64(64 - MEMO_BITS)
    if windows.memo_keys[slot] != key:
        _, k, count = plan.posteriors[view, cascade]
        distances = windows.distances[:count]
        for i in range(count):
            distances[i] = 0
        for start, stop, users in runs:
            for weak in range(start, stop if users >> cascade & 1 else start):
                value, known = values[weak], plan.exemplars[cascade, weak]
                for i in range(count):
                    distances[i] += (known[i] - value) * (known[i] - value)
        windows.memo_keys[slot] = key
        windows.memo_shares[slot] = _share_of_faces(distances, plan.exemplar_faces[view, cascade], k)
    return windows.memo_shares[slot]


@routine
def _share_of_faces(distances: np.ndarray, faces: np.ndarray, k: int) -> float:
    """Equation 8. Exemplars as near as the k-th all vote: weak classifiers take few values, so ties are common."""
    words = distances.view(np.int32)  # non-negative floats order as their bits do, and integer minima vectorise
    reach, voters, votes = np.int32(-1), 0, 0
    while voters < k:
        nearest = np.int32(2**31 - 1)
        for i in range(len(words)):
            nearest = min(nearest, words[i] if words[i] > reach else np.int32(2**31 - 1))
        reach, voters, votes = nearest, 0, 0
        for i in range(len(words)):
            voters += words[i] <= reach
            votes += (words[i] <= reach) & faces[i]
    return votes / voters
