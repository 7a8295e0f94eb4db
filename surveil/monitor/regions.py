"""From changed cells and followed faces to the fewest, cheapest rectangles that hold them, scale by scale.

The rectangles of one scale never overlap: a window scanned twice would vote twice, and raise its face's score.
"""

import numpy as np

from surveil.jit import inline, kernel, routine
from surveil.monitor.changes import CELL

MARGIN = 2.0  # face widths by which a scan reads more, across and down, than its rectangle of centres
AROUND = 0.5  # face widths from a changed cell within which a face's centre may lie
MOST = 256  # rectangles a scale; more are joined


def cover(times: np.ndarray, widths: np.ndarray, since: np.ndarray, spots: np.ndarray) -> np.ndarray:
    """Regions for `Detector.scan`, each of one of the `widths`.

    times: of each cell's last change. since: for each width, the time after which a change is searched.
    spots: (n, 6) left, top, right, bottom, narrowest and widest of further faces to look for.
    """
    regions = np.empty((len(widths) * MOST, 6))
    return regions[: _cover(times, widths, since, spots, regions)].copy()


@kernel
def _cover(times: np.ndarray, widths: np.ndarray, since: np.ndarray, spots: np.ndarray, regions: np.ndarray) -> int:
    rows, columns = times.shape
    total = 0
    for level in range(len(widths)):
        width, found = widths[level], regions[total:]
        count, reach = np.int64(0), AROUND * width
        for row in range(rows if since[level] < np.inf else 0):
            top, bottom = row * CELL - reach, (row + 1 + (row == rows - 1)) * CELL + reach
            first = last = -1  # of a run of changed cells; gaps that cost less to scan than to skip are bridged
            for column in range(columns + 1):
                if column < columns and times[row, column] <= since[level]:
                    continue
                if first >= 0 and (column == columns or (column - last) * CELL > MARGIN * width):
                    right = (last + 1 + (last == columns - 1)) * CELL + reach
                    count = _add(found, count, (first * CELL - reach, top, right, bottom), MARGIN * width)
                    first = -1
                first, last = column if first < 0 else first, column
        for spot in spots:
            if spot[4] <= width <= spot[5]:
                count = _add(found, count, (spot[0], spot[1], spot[2], spot[3]), MARGIN * width)
        for region in found[:count]:
            region[2], region[3], region[4], region[5] = region[2] - region[0], region[3] - region[1], width, width
        total += count
    return total


@inline
def _cost(corners: tuple, margin: float) -> float:
    return (corners[2] - corners[0] + margin) * (corners[3] - corners[1] + margin)


@routine
def _add(found: np.ndarray, count: int, new: tuple, margin: float) -> int:
    """Join a rectangle, given by its corners, with those it overlaps or is cheaper with. Gives the new count."""
    row = count - 1
    while row >= 0:
        old = found[row, 0], found[row, 1], found[row, 2], found[row, 3]
        both = min(old[0], new[0]), min(old[1], new[1]), max(old[2], new[2]), max(old[3], new[3])
        overlap = old[0] < new[2] and new[0] < old[2] and old[1] < new[3] and new[1] < old[3]
        if overlap or count == MOST or _cost(both, margin) <= _cost(old, margin) + _cost(new, margin):
            new, count = both, count - 1
            for side in range(4):
                found[row, side] = found[count, side]
            row = count
        row -= 1
    for side in range(4):
        found[count, side] = new[side]
    return count + 1
