"""Linear weak classifiers on region covariance (Bouges et al., section 6, after Tuzel, Porikli and Meer).

Each pixel has eight features: x, y, the intensity, its x and y derivatives, their absolute values, and its Laplacian.
Integral images of the features and of their products give any subwindow's covariance matrix from four corners. The
matrix is normalised within the subwindow, so that neither the light nor an occluder elsewhere changes it: off the
diagonal it holds correlations, and on it standard deviations over the intensity's. Its upper triangle is the vector
that a weak classifier weighs; the intensity's own entry is always 1, which makes that weight the bias.

The triangle is stored by diagonals that wrap round: entry 8k + i pairs feature i with feature (i + k) mod 8. The
planes are one flat int32 array, indexed by row and column of a grid of 2 pixels, then by the 8 sums and those 40
products. They wrap, but the differences between corners do not, so a window's value is the same on any tile.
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
from surveil.lanes import Lanes, aligned, convert, fetch, first_lane, load, shuffle, splat, square_root, store, where

WINDOW, GRID = 24, 2
CELLS = WINDOW // GRID
FEATURES, INTENSITY = 8, 2
ENTRIES = 36  # of the upper triangle
PADDED = 40  # the last diagonal meets itself half way
SUMS = FEATURES + PADDED
PITCH = 128 + CELLS + 1
MAX_AREA = 360  # of a subwindow: its square times a variance must fit an int32
MAX_SPREAD = 3  # of a diagonal entry
NOISE = np.array([0, 0, 4, 1, 1, 1, 1, 1], np.float32)  # added to each variance

# Each feature, times 4, from x, y, and the pixel with its left, right, upper and lower neighbours.
_FILTERS = np.array(
    [
        [4, 0, 0, 0, 0, 0, 0, 0],
        [0, 4, 0, 0, 0, 0, 0, 0],
        [0, 0, 4, 0, 0, 0, 0, -4],
        [0, 0, 0, -2, 0, -2, 0, 1],
        [0, 0, 0, 2, 0, 2, 0, 1],
        [0, 0, 0, 0, -2, 0, -2, 1],
        [0, 0, 0, 0, 2, 0, 2, 1],
    ],
    np.int16,
)
_ABSOLUTE = np.array([0, 0, 0, 0, 0, 1, 1, 0], np.int16)
_LIMITS = np.array([9999, 9999, 255, 127, 127, 127, 127, 127], np.int16)


class CovarianceTables(NamedTuple):
    regions: np.ndarray  # (n, 5) uint32, from `regions`
    weights: np.ndarray  # (n, PADDED) float32


@dataclass(frozen=True, eq=False)
class Covariances(Family):
    """weights: (n, 36) float32. Subwindows have their corners on the grid."""

    name = "covariance"
    geometry = Geometry(window=WINDOW, step=GRID, halo=1, columns=128, rows=64, row_stride=PITCH)

    weights: np.ndarray

    def check(self) -> None:
        check_subwindows(self.subwindows, WINDOW, GRID)
        check_array("weights", self.weights, np.float32, (len(self), ENTRIES))
        if (self.subwindows % GRID).any() or (self.subwindows[:, 2:].prod(axis=1) > MAX_AREA).any():
            raise ValueError(f"a subwindow is off the grid, or larger than {MAX_AREA} pixels")
        if (np.abs(self.weights) > 1e6).any():
            raise ValueError("a weight is out of range")

    def moved(self, rotation: Rotation) -> Self:
        return replace(self, subwindows=move_subwindows(self.subwindows, rotation))

    def tables(self) -> CovarianceTables:
        weights = np.ascontiguousarray(np.pad(self.weights, ((0, 0), (0, PADDED - ENTRIES))))
        return CovarianceTables(regions(self.subwindows, PITCH), weights)

    @classmethod
    def new_planes(cls) -> np.ndarray:
        return aligned((cls.geometry.rows + CELLS) * PITCH * SUMS, np.int32)


def move_subwindows(subwindows: np.ndarray, rotation: Rotation) -> np.ndarray:
    moved = move_on_grid(subwindows, rotation, WINDOW, GRID, GRID)
    moved[:, 3] = np.minimum(moved[:, 3], MAX_AREA // moved[:, 2] // GRID * GRID)
    return moved


def regions(subwindows: np.ndarray, pitch: int) -> np.ndarray:
    """(n, 5) the offsets of each subwindow's corners in integral images `pitch` wide, then its area."""
    corners = corner_offsets(subwindows // GRID, SUMS, pitch * SUMS)
    return np.column_stack([corners, subwindows[:, 2:].prod(axis=1)]).astype(np.uint32, order="C")


@inline
def _features(pixels: np.ndarray, x: int, y: int) -> Lanes:
    pitch = pixels.shape[1]
    at = (y + 1) * pitch + x + 1
    total = load(_FILTERS, 0, 8) * x + load(_FILTERS, 8, 8) * y + load(_FILTERS, 16, 8) * fetch(pixels, at)
    total = total + load(_FILTERS, 24, 8) * fetch(pixels, at - 1) + load(_FILTERS, 32, 8) * fetch(pixels, at + 1)
    total = (
        total + load(_FILTERS, 40, 8) * fetch(pixels, at - pitch) + load(_FILTERS, 48, 8) * fetch(pixels, at + pitch)
    )
    total = where(load(_ABSOLUTE, 0, 8) > 0, abs(total), total) >> 2
    return convert(max(min(total, load(_LIMITS, 0, 8)), -128), np.int32)


@implements(fill_planes, CovarianceTables)
def _fill_planes(weak: CovarianceTables, pixels: np.ndarray, columns: int, rows: int, planes: np.ndarray) -> None:
    """The first row and column are never written, and stay 0."""
    for row in range(rows + CELLS - 1):
        sums = p0 = p1 = p2 = p3 = p4 = splat(np.int32(0), 8)
        for column in range(columns + CELLS - 1):
            for pixel in range(GRID * GRID):
                f = _features(pixels, GRID * column + pixel % GRID, GRID * row + pixel // GRID)
                sums, p0, p1 = sums + f, p0 + f * f, p1 + f * shuffle(f, 1, 1)
                p2, p3, p4 = p2 + f * shuffle(f, 2, 1), p3 + f * shuffle(f, 3, 1), p4 + f * shuffle(f, 4, 1)
            above = (row * PITCH + column + 1) * SUMS
            _extend(planes, above, sums)
            _extend(planes, above + 8, p0)
            _extend(planes, above + 16, p1)
            _extend(planes, above + 24, p2)
            _extend(planes, above + 32, p3)
            _extend(planes, above + 40, p4)


@inline
def _extend(planes: np.ndarray, above: int, row_sums: Lanes) -> None:
    store(planes, above + PITCH * SUMS, load(planes, above, 8) + row_sums)


@inline
def _sum(planes: np.ndarray, corners: tuple, at: int) -> Lanes:
    lower = load(planes, corners[3] + at, 8) - load(planes, corners[2] + at, 8)
    return lower - load(planes, corners[1] + at, 8) + load(planes, corners[0] + at, 8)


@inline
def _moment(planes: np.ndarray, corners: tuple, at: int, area: int, outer: Lanes) -> Lanes:
    """A diagonal of the covariance matrix, times the square of the area."""
    return convert(_sum(planes, corners, at) * area - outer, np.float32)


@inline
def triangle(planes: np.ndarray, window: int, region: np.ndarray) -> tuple[Lanes, Lanes, Lanes, Lanes, Lanes]:
    """The five diagonals of a subwindow's normalised covariance, for the window whose sums begin at `window`."""
    corners, area = (window + region[0], window + region[1], window + region[2], window + region[3]), region[4]
    sums = _sum(planes, corners, 0)
    spreads = square_root(_moment(planes, corners, 8, area, sums * sums) + load(NOISE, 0, 8) * np.float32(area * area))
    gains = 1.0 / spreads
    return (
        min(spreads * shuffle(gains, INTENSITY, 0), MAX_SPREAD),
        _moment(planes, corners, 16, area, sums * shuffle(sums, 1, 1)) * gains * shuffle(gains, 1, 1),
        _moment(planes, corners, 24, area, sums * shuffle(sums, 2, 1)) * gains * shuffle(gains, 2, 1),
        _moment(planes, corners, 32, area, sums * shuffle(sums, 3, 1)) * gains * shuffle(gains, 3, 1),
        _moment(planes, corners, 40, area, sums * shuffle(sums, 4, 1)) * gains * shuffle(gains, 4, 1),
    )


@implements(respond, CovarianceTables)
def _respond(
    weak: CovarianceTables, start: int, stop: int, planes: np.ndarray, origins: np.ndarray, out: np.ndarray
) -> None:
    for i in range(len(origins)):
        total = splat(np.float32(0), 8)
        for index in range(np.uint64(start), np.uint64(stop)):
            a, b, c, d, e = triangle(planes, np.int64(origins[i]) * SUMS, weak.regions[index])
            weights = weak.weights[index]
            near = a * load(weights, 0, 8) + b * load(weights, 8, 8) + c * load(weights, 16, 8)
            total = total + (near + d * load(weights, 24, 8) + e * load(weights, 32, 8))
        total = total + shuffle(total, 4, 1)
        total = total + shuffle(total, 2, 1)
        out[i] = first_lane(total + shuffle(total, 1, 1))


@implements(sieve, CovarianceTables)
def _sieve(plan: Any, view: int, planes: np.ndarray, origin: int, columns: int, windows: Any) -> None:
    open_row(view, origin, columns, windows)
