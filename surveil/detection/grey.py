"""Grey pictures as a decoder holds them: read-only, with padded rows, and with video's narrower levels."""

import numpy as np

from surveil.jit import inline, kernel
from surveil.lanes import Lanes, convert, load, store


def first_row(grey: np.ndarray) -> tuple[np.ndarray, int]:
    """And the bytes from one row to the next. A kernel that steps on from it compiles once for every layout."""
    if grey.strides[1] != 1:
        grey = np.ascontiguousarray(grey)
    row = grey[0]
    row.flags.writeable = False
    return row, grey.strides[0]


def stretch(limited: np.ndarray, full: np.ndarray) -> np.ndarray:
    """From video's levels, 16 to 235, to 0 to 255. Without it the detector misses more faces in dim light."""
    _stretch(*first_row(limited), full)
    return full


@inline
def _widen(levels: Lanes) -> Lanes:
    return convert(convert(min(max(levels, 16), 235) - 16, np.uint16) * 298 + 128 >> 8, np.uint8)


@kernel
def _stretch(pixels: np.ndarray, pitch: int, full: np.ndarray) -> None:
    height, width = full.shape
    for y in range(height):
        if width < 64:
            for x in range(width):
                store(full, y * width + x, _widen(load(pixels, y * pitch + x, 1)))
        else:
            for start in range(0, width, 64):
                x = min(start, width - 64)
                store(full, y * width + x, _widen(load(pixels, y * pitch + x, 64)))
