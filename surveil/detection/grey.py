"""Grey pictures as a decoder holds them: read-only, with padded rows, and with video's narrower levels."""

import numpy as np

from surveil.jit import inline, kernel
from surveil.lanes import Lanes, convert, load, store

RUN = 64  # pixels that are copied at once


def first_row(grey: np.ndarray) -> tuple[np.ndarray, int]:
    """And the bytes from one row to the next. A kernel that steps on from it compiles once for every layout."""
    if grey.strides[1] != 1:
        grey = np.ascontiguousarray(grey)
    row = grey[0]
    row.setflags(False)
    return row, grey.strides[0]


def stretch(limited: np.ndarray, full: np.ndarray) -> np.ndarray:
    """From video's levels, 16 to 235, to 0 to 255. Without it the detector misses more faces in dim light."""
    _stretch(*first_row(limited), full)
    return full


@inline
def _levels(pixels: Lanes, limited: bool) -> Lanes:
    if not limited:
        return pixels
    return convert(convert(min(max(pixels, 16), 235) - 16, np.uint16) * 298 + 128 >> 8, np.uint8)


@inline
def copy_run(pixels: np.ndarray, source: int, limited: bool, full: np.ndarray, target: int, x: int, width: int) -> None:
    """RUN pixels from `x` on, or the last RUN, of a row of `width` that starts at `source` and at `target`."""
    if width < RUN:
        for at in range(width):
            store(full, target + at, _levels(load(pixels, source + at, 1), limited))
    else:
        at = min(x, width - RUN)
        store(full, target + at, _levels(load(pixels, source + at, RUN), limited))


@kernel
def _stretch(pixels: np.ndarray, pitch: int, full: np.ndarray) -> None:
    height, width = full.shape
    for y in range(height):
        for x in range(0, width, RUN):
            copy_run(pixels, y * pitch, True, full, y * width, x, width)
