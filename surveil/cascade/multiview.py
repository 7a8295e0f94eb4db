"""The pose selector (Bouges et al., section 5.2)."""

import numpy as np

from surveil.cascade.evidence import strongest
from surveil.cascade.windows import CAPACITY, Windows, move_window, rows_of
from surveil.jit import routine


@routine
def select_pose(windows: Windows) -> None:
    """Equation 21: a window that several views accept stays only in the one that gives it the highest sum."""
    views = len(windows.counts)
    for view in range(1, views):
        for other in range(view):
            _contest(windows, other, view)
    for view in range(views):
        kept = np.uint64(view * CAPACITY)
        for row in rows_of(windows, view):
            alive = windows.alive[row]
            move_window(windows, row, kept, alive)
            kept += np.uint64(alive != 0)
        windows.counts[view] = np.int64(kept) - view * CAPACITY


@routine
def _contest(windows: Windows, first: int, second: int) -> None:
    """Walk two views' windows, both in order of origin, and mark the loser of each pair."""
    a, b = first * CAPACITY, second * CAPACITY
    a_end, b_end = a + windows.counts[first], b + windows.counts[second]
    while a < a_end and b < b_end:
        left, right = windows.origins[a], windows.origins[b]
        if left == right and windows.alive[a] and windows.alive[b]:
            first_wins = windows.sums[a, strongest(windows, a)] >= windows.sums[b, strongest(windows, b)]
            windows.alive[b if first_wins else a] = 0
        a += left <= right
        b += right <= left
