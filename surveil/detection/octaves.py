"""A grey picture and its repeated halvings, of which only the blocks that are read need to be made."""

from typing import NamedTuple

import cv2
import numpy as np

from surveil.detection.grey import RUN, copy_run, first_row
from surveil.jit import inline, kernel, routine
from surveil.lanes import convert, load, store, view

ROWS = 16  # of a block, which is RUN pixels wide
_SLACK = 128  # vectors may read this far past the last row

Room = tuple[np.ndarray, np.ndarray, np.ndarray]


class Octaves(NamedTuple):
    pixels: np.ndarray  # flat uint8
    shapes: np.ndarray  # (octaves, 4) start in `pixels`, width, height, bytes a row
    made: np.ndarray  # [octave, row, column] says whether that block is in `pixels`
    source: np.ndarray  # the first row of the picture from which blocks are made
    pitch: int  # its bytes a row
    limited: bool  # whether it has video's levels

    @property
    def room(self) -> Room:
        """For reuse. It lets go of the picture: a decoder that cannot have its memory back is slower."""
        return self.pixels, self.shapes, self.made


def build_octaves(image: np.ndarray, reuse: Room | None = None, limited: bool = False, lazy: bool = False) -> Octaves:
    """From a BGR or grey uint8 picture, in the memory of `reuse` if that has the same size.

    limited: the grey picture has video's levels.
    lazy: blocks are made when `require` asks. The picture must then stay as it is, and one thread alone may read.
    """
    height, width = image.shape[:2]
    pixels, shapes, made = reuse if reuse and reuse[1][0, 1:3].tolist() == [width, height] else _room(image)
    made.fill(False)
    if image.ndim == 3:
        first = pixels[: height * shapes[0, 3]].reshape(height, -1)[:, :width]
        image, made[0] = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY, dst=first), True
    octaves = Octaves(pixels, shapes, made, *first_row(image), limited)
    if not lazy:
        _make_all(octaves)
    return octaves


def _room(image: np.ndarray) -> Room:
    (height, width), shapes, start = image.shape[:2], [], 0
    blocks = -(-height // ROWS), -(-width // RUN)
    while width and height:
        pitch = -(-width // RUN) * RUN
        shapes.append((start, width, height, pitch))
        start, width, height = start + pitch * height, width // 2, height // 2
    return np.zeros(start + _SLACK, np.uint8), np.array(shapes, np.int64), np.zeros((len(shapes), *blocks), np.bool_)


@kernel
def _make_all(octaves: Octaves) -> None:
    for octave in range(len(octaves.shapes)):
        require(octaves, octave, (0, 0), (octaves.shapes[octave, 1], octaves.shapes[octave, 2]))


@routine
def require(octaves: Octaves, octave: int, low: tuple, high: tuple) -> None:
    """Make one octave's pixels from (x, y) `low` to `high` inclusive, or the nearest ones if these lie outside."""
    _, width, height, _ = octaves.shapes[octave]
    left, right = min(max(low[0], 0), width - 1) // RUN, min(max(high[0], 0), width - 1) // RUN + 1
    top, bottom = min(max(low[1], 0), height - 1) // ROWS, min(max(high[1], 0), height - 1) // ROWS + 1
    for larger in range(octave + 1):
        shift, (_, width, height, pitch) = octave - larger, octaves.shapes[larger]
        for row in range(top << shift, min(bottom << shift, (height + ROWS - 1) // ROWS)):
            made, start, stop = octaves.made[larger, row], left << shift, min(right << shift, pitch // RUN)
            for column in range(start, stop + 1):
                if column == stop or made[column]:
                    _make(octaves, larger, row, start, column)
                    start = column + 1
                else:
                    made[column] = True


@inline
def _make(octaves: Octaves, octave: int, row: int, left: int, right: int) -> None:
    """Blocks `left` to `right` of one row. What they hold past the picture's edge has no meaning."""
    pixels, (start, width, height, pitch) = octaves.pixels, octaves.shapes[octave]
    source, _, _, below = octaves.shapes[max(octave - 1, 0)]
    for y in range(row * ROWS, min((row + 1) * ROWS, height) if left < right else 0):
        if octave == 0:
            for x in range(left * RUN, right * RUN, RUN):
                copy_run(octaves.source, y * octaves.pitch, octaves.limited, pixels, y * pitch, x, width)
        else:
            for x in range(left * RUN, min(right * RUN, width), 32):
                at = source + 2 * y * below + 2 * x
                top, bottom = view(load(pixels, at, 64), np.uint16), view(load(pixels, at + below, 64), np.uint16)
                total = (top & 255) + (top >> 8) + (bottom & 255) + (bottom >> 8)
                store(pixels, start + y * pitch + x, convert(total + 2 >> 2, np.uint8))
