"""A small stack of convolutions with no padding, with a rectifier between each two."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from surveil.cascade.family import check_array
from surveil.jit import inline, kernel, routine
from surveil.lanes import aligned, load, store

LANES = 16  # every layer's outputs are a multiple of this
BATCH = 12  # pictures at a time: their activations stay in the cache
MAX_ACTIVATIONS = 1 << 18  # of one layer, for one picture


class Tables(NamedTuple):
    layers: np.ndarray  # (layers, 6) input side, inputs, kernel side, stride, outputs, start in `weights`
    weights: np.ndarray  # for each layer and 16 outputs: the biases, then (row, column, input, output)


class Network:
    """From arrays named `N/weights` (side, side, inputs, outputs), `N/biases` and `N/stride`, for N from 0.

    Raises ValueError unless they take a (side, side) picture to one row of outputs.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], side: int) -> None:
        layers: list[tuple[int, ...]] = []
        blocks: list[np.ndarray] = []
        self.side, self.outputs, self.room = side, 1, side * side
        while f"{len(layers)}/weights" in arrays:
            weights, biases, stride = (arrays[f"{len(layers)}/{name}"] for name in ("weights", "biases", "stride"))
            size, outputs = len(weights), biases.size
            check_array("the verifier's weights", weights, np.float16, (size, size, self.outputs, outputs))
            check_array("the verifier's biases", biases, np.float32, (outputs,))
            if outputs % LANES or not outputs or not 1 <= size <= side or not 1 <= int(stride) <= side:
                raise ValueError("the verifier's layers do not fit together")
            layers.append((side, self.outputs, size, int(stride), outputs, sum(block.size for block in blocks)))
            rows = np.vstack([biases, weights.reshape(-1, outputs)])
            blocks.append(rows.reshape(len(rows), -1, LANES).transpose(1, 0, 2).ravel())
            side, self.outputs = (side - size) // int(stride) + 1, outputs
            self.room = max(self.room, side * side * outputs)
        if side != 1 or not layers or self.room > MAX_ACTIVATIONS:
            raise ValueError("the verifier's layers do not fit its input")
        self.tables = Tables(np.array(layers), aligned(sum(block.size for block in blocks), np.float32))
        np.concatenate(blocks, out=self.tables.weights)

    def new_scratch(self) -> np.ndarray:
        return aligned(2 * BATCH * self.room, np.float32).reshape(2, -1)

    def __call__(self, pictures: np.ndarray, scratch: np.ndarray) -> np.ndarray:
        """(n, outputs) from (n, side, side) uint8 pictures, each standardised as `standardise` describes."""
        out = np.empty((len(pictures), self.outputs), np.float32)
        _forward(self.tables, np.ascontiguousarray(pictures).reshape(len(pictures), self.side**2), scratch, out)
        return out


CONTRAST_FLOOR = 6.0  # grey levels


@routine
def standardise(picture: np.ndarray, out: np.ndarray) -> None:
    """(picture - its mean) / (its standard deviation + CONTRAST_FLOOR)."""
    total = squares = 0
    for i in range(len(picture)):
        total, squares = total + picture[i], squares + picture[i] * picture[i]
    mean = total / len(picture)
    gain = np.float32(1 / (np.sqrt(max(squares / len(picture) - mean**2, 0)) + CONTRAST_FLOOR))
    for i in range(len(picture)):
        out[i] = (np.float32(picture[i]) - np.float32(mean)) * gain


@kernel
def _forward(tables: Tables, pictures: np.ndarray, scratch: np.ndarray, out: np.ndarray) -> None:
    depth, outputs = len(tables.layers), out.shape[1]
    for first in range(0, len(pictures), BATCH):
        count = min(BATCH, len(pictures) - first)
        for i in range(count):
            standardise(pictures[first + i], scratch[0][i * pictures.shape[1] :])
        for index in range(depth):
            floor = np.float32(0 if index < depth - 1 else -np.inf)
            _convolve(tables.layers[index], tables.weights, count, floor, scratch[index % 2], scratch[1 - index % 2])
        for i in range(count * outputs):
            out[first + i // outputs, i % outputs] = scratch[depth % 2, i]


@inline
def _corner(position: int, layer: np.ndarray, across: int) -> int:
    """Where the input of one output position begins."""
    side, inputs, _, stride = layer[:4]
    row = np.uint32(position) // np.uint32(across)
    picture = np.uint32(row) // np.uint32(across)
    y, x = np.int64(row) - np.int64(picture) * across, position - np.int64(row) * across
    return ((np.int64(picture) * side + y * stride) * side + x * stride) * inputs


@routine
def _convolve(
    layer: np.ndarray, weights: np.ndarray, count: int, floor: np.float32, source: np.ndarray, target: np.ndarray
) -> None:
    """Six positions by 16 outputs at a time: the most that AVX2's registers hold."""
    side, inputs, size, stride, outputs, start = layer
    across = (side - size) // stride + 1
    last, run = count * across * across - 1, size * inputs
    for first in range(0, last + 1, 6):
        p = (
            first,
            min(first + 1, last),
            min(first + 2, last),
            min(first + 3, last),
            min(first + 4, last),
            min(first + 5, last),
        )
        c0, c1, c2 = _corner(p[0], layer, across), _corner(p[1], layer, across), _corner(p[2], layer, across)
        c3, c4, c5 = _corner(p[3], layer, across), _corner(p[4], layer, across), _corner(p[5], layer, across)
        at = start
        for output in range(0, outputs, LANES):
            a = b = c = d = e = f = load(weights, at, LANES)
            at += LANES
            for row in range(0, size * side * inputs, side * inputs):
                for i in range(row, row + run):
                    w = load(weights, at, LANES)
                    at += LANES
                    a, b = a + w * _scalar(source, c0 + i), b + w * _scalar(source, c1 + i)
                    c, d = c + w * _scalar(source, c2 + i), d + w * _scalar(source, c3 + i)
                    e, f = e + w * _scalar(source, c4 + i), f + w * _scalar(source, c5 + i)
            sums = a, b, c, d, e, f
            for k in range(6):
                store(target, p[k] * outputs + output, max(sums[k], floor))


@inline
def _scalar(source: np.ndarray, index: int) -> float:
    return source[np.uint64(index)]
