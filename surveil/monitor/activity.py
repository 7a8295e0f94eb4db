"""Motion that no face accounts for, so that a visitor in a hood, or one who looks away, still leaves a mark.

A thumbnail is compared with the last one a few times a second. Changes of light, a clock printed on the picture,
masked areas and the bodies of those in view are left out.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from surveil.frames import Frame
from surveil.jit import inline, kernel
from surveil.monitor.changes import CELL, SAMPLES, SMALLEST, cell_sums
from surveil.monitor.counting import Counter
from surveil.results import Track

RATE = 5  # looks a second: at the frames that the schedule reads too, by default
COLUMNS = 96  # cells along the picture's longer side
CONTRAST = 10  # grey levels by which a cell must change
MIN_CELLS = 6
MIN_LOOKS = 3  # in a row: a lamp, a keyframe and a ticking clock each change only one
PAUSE = 2.0  # seconds of stillness that end a span
BODY = 3.0  # face widths to either side of a visit in which motion is its own
_LEVEL = np.float32(1 / SAMPLES)
_BLOCK = np.ones((2, 2), np.uint8)


class Activity:
    """Watches one source."""

    def __init__(self) -> None:
        self._tick = -1
        self._before: np.ndarray | None = None
        self._looks = 0
        self._since = 0.0
        self._span: tuple[float, float] | None = None

    @staticmethod
    def warm_up() -> None:
        """Compile or load the kernels now, and not at the first frames."""
        sums = cell_sums(Frame(0, 0, lambda _: np.zeros((SMALLEST, SMALLEST), np.uint8)))
        _changed_squares(sums, sums)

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
        columns, rows = max(1, round(frame.shape[1] / cell)), max(1, round(frame.shape[0] / cell))
        sums = cv2.resize(_samples(frame, columns, rows), (columns, rows), interpolation=cv2.INTER_LINEAR)
        earlier, self._before = self._before, sums
        if earlier is None or earlier.shape != sums.shape or _changed_squares(sums, earlier) < 2:  # MIN_CELLS take two
            return False
        now, before = sums * _LEVEL + 8, earlier * _LEVEL + 8
        gains = np.sort(now[::3, ::3] / before[::3, ::3], axis=None)
        gain = gains.item(len(gains) // 2)
        changed = (np.abs(now - gain * before) > CONTRAST * max(gain, 1)).view(np.uint8)
        for x, _, width, _ in (visit.box for visit in visits):
            left, right = (x + width * (0.5 - BODY)) / cell, (x + width * (0.5 + BODY)) / cell
            changed[:, max(0, int(left)) : max(0, int(right) + 1)] = 0
        counter.blank_masks(changed)
        return cv2.countNonZero(cv2.morphologyEx(changed, cv2.MORPH_OPEN, _BLOCK)) >= MIN_CELLS


def _samples(frame: Frame, columns: int, rows: int) -> np.ndarray:
    """At least one for each cell, in the units of `cell_sums`. Many pixels to a cell average out the noise."""
    if max(frame.shape) >= CELL * COLUMNS and min(frame.shape) >= SMALLEST:
        return cell_sums(frame)[:, : frame.shape[1] // CELL]
    return cv2.resize(frame.luma, (2 * columns, 2 * rows), interpolation=cv2.INTER_LINEAR) * np.int16(SAMPLES)


@inline
def _differs(now: np.ndarray, before: np.ndarray, y: int, x: int) -> bool:
    return abs(now[y, x] - before[y, x]) > CONTRAST * SAMPLES


@kernel
def _changed_squares(now: np.ndarray, before: np.ndarray) -> int:
    """Of 2 by 2 cells, overlapping ones too."""
    count = 0
    for y in range(now.shape[0] - 1):
        for x in range(now.shape[1] - 1):
            upper = _differs(now, before, y, x) & _differs(now, before, y, x + 1)
            count += upper & _differs(now, before, y + 1, x) & _differs(now, before, y + 1, x + 1)
    return count
