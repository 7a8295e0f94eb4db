"""Cutting recordings into units of work.

A unit answers for one chunk of one file. It begins a little earlier, in the file before if need be, so that it sees
the same faces as the unit before it; that is how a visit is carried over. The cuts do not depend on the workers.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise
from math import ceil, floor
from pathlib import Path
from typing import NamedTuple

from surveil.monitor.excerpts import Keyframe
from surveil.monitor.settings import TrackerSettings
from surveil.scanning.recordings import Recording

SETTLING = 3.0  # seconds for a fresh tracker to take up the faces in view
ROUNDING = 1.0  # seconds by which consecutive files may seem to part or overlap, as their times are whole seconds
MAX_OVERLAP = 2.0  # beyond which two files are not taken to follow each other


class Part(NamedTuple):
    """A stretch of a file. Adding `shift` to its times puts a unit's parts end to end, and adding `epoch` gives UTC."""

    path: Path
    start: float
    stop: float
    shift: float
    epoch: float
    keyframe: Keyframe | None


class Unit(NamedTuple):
    """reel: the recordings that follow each other with this one. goes_on: the next unit takes up its visits."""

    recording: Recording
    reel: frozenset[int]
    before: list[Part]
    own: Part
    after: list[Part]
    goes_on: bool

    @property
    def seconds(self) -> float:
        return self.own.stop - self.own.start


def lead_seconds(tracker: TrackerSettings) -> float:
    return tracker.relink_seconds + SETTLING


def reels(recordings: Iterable[Recording], tracker: TrackerSettings) -> Iterator[list[Recording]]:
    """Runs of one source's files, each of which begins where the last ended, or soon enough for a visit to go on."""
    ordered = sorted(recordings, key=lambda r: (r.source, r.width, r.height, r.epoch, r.id))
    for _, alike in groupby(ordered, lambda r: (r.source, r.width, r.height)):
        current: list[list[Recording]] = []
        for recording in alike:
            latest = recording.epoch - max(tracker.relink_seconds, ROUNDING)
            yield from (reel for reel in current if reel[-1].end < latest)
            current = [reel for reel in current if reel[-1].end >= latest]
            gaps = [
                (abs(recording.epoch - reel[-1].end), i)
                for i, reel in enumerate(current)
                if _follows(reel[-1], recording)
            ]
            if gaps:
                current[min(gaps)[1]].append(recording)
            else:
                current.append([recording])
        yield from current


def _follows(first: Recording, second: Recording) -> bool:
    return first.end - second.epoch <= min(MAX_OVERLAP, first.duration / 2)


def plan(reel: list[Recording], wanted: dict[int, Path], chunk: float, lead: float) -> list[Unit]:
    """The units for what remains of a reel's `wanted` recordings, in order."""
    shifts = [0.0]
    for first, second in pairwise(reel):
        gap = second.epoch - first.end
        shifts.append(shifts[-1] + first.duration + (gap if gap > ROUNDING else 0.0))
    paths = [wanted.get(recording.id) or Path(recording.address) for recording in reel]

    def part(i: int, start: float, stop: float) -> Part:
        keyframes = reel[i].keyframes
        nearest = bisect_right(keyframes, start, key=lambda keyframe: keyframe.time)
        return Part(paths[i], start, stop, shifts[i], reel[i].epoch, keyframes[nearest - 1] if nearest else None)

    def parts(start: float, stop: float) -> list[Part]:
        found = []
        for i in range(max(0, bisect_right(shifts, start) - 1), bisect_right(shifts, stop)):
            low, high = max(0.0, start - shifts[i]), min(reel[i].duration, stop - shifts[i])
            if high - low > 1e-3:
                found.append(part(i, low, high))
        return found

    def logged(i: int, position: float) -> bool:
        """Is what follows this position in the log already?"""
        if position < reel[i].duration - 1e-3:
            return any(abs(start - position) <= 1e-3 for start, _ in reel[i].done)
        return i + 1 < len(reel) and logged(i + 1, 0.0)

    pieces = [
        (i, *piece)
        for i, recording in enumerate(reel)
        if recording.id in wanted
        for gap in recording.remaining()
        for piece in _cut(*gap, chunk)
    ]
    ids, units = frozenset(recording.id for recording in reel), []
    for number, (i, start, stop) in enumerate(pieces, 1):
        begins, ends = shifts[i] + start, shifts[i] + stop
        after = parts(ends, ends + lead) if logged(i, stop) else []
        goes_on = number < len(pieces) and shifts[pieces[number][0]] + pieces[number][1] - ends < lead
        units.append(Unit(reel[i], ids, parts(begins - lead, begins), part(i, start, stop), after, goes_on))
    return units


def _cut(start: float, stop: float, chunk: float) -> Iterable[tuple[float, float]]:
    """At the multiples of `chunk`, unless that would leave a scrap."""
    scrap = chunk / 10
    cuts = range(floor((start + scrap) / chunk) + 1, ceil((stop - scrap) / chunk))
    return pairwise([start, *(cut * chunk for cut in cuts), stop])
