"""The tutorial's coarse-to-fine search: look at one window of each cell of a grid, then closer where it promises.

The middle window of a cell goes through the first levels with lowered thresholds. If any cascade lets it pass, all
the cell's windows go through the whole model, so a hit is always one that the exhaustive scan has too.
"""

from typing import NamedTuple

import numpy as np

from surveil.cascade.levels import advance
from surveil.cascade.model import Search
from surveil.cascade.plan import Plan
from surveil.cascade.windows import CAPACITY, Windows, open_window, rows_of
from surveil.jit import inline, routine


class Probe(NamedTuple):
    plan: Plan  # with the lowered thresholds
    spacing: int
    levels: int


def make_probe(plan: Plan, search: Search) -> Probe:
    lowered = plan._replace(thresholds=plan.thresholds - np.float32(search.slack))
    return Probe(lowered, search.spacing, min(search.levels, plan.thresholds.shape[1]))


@routine
def mark_promising(probe: Probe, tile: np.ndarray, planes: np.ndarray, windows: Windows, marks: np.ndarray) -> None:
    """Set marks[row, column] for a tile's windows. The grid is the scale's; a cell is probed within the tile."""
    plan, spacing, geometry = probe.plan, probe.spacing, probe.plan.geometry
    columns, rows = int(tile[3]), int(tile[4])
    left, top = int(tile[1]) // geometry.step % spacing, int(tile[2]) // geometry.step % spacing
    for row in range(rows):
        for column in range(columns):
            marks[row, column] = False
    for view in range(len(windows.counts)):
        for y in range(-top, rows, spacing):
            for x in range(-left, columns, spacing):
                origin = _middle(y, spacing, rows) * geometry.row_stride + _middle(x, spacing, columns)
                open_window(windows, view, origin, (1 << plan.cascades[view]) - 1)
            if windows.counts[view] + columns > CAPACITY or y + spacing >= rows:
                advance(plan, view, planes, windows, np.int64(0), probe.levels)
                for survivor in rows_of(windows, view):
                    down, across = divmod(np.int64(windows.origins[survivor]), geometry.row_stride)
                    for row in _cell(down, top, spacing, rows):
                        for column in _cell(across, left, spacing, columns):
                            marks[row, column] = True
                windows.counts[view] = 0


@inline
def _middle(start: int, spacing: int, count: int) -> int:
    return min(max(start + spacing // 2, 0), count - 1)


@inline
def _cell(member: int, phase: int, spacing: int, count: int) -> range:
    start = member - (member + phase) % spacing
    return range(max(start, 0), min(start + spacing, count))


@inline
def open_marked(view: int, origin: int, marks: np.ndarray, windows: Windows) -> None:
    """In the place of a family's `sieve`, for one row of marks."""
    for column in range(len(marks)):
        if marks[column]:
            open_window(windows, view, origin + column, (1 << windows.running[view]) - 1)
