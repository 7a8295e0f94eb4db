"""Running a model's cascades over every window of some tiles."""

import threading
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from surveil.cascade.family import fill_planes, sieve
from surveil.cascade.levels import advance
from surveil.cascade.model import Model
from surveil.cascade.multiview import select_pose
from surveil.cascade.plan import CASCADES, SELECTOR_LEVELS, Plan, make_plan
from surveil.cascade.windows import CAPACITY, Windows, new_windows, rows_of
from surveil.detection.coarse_to_fine import Probe, make_probe, mark_promising, open_marked
from surveil.detection.merging import CASCADE, FIELDS, LOGIT
from surveil.detection.octaves import Octaves
from surveil.detection.pyramid import Resampler, cut, new_resampler, resample
from surveil.detection.tiles import plan_scales, plan_tiles
from surveil.jit import kernel, routine

# A hit is a window that passed every level. Its columns are first a candidate's, by the cascade that scores it
# highest, which is named as view * CASCADES + place in the view. Then come its scale and its corner at that scale, and
# the sum of each cascade of that view, or minus infinity if that one rejected the window.
SCALE, X, Y, SUMS = range(FIELDS, FIELDS + 4)
COLUMNS = SUMS + CASCADES


class Workspace(NamedTuple):
    pixels: np.ndarray
    planes: np.ndarray
    windows: Windows
    resampler: Resampler
    marks: np.ndarray  # which windows of a tile the coarse-to-fine search looks at
    faces: np.ndarray  # (cascades, 4) each one's box within the window, in pixels


class Scanner:
    """Safe to share among threads: each has a workspace of its own."""

    def __init__(self, model: Model) -> None:
        self.model, self.plan = model, make_plan(model)
        self._probe = make_probe(self.plan, model.search) if model.search else None
        self.cascades = {v * CASCADES + c: one for v, view in enumerate(model.views()) for c, one in enumerate(view)}
        self._boxes = np.zeros((max(self.cascades) + 1, 4))
        self._boxes[list(self.cascades)] = [cascade.box for cascade in self.cascades.values()]
        self._boxes *= self.plan.geometry.window
        self._local = threading.local()
        self._face = tuple(self._boxes[0].tolist())
        self._scales = lru_cache(maxsize=64)(partial(plan_scales, self._face[2:], model.scales_per_octave))

    def tiles(self, size: tuple[int, int], min_face: float, regions: np.ndarray | None = None) -> np.ndarray:
        """The tiles for a picture of (width, height) `size`, or for `regions` of it."""
        scales = self._scales(size, min_face)
        regions = np.array([[0, 0, *size, 0, np.inf]]) if regions is None else regions
        return plan_tiles(self.plan.geometry, self._face, size, scales, regions)

    def scan(self, octaves: Octaves, tiles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The hits; and how many windows entered each level, then how many passed the last."""
        space = self.workspace
        while (count := _scan(self.plan, self._probe, octaves, tiles, space, self._local.hits)) > len(self._local.hits):
            self._local.hits = np.empty((2 * count, COLUMNS))
        return self._local.hits[:count].copy(), space.windows.entered.copy()

    def patches(self, octaves: Octaves, hits: np.ndarray) -> np.ndarray:
        """The very pixels that decided each hit."""
        geometry = self.plan.geometry
        places = hits[:, [SCALE, X, Y]] - (0, geometry.halo, geometry.halo)
        return cut(octaves, places, geometry.patch, self.workspace.resampler)

    @property
    def workspace(self) -> Workspace:
        if not hasattr(self._local, "space"):
            pixels, planes = self.plan.geometry.new_pixels(), self.model.main.weak.new_planes()
            marks = np.zeros((self.plan.geometry.rows, self.plan.geometry.columns), bool)
            self._local.space = Workspace(pixels, planes, new_windows(self.plan), new_resampler(), marks, self._boxes)
            self._local.hits = np.empty((16384, COLUMNS))
        return self._local.space


@kernel
def _scan(
    plan: Plan, probe: Probe | None, octaves: Octaves, tiles: np.ndarray, space: Workspace, hits: np.ndarray
) -> int:
    """Gives the number of hits, of which those past the end of `hits` are only counted."""
    geometry, windows = plan.geometry, space.windows
    for level in range(len(windows.entered)):
        windows.entered[level] = 0
    count: Any = np.int64(0)  # a plain 0 would compile `_collect` twice
    patch = geometry.window + 2 * geometry.halo
    for tile in tiles:
        columns, rows = int(tile[3]), int(tile[4])
        size = (columns - 1) * geometry.step + patch, (rows - 1) * geometry.step + patch
        corner = tile[1] - geometry.halo, tile[2] - geometry.halo
        resample(octaves, tile[0], corner, size, space.pixels, space.resampler)
        fill_planes(plan.weak, space.pixels, columns, rows, space.planes)
        if probe is not None:
            mark_promising(probe, tile, space.planes, windows, space.marks)
        for row in range(rows):
            fullest = 0
            main_alone = (int(tile[2]) // geometry.step + row) % plan.derived_step != 0
            for view in range(len(windows.counts)):
                windows.running[view] = view == 0 if main_alone else plan.cascades[view]
                if windows.running[view]:
                    if probe is None:
                        sieve(plan, view, space.planes, row * geometry.row_stride, columns, windows)
                    else:
                        open_marked(view, row * geometry.row_stride, space.marks[row][:columns], windows)
                fullest = max(fullest, windows.counts[view])
            if fullest + columns > CAPACITY or row == rows - 1:
                _finish_levels(plan, space.planes, windows)
                count = _collect(plan, tile, space, hits, count)
    return count


@routine
def _finish_levels(plan: Plan, planes: np.ndarray, windows: Windows) -> None:
    views, levels, _ = plan.thresholds.shape
    shared = min(SELECTOR_LEVELS, levels)
    for view in range(views):
        advance(plan, view, planes, windows, plan.sieved, shared)
    if views > 1:
        select_pose(windows)
    for view in range(views):
        advance(plan, view, planes, windows, shared, levels)
        windows.entered[levels] += windows.counts[view]


@routine
def _collect(plan: Plan, tile: np.ndarray, space: Workspace, hits: np.ndarray, count: int) -> int:
    windows = space.windows
    for view in range(len(windows.counts)):
        for row in rows_of(windows, view):
            if count < len(hits):
                hit = hits[count]
                y, x = divmod(windows.origins[row], plan.geometry.row_stride)
                hit[SCALE], hit[X], hit[Y] = tile[0], tile[1] + x * plan.geometry.step, tile[2] + y * plan.geometry.step
                hit[CASCADE], hit[LOGIT] = view * CASCADES, -np.inf
                for cascade in range(CASCADES):
                    total = windows.sums[row, cascade] if windows.alive[row] >> cascade & 1 else -np.inf
                    logit = plan.calibrations[view, cascade, 0] * total + plan.calibrations[view, cascade, 1]
                    hit[SUMS + cascade] = total
                    if logit > hit[LOGIT]:
                        hit[CASCADE], hit[LOGIT] = view * CASCADES + cascade, logit
                face = space.faces[int(hit[CASCADE])]
                for axis in range(2):
                    hit[axis], hit[2 + axis] = (face[axis] + hit[X + axis]) * tile[0], face[2 + axis] * tile[0]
            count += 1
        windows.counts[view] = 0
    return count
