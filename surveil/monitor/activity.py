"""Motion that no face accounts for, so that a visitor in a hood, or one who looks away, still leaves a mark.

A thumbnail is compared with the last one a few times a second. Changes of light, a clock printed on the picture,
masked areas and the bodies of those in view are left out.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from surveil.frames import Frame
from surveil.jit import inline, kernel, routine
from surveil.lanes import fetch
from surveil.monitor.changes import CELL, SMALLEST, cell_means
from surveil.monitor.counting import Counter
from surveil.results import Track

RATE = 5  # looks a second: at the frames that the schedule reads too, by default
COLUMNS = 96  # cells along the picture's longer side
CONTRAST = 10  # grey levels by which a cell must change
MIN_SQUARES = 2  # of 2 by 2 changed cells; they may overlap
MIN_LOOKS = 3  # in a row: a lamp, a keyframe and a ticking clock each change only one
PAUSE = 2.0  # seconds of stillness that end a span
BODY = 3.0  # face widths to either side of a visit in which motion is its own
_BLACK = np.float32(8)  # added to a cell, so that a dark one has a gain too


class Activity:
    """Watches one source."""

    def __init__(self) -> None:
        self._tick = -1
        self._now = self._before = self._changed = np.zeros((0, 0), np.uint8)
        self._looks = 0
        self._since = 0.0
        self._span: tuple[float, float] | None = None

    @staticmethod
    def warm_up() -> None:
        """Compile or load the kernels now, and not at the first frames."""
        blank = np.zeros((SMALLEST, SMALLEST), np.uint8)
        _compare(cell_means(Frame(0, 0, lambda _: blank)), 1, blank, blank, blank)
        _enough(blank)

    def update(self, frame: Frame, visits: Sequence[Track], counter: Counter) -> tuple[float, float] | None:
        """The start and stop of the present span, if this frame begins or lengthens one."""
        tick = int(frame.time * RATE + 1e-3)
        if tick == self._tick:
            return None
        self._tick = tick
        if not self._moves(frame, visits, counter):
            self._looks, self._since = 0, frame.time
            return None
        self._looks += 1
        if self._looks < MIN_LOOKS:
            return None
        goes_on = self._span and self._since - self._span[1] <= PAUSE
        self._span = self._span[0] if self._span and goes_on else self._since, frame.time
        return self._span

    def rests_until(self) -> float:
        """The time of the next look."""
        return (self._tick + 1) / RATE

    def _moves(self, frame: Frame, visits: Sequence[Track], counter: Counter) -> bool:
        cell = max(frame.shape) / COLUMNS
        grid = max(1, round(frame.shape[0] / cell)), max(1, round(frame.shape[1] / cell))
        fresh = self._changed.shape != grid
        if fresh:
            self._now, self._before, self._changed = np.zeros((3, *grid), np.uint8)
        self._now, self._before, changed = self._before, self._now, self._changed
        if not _compare(*_samples(frame, *grid), self._now, self._before, changed) or fresh:
            return False
        for x, _, width, _ in (visit.box for visit in visits):
            left, right = (x + width * (0.5 - BODY)) / cell, (x + width * (0.5 + BODY)) / cell
            changed[:, max(0, int(left)) : max(0, int(right) + 1)] = 0
        counter.blank_masks(changed)
        return _enough(changed)


def _samples(frame: Frame, rows: int, columns: int) -> tuple[np.ndarray, int]:
    """Grey levels, at least one for each cell; and how many of their columns are the picture's."""
    if max(frame.shape) >= CELL * COLUMNS and min(frame.shape) >= SMALLEST:
        return cell_means(frame), frame.shape[1] // CELL
    return cv2.resize(frame.luma, (2 * columns, 2 * rows), interpolation=cv2.INTER_LINEAR), 2 * columns


@kernel
def _compare(samples: np.ndarray, width: int, now: np.ndarray, before: np.ndarray, changed: np.ndarray) -> bool:
    """Take the next thumbnail into `now`. Gives whether enough has `changed`, with and without the light's share."""
    rows, columns = now.shape
    down, across = (len(samples) << 16) // rows, (width << 16) // columns
    for y in range(rows):
        top, bottom = _around(y, down)
        upper, lower = samples[top], samples[bottom]
        for x in range(columns):
            left, right = _around(x, across)
            total = fetch(upper, left) + fetch(upper, right) + fetch(lower, left) + fetch(lower, right)
            now[y, x] = total + 2 >> 2
    return _differ(now, before, 1.0, changed) and _differ(now, before, _gain(now, before), changed)


@inline
def _around(cell: int, step: int) -> tuple[int, int]:
    """The samples a quarter of a cell either side of its middle. `step` is samples to a cell, times 65,536."""
    return (4 * cell + 1) * step >> 18, (4 * cell + 3) * step >> 18


@inline
def _excess(now: int, before: int, gain: float) -> np.float32:
    return np.float32(now) + _BLACK - np.float32(gain) * (np.float32(before) + _BLACK)


@routine
def _differ(now: np.ndarray, before: np.ndarray, gain: float, changed: np.ndarray) -> bool:
    """Mark the cells that the gain does not explain. Are they enough?"""
    most = np.float32(CONTRAST * max(gain, 1))
    for y in range(len(now)):
        for x in range(now.shape[1]):
            changed[y, x] = abs(_excess(now[y, x], before[y, x], gain)) > most
    return _enough(changed)


@kernel
def _enough(changed: np.ndarray) -> bool:
    squares = 0
    for y in range(len(changed) - 1):
        for x in range(changed.shape[1] - 1):
            squares += changed[y, x] & changed[y, x + 1] & changed[y + 1, x] & changed[y + 1, x + 1]
    return squares >= MIN_SQUARES


@routine
def _gain(now: np.ndarray, before: np.ndarray) -> float:
    """The median factor by which every third row has brightened, to half a percent, by bisection."""
    low, high = 1 / 40, 40.0
    while high > 1.005 * low:
        middle, brighter = np.sqrt(low * high), 0
        for y in range(0, len(now), 3):
            for x in range(now.shape[1]):
                brighter += _excess(now[y, x], before[y, x], middle) > 0
        low, high = (middle, high) if 2 * brighter > (len(now) + 2) // 3 * now.shape[1] else (low, middle)
    return np.sqrt(low * high)
