"""A picture at any scale: bilinear resampling from the nearest larger octave."""

from typing import NamedTuple

import numpy as np

from surveil.detection.octaves import Octaves, require
from surveil.jit import inline, kernel, routine
from surveil.lanes import Lanes, convert, load, pick, splat, store, view

ONE = 1 << 16  # positions and steps are in this many parts of a pixel
MAX_WIDTH = 2048  # of one resampled piece
_SLACK = 128  # vectors may read and write this far past the end of a line


class Resampler(NamedTuple):
    """Scratch for `resample`."""

    line: np.ndarray
    starts: np.ndarray
    picks: np.ndarray
    weights: np.ndarray


def new_resampler() -> Resampler:
    line, starts = np.zeros(2 * MAX_WIDTH + _SLACK, np.uint8), np.zeros(MAX_WIDTH // 8, np.uint32)
    return Resampler(line, starts, np.zeros(2 * MAX_WIDTH, np.uint8), np.zeros(MAX_WIDTH, np.uint16))


@inline
def _blend(first: Lanes, second: Lanes, weight: Lanes) -> Lanes:
    return convert(first * 128 + (second - first) * weight + 64 >> 7, np.uint8)


@routine
def resample(octaves: Octaves, scale: float, corner: tuple, size: tuple, out: np.ndarray, scratch: Resampler) -> None:
    """Fill the (width, height) `size` of `out` from the picture shrunk `scale` times, from (x, y) `corner` of that.

    Past the picture its edge repeats. The rows of `out` must have room for a multiple of 8 pixels.
    """
    octave = 0
    while scale >= 2 and octave + 1 < len(octaves.shapes):
        octave, scale = octave + 1, scale / 2
    start, source_width, source_height, pitch = octaves.shapes[octave]
    step = min(int(scale * ONE), 2 * ONE - 1)
    left, top = int(corner[0] * step) + (step - ONE) // 2, int(corner[1] * step) + (step - ONE) // 2
    groups = (size[0] + 7) // 8
    line, starts, picks, weights = scratch
    for x in range(8 * groups):
        position = (left & (ONE - 1)) + x * step
        if x % 8 == 0:
            starts[x // 8] = position >> 16
        picks[2 * x] = (position >> 16) - starts[x // 8]
        picks[2 * x + 1] = picks[2 * x] + 1
        weights[x] = position >> 9 & 127
    first, span = left >> 16, starts[groups - 1] + 16
    inside_from = min(max(-first, 0), span)
    inside_to = max(min(source_width - first, span), inside_from)
    last = (left + (8 * groups - 1) * step >> 16) + 1, (top + (size[1] - 1) * step >> 16) + 1
    require(octaves, octave, (first, top >> 16), last)
    for y in range(size[1]):
        position = top + y * step
        upper = start + min(max(position >> 16, 0), source_height - 1) * pitch
        lower = start + min(max((position >> 16) + 1, 0), source_height - 1) * pitch
        weight = position >> 9 & 127
        if inside_from:
            _repeat(octaves.pixels, upper, lower, weight, line, 0, inside_from)
        for x in range(inside_from, inside_to, 32):
            above = convert(load(octaves.pixels, upper + first + x, 32), np.uint16)
            store(line, x, _blend(above, convert(load(octaves.pixels, lower + first + x, 32), np.uint16), weight))
        if inside_to < span:
            _repeat(octaves.pixels, upper + source_width - 1, lower + source_width - 1, weight, line, inside_to, span)
        for group in range(groups):
            pairs = view(pick(load(line, starts[np.uint64(group)], 16), load(picks, 16 * group, 16)), np.uint16)
            store(out, y * out.shape[1] + 8 * group, _blend(pairs & 255, pairs >> 8, load(weights, 8 * group, 8)))


@inline
def _repeat(pixels: np.ndarray, upper: int, lower: int, weight: int, line: np.ndarray, start: int, stop: int) -> None:
    edge = splat(np.uint8(pixels[upper] * (128 - weight) + pixels[lower] * weight + 64 >> 7), 32)
    for x in range(start, stop, 32):
        store(line, x, edge)


@kernel
def _cut(octaves: Octaves, places: np.ndarray, out: np.ndarray, scratch: Resampler) -> None:
    side = out.shape[1]
    for i in range(len(places)):
        resample(octaves, places[i, 0], (places[i, 1], places[i, 2]), (side, side), out[i], scratch)


def cut(octaves: Octaves, places: np.ndarray, side: int, scratch: Resampler) -> np.ndarray:
    """Square patches (n, side, side). Each of the (n, 3) `places` is a scale, and a corner's x and y at that scale."""
    out = np.empty((len(places), side, -(-side // 8) * 8), np.uint8)
    _cut(octaves, np.ascontiguousarray(places, np.float64), out, scratch)
    return out[..., :side]
