"""From faces to visits. Every limit is in seconds or face widths, never in frames or pixels."""

from collections import deque
from collections.abc import Callable, Sequence
from itertools import count
from math import hypot, log
from typing import NamedTuple

import numpy as np
from lap import lapjv

from surveil.detections import Detections
from surveil.frames import Frame
from surveil.monitor.motion import GATE, JITTER, Crowd, Motion, Place, Spot, locate
from surveil.monitor.settings import TrackerSettings
from surveil.monitor.stillness import Anchor
from surveil.results import Portrait, Sighting, Track, TrackState

NO_MATCH = 30.0  # the cost of leaving a track without a face
STATIC_GATE, STATIC_COST = 7.0, 3.0  # a static face is choosier, and yields to a visit that fits as well
WEAK_GATE = STATIC_GATE  # a weak face must fit as well, or it would drag the track off its person
FOLLOW_SECONDS = 0.5  # unseen for longer, a visit is hidden and a tentative track is dropped
GLIMPSE_SECONDS = 0.2  # after which a face seen only once was probably none, and claims only what is CLOSE
FRESH = 0.11  # seconds in which a face keeps its size
STATIC_MEMORY = 60.0  # seconds for which a static face that is covered, or only weak, is remembered
CLOSE = 0.6  # widths within which a weak face continues a track, and any face a hidden or static one
RELINK_REACH = 2.5  # widths from its expected place within which a hidden visit can come back
SAME_FACE = 0.55  # widths within which two boxes are on one head
HEAD = 1.0  # widths from a clear face within which a weak one is more likely its ear or hair
WALKING = 0.7  # widths a second
LONGEST_FRAME = 0.1  # seconds of evidence that one frame can stand for
MIN_DETECTIONS = 3
MIN_MOVES = 2  # frames in a row that must show movement
BACKLOG = 300  # sightings kept from before confirmation
_SERIALS = count(1)


class Step(NamedTuple):
    """What one frame changed. `owners` has the track of each face given; see `Result` for the rest."""

    owners: list[Track | None]
    tracks: list[Track]
    ended: list[Track]
    arrived: list[Track]
    sightings: list[tuple[int, Sighting]]


class _Trail:
    """A track's changing state."""

    def __init__(self, first: Sighting, tick: int, anchor: Anchor | None) -> None:
        self.person: int | None = None
        self.serial = next(_SERIALS)
        self.motion = Motion(first.time, first.box)
        self.first = self.last = first
        self.first_tick = self.last_tick = tick
        self.last_strong = first.time
        self.anchor = anchor  # None once it has moved
        self.moves = 0
        self.static = False
        self.evidence = 0.0
        self.unreported: deque[Sighting] = deque([first], BACKLOG)
        self.cascades = {first.cascade: 1}
        self.portrait: Portrait | None = None
        self.quality = 0.0

    @property
    def detections(self) -> int:
        return sum(self.cascades.values())

    def add(self, sighting: Sighting, tick: int) -> None:
        if self.static:  # or it would learn to follow whoever passes in front
            self.motion = Motion(sighting.time, self.first.box)
        else:
            self.motion.update(sighting.time, sighting.box)
        self.last, self.last_tick = sighting, tick
        self.unreported.append(sighting)
        # A new dictionary each time, because snapshots share it.
        self.cascades = {**self.cascades, sighting.cascade: self.cascades.get(sighting.cascade, 0) + 1}

    def fade(self, elapsed: float) -> None:
        """A frame has brought no evidence."""
        self.evidence = max(0.0, self.evidence - 0.1 * min(elapsed, LONGEST_FRAME))

    def walked_out(self, height: int, width: int) -> bool:
        """Was it about to pass the picture's edge? Whoever appears there next is a new visit."""
        x, y, _ = self.motion.predict(self.last.time + FOLLOW_SECONDS)
        moving = hypot(self.motion.vx, self.motion.vy) > WALKING * self.motion.size
        return moving and not self.static and not (0 <= x <= width and 0 <= y <= height)

    def consider_portrait(self, frame: Frame) -> None:
        """The best face is large, sure, frontal, uncovered and whole."""
        x, y, w, h = self.last.box
        height, width = frame.shape
        whole = x >= 0 and y >= 0 and x + w <= width and y + h <= height
        quality = self.last.score**2 * min(w, 160) * (1 if self.last.cascade == "main" else 0.5) * (1 if whole else 0.3)
        if self.portrait is None or quality > 1.05 * self.quality:
            self.portrait, self.quality = Portrait(frame.pixels, self.last.box, quality), quality

    def snapshot(self, state: TrackState) -> Track:
        last, velocity = self.last, (self.motion.vx, self.motion.vy)
        frames = self.last_tick - self.first_tick + 1
        return Track(
            self.person, state, last.box, velocity, last.score, self.first.time, last.time,
            self.detections, frames, self.cascades, {}, self.portrait, self.serial,
        )  # fmt: skip


class Tracker:
    """Follows the faces of one source. `next_person` gives each new visit its number."""

    def __init__(self, settings: TrackerSettings, min_score: float, next_person: Callable[[], int]) -> None:
        self.settings, self.min_score, self._next_person = settings, min_score, next_person
        self._trails: list[_Trail] = []
        self._tick = 0
        self._time: float | None = None
        self._interval = 0.0  # between recent frames
        self._one_miss, self._follow = 0.0, FOLLOW_SECONDS

    def rests(self, time: float) -> bool:
        """Whether it holds only static faces, and follows none of them."""
        return not self._trails or (all(trail.static for trail in self._trails) and not self.spots(time)[0])

    def wait(self, times: Sequence[float]) -> None:
        """While it `rests`: take frames that were not scanned, more cheaply than `update` would."""
        for time in times if self._trails else ():
            elapsed = self._advance(time)
            for trail in self._trails:
                trail.fade(elapsed)

    def update(self, frame: Frame, faces: Detections) -> Step:
        """Take the next frame's faces, best first, including the weak ones."""
        time = frame.time
        elapsed = self._advance(time)
        if not self._trails and not len(faces):
            return Step([], [], [], [], [])
        ended = self._expire(time, *frame.shape)
        rows = zip(faces.boxes.tolist(), faces.scores.tolist(), faces.cascades, strict=True)
        seen = [Sighting(frame.index, time, tuple(box), score, cascade) for box, score, cascade in rows]
        owners = self._associate(frame, seen)
        arrived = []
        for trail in [trail for trail in self._trails if trail.person is None]:
            if not self._weigh(trail, frame, elapsed):
                continue
            if earlier := self._find_hidden(trail):
                for sighting in trail.unreported:
                    earlier.add(sighting, self._tick)
                earlier.motion, earlier.last_strong = trail.motion, trail.last_strong
                self._trails.remove(trail)
                owners[owners.index(trail)] = earlier
            else:
                trail.person = self._next_person()
                arrived.append(trail)
        sightings: list[tuple[int, Sighting]] = []
        for trail in self._trails:
            if trail.person is not None and trail.unreported:
                sightings += ((trail.person, sighting) for sighting in trail.unreported)
                trail.unreported.clear()
                trail.consider_portrait(frame)
        tracks = {trail: trail.snapshot(self._state(trail, time)) for trail in self._trails}
        of_faces = [None if owner is None else tracks[owner] for owner in owners]
        return Step(of_faces, list(tracks.values()), ended, [tracks[trail] for trail in arrived], sightings)

    def spots(self, time: float) -> tuple[list[Spot], list[Spot], list[Spot]]:
        """Where the faces that are being followed should be; and where the hidden and the other static ones were last.

        A static face is not followed while it is weak: it is seldom a face, and no result shows it.
        """
        followed, hidden, static = [], [], []
        sure = (1 + self.min_score) / 2
        for trail in self._trails:
            dormant = trail.static and not trail.moves and trail.last.score < self.min_score
            if time - trail.last.time <= self._follow and not dormant:
                clear = trail.last.score >= sure and trail.last_tick == self._tick and time - trail.last.time <= FRESH
                followed.append(trail.motion.last_spot() if trail.static else trail.motion.spot(time, clear))
            elif trail.static:
                static.append(trail.motion.last_spot())
            else:
                hidden.append(trail.motion.last_spot())
        return followed, hidden, static

    def finish(self) -> list[Track]:
        """End every visit: the source has stopped, or shows something else."""
        ended = [trail.snapshot("hidden") for trail in self._trails if trail.person is not None]
        self._trails = []
        return ended

    def _advance(self, time: float) -> float:
        """Go on to the next frame. Gives the seconds since the last."""
        elapsed = 0.0 if self._time is None else time - self._time
        self._time, self._tick = time, self._tick + 1
        memory = 0.8 if self._trails and self._tick > 2 else 0  # so frames with nobody in them can be left out
        self._interval = memory * self._interval + (1 - memory) * min(elapsed, 1.0)
        self._one_miss = 2.5 * self._interval  # at a low frame rate, one miss must not lose a face
        self._follow = max(FOLLOW_SECONDS, self._one_miss)
        return elapsed

    def _state(self, trail: _Trail, time: float) -> TrackState:
        if trail.person is None:
            return "static" if trail.static else "tentative"
        return "present" if time - trail.last.time <= self._follow else "hidden"

    def _expire(self, time: float, height: int, width: int) -> list[Track]:
        kept, ended = [], []
        for trail in self._trails:
            if trail.static and time - trail.last_strong > STATIC_MEMORY:  # or a bush would be followed for ever
                continue
            unseen = time - trail.last.time
            poster = trail.static and not trail.moves  # one that was last seen moving was a person, and has left
            patience = STATIC_MEMORY if poster else 0 if trail.person is None else self.settings.relink_seconds
            if unseen <= self._follow or (unseen <= patience and not trail.walked_out(height, width)):
                kept.append(trail)
            elif trail.person is not None:
                ended.append(trail.snapshot("hidden"))
        self._trails = kept
        return ended

    def _associate(self, frame: Frame, seen: list[Sighting]) -> list[_Trail | None]:
        """Give each face to a track, or start one with it. Visits choose first."""
        owners: list[_Trail | None] = [None] * len(seen)
        established = [trail for trail in self._trails if trail.person is not None or trail.static]
        tentative = [trail for trail in self._trails if trail.person is None and not trail.static]
        places = [locate(face.box) for face in seen]
        taken: list[Place] = []
        clear = [place for place, face in zip(places, seen, strict=True) if face.score >= self.min_score]
        own = [i for i, face in enumerate(seen) if face.score >= self.min_score or not _doubles(places[i], clear, HEAD)]
        for trails in established, tentative:
            free = [i for i in own if trails and owners[i] is None and not _doubles(places[i], taken)]
            if free:
                crowd = Crowd({i: places[i] for i in free})
                for row, i in _assign([self._costs(trail, frame.time, seen, crowd) for trail in trails]):
                    trails[row].add(seen[i], self._tick)
                    if seen[i].score >= self.min_score:
                        trails[row].last_strong = frame.time
                    owners[i] = trails[row]
                    taken.append(places[i])
        for i, face in enumerate(seen):
            if owners[i] is None and face.score >= self.min_score and not _doubles(places[i], taken):
                anchor = None if self.settings.static_seconds is None else Anchor(frame.luma, face.box)
                owners[i] = trail = _Trail(face, self._tick, anchor)
                self._trails.append(trail)
                taken.append(places[i])
        return owners

    def _costs(self, trail: _Trail, time: float, seen: list[Sighting], crowd: Crowd) -> dict[int, float]:
        """For each face that can be this track's, twice the negative log-likelihood that it is."""
        near, variance = trail.motion.compare(time, crowd)
        patience = max(GLIMPSE_SECONDS, self._one_miss) if trail.first is trail.last else self._follow
        wary = trail.static or time - trail.last.time > patience
        vagueness, gate = (STATIC_COST, STATIC_GATE) if trail.static else (2 * log(variance / JITTER), GATE)
        return {
            i: min(deviations + vagueness + 6 * (1 - seen[i].score), NO_MATCH - 1)
            for i, widths, deviations in near
            if deviations < (gate if seen[i].score >= self.min_score else WEAK_GATE)
            and (widths < CLOSE or not (wary or seen[i].score < self.min_score))
        }

    def _weigh(self, trail: _Trail, frame: Frame, elapsed: float) -> bool:
        """Update an unconfirmed track's evidence; True when it is a person."""
        seconds, found = min(elapsed, LONGEST_FRAME), trail.last_tick == self._tick
        if not found or trail.last.score < self.min_score:
            trail.fade(elapsed)
        else:
            certainty = (trail.last.score - self.min_score + 1e-6) / (1 - self.min_score + 1e-6)
            trail.evidence = min(trail.evidence + seconds * (0.05 + certainty**2), 2 * self.settings.confirm_seconds)
        if not found:
            return False
        if trail.anchor is not None and trail.first_tick != self._tick:
            trail.moves = trail.moves + 1 if trail.anchor.has_moved(frame.luma, trail.last.box) else 0
            if trail.moves >= MIN_MOVES:
                trail.anchor, trail.static = None, False
            elif self.settings.static_seconds and frame.time - trail.first.time >= self.settings.static_seconds:
                trail.static = True
        sure = trail.evidence >= self.settings.confirm_seconds and trail.detections >= MIN_DETECTIONS
        return sure and trail.anchor is None

    def _find_hidden(self, new: _Trail) -> _Trail | None:
        """The visit that vanished shortly before this track began, and should be about where it began.

        Weak faces keep a visit open, but may be a wall or the back of a head, so they give it no claim on a newcomer.
        """
        best, best_cost, start = None, NO_MATCH, Crowd({0: locate(new.first.box)})
        for trail in self._trails:
            recent = new.last.time - trail.last_strong <= self.settings.relink_seconds
            if trail.person is not None and trail.last.time < new.first.time and recent:
                near, variance = trail.motion.compare(new.first.time, start)
                for _, widths, deviations in near:
                    cost = deviations + 2 * log(variance / JITTER)
                    if widths < RELINK_REACH and cost < best_cost:
                        best, best_cost = trail, cost
        return best


def _assign(costs: list[dict[int, float]]) -> list[tuple[int, int]]:
    """The pairs of row and column with the least total cost. A row holds only the columns that it can take."""
    best = [(row, min(line, key=line.__getitem__)) for row, line in enumerate(costs) if line]
    if len({column for _, column in best}) == len(best):  # no two want the same
        return best
    table = np.full((len(costs), 1 + max(column for line in costs for column in line)), NO_MATCH)
    for row, line in enumerate(costs):
        for column, cost in line.items():
            table[row, column] = cost
    _, columns, _ = lapjv(table, extend_cost=True)
    return [(row, column) for row, column in enumerate(columns.tolist()) if column in costs[row]]


def _doubles(place: Place, taken: list[Place], reach: float = SAME_FACE) -> bool:
    """Is this a second box on one of these heads?"""
    x, y, size = place
    return any(hypot(x - other_x, y - other_y) < reach * max(size, other) for other_x, other_y, other in taken)
