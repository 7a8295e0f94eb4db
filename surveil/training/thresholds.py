"""Algorithm 2 of Bouges et al.: the threshold of one level."""

import numpy as np

from surveil.training.recipe import Cost


def optimal_threshold(faces: np.ndarray, others: np.ndarray, d_min: float, f_max: float, cost: Cost) -> float:
    """The midpoint of two neighbouring values that costs least (equations 10 to 12). Values at or above it pass.

    Where many cost the same, FP_cost takes the lowest, which keeps the most faces, and the others the highest.
    """
    values = np.unique(np.concatenate([faces, others]).astype(np.float32))
    middles = np.maximum((values[:-1] + values[1:]) / 2, np.nextafter(values[:-1], np.float32(np.inf)))
    candidates = np.concatenate([values[:1], middles])
    detected, false = (1 - np.searchsorted(np.sort(side), candidates) / max(len(side), 1) for side in (faces, others))
    missed, excess = np.maximum(0, d_min - detected - 1e-9), np.maximum(0, false - f_max - 1e-9)
    costs = {"TP_cost": missed, "FP_cost": excess, "FP_TP_cost": missed + excess}[cost]
    cheapest = np.flatnonzero(costs == costs.min())
    return float(candidates[cheapest[0 if cost == "FP_cost" else -1]])
