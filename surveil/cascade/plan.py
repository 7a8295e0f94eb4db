"""A model's cascades, laid out for the kernels."""

from typing import Any, NamedTuple

import numpy as np

from surveil.cascade.family import Geometry
from surveil.cascade.model import MAX_OCCLUSIONS, POSTERIORS, Cascade, Model

CASCADES = MAX_OCCLUSIONS + 1  # of one view, each a lane of a vector and a bit of a mask
SELECTOR_LEVELS = 3  # every view runs these, and every cascade's evidence is kept through them


class Plan(NamedTuple):
    """A view is one pose's cascades. A run is those weak classifiers of a level that the same cascades use."""

    weak: Any  # the family's tables, view after view
    geometry: Geometry
    nested: bool
    derived_step: int
    sieved: int  # leading levels that the family's sieve runs
    products: bool  # whether any cascade multiplies posteriors
    cascades: np.ndarray  # (views,) how many each has
    runs: np.ndarray  # (runs, 3) first weak classifier, last plus one, mask of the cascades that use them
    level_runs: np.ndarray  # (views, levels + 1) first run of each level
    thresholds: np.ndarray  # (views, levels, CASCADES)
    calibrations: np.ndarray  # (views, CASCADES, 2)
    posteriors: np.ndarray  # (views, CASCADES, 3) index in POSTERIORS, k, number of exemplars
    exemplars: np.ndarray  # (CASCADES, weak classifiers, most exemplars)
    exemplar_faces: np.ndarray  # (views, CASCADES, most exemplars)


def make_plan(model: Model) -> Plan:
    views, main = model.views(), model.main
    orders, runs, level_runs = _group_runs(views)
    weak = main.weak.join([view[0].weak[order] for view, order in zip(views, orders, strict=True)])
    most = max(len(cascade.exemplars.faces) if cascade.exemplars else 0 for cascade in model.cascades)
    plan = Plan(
        weak.tables(),
        weak.geometry,
        main.nested,
        model.derived_step,
        _sieved_levels(model),
        any(cascade.posterior != "sum" for cascade in model.cascades),
        np.array([len(view) for view in views]),
        runs,
        level_runs,
        np.full((len(views), main.depth, CASCADES), np.inf, np.float32),
        np.ones((len(views), CASCADES, 2), np.float32),
        np.zeros((len(views), CASCADES, 3), np.int64),
        np.zeros((CASCADES, len(weak), most), np.float32),
        np.zeros((len(views), CASCADES, most), np.bool_),
    )
    start = 0
    for v, (view, order) in enumerate(zip(views, orders, strict=True)):
        for c, cascade in enumerate(view):
            plan.thresholds[v, :, c] = cascade.thresholds
            plan.calibrations[v, c] = cascade.calibration
            plan.posteriors[v, c, 0] = POSTERIORS.index(cascade.posterior)
            if cascade.exemplars:
                values, faces, k = cascade.exemplars
                plan.posteriors[v, c, 1:] = k, len(faces)
                plan.exemplars[c, start : start + len(order), : len(faces)] = values[order]
                plan.exemplar_faces[v, c, : len(faces)] = faces
        start += len(order)
    return plan


def _group_runs(views: list[list[Cascade]]) -> tuple[list[np.ndarray], np.ndarray, np.ndarray]:
    orders: list[np.ndarray] = []
    runs: list[tuple[int, int, int]] = []
    level_runs = []
    for view in views:
        users = np.stack([cascade.available for cascade in view], axis=1) @ (1 << np.arange(len(view)))
        levels = view[0].levels
        order = np.lexsort((users, levels))
        order = order[users[order] > 0]
        keys, starts, sizes = np.unique(levels[order] * 256 + users[order], return_index=True, return_counts=True)
        level_runs.append(len(runs) + np.searchsorted(keys // 256, np.arange(view[0].depth + 1)))
        starts += sum(map(len, orders))
        runs += zip(starts, starts + sizes, keys % 256, strict=True)
        orders.append(order)
    return orders, np.array(runs, np.int64).reshape(-1, 3), np.array(level_runs)


def _sieved_levels(model: Model) -> int:
    if model.search or not model.main.nested or any(cascade.posterior != "sum" for cascade in model.cascades):
        return 0
    depths = range(1, min(SELECTOR_LEVELS, model.main.depth) + 1)
    return sum(all(view[0].first(depth).weak.sievable() for view in model.views()) for depth in depths)
