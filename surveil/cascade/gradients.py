"""The planes that trees read: gradients and contrast over cells of 2 by 2 pixels.

Planes 0 to 7 are the gradient's strength in four orientations, its magnitude, its signed x and y parts, and the
intensity less its local mean. Each is divided by the mean magnitude of the 5 by 5 cells around it, so an occluder
changes nothing more than four cells away. Planes 8 to 15 are the same eight, smoothed over 3 by 3 cells.

The planes are one flat uint8 array, indexed by cell row, plane and cell column.
"""

import numpy as np

from surveil.cascade.family import Geometry
from surveil.jit import inline, routine
from surveil.lanes import Lanes, convert, load, store, view, where

CELL = 2
CELLS = 16  # across a window
PLANES = 16
PITCH = 9 * 64  # an odd number of cache lines, so that a window's rows spread over all cache sets
ROW = PLANES * PITCH
GEOMETRY = Geometry(window=CELL * CELLS, step=CELL, halo=8, columns=512, rows=256, row_stride=ROW)

NOISE = 300  # added to the magnitude of 100 pixels before dividing by it
_RAW_ROW = 8 * PITCH
_SCRATCH = (GEOMETRY.rows + CELLS) * ROW  # the planes end, and rows that are being worked on begin
_FINE = _SCRATCH + 2 * 6 * _RAW_ROW
SIZE = _FINE + 4 * _RAW_ROW


@routine
def fill(pixels: np.ndarray, columns: int, rows: int, planes: np.ndarray) -> None:
    """Each row of cells is summed, normalised two rows later and smoothed one row after that."""
    raw = planes[_SCRATCH:_FINE].view(np.int16)
    cells = columns + CELLS - 1
    for row in range(rows + CELLS + 5):
        _sum_cells(pixels, row, cells + 6, raw)
        if row >= 4:
            _normalise(raw, row - 2, cells + 2, planes)
        if row >= 6:
            _smooth(planes, row - 3, cells)


@inline
def _pairs(pixels: np.ndarray, index: int) -> tuple[Lanes, Lanes]:
    both = view(load(pixels, index, 64), np.uint16)
    return view(both & 255, np.int16), view(both >> 8, np.int16)


@inline
def _orient(dx: Lanes, dy: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """The gradient as a part along an axis and a part along a diagonal: no arctangent is needed."""
    diagonal = min(abs(dx), abs(dy))
    falling = where((dx ^ dy) >= 0, diagonal, 0)
    return abs(dx) - diagonal, abs(dy) - diagonal, falling, diagonal - falling


@routine
def _sum_cells(pixels: np.ndarray, row: int, cells: int, raw: np.ndarray) -> None:
    pitch = pixels.shape[1]
    for x in range(0, cells, 32):
        at = (2 * row + 2) * pitch + 2 * x + 2
        above0, above1 = _pairs(pixels, at - pitch)
        below0, below1 = _pairs(pixels, at + 2 * pitch)
        top_left, top0 = _pairs(pixels, at - 1)
        top1, top_right = _pairs(pixels, at + 1)
        bottom_left, bottom0 = _pairs(pixels, at + pitch - 1)
        bottom1, bottom_right = _pairs(pixels, at + pitch + 1)
        dx = top1 - top_left, top_right - top0, bottom1 - bottom_left, bottom_right - bottom0
        dy = bottom0 - above0, bottom1 - above1, below0 - top0, below1 - top1
        a, b, c, d = _orient(dx[0], dy[0]), _orient(dx[1], dy[1]), _orient(dx[2], dy[2]), _orient(dx[3], dy[3])
        across, down = a[0] + b[0] + c[0] + d[0], a[1] + b[1] + c[1] + d[1]
        falling, rising = a[2] + b[2] + c[2] + d[2], a[3] + b[3] + c[3] + d[3]
        out = row % 5 * _RAW_ROW + x
        store(raw, out, across)
        store(raw, out + PITCH, down)
        store(raw, out + 2 * PITCH, falling)
        store(raw, out + 3 * PITCH, rising)
        store(raw, out + 4 * PITCH, across + down + ((falling + rising) * 3 >> 1))
        store(raw, out + 5 * PITCH, dx[0] + dx[1] + dx[2] + dx[3])
        store(raw, out + 6 * PITCH, dy[0] + dy[1] + dy[2] + dy[3])
        store(raw, out + 7 * PITCH, top0 + top1 + bottom0 + bottom1)


@inline
def _five(raw: np.ndarray, index: int, step: int) -> Lanes:
    total = load(raw, index, 32) + load(raw, index + step, 32) + load(raw, index + 2 * step, 32)
    return total + load(raw, index + 3 * step, 32) + load(raw, index + 4 * step, 32)


@inline
def _scaled(values: Lanes, gain: Lanes) -> Lanes:
    return convert(convert(values, np.int32) * convert(gain, np.int32) >> 16, np.int16)


@inline
def _byte(values: Lanes) -> Lanes:
    return convert(min(max(values, 0), 255), np.uint8)


@routine
def _normalise(raw: np.ndarray, row: int, cells: int, planes: np.ndarray) -> None:
    sums = 5 * _RAW_ROW
    for x in range(0, cells + 4, 32):
        store(raw, sums + x, _five(raw, 4 * PITCH + x, _RAW_ROW))
        store(raw, sums + PITCH + x, _five(raw, 7 * PITCH + x, _RAW_ROW))
    for x in range(0, cells, 32):
        magnitude = convert(view(_five(raw, sums + x, 1), np.uint16), np.int32) + NOISE
        gain = convert(convert(2.0**23 / convert(magnitude, np.float32), np.int32), np.int16)
        at, out = row % 5 * _RAW_ROW + x + 2, _FINE + row % 3 * _RAW_ROW + x
        for plane in range(5):
            store(planes, out + plane * PITCH, _byte(_scaled(load(raw, at + plane * PITCH, 32) * 16, gain)))
        for plane in range(5, 7):
            store(planes, out + plane * PITCH, _byte(_scaled(load(raw, at + plane * PITCH, 32) * 8, gain) + 128))
        contrast = load(raw, at + 7 * PITCH, 32) * 25 - _five(raw, sums + PITCH + x, 1)
        store(planes, out + 7 * PITCH, _byte((_scaled(contrast, gain) >> 1) + 128))


@inline
def _mean(a: Lanes, b: Lanes) -> Lanes:
    return convert(convert(a, np.uint16) + convert(b, np.uint16) + 1 >> 1, np.uint8)


@inline
def _binomial(planes: np.ndarray, before: int, middle: int, after: int) -> Lanes:
    return _mean(_mean(load(planes, before, 64), load(planes, after, 64)), load(planes, middle, 64))


@routine
def _smooth(planes: np.ndarray, row: int, cells: int) -> None:
    above, middle, below = (row - 1) % 3 * _RAW_ROW, row % 3 * _RAW_ROW, (row + 1) % 3 * _RAW_ROW
    for plane in range(_FINE, _FINE + _RAW_ROW, PITCH):
        for at in range(plane, plane + cells + 2, 64):
            store(planes, at + 3 * _RAW_ROW, _binomial(planes, at + above, at + middle, at + below))
    for plane in range(0, _RAW_ROW, PITCH):
        for x in range(plane, plane + cells, 64):
            blurred, out = _FINE + 3 * _RAW_ROW + x, (row - 3) * ROW + x
            store(planes, out, load(planes, _FINE + middle + x + 1, 64))
            store(planes, out + _RAW_ROW, _binomial(planes, blurred, blurred + 1, blurred + 2))
