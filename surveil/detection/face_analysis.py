"""Running a boosted classifier on a face that has been found: what eyes and attributes share.

Each face is first cut to a tile like those that training learns from, so its size in the picture does not matter.
"""

import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from surveil.boxes import areas, centres
from surveil.cascade.model import Cascade
from surveil.cascade.patches import Grid
from surveil.detection.detector import checked_picture
from surveil.detection.octaves import build_octaves
from surveil.detection.pyramid import cut, new_resampler
from surveil.detection.verifier import places
from surveil.errors import InputError

TILE = 64
SIZE = 32  # the square root of a face's area on its tile


class Sums(NamedTuple):
    values: np.ndarray  # (windows,)
    centres: np.ndarray  # (windows, 2) x, y of each on the tile


def face_tiles(image: np.ndarray, boxes: np.ndarray, sizes: Sequence[int] = (SIZE,)) -> tuple[np.ndarray, np.ndarray]:
    """(n, TILE, TILE) around the boxes, size after size; and (n, 3) each tile's scale, and its corner at that scale."""
    image = checked_picture(image)
    try:
        boxes = np.array(boxes, float, order="C")
    except (TypeError, ValueError):
        raise InputError(f"boxes must be an (n, 4) array, such as faces.boxes, not {type(boxes).__name__}") from None
    if not boxes.size:
        return np.empty((0, TILE, TILE), np.uint8), np.empty((0, 3))
    if boxes.shape[1:] != (4,) or not ((np.abs(boxes) < 1e6).all() and (boxes[:, 2:] >= 1).all()):
        raise InputError("boxes must be rows of x, y, and a width and height of at least a pixel")
    if not image.size:
        raise InputError("the picture is empty")
    spots = np.concatenate([places(boxes, TILE, size) for size in sizes])
    return cut(build_octaves(image), spots, TILE, new_resampler()), spots


class TileScorer:
    """The cascade's `box` says where a face lies in its window, and so where the window lies on a tile."""

    def __init__(self, cascade: Cascade) -> None:
        self._weak, self._local = cascade.weak, threading.local()
        box = np.array(cascade.box) * cascade.weak.geometry.window
        self._scale = SIZE / np.sqrt(areas(box))
        self._corner = TILE / 2 / self._scale - centres(box)

    def __call__(self, tile: np.ndarray, reach: float = 0, dense: bool = False) -> Sums:
        """The sums of that window, and of those up to `reach` pixels of the tile from it.

        dense: the windows lie a pixel apart, even if the family's step is larger.
        """
        if not hasattr(self._local, "grid"):
            self._local.grid, self._local.resampler = Grid(self._weak), new_resampler()
        geometry = self._weak.geometry
        steps = min(int(reach / self._scale / geometry.step), (min(geometry.rows, geometry.columns) - 1) // 2)
        phases = np.array(list(np.ndindex(geometry.step, geometry.step) if dense else [(0, 0)]))
        corners = self._corner - steps * geometry.step + phases
        spots = np.column_stack([np.full(len(corners), self._scale), corners - geometry.halo])
        patches = cut(build_octaves(tile), spots, geometry.patch + 2 * steps * geometry.step, self._local.resampler)
        shifts = np.indices((2 * steps + 1,) * 2)[::-1].reshape(2, -1).T * geometry.step
        middles = (corners[:, None] + shifts + geometry.window / 2).reshape(-1, 2)
        return Sums(np.ravel([self._local.grid.sums(patch) for patch in patches]), middles * self._scale)
