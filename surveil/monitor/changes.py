"""When each part of the picture last changed.

A cell's mean is compared with its mean at its last change, so a slow drift adds up until it counts. The threshold
is low and never adapts: noise, flicker or a shaking camera can only cause more searching, and cannot hide anyone.
"""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.lib.stride_tricks import as_strided

from surveil.jit import inline, kernel
from surveil.lanes import Lanes, convert, load, store, view
from surveil.monitor.settings import Polygon

CELL = 8  # pixels a side
SMALLEST = 4 * CELL  # side of the smallest picture that can be compared
_SAMPLES = CELL * CELL // 2  # every second row is read
_LEAST, _MOST = 1 * _SAMPLES, 3 * _SAMPLES  # a change is 1 grey level in the dark, and 3 from a level of 128 up


class Changes:
    """times: for each cell, when it last changed; cells that lie wholly in a mask never do. latest: their maximum."""

    def __init__(self, shape: tuple[int, ...], masks: Sequence[Polygon]) -> None:
        rows, columns = shape[0] // CELL, shape[1] // CELL
        self.times = np.full((rows, columns), -np.inf)
        self.latest = -np.inf
        self._sums = np.zeros((2, rows, columns), np.int16)  # now, and at the last change
        self._watched = np.ones((rows, columns), np.bool_)
        if masks:
            hidden = np.zeros(shape, np.uint8)
            for mask in masks:
                cv2.fillPoly(hidden, [np.rint(np.array(mask) * shape[::-1]).astype(np.int32)], (1,))
            cells = hidden[: rows * CELL, : columns * CELL].reshape(rows, CELL, columns, CELL)
            self._watched[:] = ~cells.all(axis=(1, 3))

    def compare(self, grey: np.ndarray, time: float) -> None:
        if grey.strides[1] != 1 or grey.strides[0] < grey.shape[1]:
            grey = np.ascontiguousarray(grey)
        (height, width), pitch = grey.shape, grey.strides[0]
        flat = as_strided(grey, ((height - 1) * pitch + width,), (1,), writeable=False)  # one type for the kernel
        if _compare(flat, pitch, self._sums, self._watched, self.times, float(time)):
            self.latest = time

    def touch(self, time: float) -> None:
        """Count everything as changed."""
        self.times[self._watched] = self.latest = time

    def at(self, x: float, y: float) -> float:
        """When the picture last changed at or next to a point."""
        rows, columns = self.times.shape
        row, column = min(max(int(y / CELL), 1), rows - 1), min(max(int(x / CELL), 1), columns - 1)
        return float(self.times[row - 1 : row + 2, column - 1 : column + 2].max())


@inline
def _pairs(pixels: np.ndarray, at: int) -> Lanes:
    pairs = view(load(pixels, at, SMALLEST), np.uint16)
    return (pairs & 255) + (pairs >> 8)


@inline
def _differs(now: int, before: int) -> bool:
    return abs(np.int32(now) - np.int32(before)) > min(_LEAST + (np.int32(now) >> 6), _MOST)


@kernel
def _compare(
    pixels: np.ndarray, pitch: int, sums: np.ndarray, watched: np.ndarray, times: np.ndarray, time: float
) -> int:
    """Gives the number of cells that changed."""
    rows, columns = watched.shape
    count = 0
    for row in range(rows):
        now, before = sums[0, row], sums[1, row]
        for group in range(0, columns, 4):
            column = min(group, columns - 4)
            at = row * CELL * pitch + column * CELL
            upper = _pairs(pixels, at) + _pairs(pixels, at + 2 * pitch)
            cells = view(upper + _pairs(pixels, at + 4 * pitch) + _pairs(pixels, at + 6 * pitch), np.uint64)
            cells = cells + (cells >> 32)
            store(now, column, convert(cells + (cells >> 16), np.int16))
        stirred = False
        for column in range(columns):  # this loop vectorises, and spares most rows the next
            stirred |= _differs(now[column], before[column])
        if stirred:
            for column in range(columns):
                if watched[row, column] and _differs(now[column], before[column]):
                    before[column], times[row, column] = now[column], time
                    count += 1
    return count
