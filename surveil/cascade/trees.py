"""The default weak classifiers: small trees that partition the gradient planes of one subwindow."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from surveil.cascade import gradients
from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.family import Family, check_array, fill_planes, implements, respond, sieve
from surveil.cascade.gradients import CELLS, PITCH, PLANES, ROW
from surveil.cascade.windows import open_window
from surveil.jit import inline
from surveil.lanes import Lanes, aligned, bits, count_bits, fetch, load, lowest_bit, splat, store, where
from surveil.lanes import view as reinterpret

DEPTH = 4
LEAVES = 2**DEPTH
NODES = LEAVES - 1
UNIT = 1 / 64  # what a leaf of 1 is worth
NEVER = 255  # no cell exceeds this split, so the node always goes left: it pads a shallower tree
BLOCK = 64  # windows that the sieve runs at once; it keeps the sums of the even ones, then of the odd ones
HALF = BLOCK // 2
_BIAS = 128  # added to the sieve's leaves, to make them unsigned


class TreeTables(NamedTuple):
    nodes: np.ndarray  # (n, 32) int32: from index 1, a cell's offset times 256 plus its split; from 16, the leaves
    shallow: np.ndarray  # (n, 10) uint32: the top three nodes' offsets and splits, and four leaves; bytes stand 4 times


@dataclass(frozen=True, eq=False)
class Trees(Family):
    """Node i leads to node 2i + 2 when its cell exceeds its split, and otherwise to node 2i + 1.

    cells: (n, 15, 3) uint8 column, row and plane. splits: (n, 15) uint8. leaves: (n, 16) int8, in units of 1/64.
    """

    name = "trees"
    geometry = gradients.GEOMETRY

    cells: np.ndarray
    splits: np.ndarray
    leaves: np.ndarray

    def check(self) -> None:
        check_array("cells", self.cells, np.uint8, (len(self), NODES, 3))
        check_array("splits", self.splits, np.uint8, (len(self), NODES))
        check_array("leaves", self.leaves, np.int8, (len(self), LEAVES))
        if (self.cells >= (CELLS, CELLS, PLANES)).any():
            raise ValueError("a tree reads a cell outside its window")

    def sievable(self) -> bool:
        return len(self) < 256 and bool((self.splits[:, 3:] == NEVER).all())  # the sieve's sums are int16

    def moved(self, rotation: Rotation) -> Self:
        cells = self.cells.copy()
        cells[..., :2] = move_cells(cells[..., :2], rotation)
        side = self.geometry.window
        subwindows = (rotation.move_subwindows(self.subwindows / side) * side).round().astype(self.subwindows.dtype)
        return replace(self, subwindows=subwindows, cells=cells)

    def tables(self) -> TreeTables:
        offsets = self.cells @ np.array([1, ROW, PITCH], np.uint32)
        top = np.concatenate([self.splits[:, :3], self.leaves[:, :: LEAVES // 4].view(np.uint8) ^ _BIAS], axis=1)
        return TreeTables(
            np.pad(np.hstack([offsets * 256 + self.splits, self.leaves]), ((0, 0), (1, 0))).astype(np.int32, order="C"),
            np.ascontiguousarray(np.concatenate([offsets[:, :3], top * np.uint32(0x01010101)], axis=1)),
        )

    @classmethod
    def new_planes(cls) -> np.ndarray:
        return aligned(gradients.SIZE, np.uint8)


def move_cells(cells: np.ndarray, rotation: Rotation) -> np.ndarray:
    """The column and row in which each cell's centre lands."""
    return (rotation.move((cells + 0.5) / CELLS) * CELLS).clip(0, CELLS - 1).astype(np.uint8)


@implements(fill_planes, TreeTables)
def _fill_planes(weak: TreeTables, pixels: np.ndarray, columns: int, rows: int, planes: np.ndarray) -> None:
    gradients.fill(pixels, columns, rows, planes)


@implements(respond, TreeTables)
def _respond(weak: TreeTables, start: int, stop: int, planes: np.ndarray, origins: np.ndarray, out: np.ndarray) -> None:
    """Four windows at a time, since each step down a tree waits for two loads; then the rest, one by one."""
    whole = len(origins) // 4 * 4
    for i in range(0, whole, 4):
        windows = planes[origins[i] :], planes[origins[i + 1] :], planes[origins[i + 2] :], planes[origins[i + 3] :]
        t0 = t1 = t2 = t3 = 0
        for tree in range(np.uint64(start), np.uint64(stop)):
            nodes = weak.nodes[tree]
            a = b = c = d = 1
            for _ in range(DEPTH):
                a, b = _step(nodes, a, windows[0]), _step(nodes, b, windows[1])
                c, d = _step(nodes, c, windows[2]), _step(nodes, d, windows[3])
            t0, t1, t2, t3 = t0 + fetch(nodes, a), t1 + fetch(nodes, b), t2 + fetch(nodes, c), t3 + fetch(nodes, d)
        out[i], out[i + 1], out[i + 2], out[i + 3] = t0 * UNIT, t1 * UNIT, t2 * UNIT, t3 * UNIT
    for i in range(whole, len(origins)):
        window, total = planes[origins[i] :], 0
        for tree in range(np.uint64(start), np.uint64(stop)):
            nodes, at = weak.nodes[tree], 1
            for _ in range(DEPTH):
                at = _step(nodes, at, window)
            total += fetch(nodes, at)
        out[i] = total * UNIT


@inline
def _step(nodes: np.ndarray, at: int, window: np.ndarray) -> int:
    node = np.uint32(fetch(nodes, at))
    return 2 * at + (fetch(window, node >> 8) > np.uint8(node))


def _block_adder(lanes: int) -> Any:
    """A routine that adds some trees of depth 2, on so many windows from a block's `first`, to their `users`' sums.

    Leaves are added in pairs, as 16-bit numbers: widening each one is slow with AVX2.
    """
    pairs, words = lanes // 2, lanes // 4

    @inline
    def repeat(word: np.uint32) -> Lanes:
        return reinterpret(splat(word, words), np.uint8)

    @inline
    def add(trees: np.ndarray, planes: np.ndarray, block: int, first: int, users: int, sums: np.ndarray) -> None:
        origin = block + first
        both = odd = splat(np.uint16(0), pairs)
        for index in range(np.uint64(len(trees))):
            tree = trees[index]
            root = load(planes, origin + tree[0], lanes) > repeat(tree[3])
            low = where(load(planes, origin + tree[1], lanes) > repeat(tree[4]), repeat(tree[7]), repeat(tree[6]))
            high = where(load(planes, origin + tree[2], lanes) > repeat(tree[5]), repeat(tree[9]), repeat(tree[8]))
            leaves = reinterpret(where(root, high, low), np.uint16)
            both, odd = both + leaves, odd + (leaves >> 8)
        even, bias = both - odd * 256, _BIAS * len(trees)
        while users:
            at = lowest_bit(users) * BLOCK + first // 2
            store(sums, at, load(sums, at, pairs) + reinterpret(even - bias, np.int16))
            store(sums, at + HALF, load(sums, at + HALF, pairs) + reinterpret(odd - bias, np.int16))
            users &= users - 1

    return add


_add_block, _add_half_block = _block_adder(BLOCK), _block_adder(HALF)


@inline
def _reaching(sums: np.ndarray, at: int, least: np.int16) -> int:
    """A bit for each window of a block."""
    even = where(load(sums, at, HALF) >= least, splat(np.uint16(0x00FF), HALF), 0)
    odd = where(load(sums, at + HALF, HALF) >= least, splat(np.uint16(0xFF00), HALF), 0)
    return bits(reinterpret(even ^ odd, np.uint8) > 127)


@implements(sieve, TreeTables)
def _sieve(plan: Any, view: int, planes: np.ndarray, origin: int, columns: int, windows: Any) -> None:
    """The first levels as compare-and-select over blocks; `advance` would leave the same windows and sums."""
    sums, passing = windows.block_sums, windows.block_alive
    runs, cascades = plan.runs, windows.running[view]
    for column in range(0, columns, BLOCK):
        survivors = -1 if columns - column >= BLOCK else (1 << (columns - column)) - 1
        alive = (1 << cascades) - 1
        for cascade in range(cascades):
            store(sums, cascade * BLOCK, splat(np.int16(0), BLOCK))
            passing[cascade] = survivors
        for level in range(plan.sieved):
            windows.entered[level] += count_bits(survivors)
            run, last = plan.level_runs[view, level], plan.level_runs[view, level + 1]
            while run < last:
                users, start = runs[run, 2] & alive, runs[run, 0]
                run += 1
                while run < last and runs[run, 2] & alive == users:  # they differ only for cascades that are out
                    run += 1
                if users:
                    trees = plan.weak.shallow[start : runs[run - 1, 1]]
                    if survivors >> HALF and survivors << HALF:
                        _add_block(trees, planes, origin + column, 0, users, sums)
                    else:
                        _add_half_block(trees, planes, origin + column, lowest_bit(survivors) & HALF, users, sums)
            survivors = alive = 0
            for cascade in range(cascades):
                least = min(max(np.ceil(plan.thresholds[view, level, cascade] / UNIT), -32768), 32767)
                passing[cascade] &= _reaching(sums, cascade * BLOCK, np.int16(least))
                survivors |= passing[cascade]
                alive |= (passing[cascade] != 0) << cascade
            if not survivors:
                break
        while survivors:
            lane = lowest_bit(survivors)
            survivors &= survivors - 1
            alive = 0
            for cascade in range(cascades):
                alive |= (passing[cascade] >> lane & 1) << cascade
            row = open_window(windows, view, origin + column + lane, alive)
            for cascade in range(cascades):
                windows.sums[row, cascade] = sums[cascade, lane % 2 * HALF + lane // 2] * UNIT
