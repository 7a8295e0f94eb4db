"""Where a face will be: a constant-velocity Kalman filter on real time.

Noise is measured in face widths, so that one set of constants serves near and far faces and any resolution.
Both axes then share one covariance, and the filter is a few scalar operations.
"""

from bisect import bisect
from math import exp, log
from typing import NamedTuple

from surveil.results import Box

GATE = 14.0  # squared deviations within which a face can belong to a track
JITTER = 0.1**2  # variance of a detected centre
START_SPEED = 4.0**2  # variance of a new face's speed; crossing the picture at a walk is 8 widths a second
ACCELERATION = 4.0  # variance that the speed gains in a second
COAST = 1.0  # seconds for which an unseen face is expected to keep going
SURPRISE = 5.0  # squared deviations that a sudden stop or turn counts as
SIZE_JITTER = 0.14**2  # variance of the logarithm of a detected size
SIZE_DRIFT = 0.2**2  # and what it gains in a second
MAX_DOUBT = 1.0  # widths from its expected place within which a face is looked for, however unsure that place is


Place = tuple[float, float, float]
"""A face's centre and size."""


class Crowd:
    """One frame's faces by their numbers. They are sorted across the picture, so a track meets only its neighbours."""

    def __init__(self, places: dict[int, Place]) -> None:
        self._faces = sorted((*place, number) for number, place in places.items())
        self.largest = max(size for _, _, size in places.values())

    def between(self, left: float, right: float) -> list[tuple[float, float, float, int]]:
        return self._faces[bisect(self._faces, (left,)) : bisect(self._faces, (right,))]


class Spot(NamedTuple):
    """The rectangle in which a face's centre is expected, and the face's size. clear: it just scored high."""

    left: float
    top: float
    right: float
    bottom: float
    size: float
    clear: bool = False


class Motion:
    __slots__ = ("_cross", "_place", "_seen", "_speed", "size", "time", "vx", "vy", "x", "y")

    def __init__(self, time: float, box: Box) -> None:
        self.time = time
        self.x, self.y, self.size = locate(box)
        self._seen = self.x, self.y
        self.vx = self.vy = 0.0
        self._place, self._cross, self._speed = JITTER, 0.0, START_SPEED

    def predict(self, time: float) -> tuple[float, float, float]:
        """The centre at `time`, and the variance of a detection around it."""
        dt = time - self.time
        travel = COAST * (1 - exp(-dt / COAST))
        variance = self._place + travel * (2 * self._cross + travel * self._speed) + ACCELERATION * dt * travel**2 / 3
        return self.x + self.vx * travel, self.y + self.vy * travel, variance + JITTER

    def spot(self, time: float, clear: bool) -> Spot:
        """Two deviations around the prediction, or one for a clear face, and where the face was last."""
        x, y, variance = self.predict(time)
        doubt = min((1 if clear else 2) * (variance - JITTER) ** 0.5, MAX_DOUBT) * self.size
        last_x, last_y = self._seen
        left, right = min(x - doubt, last_x), max(x + doubt, last_x)
        return Spot(left, min(y - doubt, last_y), right, max(y + doubt, last_y), self.size, clear)

    def last_spot(self) -> Spot:
        return Spot(*self._seen, *self._seen, self.size)

    def compare(self, time: float, crowd: Crowd) -> tuple[list[tuple[int, float, float]], float]:
        """The faces within `GATE`: each one's number, and its distance in widths and in squared deviations. And the
        variance.

        People also stop dead and turn round, so a face where this one was last is never far.
        """
        x, y, variance = self.predict(time)
        size_variance = SIZE_JITTER + SIZE_DRIFT * (time - self.time)
        turning = max(variance, START_SPEED * min(time - self.time, 0.2) ** 2)
        (last_x, last_y), own, near = self._seen, self.size, []
        reach = (GATE * turning * own * crowd.largest) ** 0.5
        for other_x, other_y, size, number in crowd.between(min(x, last_x) - reach, max(x, last_x) + reach):
            squared = ((other_x - x) ** 2 + (other_y - y) ** 2) / (own * size)
            stopped = ((other_x - last_x) ** 2 + (other_y - last_y) ** 2) / (own * size)
            deviations = min(squared / variance, stopped / turning + SURPRISE) + log(size / own) ** 2 / size_variance
            if deviations < GATE:
                near.append((number, min(squared, stopped) ** 0.5, deviations))
        return near, variance

    def update(self, time: float, box: Box) -> None:
        dt = time - self.time
        x, y, total = self.predict(time)
        seen_x, seen_y, size = locate(box)
        self._seen = seen_x, seen_y
        place = total - JITTER
        travel = COAST * (1 - exp(-dt / COAST))
        cross = self._cross + travel * self._speed + ACCELERATION * dt * travel / 2
        gain, speed_gain = place / total, cross / total
        self.x, self.y = x + gain * (seen_x - x), y + gain * (seen_y - y)
        self.vx += speed_gain * (seen_x - x)
        self.vy += speed_gain * (seen_y - y)
        self._place, self._cross = (1 - gain) * place, (1 - gain) * cross
        self._speed += ACCELERATION * dt - speed_gain * cross
        self.size *= (size / self.size) ** max(0.3, 1 - exp(-5 * dt))
        self.time = time


def locate(box: Box) -> Place:
    """A box's centre and size. The size is the mean side, which turning the head changes less than the width."""
    x, y, w, h = box
    return x + w / 2, y + h / 2, max((w * h) ** 0.5, 1.0)
