"""Where the picture differs from how it looked when each scale last searched there.

A slow drift therefore adds up until it counts. A scale asks for a change as large as a part of its faces, so a moth
or a printed clock troubles only the smallest. The thresholds never adapt: noise, flicker or a shaking camera can only
cause more searching, and cannot hide anyone.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from surveil.jit import inline, kernel, routine
from surveil.lanes import Lanes, convert, load, store, view
from surveil.monitor.settings import Polygon

CELL = 8  # pixels a side
SMALLEST = 4 * CELL  # side of the smallest picture that can be compared
BLOCK = 0.5  # face widths a side; a block has changed when more than a quarter of its cells have
_SAMPLES = CELL * CELL // 2  # every second row is read
_LEAST, _MOST = 2 * _SAMPLES, 10 * _SAMPLES  # a cell changes by 2 grey levels and a sixteenth of its own, or by 10
_UNSEEN = -2 * _MOST


class Changes:
    """Of pictures of one `shape`, for scales whose faces have these `widths`. Nothing changes inside a mask.

    sides: of each scale's blocks, in pixels. marks: [scale, row, column] says whether that block has changed.
    """

    def __init__(self, shape: tuple[int, ...], widths: np.ndarray, masks: Sequence[Polygon]) -> None:
        grid = rows, columns = shape[0] // CELL, shape[1] // CELL
        self.sides = CELL * np.rint(BLOCK * widths / CELL).clip(1, None).astype(np.int64)
        self.marks = np.zeros((len(widths), *grid), np.bool_)
        self._seen = np.zeros((len(widths), *grid), np.int16)
        self._sums = np.zeros((rows + 1, columns), np.int16)  # the last row is scratch
        self._times = np.full(grid, -np.inf)
        self._watched = np.ones(grid, np.int16)
        if masks:
            hidden = np.zeros(shape, np.uint8)
            for mask in masks:
                cv2.fillPoly(hidden, [np.rint(np.array(mask) * shape[::-1]).astype(np.int32)], (1,))
            cells = hidden[: rows * CELL, : columns * CELL].reshape(rows, CELL, columns, CELL)
            self._watched[:] = ~cells.all(axis=(1, 3))

    def compare(self, grey: np.ndarray, time: float, scales: np.ndarray) -> float:
        """Mark the changes of the `scales` that are True, which must then search them; unset those that have none.

        Gives the largest share of the picture that any of them marked.
        """
        if grey.strides[1] != 1:
            grey = np.ascontiguousarray(grey)
        first = grey[0]  # the kernel steps on from this row, and so compiles once for padded and read-only pictures
        first.flags.writeable = False
        _sum_cells(first, grey.strides[0], self._watched, self._sums)
        return _mark(self._sums, self._seen, self.sides, scales, self.marks, self._times, float(time))

    def forget(self) -> None:
        """Count everything as changed."""
        self._seen[:] = _UNSEEN * self._watched

    def time_at(self, x: float, y: float) -> float:
        """When a change was last marked at a point."""
        rows, columns = self._times.shape
        return self._times.item(min(max(int(y / CELL), 0), rows - 1), min(max(int(x / CELL), 0), columns - 1))


@inline
def _pairs(pixels: np.ndarray, at: int) -> Lanes:
    pairs = view(load(pixels, at, SMALLEST), np.uint16)
    return (pairs & 255) + (pairs >> 8)


@kernel
def _sum_cells(pixels: np.ndarray, pitch: int, watched: np.ndarray, sums: np.ndarray) -> None:
    rows, columns = watched.shape
    for row in range(rows):
        for group in range(0, columns, 4):
            column = min(group, columns - 4)
            at, cell = row * CELL * pitch + column * CELL, row * columns + column
            upper = _pairs(pixels, at) + _pairs(pixels, at + 2 * pitch)
            cells = view(upper + _pairs(pixels, at + 4 * pitch) + _pairs(pixels, at + 6 * pitch), np.uint64)
            cells = cells + (cells >> 32)
            store(sums, cell, convert(cells + (cells >> 16), np.int16) * load(watched, cell, 4))


@kernel
def _mark(
    sums: np.ndarray,
    seen: np.ndarray,
    sides: np.ndarray,
    scales: np.ndarray,
    marks: np.ndarray,
    times: np.ndarray,
    time: float,
) -> float:
    rows, columns = times.shape
    counts, most = sums[rows], 0
    for scale in range(len(scales)):
        side, marked = sides[scale] // CELL, 0
        for top in range(0, rows if scales[scale] else 0, side):
            bottom, line = min(top + side, rows), marks[scale, top // side]
            for column in range(columns):
                line[column] = False
            if not _count_changes(sums[top:bottom], seen[scale, top:bottom], counts):
                continue
            for block in range((columns + side - 1) // side):
                left, right, changed = np.uint64(block * side), np.uint64(min((block + 1) * side, columns)), 0
                for column in range(left, right):
                    changed += counts[column]
                cells = (bottom - top) * np.int64(right - left)
                if 4 * changed > cells:
                    line[block], marked = True, marked + cells
                    for row in range(top, bottom):
                        for column in range(left, right):
                            seen[scale, row, column], times[row, column] = sums[row, column], time
        scales[scale], most = marked > 0, max(most, marked)
    return most / times.size


@routine
def _count_changes(now: np.ndarray, before: np.ndarray, counts: np.ndarray) -> bool:
    """Of each column of cells. Gives whether there are any."""
    found = np.int16(0)
    for column in range(len(counts)):
        counts[column] = 0
    for row in range(len(now)):
        new, old = now[row], before[row]
        for column in range(len(counts)):
            limit = min(np.int16(_LEAST + (new[column] >> 4)), np.int16(_MOST))
            differs = np.int16(abs(np.int16(new[column] - old[column])) > limit)
            counts[column] += differs
            found = np.int16(found | differs)
    return found != 0
