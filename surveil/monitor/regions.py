"""From changed blocks and followed faces to the fewest, cheapest rectangles that hold them, scale by scale.

The rectangles of one scale never overlap: a window scanned twice would vote twice, and raise its face's score.
"""

from typing import Any

import numpy as np

from surveil.jit import inline, kernel, routine
from surveil.monitor.changes import CELL, Changes

MARGIN = 2.0  # face widths by which a scan reads more, across and down, than its rectangle of centres
AROUND = 0.35  # face widths from a changed block within which a face's centre may lie
BAND = 8  # blocks high
MOST = 256  # rectangles a scale; more are joined


class Cover:
    """Makes regions for `Detector.scan`, each for one of the `widths` of face."""

    def __init__(self, widths: np.ndarray, changes: Changes) -> None:
        self._widths, self._changes = widths, changes
        self._room = np.empty((len(widths) * MOST, 6))

    def __call__(self, scales: np.ndarray, spots: np.ndarray) -> np.ndarray:
        """scales: which of them search their marked changes.
        spots: (n, 6) left, top, right, bottom, narrowest and widest of further faces to look for.
        """
        count = _cover(self._changes.marks, self._changes.sides, self._widths, scales, spots, self._room)
        return self._room[:count].copy()


@kernel
def _cover(
    marks: np.ndarray, sides: np.ndarray, widths: np.ndarray, scales: np.ndarray, spots: np.ndarray, out: np.ndarray
) -> int:
    total = 0
    for scale in range(len(widths)):
        width, found = widths[scale], out[total:]
        count = _cover_marks(marks[scale], sides[scale], width, found) if scales[scale] else 0
        for spot in spots:
            if spot[4] <= width <= spot[5]:
                count = _add(found, count, _corners(spot), width)
        for region in found[:count]:
            region[2], region[3], region[4], region[5] = region[2] - region[0], region[3] - region[1], width, width
        total += count
    return total


@routine
def _cover_marks(marks: np.ndarray, side: int, width: float, found: np.ndarray) -> int:
    """Band by band, so that a person at each end of the picture does not draw in all that lies between."""
    rows, columns = -(-marks.shape[0] * CELL // side), -(-marks.shape[1] * CELL // side)
    count: Any = np.int64(0)  # a plain 0 would compile `_add` twice
    reach = max(AROUND * width, CELL)  # the picture's last pixels may fill no cell
    gap, beyond = int((2 * reach + MARGIN * width) / side), int(np.ceil(reach / side))
    for start in range(0, rows + 1, BAND):
        left, right, top, bottom = -1, -1, rows, -1
        for column in range(columns + gap + 2):
            if left >= 0 and column - right > gap + 1:
                upper = max(top * side - reach, start * side)
                lower = min((bottom + 1) * side + reach, (start + BAND) * side)
                count = _add(found, count, (left * side - reach, upper, (right + 1) * side + reach, lower), width)
                left, top, bottom = -1, rows, -1
            for row in range(max(start - beyond, 0), min(start + BAND + beyond, rows) if column < columns else 0):
                if marks[row, column]:
                    left, right, top, bottom = column if left < 0 else left, column, min(top, row), max(bottom, row)
    return count


@inline
def _corners(row: np.ndarray) -> tuple:
    return row[0], row[1], row[2], row[3]


@inline
def _cost(corners: tuple, width: float) -> float:
    return (corners[2] - corners[0] + MARGIN * width) * (corners[3] - corners[1] + MARGIN * width)


@inline
def _overlap(a: tuple, b: tuple) -> bool:
    return a[0] < b[2] and b[0] < a[2] and a[1] < b[3] and b[1] < a[3]


@routine
def _add(found: np.ndarray, count: int, new: tuple, width: float) -> int:
    """Join a rectangle, given by its corners, with those it overlaps or is cheaper with. Gives the new count."""
    row = count - 1
    while row >= 0:
        old = _corners(found[row])
        both = min(old[0], new[0]), min(old[1], new[1]), max(old[2], new[2]), max(old[3], new[3])
        cheaper = _cost(both, width) <= _cost(old, width) + _cost(new, width)
        for other in range(count if cheaper else 0):  # a third would have to be joined too
            cheaper &= other == row or not _overlap(both, _corners(found[other]))
        if cheaper or count == MOST or _overlap(old, new):
            new, count = both, count - 1
            for side in range(4):
                found[row, side] = found[count, side]
            row = count
        row -= 1
    for side in range(4):
        found[count, side] = new[side]
    return count + 1
