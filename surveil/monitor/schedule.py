"""Where to scan each frame of a video: around every known face, and by turns wherever the picture has changed.

The turns go by scale and not by place, which costs no margins. A face shows at two or three neighbouring scales,
whose turns lie far apart, so the first of them comes soon. It may give only a weak score; that is a hint, and the
next frames look there at all scales. While nobody is in view and little changes, all scales share one frame a round,
and the other frames are not touched.

A plan depends on the frames and on what was found in them, never on a clock or a thread.
"""

from bisect import bisect
from collections.abc import Iterable, Sequence
from itertools import compress, count
from math import floor

import numpy as np

from surveil.detection.detector import Detector
from surveil.detection.tiles import plan_scales
from surveil.frames import Frame
from surveil.monitor.changes import Changes
from surveil.monitor.motion import Spot, locate
from surveil.monitor.regions import Cover
from surveil.monitor.settings import Polygon, TrackerSettings
from surveil.results import Box

NOTHING = np.empty((0, 6))
NOTHING.flags.writeable = False
_NO_SPOTS = np.empty((0, 6))
WIDTH = 0.88  # of a face, over its size
AROUND = 0.3  # sizes around a face's centre, and
SIZES = 1.5  # the factor in size, within which windows add to its score
CLEAR_AROUND = 0.05  # a clear face needs only its best windows, if a verifier then corrects the box:
CLEAR_FROM, CLEAR_SPAN = 0.91, 1.6  # those from this share of its width, to so many times that
HINT_SECONDS = 0.1  # for which a weak face is looked for again
HINT_DOUBT = 0.15  # sizes by which it may have moved
PROMISING = 0.2  # score below which a weak face gets one scan at all scales, and no more
STIRRING = 0.4  # seconds after a change in which a weak face is a hint; wallpaper is not watched for ever
STATIC_SECONDS = 1.0  # between scans of a static face that is not followed; if it stirs, the search finds it sooner
BUSY = 0.1  # share of the picture that must change for the search to be worth spreading
MOMENT = 0.05  # seconds in which no face moves by its own width
GOLDEN = (5**0.5 - 1) / 2  # of a round between the turns of neighbouring scales


def face_widths(detector: Detector, shape: tuple[int, ...]) -> np.ndarray:
    """The width of face that each of the detector's scales finds in a picture of this shape."""
    window = np.array(detector.model.main.box[2:]) * detector.model.main.weak.geometry.window
    size = shape[1], shape[0]
    return window[0] * plan_scales(tuple(window), detector.model.scales_per_octave, size, detector.settings.min_face)


class Schedule:
    """The plans for one source at one resolution, and one detector, whose `face_widths` are `widths`.

    verified: that detector has a verifier.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        widths: np.ndarray,
        verified: bool,
        masks: Sequence[Polygon],
        settings: TrackerSettings,
    ) -> None:
        self._widths, self._verified = widths.tolist(), verified
        self._round, self._refresh = settings.search_seconds, settings.refresh_seconds
        self._changes = Changes(shape, widths, masks)
        self._cover = Cover(widths, self._changes)
        self._turns = [-np.inf] * len(widths)  # when each scale may search again
        self._every_scale = np.ones(len(widths), np.bool_)
        self._busy_until = self._look_due = self._static_due = self._refresh_due = -np.inf
        self._quiet = False
        self._untouched: Frame | None = None  # the last frame, if it was, and came a MOMENT before a look
        self._hints: list[tuple[float, Spot]] = []
        self._spots: list[Spot] = []  # of the last plan

    def plan(self, frame: Frame, followed: list[Spot], hidden: list[Spot], static: list[Spot]) -> np.ndarray:
        """The regions for the next frame, given the tracker's `spots`."""
        time = frame.time + 1e-4  # rounding must not decide whether something is due
        looking = time >= self._look_due
        was_quiet, self._quiet = self._quiet, not (followed or self._hints or time < self._busy_until)
        untouched, self._untouched = self._untouched, None
        if self._quiet and was_quiet and not looking:
            self._untouched = frame if self._look_due - time < MOMENT else None
            return NOTHING
        spots = self._spots = followed + [spot for _, spot in self._hints]
        self._hints = [hint for hint in self._hints if hint[0] > time]  # each has had one frame at least
        if time >= self._refresh_due:
            self._refresh_due = (time // self._refresh + 1) * self._refresh
            self._changes.forget()
        scales = self._every_scale.copy() if self._quiet else np.array([time >= turn for turn in self._turns], np.bool_)
        before = untouched if untouched and time - untouched.time < MOMENT else None
        if self._changes.compare(frame, time, scales, before) > BUSY:
            self._busy_until = time + self._round
        for scale in compress(count(), scales.tolist()):
            phase = scale * GOLDEN
            self._turns[scale] = (floor(time / self._round - phase) + 1 + phase) * self._round
        if looking:
            self._look_due = (time // self._round + 1) * self._round
            spots += hidden
            if time >= self._static_due:
                self._static_due = (time // STATIC_SECONDS + 1) * STATIC_SECONDS
                spots += static
        return self._cover(scales, np.array(list(map(self._reach, spots))) if spots else _NO_SPOTS)

    def rests_until(self, time: float) -> float:
        """After the frame at `time`, if nobody is followed: the time before which every plan will be NOTHING."""
        return self._look_due if self._quiet and not self._hints and time >= self._busy_until else time

    def hint(self, time: float, faces: Iterable[tuple[Box, float]]) -> None:
        """These faces, with these scores, were too weak to start a track."""
        for box, score in faces:
            x, y, size = locate(box)
            if score < PROMISING and (self._quiet or any(_holds(spot, x, y) for spot in self._spots)):
                continue  # every scale has had its say
            if time - self._changes.time_at(x, y) < STIRRING:
                doubt = HINT_DOUBT * size
                until = time + HINT_SECONDS * (score >= PROMISING)
                self._hints.append((until, Spot(x - doubt, y - doubt, x + doubt, y + doubt, size)))

    def _reach(self, spot: Spot) -> tuple[float, ...]:
        left, top, right, bottom, size, clear = spot
        around, narrowest, widest = AROUND * size, WIDTH * size / SIZES, WIDTH * size * SIZES
        if clear and self._verified:
            least = CLEAR_FROM * WIDTH * size
            if bisect(self._widths, least * CLEAR_SPAN) - bisect(self._widths, least) >= 2:  # or one miss would lose it
                around, narrowest, widest = CLEAR_AROUND * size, least, least * CLEAR_SPAN
        return left - around, top - around, right + around, bottom + around, narrowest, widest


def _holds(spot: Spot, x: float, y: float) -> bool:
    around = AROUND * spot.size
    return spot.left - around <= x <= spot.right + around and spot.top - around <= y <= spot.bottom + around
