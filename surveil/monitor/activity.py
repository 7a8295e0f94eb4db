"""Motion that no face accounts for, so that a visitor in a hood, or one who looks away, still leaves a mark.

A thumbnail is compared with the last one a few times a second. Changes of light, a clock printed on the picture,
masked areas and the bodies of those in view are left out.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from surveil.frames import Frame
from surveil.monitor.counting import Counter
from surveil.results import Track

RATE = 4  # looks a second
COLUMNS = 96  # cells along the picture's longer side
CONTRAST = 10  # grey levels by which a cell must change
MIN_CELLS = 6
MIN_LOOKS = 3  # in a row: a lamp, a keyframe and a ticking clock each change only one
PAUSE = 2.0  # seconds of stillness that end a span
BODY = 3.0  # face widths to either side of a visit in which motion is its own
_BLOCK = np.ones((2, 2), np.uint8)


class Activity:
    """Watches one source."""

    def __init__(self) -> None:
        self._tick = -1
        self._before: np.ndarray | None = None
        self._looks = 0
        self._since = 0.0
        self._span: tuple[float, float] | None = None

    def update(self, frame: Frame, visits: Sequence[Track], counter: Counter) -> tuple[float, float] | None:
        """The start and stop of the present span, if this frame begins or lengthens one."""
        tick = int(frame.time * RATE + 1e-3)
        if tick == self._tick:
            return None
        self._tick = tick
        if not self._moves(frame.luma, visits, counter):
            self._looks, self._since = 0, frame.time
            return None
        self._looks += 1
        if self._looks < MIN_LOOKS:
            return None
        goes_on = self._span and self._since - self._span[1] <= PAUSE
        self._span = self._span[0] if self._span and goes_on else self._since, frame.time
        return self._span

    def _moves(self, grey: np.ndarray, visits: Sequence[Track], counter: Counter) -> bool:
        cell = max(grey.shape) / COLUMNS
        columns, rows = max(1, round(grey.shape[1] / cell)), max(1, round(grey.shape[0] / cell))
        # Sixteen samples a cell average out the noise, at a cost that does not grow with the picture.
        samples = cv2.resize(grey, (2 * columns, 2 * rows), interpolation=cv2.INTER_LINEAR)
        now = cv2.resize(samples, (columns, rows), interpolation=cv2.INTER_AREA)
        before, self._before = self._before, now
        if (
            before is None
            or before.shape != now.shape
            or np.count_nonzero(cv2.absdiff(now, before) > CONTRAST) < MIN_CELLS
        ):
            return False
        gains = np.sort((now[::3, ::3] + 8.0) / (before[::3, ::3] + 8.0), axis=None)
        gain = gains.item(len(gains) // 2)
        changed = (np.abs(now + 8.0 - gain * (before + 8.0)) > CONTRAST * max(gain, 1)).astype(np.uint8)
        for x, _, width, _ in (visit.box for visit in visits):
            left, right = (x + width * (0.5 - BODY)) / cell, (x + width * (0.5 + BODY)) / cell
            changed[:, max(0, int(left)) : max(0, int(right) + 1)] = 0
        counter.blank_masks(changed)
        return cv2.countNonZero(cv2.morphologyEx(changed, cv2.MORPH_OPEN, _BLOCK)) >= MIN_CELLS
