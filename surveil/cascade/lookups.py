"""The tutorial's weak classifiers: a feature partitions the windows into blocks, and a look-up table values each.

A rectangle feature (Viola and Jones) is the correlation of the subwindow's pixels with a pattern of light and dark
rectangles, in 16 equal blocks. It is normalised by the subwindow's own variance and not by the window's, which an
occluder would change. A census feature (Fröba and Ernst) cuts the subwindow into 3 by 3 cells, and has a bit for
each cell that is brighter than the middle one; or, in the modified transform, than the mean of all nine.

The planes are one flat int32 array, indexed by row and column, then by the integral image of the pixels or of their
squares. They may wrap, but the differences between corners do not.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.family import (
    Family,
    Geometry,
    check_array,
    check_subwindows,
    corner_offsets,
    fill_planes,
    implements,
    move_on_grid,
    respond,
    sieve,
)
from surveil.cascade.windows import open_row
from surveil.jit import inline
from surveil.lanes import aligned, fetch

WINDOW = 24
INTEGRALS = 2
PITCH = 256 + WINDOW
BLOCKS = 512  # of a table; a rectangle feature uses the first 16, and the plain census those with bit 4 clear
BINS = 16
UNIT = 1 / 64  # what an entry of 1 is worth
NOISE = 4  # added to the variance
SMALLEST = 3  # side of a subwindow

EDGE_X, EDGE_Y, LINE_X, LINE_Y, CHECKER, SURROUND, CENSUS, MODIFIED_CENSUS = range(8)
RECTANGLES = range(CENSUS)
# For each kind: the cells across and down a subwindow, and the column and row of those that are light.
CELLS = np.array([(2, 1), (1, 2), (3, 1), (1, 3), (2, 2), (3, 3), (3, 3), (3, 3)])
_LIGHT = np.array([(0, 0), (0, 0), (1, 0), (0, 1), (0, 0), (1, 1), (0, 0), (0, 0)])


class LookupTables(NamedTuple):
    features: np.ndarray  # (n, 16) uint32, from `features`
    values: np.ndarray  # (n, BLOCKS) int8


@dataclass(frozen=True, eq=False)
class Lookups(Family):
    """kinds: (n,) uint8. values: (n, 512) int8, in units of 1/64. A subwindow holds its kind's cells, all equal."""

    name = "lookups"
    geometry = Geometry(window=WINDOW, step=1, halo=0, columns=256, rows=192, row_stride=PITCH)

    kinds: np.ndarray
    values: np.ndarray

    def check(self) -> None:
        check_subwindows(self.subwindows, WINDOW, 1)
        check_array("kinds", self.kinds, np.uint8, (len(self),))
        check_array("values", self.values, np.int8, (len(self), BLOCKS))
        if (self.kinds >= len(CELLS)).any() or (self.subwindows[:, 2:] % CELLS[self.kinds]).any():
            raise ValueError("a feature is of no known kind, or its cells do not fill its subwindow")

    def moved(self, rotation: Rotation) -> Self:
        return replace(self, subwindows=move_on_grid(self.subwindows, rotation, WINDOW, 1, CELLS[self.kinds]))

    def tables(self) -> LookupTables:
        return LookupTables(features(self.subwindows, self.kinds, PITCH), np.array(self.values, order="C"))

    @classmethod
    def new_planes(cls) -> np.ndarray:
        return aligned((cls.geometry.rows + WINDOW) * PITCH * INTEGRALS, np.int32)


def features(subwindows: np.ndarray, kinds: np.ndarray, pitch: int) -> np.ndarray:
    """(n, 16) for integral images `pitch` wide: offsets of the corners of the subwindow, of its light cell (or first
    cell) and of a checker's second; then the kind, the area, the light area, and the pattern's gain as a float32.
    """
    cell = subwindows[:, 2:] // CELLS[kinds]
    first = np.hstack([subwindows[:, :2] + _LIGHT[kinds] * cell, cell])
    second = np.hstack([subwindows[:, :2] + cell, cell * (kinds == CHECKER)[:, None]])
    corners = [corner_offsets(part, INTEGRALS, pitch * INTEGRALS) for part in (subwindows, first, second)]
    area, light = subwindows[:, 2:].prod(axis=1), cell.prod(axis=1) * (1 + (kinds == CHECKER))
    gain = (BINS / 2 / np.sqrt(light * (area - light))).astype(np.float32)
    return np.column_stack([*corners, kinds, area, light, gain.view(np.uint32)]).astype(np.uint32, order="C")


@inline
def _sum(window: np.ndarray, feature: np.ndarray, at: int, integral: int) -> np.int32:
    top = fetch(window, feature[at + 1] + integral) - fetch(window, feature[at] + integral)
    return np.int32(fetch(window, feature[at + 3] + integral) - fetch(window, feature[at + 2] + integral) - top)


@inline
def _rectangle(window: np.ndarray, feature: np.ndarray) -> np.int32:
    total, area = _sum(window, feature, 0, 0), np.int64(feature[13])
    light = _sum(window, feature, 4, 0) + _sum(window, feature, 8, 0)
    spread = np.sqrt(np.float32(area * _sum(window, feature, 0, 1) - total * total + NOISE * area * area))
    contrast = np.float32(area * light - np.int64(feature[14]) * total) * np.uint32(feature[15]).view(np.float32)
    return np.int32(contrast / spread + np.float32(BINS / 2)) & BINS - 1


@inline
def _strips(window: np.ndarray, at: int, across: int) -> tuple[int, int, int]:
    a, b = fetch(window, at), fetch(window, at + across)
    c, d = fetch(window, at + 2 * across), fetch(window, at + 3 * across)
    return b - a, c - b, d - c


@inline
def _cells(above: tuple, below: tuple) -> tuple:
    return np.int32(below[0] - above[0]), np.int32(below[1] - above[1]), np.int32(below[2] - above[2])


@inline
def _brighter(cells: tuple, bar: int) -> int:
    return (cells[0] > bar) + 2 * (cells[1] > bar) + 4 * (cells[2] > bar)


@inline
def _census(window: np.ndarray, feature: np.ndarray) -> int:
    at = np.int64(feature[4])
    across, down = feature[5] - at, feature[6] - at
    a, b = _strips(window, at, across), _strips(window, at + down, across)
    c, d = _strips(window, at + 2 * down, across), _strips(window, at + 3 * down, across)
    top, middle, bottom = _cells(a, b), _cells(b, c), _cells(c, d)
    bar = _sum(window, feature, 0, 0) // 9 if feature[12] == MODIFIED_CENSUS else middle[1]
    return _brighter(top, bar) + 8 * _brighter(middle, bar) + 64 * _brighter(bottom, bar)


@inline
def block(window: np.ndarray, feature: np.ndarray) -> np.uint64:
    """The block in which a row of `features` puts the window whose integrals begin the array."""
    return np.uint64(_rectangle(window, feature) if feature[12] < CENSUS else _census(window, feature))


@implements(fill_planes, LookupTables)
def _fill_planes(weak: LookupTables, pixels: np.ndarray, columns: int, rows: int, planes: np.ndarray) -> None:
    """The first row and column are never written, and stay 0."""
    for y in range(rows + WINDOW - 1):
        line, above, below = pixels[y], planes[(y * PITCH + 1) * 2 :], planes[((y + 1) * PITCH + 1) * 2 :]
        total = squares = np.int64(0)
        for x in range(columns + WINDOW - 1):
            grey = np.int64(line[x])
            total, squares = total + grey, squares + grey * grey
            below[2 * x], below[2 * x + 1] = above[2 * x] + total, above[2 * x + 1] + squares


@implements(respond, LookupTables)
def _respond(
    weak: LookupTables, start: int, stop: int, planes: np.ndarray, origins: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(origins)):
        window, total = planes[INTEGRALS * np.int64(origins[i]) :], 0
        for index in range(np.uint64(start), np.uint64(stop)):
            total += weak.values[index, block(window, weak.features[index])]
        out[i] = total * UNIT


@implements(sieve, LookupTables)
def _sieve(plan: Any, view: int, planes: np.ndarray, origin: int, columns: int, windows: Any) -> None:
    open_row(view, origin, columns, windows)
