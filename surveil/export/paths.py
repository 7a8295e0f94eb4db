"""Where each face is at any moment, from the frames in which it was found."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from surveil.boxes import centres
from surveil.results import Result, Sighting

TRAIL = 2.0  # seconds of a visit's way that are drawn
STEADY = 0.3  # seconds over which a face's speed is measured
STRONG_PAD, WEAK_PAD = 0.7, 0.2  # seconds for which blur comes before a face and stays after it
MARGIN = 0.25  # of a box's size, on every side: hair, ears, and the box's own error
DOUBT = 0.4  # and so much more for each second since the face was seen

_time = attrgetter("time")


class Label(NamedTuple):
    """A visit at one moment. seen: it was found about then, and is not only expected there."""

    person: int
    box: np.ndarray
    seen: bool
    trail: np.ndarray


@dataclass
class _Path:
    sightings: list[Sighting] = field(default_factory=list)
    person: int | None = None
    best: float = 0.0

    def between(self, after: int, time: float) -> np.ndarray:
        first, second = self.sightings[after - 1], self.sightings[after]
        share = (time - first.time) / (second.time - first.time)
        return (1 - share) * np.array(first.box) + share * np.array(second.box)

    def swept(self, index: int, time: float) -> np.ndarray:
        """All between a sighting and where the face would be at `time`, had it kept its speed."""
        known, away = self.sightings[index], -1 if time > self.sightings[index].time else 1
        other = index
        while 0 <= other + away < len(self.sightings) and abs(self.sightings[other].time - known.time) < STEADY:
            other += away
        box, elapsed = np.array(known.box), self.sightings[other].time - known.time
        speed = (centres(np.array(self.sightings[other].box)) - centres(box)) / elapsed if elapsed else np.zeros(2)
        travel = np.clip(speed * (time - known.time), -3 * box[2], 3 * box[2])
        box = _grown(box, MARGIN + DOUBT * abs(time - known.time))
        return np.concatenate([box[:2] + np.minimum(travel, 0), box[2:] + np.abs(travel)])


class Paths:
    """Add what lies some seconds ahead of a moment before asking about it, and ask in order of time."""

    def __init__(self) -> None:
        self._paths: dict[int, _Path] = {}
        self._strays = count(-1, -1)

    def add(self, key: int, sighting: Sighting, person: int | None = None) -> None:
        path = self._paths.setdefault(key, _Path())
        place = bisect_left(path.sightings, sighting.time, key=_time)
        if place == len(path.sightings) or path.sightings[place].time != sighting.time:
            path.sightings.insert(place, sighting)
        path.person, path.best = person or path.person, max(path.best, sighting.score)

    def follow(self, result: Result) -> None:
        people = {track.serial: track.person for track in result.tracks}
        for serial, sighting in result.tracked():
            self.add(serial, sighting, people.get(serial))
        for owner, box in zip(result.owners, result.faces.boxes.tolist(), strict=True):
            if owner is None:  # too close to another face for a track of its own, and yet it may be one
                self.add(next(self._strays), Sighting(0, result.time, tuple(box), 0.0, ""))

    def forget(self, time: float) -> None:
        """Let go of what no moment from `time` on needs."""
        for key, path in list(self._paths.items()):
            if path.sightings[-1].time < time - TRAIL:
                del self._paths[key]
            else:
                del path.sightings[: max(0, bisect_left(path.sightings, time - TRAIL, key=_time) - 1)]

    def covers(self, time: float, strong: float) -> Iterator[np.ndarray]:
        """The boxes to blur. A track that has reached the score `strong` is covered for longer."""
        for path in self._paths.values():
            sightings, pad = path.sightings, STRONG_PAD if path.best >= strong else WEAK_PAD
            after = bisect_left(sightings, time, key=_time)
            near = [index for index in (after - 1, after) if 0 <= index < len(sightings)]
            if len(near) == 2:
                unseen = min(abs(sightings[index].time - time) for index in near)
                yield _grown(path.between(after, time), MARGIN + DOUBT * unseen)
                if sightings[after].time - sightings[after - 1].time <= STEADY:
                    continue
            yield from (path.swept(index, time) for index in near if abs(sightings[index].time - time) <= pad)

    def labels(self, time: float) -> Iterator[Label]:
        for path in self._paths.values():
            sightings = path.sightings
            if path.person and sightings[0].time - 1e-3 <= time <= sightings[-1].time + 1e-3:
                after = min(bisect_left(sightings, time, key=_time), len(sightings) - 1)
                box = path.between(after, time) if after else np.array(sightings[0].box)
                seen = min(abs(sightings[index].time - time) for index in (max(after - 1, 0), after)) <= STEADY
                recent = sightings[bisect_left(sightings, time - TRAIL, key=_time) : after]
                yield Label(path.person, box, seen, centres(np.array([*(s.box for s in recent), box])))


def _grown(box: np.ndarray, share: float) -> np.ndarray:
    return np.concatenate([box[:2] - share * box[2:], (1 + 2 * share) * box[2:]])
