"""A small stack of convolutions with no padding, with a rectifier between each two.

It runs in 16-bit fixed point, of which a processor multiplies twice as many numbers at once as of floats.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from surveil.cascade.family import check_array
from surveil.jit import inline, kernel, routine
from surveil.lanes import Lanes, aligned, convert, dot_pairs, first_lane, load, splat, store, view

LANES = 16  # every layer's outputs are a multiple of this
BATCH = 12  # pictures at a time: their activations stay in the cache
MAX_ACTIVATIONS = 1 << 18  # of one layer, for one picture
ONE = 1024  # an activation of 1; they end at 32
COARSER = 2  # binary places that the outputs have less, so that they end at 128
FINEST = 12  # most binary places of a weight, which leaves sums of up to 512 room in 32 bits


class Tables(NamedTuple):
    layers: np.ndarray  # (layers, 7) input side, inputs, kernel side, stride, outputs, start in `weights`, their places
    weights: np.ndarray  # int32; for each layer and 16 outputs: the biases, then (row, pair of inputs, output)


class Network:
    """From arrays named `N/weights` (side, side, inputs, outputs), `N/biases` and `N/stride`, for N from 0.

    Raises ValueError unless they take a (side, side) picture to one row of outputs.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], side: int) -> None:
        layers: list[tuple[int, ...]] = []
        blocks: list[np.ndarray] = []
        self.outputs, self.room = 1, side * side
        while f"{len(layers)}/weights" in arrays:
            weights, biases, stride = (arrays[f"{len(layers)}/{name}"] for name in ("weights", "biases", "stride"))
            size, outputs = len(weights), biases.size
            check_array("the verifier's weights", weights, np.float16, (size, size, self.outputs, outputs))
            check_array("the verifier's biases", biases, np.float32, (outputs,))
            if outputs % LANES or not outputs or not 1 <= size <= side or not 1 <= int(stride) <= side:
                raise ValueError("the verifier's layers do not fit together")
            block, places = _fixed(weights, biases)
            layers.append((side, self.outputs, size, int(stride), outputs, sum(one.size for one in blocks), places))
            blocks.append(block)
            side, self.outputs = (side - size) // int(stride) + 1, outputs
            self.room = max(self.room, side * side * outputs)
        if side != 1 or not layers or self.room > MAX_ACTIVATIONS:
            raise ValueError("the verifier's layers do not fit its input")
        self.tables = Tables(np.array(layers), aligned(sum(block.size for block in blocks), np.int32))
        np.concatenate(blocks, out=self.tables.weights)

    def new_scratch(self) -> np.ndarray:
        return aligned(2 * (BATCH * self.room + 32), np.int16).reshape(2, -1)  # an odd row is read one further


def _fixed(weights: np.ndarray, biases: np.ndarray) -> tuple[np.ndarray, int]:
    """One layer as `Tables` holds it, and the binary places of its weights."""
    rows = weights.astype(np.float32).reshape(len(weights), -1, len(biases))
    places = min(FINEST, 15 - int(np.frexp(1.001 * np.abs(rows).max())[1]))
    if places < 1 or np.abs(biases).max() > 256:
        raise ValueError("the verifier's weights are out of range")
    rows = np.pad(np.rint(rows * 2**places).astype(np.int16), ((0, 0), (0, rows.shape[1] % 2), (0, 0)))
    pairs = np.ascontiguousarray(rows.reshape(-1, 2, len(biases)).transpose(0, 2, 1)).view(np.int32)[..., 0]
    table = np.vstack([np.rint((biases * ONE + 0.5) * 2**places).astype(np.int32), pairs])
    return table.reshape(len(table), -1, LANES).transpose(1, 0, 2).ravel(), places


CONTRAST_FLOOR = 6.0  # grey levels


@routine
def standardise(picture: np.ndarray, out: np.ndarray) -> None:
    """(picture - its mean) / (its standard deviation + CONTRAST_FLOOR)."""
    total = squares = 0
    for i in range(len(picture)):
        total, squares = total + picture[i], squares + picture[i] * picture[i]
    mean = total / len(picture)
    gain = np.float32(ONE / (np.sqrt(max(squares / len(picture) - mean**2, 0)) + CONTRAST_FLOOR))
    for i in range(len(picture)):
        out[i] = np.int16(np.rint((np.float32(picture[i]) - np.float32(mean)) * gain))


@kernel
def forward(tables: Tables, pictures: np.ndarray, scratch: np.ndarray, out: np.ndarray) -> None:
    """Fill the float32 rows of `out` from uint8 `pictures`, one a row, each standardised as `standardise` describes."""
    depth, outputs = len(tables.layers), out.shape[1]
    for first in range(0, len(pictures), BATCH):
        count = min(BATCH, len(pictures) - first)
        for i in range(count):
            standardise(pictures[first + i], scratch[0][i * pictures.shape[1] :])
        for index in range(depth):
            final = index == depth - 1
            _convolve(tables.layers[index], tables.weights, count, final, scratch[index % 2], scratch[1 - index % 2])
        for i in range(count * outputs):
            out[first + i // outputs, i % outputs] = scratch[depth % 2, i] / (ONE >> COARSER)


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
    layer: np.ndarray, weights: np.ndarray, count: int, final: bool, source: np.ndarray, target: np.ndarray
) -> None:
    """Six positions by 16 outputs at a time: the most that AVX2's registers hold."""
    side, inputs, size, stride, outputs, start, places = layer
    floor, shift = (-32768, places + COARSER) if final else (np.int64(0), places)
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
                for i in range(row, row + run, 2):
                    w = view(load(weights, at, LANES), np.int16)
                    at += LANES
                    a, b = a + _weigh(w, source, c0 + i), b + _weigh(w, source, c1 + i)
                    c, d = c + _weigh(w, source, c2 + i), d + _weigh(w, source, c3 + i)
                    e, f = e + _weigh(w, source, c4 + i), f + _weigh(w, source, c5 + i)
            sums = a, b, c, d, e, f
            for k in range(6):
                store(target, p[k] * outputs + output, convert(min(max(sums[k] >> shift, floor), 32767), np.int16))


@inline
def _weigh(weights: Lanes, source: np.ndarray, index: int) -> Lanes:
    """What two neighbouring inputs add to 16 outputs."""
    pair = first_lane(view(load(source, index, 2), np.int32))
    return dot_pairs(weights, view(splat(pair, LANES), np.int16))
