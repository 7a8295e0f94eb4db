"""Cascading with evidence (Bouges et al., section 4.2 and Algorithm 3)."""

import numpy as np

from surveil.cascade.windows import Windows, rows_of
from surveil.jit import inline, routine
from surveil.lanes import lowest_bit


@inline
def strongest(windows: Windows, row: int) -> int:
    """Of the cascades that still accept a window, the one with the largest sum."""
    alive = np.int64(windows.alive[row])
    best = lowest_bit(alive)
    while alive:
        if windows.sums[row, lowest_bit(alive)] > windows.sums[row, best]:
            best = lowest_bit(alive)
        alive &= alive - 1
    return best


@routine
def dispatch(windows: Windows, view: int) -> None:
    """Hand each window that the view's first cascade has rejected to the one McCascade that its evidence points to."""
    for row in rows_of(windows, view):
        alive = windows.alive[row]
        if alive & (alive - 1) and not alive & 1:
            windows.alive[row] = 1 << strongest(windows, row)
