"""Running the kernels on single windows, as training and calibration do.

A patch is the (geometry.patch, geometry.patch) uint8 pixels that decide one window.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from surveil.cascade.family import Family, fill_planes, respond
from surveil.cascade.levels import advance
from surveil.cascade.model import Cascade, Model
from surveil.cascade.plan import Plan, make_plan
from surveil.cascade.windows import Windows, new_windows, open_window
from surveil.jit import kernel

NO_THRESHOLD = np.float32(-1e30)


def lay_out(weak: Family, patches: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """The patches, a tile at a time: which they are, their planes, and their origins in those."""
    geometry, tables = weak.geometry, weak.tables()
    side, spacing = geometry.patch, -(-geometry.patch // geometry.step)
    across = (geometry.columns - 1) // spacing + 1
    down = min((geometry.rows - 1) // spacing + 1, 4)
    pixels, planes = geometry.new_pixels(), weak.new_planes()
    rows, columns = np.divmod(np.arange(across * down), across)
    origins = (spacing * (rows * geometry.row_stride + columns)).astype(np.uint32)
    pitch = spacing * geometry.step
    for start in range(0, len(patches), across * down):
        batch = patches[start : start + across * down]
        for patch, y, x in zip(batch, (rows * pitch).tolist(), (columns * pitch).tolist(), strict=False):
            pixels[y : y + side, x : x + side] = patch
        _fill(tables, pixels, (across - 1) * spacing + 1, (down - 1) * spacing + 1, planes)
        yield slice(start, start + len(batch)), planes, origins[: len(batch)]


def window_planes(weak: Family, patches: np.ndarray, side: int, depth: int) -> np.ndarray:
    """From planes indexed by row, column and `depth` numbers: each patch's `side` rows and columns, as one row."""
    pitch = weak.geometry.row_stride
    parts = np.empty((len(patches), side, side, depth), weak.new_planes().dtype)
    for batch, planes, origins in lay_out(weak, patches):
        grid = planes.reshape(-1, pitch, depth)
        for part, origin in zip(parts[batch], origins.tolist(), strict=True):
            row, column = divmod(origin, pitch)
            part[:] = grid[row : row + side, column : column + side]
    return parts.reshape(len(patches), side * side * depth)


def weak_values(weak: Family, patches: np.ndarray) -> np.ndarray:
    """(weak classifiers, patches) float32."""
    values, tables = np.empty((len(weak), len(patches)), np.float32), weak.tables()
    for batch, planes, origins in lay_out(weak, patches):
        _respond_each(tables, planes, origins, values, batch.start)
    return values


def trace(cascade: Cascade, patches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With no window rejected: what each level would compare with its threshold, and its sum. Both (n, levels)."""
    plan = make_plan(Model((replace(cascade, thresholds=np.full(cascade.depth, NO_THRESHOLD)),)))
    windows = new_windows(plan)
    judged, sums = np.empty((2, len(patches), cascade.depth), np.float32)
    for batch, planes, origins in lay_out(cascade.weak, patches):
        _trace(plan, planes, origins, windows, judged[batch], sums[batch])
    return judged, sums


class Grid:
    """Sums all of a family's weak classifiers on every window of a larger patch. For one thread."""

    def __init__(self, weak: Family) -> None:
        self._geometry, self._tables, self._count = weak.geometry, weak.tables(), len(weak)
        self._pixels, self._planes = weak.geometry.new_pixels(), weak.new_planes()

    def sums(self, patch: np.ndarray) -> np.ndarray:
        """(rows, columns) float32, for a patch of at least one window and at most a tile."""
        geometry = self._geometry
        rows, columns = ((side - geometry.patch) // geometry.step + 1 for side in patch.shape)
        if not (0 < rows <= geometry.rows and 0 < columns <= geometry.columns):
            raise ValueError(f"a patch of {patch.shape} pixels does not suit this family")
        self._pixels[: patch.shape[0], : patch.shape[1]] = patch
        _fill(self._tables, self._pixels, columns, rows, self._planes)
        origins = (np.arange(rows)[:, None] * geometry.row_stride + np.arange(columns)).astype(np.uint32).ravel()
        sums = np.empty(len(origins), np.float32)
        _respond_all(self._tables, self._count, self._planes, origins, sums)
        return sums.reshape(rows, columns)


@kernel
def _respond_all(weak: Any, count: int, planes: np.ndarray, origins: np.ndarray, sums: np.ndarray) -> None:
    respond(weak, 0, count, planes, origins, sums)


@kernel
def _fill(weak: Any, pixels: np.ndarray, columns: int, rows: int, planes: np.ndarray) -> None:
    fill_planes(weak, pixels, columns, rows, planes)


@kernel
def _respond_each(weak: Any, planes: np.ndarray, origins: np.ndarray, values: np.ndarray, start: int) -> None:
    for index in range(len(values)):
        respond(weak, index, index + 1, planes, origins, values[index][start:])


@kernel
def _trace(
    plan: Plan, planes: np.ndarray, origins: np.ndarray, windows: Windows, judged: np.ndarray, sums: np.ndarray
) -> None:
    view = np.int64(0)
    windows.counts[view] = 0
    for origin in origins:
        open_window(windows, view, origin, 1)
    for level in range(judged.shape[1]):
        advance(plan, view, planes, windows, level, level + 1)
        for row in range(len(origins)):
            sums[row, level] = windows.sums[row, 0]
            judged[row, level] = windows.beliefs[row, 0] if plan.products else windows.sums[row, 0]
