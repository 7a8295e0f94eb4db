"""Where to scan each frame of a video: around every known face, and by turns wherever the picture has changed.

The turns go by scale and not by place, which costs no margins. A face shows at two or three neighbouring scales,
whose turns lie far apart, so the first of them comes soon. It may give only a weak score; that is a hint, and the
next frames look there at all scales.

A plan depends on the frames and on what was found in them, never on a clock or a thread.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from math import floor

import numpy as np

from surveil.detection.detector import Detector
from surveil.detection.tiles import plan_scales
from surveil.frames import Frame
from surveil.monitor.changes import SMALLEST, Changes
from surveil.monitor.motion import Spot, locate
from surveil.monitor.regions import cover
from surveil.monitor.settings import Polygon, TrackerSettings
from surveil.results import Box

NOTHING = np.empty((0, 6))
NOTHING.flags.writeable = False
WIDTH = 0.88  # of a face, over its size
AROUND = 0.3  # sizes around a face's centre, and
SIZES = 1.5  # the factor in size, within which windows add to its score
HINT_SECONDS = 0.1  # for which a weak face is looked for again
HINT_DOUBT = 0.15  # sizes by which it may have moved
STIRRING = 1.0  # seconds after a change in which a weak face is a hint; wallpaper is not watched for ever
GOLDEN = (5**0.5 - 1) / 2  # of a round between the turns of neighbouring scales


def face_widths(detector: Detector, shape: tuple[int, ...]) -> np.ndarray:
    """The width of face that each of the detector's scales finds in a picture of this shape."""
    window = np.array(detector.model.main.box[2:]) * detector.model.main.weak.geometry.window
    size = shape[1], shape[0]
    return window[0] * plan_scales(tuple(window), size, detector.settings.min_face, detector.model.scales_per_octave)


class Schedule:
    """The plans for one source at one resolution, and one detector, whose `face_widths` are `widths`."""

    def __init__(
        self, shape: tuple[int, ...], widths: np.ndarray, masks: Sequence[Polygon], settings: TrackerSettings
    ) -> None:
        self._round, self._refresh = settings.search_seconds, settings.refresh_seconds
        self._changes = Changes(shape, masks) if min(shape) >= SMALLEST else None
        self._widths = widths
        self._searched = [-np.inf] * len(self._widths)  # when each scale last had its turn
        self._turns = [-np.inf] * len(self._widths)  # and when it has its next
        self._oldest = self._look_due = self._refresh_due = -np.inf
        self._hints: deque[tuple[float, Spot]] = deque()

    def plan(self, frame: Frame, spots: list[Spot]) -> np.ndarray | None:
        """The regions for the next frame, in which the tracker expects faces at `spots`. None is all of it."""
        changes, time = self._changes, frame.time
        if changes is None:
            return None
        hinted = spots + [spot for _, spot in self._hints]
        while self._hints and self._hints[0][0] <= time:  # each gets one frame, however low the frame rate
            self._hints.popleft()
        if time >= self._look_due or changes.latest > self._oldest:
            self._look_due = time + 0.49 * self._round  # a still picture is compared twice a round
            changes.compare(frame.luma, time)
        if time >= self._refresh_due:
            self._refresh_due = (time // self._refresh + 1) * self._refresh
            changes.touch(time)
        if not hinted and changes.latest <= self._oldest:
            return NOTHING
        since = [np.inf] * len(self._widths)
        for level, searched in enumerate(self._searched):
            if changes.latest > searched and time >= self._turns[level]:
                since[level], self._searched[level] = searched, time
                phase = level * GOLDEN + 0.01  # so that no turn begins just on a frame's time
                self._turns[level] = (floor(time / self._round - phase) + 1 + phase) * self._round
        self._oldest = min(self._searched, default=np.inf)
        return cover(changes.times, self._widths, np.array(since), np.array(list(map(_reach, hinted))).reshape(-1, 6))

    def hint(self, time: float, boxes: Iterable[Box]) -> None:
        """These faces were too weak to start a track."""
        for box in boxes:
            x, y, size = locate(box)
            if self._changes and time - self._changes.at(x, y) < STIRRING:
                doubt = HINT_DOUBT * size
                self._hints.append((time + HINT_SECONDS, Spot(x - doubt, y - doubt, x + doubt, y + doubt, size)))


def _reach(spot: Spot) -> tuple[float, ...]:
    left, top, right, bottom, size = spot
    around, width = AROUND * size, WIDTH * size
    return left - around, top - around, right + around, bottom + around, width / SIZES, width * SIZES
