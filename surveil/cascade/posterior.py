"""A level's posterior probability when weak classifiers are missing (Bouges et al., section 3.3)."""

import numpy as np

from surveil.cascade.family import respond
from surveil.cascade.model import POSTERIORS
from surveil.cascade.plan import Plan
from surveil.cascade.windows import Windows
from surveil.jit import routine

SUM, BOOST, KNN, COMB = map(POSTERIORS.index, ("sum", "boost", "knn", "comb"))
FLOOR = 0.01  # of P_knn: one level with no face among the neighbours must not zero the whole product


@routine
def log_posterior(
    plan: Plan, view: int, cascade: int, level: int, planes: np.ndarray, windows: Windows, row: int
) -> float:
    """The logarithm of P_boost, P_knn or P_comb (equations 7 to 9) for one window, whose sums are up to date."""
    kind = plan.posteriors[view, cascade, 0]
    log_boost = -np.logaddexp(0.0, -2.0 * windows.sums[row, cascade])
    if kind == BOOST:
        return log_boost
    _measure_distances(plan, view, cascade, level, planes, windows, row)
    _, k, count = plan.posteriors[view, cascade]
    knn = max(_share_of_faces(windows.distances[:count], plan.exemplar_faces[view, cascade], k), FLOOR)
    return np.log(knn if kind == KNN else (np.exp(log_boost) + knn) / 2)


@routine
def _measure_distances(
    plan: Plan, view: int, cascade: int, level: int, planes: np.ndarray, windows: Windows, row: int
) -> None:
    """Squared distances to the exemplars, in the space of the level's available weak classifiers."""
    distances = windows.distances
    for i in range(len(distances)):
        distances[i] = 0
    for run in range(plan.level_runs[view, level], plan.level_runs[view, level + 1]):
        if plan.runs[run, 2] >> cascade & 1:
            for weak in range(plan.runs[run, 0], plan.runs[run, 1]):
                respond(plan.weak, weak, weak + 1, planes, windows.origins[row : row + 1], windows.values)
                value, known = windows.values[0], plan.exemplars[cascade, weak]
                for i in range(len(distances)):
                    distances[i] += (known[i] - value) * (known[i] - value)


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
