"""One source's results, kept in the forms that the window's panels and the player ask for."""

import pickle
import sqlite3
import threading
from bisect import bisect_right
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import inf
from time import monotonic
from typing import NamedTuple

import cv2
import numpy as np

from surveil.monitor.motion import locate
from surveil.results import Portrait, Result, SourceState, Track
from surveil.viewing.moments import TRAIL_SECONDS, Face, Mark, Moment

LIVE_VISITORS, LIVE_CHANGES = 500, 20_000  # kept of a source that may run for months
TIMINGS = 250  # frames
TRAIL_STEP = 0.1  # seconds between a trail's points
FACE_SECONDS = 0.5  # between cuttings of a visit's best face, each of which converts a whole frame
FACE_SIDE = 160


class Visitor(NamedTuple):
    """A visit so far, and its best face as JPEG."""

    track: Track
    face: bytes


class Change(NamedTuple):
    time: float
    in_view: int
    total: int


class Timing(NamedTuple):
    """Over the latest frames. stages: seconds for each, oldest first. survivors: the mean that entered each level."""

    rate: float
    lag: float
    dropped: int
    stages: Mapping[str, np.ndarray]
    survivors: np.ndarray


def moment_of(result: Result, trails: Mapping[int, Sequence[tuple[float, float, float]]]) -> Moment:
    """`trails` has rows of time, x and y for each person."""
    found, faces = result.faces, []
    columns = found.boxes.tolist(), found.scores.tolist(), found.cascades, found.yaws.tolist(), result.owners
    for box, score, cascade, yaw, owner in zip(*columns, strict=True):
        person, static = (owner.person, owner.state == "static") if owner else (None, False)
        trail = tuple((x, y) for _, x, y in trails.get(person or 0, ()))
        faces.append(Face(tuple(box), score, cascade, yaw, person, static, trail))
    tracks = tuple(track._replace(portrait=None) for track in result.tracks)
    missed = tuple(track.box for track in (*result.tracks, *result.others) if track.last_seen < result.time)
    return Moment(result.frame, tuple(faces), result.counts, tracks, missed)


class History:
    """One thread writes, and any may read. For a `recording` it is also the `Notes` of every frame."""

    def __init__(self, recording: bool) -> None:
        self.state: SourceState = "connecting"
        self.message = ""
        self.latest = Moment()
        self.reach = -inf
        self.epoch: float | None = None
        self._lock = threading.Lock()
        self._visitors: dict[int, Visitor] = {}
        self._cut: dict[int, tuple[float, Portrait]] = {}
        self._trails: dict[int, deque[tuple[float, float, float]]] = {}
        self._motion: dict[float, float] = {}
        self._changes: deque[Change] = deque(maxlen=None if recording else LIVE_CHANGES)
        self._timings: deque[tuple[float, float, Mapping[str, float], Sequence[int]]] = deque(maxlen=TIMINGS)
        self._dropped = 0
        self._moments: sqlite3.Connection | None = None
        if recording:  # a nameless database spills to a file that is gone on closing, so that memory stays flat
            self._moments = sqlite3.connect("", isolation_level=None, check_same_thread=False)
            self._moments.executescript("PRAGMA journal_mode = OFF; CREATE TABLE moments (time REAL PRIMARY KEY, data)")

    def write(self, result: Result) -> None:
        visitors = {
            track.person: self._visitor(track, result.time, over)
            for tracks, over in ((result.tracks, False), (result.ended, True))
            for track in tracks
            if track.person
        }
        self._follow(result)
        moment = moment_of(result, self._trails) if result.frame else self.latest._replace(tracks=())
        with self._lock:
            self._visitors |= visitors
            if not self._moments and len(self._visitors) > LIVE_VISITORS:
                del self._visitors[next(iter(self._visitors))]
            if not self._changes or self._changes[-1][1:] != result.counts[:2]:
                self._changes.append(Change(result.time, *result.counts[:2]))
            if result.frame:
                self._timings.append((monotonic(), result.lag, result.seconds, result.survivors))
                self.epoch, self._dropped = result.epoch, result.dropped
            if result.frame and self._moments:
                row = result.time, pickle.dumps(moment._replace(frame=None))
                with suppress(sqlite3.OperationalError):  # a full disk costs overlays, and not counts
                    self._moments.execute("REPLACE INTO moments VALUES (?, ?)", row)
                self._motion.update([result.motion] if result.motion else [])
        self.latest = moment if result.frame else moment._replace(counts=result.counts)
        self.message, self.state = result.message, result.state
        self.reach = result.time if result.frame else inf if result.state in ("ended", "failed") else self.reach

    def close(self) -> None:
        with self._lock:
            moments, self._moments = self._moments, None
        if moments:
            moments.close()

    def at(self, time: float) -> Moment | None:
        query = "SELECT data FROM moments WHERE time BETWEEN ?1 - 0.02 AND ?1 + 0.02 ORDER BY abs(time - ?1) LIMIT 1"
        if time > self.reach + 1e-5:
            return None
        with self._lock:
            row = self._moments.execute(query, (time,)).fetchone() if self._moments else None
        return pickle.loads(row[0]) if row else None

    def marks(self) -> list[Mark]:
        with self._lock:
            visits = [Mark(track.first_seen, track.last_seen, track.person) for track, _ in self._visitors.values()]
            return visits + [Mark(*span) for span in self._motion.items()]

    def visitors(self, moment: Moment, limit: int) -> list[Visitor]:
        """As of a moment: those in view, then the latest of those who came before."""
        time = moment.frame.time if moment.frame else -inf
        with self._lock:
            known = dict(self._visitors)
        present = [Visitor(track, known[track.person].face) for track in moment.tracks if track.person in known]
        for visitor in present:
            del known[visitor.track.person or 0]
        past = [visitor for visitor in known.values() if visitor.track.first_seen <= time]
        if moment.counts:  # someone who is seen, but not yet confirmed, is not yet counted
            past = past[: max(0, moment.counts.total - len(present))]
        return [*present[::-1], *past[::-1]][:limit]

    def changes(self, until: float) -> list[Change]:
        """Each change in the counts up to a time, and the counts at that time; or as far as they are known."""
        until = min(until, self.reach)
        with self._lock:
            changes = list(self._changes)
        del changes[bisect_right(changes, (until, inf)) :]
        return [*changes, changes[-1]._replace(time=until)] if changes else []

    def timing(self) -> Timing | None:
        with self._lock:
            rows = list(self._timings)
        if len(rows) < 2:
            return None
        clocks, lags, seconds, survivors = zip(*rows, strict=True)
        end = clocks[-1] if self.state in ("ended", "failed") else monotonic()
        recent = [clock for clock in clocks if clock > end - 3]
        rate = (len(recent) - 1) / max(end - recent[0], 1e-6) if recent else 0.0
        names = dict.fromkeys(name for row in seconds for name in row)
        stages = {name: np.array([row.get(name, 0.0) for row in seconds]) for name in names}
        depth = max(map(len, survivors))
        levels = np.array([(*row, *[0] * (depth - len(row))) for row in survivors]).mean(axis=0)
        return Timing(rate, float(np.median(lags[-25:])), self._dropped, stages, levels)

    def _follow(self, result: Result) -> None:
        for person, sighting in result.sightings:
            trail = self._trails.setdefault(person, deque())
            if not trail or sighting.time - trail[-1][0] >= TRAIL_STEP:
                trail.append((sighting.time, *locate(sighting.box)[:2]))
            while trail[0][0] < sighting.time - TRAIL_SECONDS:
                trail.popleft()
        for track in result.ended:
            self._trails.pop(track.person or 0, None)
            self._cut.pop(track.person or 0, None)

    def _visitor(self, track: Track, time: float, over: bool) -> Visitor:
        assert track.person
        face = self._visitors[track.person].face if track.person in self._visitors else b""
        cut_at, cut = self._cut.get(track.person, (-inf, None))
        if track.portrait and track.portrait is not cut and (over or time - cut_at >= FACE_SECONDS):
            image = track.portrait.image()
            if (scale := FACE_SIDE / max(image.shape)) < 1:
                image = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            face, self._cut[track.person] = cv2.imencode(".jpg", image)[1].tobytes(), (time, track.portrait)
        return Visitor(track._replace(portrait=None), face)
