"""Which windows to scan: the scales of the pyramid, each cut into tiles."""

import math

import numpy as np

from surveil.cascade.family import Geometry
from surveil.errors import InputError
from surveil.jit import kernel

OVERHANG = 0.25  # share of a face's width or height that may lie outside the picture


def plan_tiles(
    geometry: Geometry, face: tuple[float, ...], size: tuple[int, int], scales: np.ndarray, regions: np.ndarray
) -> np.ndarray:
    """(n, 5) scale, x and y of the first window's corner at that scale, and windows across and down.

    face: its box in the window's pixels. regions: (m, 6) x, y, width, height, narrowest and widest face. All regions
    use the windows of one grid, so a face scores the same in a region as in the whole picture.
    """
    regions, tiles = np.array(regions, np.float64, order="C"), np.empty((64, 5))
    if not regions.size:
        return tiles[:0]
    count = -1
    while regions.shape[1:] == (6,) and (count := _fill(geometry, face, size, scales, regions, tiles)) > len(tiles):
        tiles = np.empty((count, 5))
    if count < 0:
        raise InputError("regions must be rows of x, y, width, height, narrowest and widest, the first four finite")
    return tiles[:count]


def plan_scales(face: tuple[float, float], per_octave: int, size: tuple[int, int], min_face: float) -> np.ndarray:
    """How many times each level shrinks the picture, from `min_face` to a `face` (w, h) that overfills it."""
    first = min_face / face[0] * 2 ** (0.5 / per_octave)
    last = min(size[0] / face[0], size[1] / face[1]) / (1 - OVERHANG)
    if min(size) < min_face:
        return np.empty(0)
    return first * 2 ** (np.arange(max(math.floor(math.log2(last / first) * per_octave) + 1, 0)) / per_octave)


@kernel
def _fill(
    geometry: Geometry, face: tuple, size: tuple, scales: np.ndarray, regions: np.ndarray, tiles: np.ndarray
) -> int:
    """Gives the number of tiles, also those for which there is no room; or -1 for a region that is out of bounds."""
    for region in regions:
        for value in region[:4]:
            if not abs(value) < 1e9:
                return -1
    count = 0
    reach = np.sqrt(scales[1] / scales[0]) if len(scales) > 1 else 2.0
    for scale in scales:
        for region in regions:
            if not region[4] / reach <= face[2] * scale <= region[5] * reach:
                continue
            left, right = _span(region[0], region[2], size[0], face[0], face[2], scale, geometry.step)
            top, bottom = _span(region[1], region[3], size[1], face[1], face[3], scale, geometry.step)
            for y in range(top, bottom, geometry.rows):
                for x in range(left, right, geometry.columns):
                    if count < len(tiles):
                        tiles[count, 0], tiles[count, 1], tiles[count, 2] = scale, x * geometry.step, y * geometry.step
                        tiles[count, 3] = min(geometry.columns, right - x)
                        tiles[count, 4] = min(geometry.rows, bottom - y)
                    count += 1
    return count


@kernel
def _span(start: float, length: float, limit: int, offset: float, extent: float, scale: float, step: int) -> tuple:
    """Along one axis, the first and last plus one of the windows whose face is centred in the region."""
    margin = (0.5 - OVERHANG) * extent
    low, high = max(start / scale, margin), min((start + length) / scale, limit / scale - margin)
    centre = offset + extent / 2
    return math.ceil((low - centre) / step), math.ceil((max(high, low) - centre) / step)
