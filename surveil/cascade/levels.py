"""The level loop, which detection, mining, calibration, evidence and the pose selector all run."""

import numpy as np

from surveil.cascade.evidence import dispatch
from surveil.cascade.family import respond
from surveil.cascade.plan import CASCADES, SELECTOR_LEVELS, Plan
from surveil.cascade.posterior import BOOST, SUM, log_boost, log_posterior
from surveil.cascade.windows import CAPACITY, Windows, move_window, rows_of
from surveil.jit import routine
from surveil.lanes import bits, load, splat, store, where

_LANES = np.uint64(CASCADES)
_BITS = (1 << np.arange(CASCADES)).astype(np.int32)


@routine
def advance(plan: Plan, view: int, planes: np.ndarray, windows: Windows, start: int, stop: int) -> None:
    """Take a view's windows through levels `start` to `stop`, and keep the survivors in order."""
    for level in range(start, stop):
        if not windows.counts[view]:
            return
        windows.entered[level] += windows.counts[view]
        if level >= SELECTOR_LEVELS:
            dispatch(windows, view)
        if not plan.nested:
            for row in rows_of(windows, view):
                store(windows.sums, row * _LANES, splat(np.float32(0), CASCADES))
        for run in range(plan.level_runs[view, level], plan.level_runs[view, level + 1]):
            _add_run(plan, view, run, planes, windows)
        if plan.products:
            _update_beliefs(plan, view, level, planes, windows)
        _reject(plan, view, level, windows)


@routine
def _add_run(plan: Plan, view: int, run: int, planes: np.ndarray, windows: Windows) -> None:
    """Evaluate a run once on the windows that need it, and add it to every cascade that uses it (equation 16)."""
    users = plan.runs[run, 2]
    count = np.uint64(0)
    for row in rows_of(windows, view):
        windows.chosen[count], windows.chosen_origins[count] = row, windows.origins[row]
        count += np.uint64(windows.alive[row] & users != 0)
    respond(plan.weak, plan.runs[run, 0], plan.runs[run, 1], planes, windows.chosen_origins[:count], windows.values)
    share = where(load(_BITS, 0, CASCADES) & users > 0, splat(np.float32(1), CASCADES), 0)
    for i in range(count):
        at = windows.chosen[i] * _LANES
        store(windows.sums, at, load(windows.sums, at, CASCADES) + share * windows.values[i])


@routine
def _update_beliefs(plan: Plan, view: int, level: int, planes: np.ndarray, windows: Windows) -> None:
    """Equation 5, in logarithms."""
    for cascade in range(plan.cascades[view]):
        kind = plan.posteriors[view, cascade, 0]
        if kind == SUM:
            for row in rows_of(windows, view):
                windows.beliefs[row, cascade] = windows.sums[row, cascade]
        elif kind == BOOST:  # in a loop of its own, since a call with all these arrays costs more than the posterior
            for row in rows_of(windows, view):
                if windows.alive[row] >> cascade & 1:
                    windows.beliefs[row, cascade] += log_boost(windows.sums[row, cascade])
        else:
            for row in range(view * CAPACITY, view * CAPACITY + windows.counts[view]):
                if windows.alive[row] >> cascade & 1:
                    windows.beliefs[row, cascade] += log_posterior(plan, view, cascade, level, planes, windows, row)


@routine
def _reject(plan: Plan, view: int, level: int, windows: Windows) -> None:
    thresholds = load(plan.thresholds[view, level], 0, CASCADES)
    judged = windows.beliefs if plan.products else windows.sums
    kept = np.uint64(view * CAPACITY)
    for row in rows_of(windows, view):
        alive = windows.alive[row] & bits(load(judged, row * _LANES, CASCADES) >= thresholds)
        move_window(windows, row, kept, alive)
        kept += np.uint64(alive != 0)
    windows.counts[view] = np.int64(kept) - view * CAPACITY
