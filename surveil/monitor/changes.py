"""Where the picture differs from how it looked when each scale last searched there.

A slow drift therefore adds up until it counts. A scale asks for a change as large as a part of its faces, so a moth
or a printed clock troubles only the smallest. The thresholds never adapt: noise, flicker or a shaking camera can only
cause more searching, and cannot hide anyone.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from surveil.detection.grey import first_row
from surveil.frames import Frame
from surveil.jit import inline, kernel
from surveil.lanes import Lanes, bits, convert, load, lowest_bit, splat, store, view, where
from surveil.monitor.settings import Polygon

CELL = 8  # pixels a side
SMALLEST = 4 * CELL  # side of the smallest picture that can be compared
BLOCK = 0.5  # face widths a side; a block has changed when more than a quarter of its cells have, and three
ROWS = 3  # of a large block's cells, at least this many rows are compared
_LEAST, _MOST = 2, 10  # a cell changes by more than 2 grey levels and a sixteenth of its own, or than 10
_LANES = 64


class Changes:
    """Of pictures of one `shape`, for scales whose faces have these `widths`. Nothing changes inside a mask.

    sides: of each scale's blocks, in pixels. marks: [scale, row, column] says whether that block has changed.
    """

    def __init__(self, shape: tuple[int, ...], widths: np.ndarray, masks: Sequence[Polygon]) -> None:
        grid = rows, columns = shape[0] // CELL, shape[1] // CELL
        self.sides = CELL * np.rint(BLOCK * widths / CELL).clip(1, None).astype(np.int64)
        self.marks = np.zeros((len(widths), *grid), np.bool_)
        pitch = _padded(columns)
        self._seen = np.zeros((len(widths), rows, pitch), np.uint8)
        self._forgotten = np.zeros(len(widths), np.bool_)
        self._cells = np.zeros((rows + 1, pitch), np.uint8)  # the last row is scratch
        self._times = np.full(grid, -np.inf)
        self._watched = np.zeros((rows, pitch), np.uint8)
        self._watched[:, :columns] = 255
        if masks:
            hidden = np.zeros(shape, np.uint8)
            for mask in masks:
                cv2.fillPoly(hidden, [np.rint(np.array(mask) * shape[::-1]).astype(np.int32)], (1,))
            cells = hidden[: rows * CELL, : columns * CELL].reshape(rows, CELL, columns, CELL)
            self._watched[:, :columns] *= ~cells.all(axis=(1, 3))

    def compare(self, frame: Frame, time: float, scales: np.ndarray, before: Frame | None = None) -> float:
        """Mark the changes of the `scales` that are True, which must then search them; unset those that have none.

        before: a frame from a moment ago. A cell changes only as far as both agree, which insects and rain do not.
        Gives the largest share of the picture that any of them marked.
        """
        pair, memory = (cell_means(before or frame), cell_means(frame)), (self._seen, self._forgotten, self._times)
        return _mark(pair, self._watched, self._cells, memory, self.sides, scales, self.marks, float(time))

    def forget(self) -> None:
        """Count everything as changed."""
        self._forgotten[:] = True

    def time_at(self, x: float, y: float) -> float:
        """When a change was last marked at a point."""
        rows, columns = self._times.shape
        return self._times.item(min(max(int(y / CELL), 0), rows - 1), min(max(int(x / CELL), 0), columns - 1))


def cell_means(frame: Frame) -> np.ndarray:
    """uint8: each cell's mean over every second row, then any padding. The frame's sides are at least SMALLEST."""
    if frame.cells is None:
        height, width = frame.shape
        frame.cells = np.empty((height // CELL, _padded(width // CELL)), np.uint8)
        _average_cells(*first_row(frame.luma), width // CELL, frame.cells)
    return frame.cells


def _padded(columns: int) -> int:
    return -(-columns // _LANES) * _LANES


@inline
def _pairs(pixels: np.ndarray, at: int) -> Lanes:
    pairs = view(load(pixels, at, SMALLEST), np.uint16)
    return (pairs & 255) + (pairs >> 8)


@kernel
def _average_cells(pixels: np.ndarray, pitch: int, columns: int, means: np.ndarray) -> None:
    for row in range(len(means)):
        for group in range(0, columns, 4):
            column = min(group, columns - 4)
            at = row * CELL * pitch + column * CELL
            upper = _pairs(pixels, at) + _pairs(pixels, at + 2 * pitch)
            cells = view(upper + _pairs(pixels, at + 4 * pitch) + _pairs(pixels, at + 6 * pitch), np.uint64)
            cells = cells + (cells >> 32)
            store(means[row], column, convert(cells + (cells >> 16) + 16 >> 5, np.uint8))


@inline
def _settle(pair: tuple, watched: np.ndarray, cells: np.ndarray) -> None:
    """Each watched cell becomes the median of itself and the pair."""
    for at in range(0, watched.size, _LANES):
        first, second = load(pair[0], at, _LANES), load(pair[1], at, _LANES)
        median = min(max(load(cells, at, _LANES), min(first, second)), max(first, second))
        store(cells, at, median & load(watched, at, _LANES))


@kernel
def _mark(
    pair: tuple,
    watched: np.ndarray,
    cells: np.ndarray,
    memory: tuple,
    sides: np.ndarray,
    scales: np.ndarray,
    marks: np.ndarray,
    time: float,
) -> float:
    _settle(pair, watched, cells)
    seen, forgotten, times = memory
    rows, columns = times.shape
    counts, most = cells[rows], 0
    for scale in range(len(scales)):
        if forgotten[scale] and scales[scale]:
            forgotten[scale] = False
            for at in range(0, watched.size, _LANES):  # as unlike as can be
                store(seen[scale], at, load(cells, at, _LANES) ^ (load(watched, at, _LANES) & 128))
        side, marked = sides[scale] // CELL, 0
        step = max(side // ROWS, 1)
        blocks = (columns + side - 1) // side
        for top in range(0, rows if scales[scale] else 0, side):
            bottom, line = min(top + side, rows), marks[scale, top // side]
            for block in range(blocks):
                line[block] = False
            _count_changes(cells[top:bottom], seen[scale, top:bottom], step, counts)
            lines = (bottom - top + step - 1) // step
            quiet = _tolerated(lines * side) // side  # a block that has changed has a column with more
            start = _next_change(counts, np.int64(0), quiet)
            while start < columns:
                block = start // side
                left, right, changed = np.uint64(block * side), np.uint64(min((block + 1) * side, columns)), 0
                for column in range(left, right):
                    changed += counts[column]
                if changed > _tolerated(lines * np.int64(right - left)):
                    line[block], marked = True, marked + (bottom - top) * np.int64(right - left)
                    for row in range(top, bottom):
                        for column in range(left, right):
                            seen[scale, row, column], times[row, column] = cells[row, column], time
                start = _next_change(counts, np.int64(right), quiet)
        scales[scale], most = marked > 0, max(most, marked)
    return most / times.size


@inline
def _tolerated(compared: int) -> int:
    """How many of a block's cells may change without it."""
    return max(compared // 4, min(compared - 1, 2))


@inline
def _count_changes(now: np.ndarray, before: np.ndarray, step: int, counts: np.ndarray) -> None:
    """Of each column of cells, in one row of every `step`."""
    for column in range(0, len(counts), _LANES):
        total = splat(np.uint8(0), _LANES)
        for at in range(column, now.size, step * len(counts)):
            new, old = load(now, at, _LANES), load(before, at, _LANES)
            total = where(max(new, old) - min(new, old) > min((new >> 4) + _LEAST, _MOST), total + 1, total)
        store(counts, column, total)


@inline
def _next_change(counts: np.ndarray, start: int, quiet: int) -> int:
    """The first column from `start` on that has more than `quiet`, or one past the end."""
    for column in range(start // _LANES * _LANES, len(counts), _LANES):
        found = bits(load(counts, column, _LANES) > np.uint8(quiet)) & (-1 << max(start - column, 0))
        if found:
            return column + lowest_bit(found)
    return len(counts)
