"""Telling a poster from a person who stands still.

A detector's box trembles on both, so the pixels are asked instead: is what was there at first now better found a
little to one side? A head sways that far within seconds. Noise, light and someone passing in front do not shift it.
"""

from statistics import median

import cv2
import numpy as np

from surveil.monitor.motion import locate
from surveil.results import Box

SIDE = 24  # the face is compared at this size, in 3 by 3 blocks
REACH = 6  # and searched for this far around
NOISE = 30.0  # variance below which a block says little
GAIN = 0.03  # how much better most blocks must correlate after the shift
LIKENESS = 0.8  # and how well
GROWN = 1.6  # how many times larger or smaller the box must become to need no further proof
WALKED = 0.6  # or how many widths it must move


class Anchor:
    """A face's place and looks when it was first seen."""

    def __init__(self, grey: np.ndarray, box: Box) -> None:
        self._x, self._y, self._size = locate(box)
        self._face = self._surroundings(grey)[REACH:-REACH, REACH:-REACH]

    def has_moved(self, grey: np.ndarray, box: Box) -> bool:
        x, y, size = locate(box)
        if not 1 / GROWN < size / self._size < GROWN:
            return True
        if (x - self._x) ** 2 + (y - self._y) ** 2 > (WALKED * self._size) ** 2:
            return True
        now = self._surroundings(grey)
        left, top = cv2.minMaxLoc(cv2.matchTemplate(now, self._face, cv2.TM_CCOEFF_NORMED))[3]
        if left == top == REACH:
            return False
        shifted = _correlations(self._face, now[top : top + SIDE, left : left + SIDE])
        unshifted = _correlations(self._face, now[REACH:-REACH, REACH:-REACH])
        return median(shifted.tolist()) > LIKENESS and median((shifted - unshifted).tolist()) > GAIN

    def _surroundings(self, grey: np.ndarray) -> np.ndarray:
        side = SIDE + 2 * REACH
        span = round(self._size * side / SIDE)
        height, width = grey.shape
        centre = min(max(round(self._x), 0), width - 1), min(max(round(self._y), 0), height - 1)
        crop = cv2.getRectSubPix(grey, (span, span), centre)
        return cv2.resize(crop, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)


def _correlations(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Of each block, on its own, so that a shadow or an occluder spoils only the blocks that it covers."""
    blocks = np.stack([first, second]).reshape(2, 3, SIDE // 3, 3, SIDE // 3).swapaxes(2, 3).reshape(2, 9, -1)
    blocks -= blocks.mean(axis=2, keepdims=True)
    (aa, ab), (_, bb) = np.einsum("ibk,jbk->ijb", blocks, blocks) / blocks.shape[2]
    return (ab + NOISE) / (np.sqrt(aa * bb) + NOISE)
