"""The state of the windows that are on their way through the levels."""

from typing import NamedTuple

import numpy as np

from surveil.cascade.plan import CASCADES, Plan
from surveil.jit import inline
from surveil.lanes import aligned, load, splat, store

CAPACITY = 4096  # windows of one view at a time
MEMO_BITS = 17


class Windows(NamedTuple):
    """View v has the counts[v] rows from v * CAPACITY on, by rising origin."""

    counts: np.ndarray  # (views,)
    running: np.ndarray  # (views,) how many of its cascades the row of windows now being opened is for
    origins: np.ndarray  # (rows,) where each lies in the planes
    alive: np.ndarray  # (rows,) mask of the view's cascades that have not rejected it
    sums: np.ndarray  # (rows, CASCADES) H of each cascade: for the McCascades, the evidence of equation 15
    beliefs: np.ndarray  # (rows, CASCADES) logarithm of each product of posteriors
    entered: np.ndarray  # (levels + 1,) tally of the windows that reached each level, and that passed the last
    # Scratch.
    chosen: np.ndarray
    chosen_origins: np.ndarray
    values: np.ndarray
    weak_values: np.ndarray
    distances: np.ndarray
    memo_keys: np.ndarray
    memo_shares: np.ndarray
    block_sums: np.ndarray
    block_alive: np.ndarray


def new_windows(plan: Plan) -> Windows:
    views, levels, _ = plan.thresholds.shape
    rows = views * CAPACITY
    return Windows(
        np.zeros(views, np.int64),
        plan.cascades.copy(),
        np.zeros(rows, np.uint32),
        np.zeros(rows, np.uint8),
        aligned(rows * CASCADES, np.float32).reshape(rows, CASCADES),
        aligned(rows * CASCADES, np.float32).reshape(rows, CASCADES),
        np.zeros(levels + 1, np.int64),
        np.zeros(CAPACITY, np.uint32),
        np.zeros(CAPACITY, np.uint32),
        np.zeros(CAPACITY, np.float32),
        np.zeros(plan.exemplars.shape[1], np.float32),
        np.zeros(plan.exemplars.shape[2], np.float32),
        np.zeros(1 << MEMO_BITS, np.uint64),
        np.zeros(1 << MEMO_BITS, np.float32),
        aligned(CASCADES * 64, np.int16).reshape(CASCADES, 64),
        np.zeros(CASCADES, np.int64),
    )


@inline
def open_window(windows: Windows, view: int, origin: int, alive: int) -> int:
    """Append a window with no evidence yet, and give its row."""
    row = view * CAPACITY + windows.counts[view]
    windows.counts[view] += 1
    windows.origins[row], windows.alive[row] = origin, alive
    store(windows.sums, row * CASCADES, splat(np.float32(0), CASCADES))
    store(windows.beliefs, row * CASCADES, splat(np.float32(0), CASCADES))
    return row


@inline
def open_row(view: int, origin: int, columns: int, windows: Windows) -> None:
    """The `sieve` of a family that has no faster way than `advance`: every window goes on."""
    for column in range(columns):
        open_window(windows, view, origin + column, (1 << windows.running[view]) - 1)


@inline
def move_window(windows: Windows, row: np.uint64, to: np.uint64, alive: int) -> None:
    windows.origins[to], windows.alive[to] = windows.origins[row], alive
    store(windows.sums, to * np.uint64(CASCADES), load(windows.sums, row * np.uint64(CASCADES), CASCADES))
    store(windows.beliefs, to * np.uint64(CASCADES), load(windows.beliefs, row * np.uint64(CASCADES), CASCADES))


@inline
def rows_of(windows: Windows, view: int) -> range:
    """Unsigned, which spares the check for negative indices."""
    return range(np.uint64(view * CAPACITY), np.uint64(view * CAPACITY + windows.counts[view]))
