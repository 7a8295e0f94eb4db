"""Cutting recordings into units of work.

A unit answers for one chunk of one file. It begins a little earlier, in the file before if need be, so that it sees
the same faces as the unit before it; that is how a visit is carried over. The cuts do not depend on the workers.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from math import ceil, floor
from pathlib import Path
from typing import NamedTuple

from surveil.monitor.excerpts import Keyframe
from surveil.monitor.settings import TrackerSettings
from surveil.scanning.recordings import Recording, without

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


class Stretch(NamedTuple):
    """An unbroken part of a recording that no other file answers for: mostly all of it."""

    recording: Recording
    begin: float
    finish: float

    @property
    def start(self) -> float:
        return self.recording.epoch + self.begin

    @property
    def end(self) -> float:
        return self.recording.epoch + self.finish

    def can_precede(self, other: "Stretch") -> bool:
        return self.end - other.start <= min(MAX_OVERLAP, (self.finish - self.begin) / 2)


def reels(recordings: Iterable[Recording], tracker: TrackerSettings) -> Iterator[list[Stretch]]:
    """Runs of one source's footage, each part of which begins as the last ends, or soon enough for a visit to go on."""
    cameras: dict[tuple[str, int, int], list[Stretch]] = defaultdict(list)
    for recording in recordings:
        cameras[recording.source, recording.width, recording.height] += (
            Stretch(recording, *own) for own in recording.own()
        )
    for stretches in cameras.values():
        current: list[list[Stretch]] = []
        for stretch in sorted(stretches, key=lambda stretch: (stretch.start, stretch.recording.id)):
            latest = stretch.start - max(tracker.relink_seconds, ROUNDING)
            yield from (reel for reel in current if reel[-1].end < latest)
            current = [reel for reel in current if reel[-1].end >= latest]
            if fitting := [reel for reel in current if reel[-1].can_precede(stretch)]:
                min(fitting, key=lambda reel: abs(stretch.start - reel[-1].end)).append(stretch)
            else:
                current.append([stretch])
        yield from current


def plan(reel: list[Stretch], wanted: dict[int, Path], chunk: float, lead: float) -> list[Unit]:
    """The units for what remains of a reel's `wanted` recordings, in order."""
    shifts = [0.0]
    for first, second in pairwise(reel):
        gap = second.start - first.end
        shifts.append(shifts[-1] + first.finish + (gap if gap > ROUNDING else 0.0) - second.begin)
    starts = [shift + stretch.begin for shift, stretch in zip(shifts, reel, strict=True)]

    def part(i: int, start: float, stop: float) -> Part:
        recording = reel[i].recording
        nearest = bisect_right(recording.keyframes, start, key=lambda keyframe: keyframe.time)
        keyframe = recording.keyframes[nearest - 1] if nearest else None
        return Part(
            wanted.get(recording.id, Path(recording.address)), start, stop, shifts[i], recording.epoch, keyframe
        )

    def parts(start: float, stop: float) -> list[Part]:
        found = []
        for i in range(max(0, bisect_right(starts, start) - 1), bisect_right(starts, stop)):
            low, high = max(reel[i].begin, start - shifts[i]), min(reel[i].finish, stop - shifts[i])
            if high - low > 1e-3:
                found.append(part(i, low, high))
        return found

    def logged(i: int, position: float) -> bool:
        """Is what follows this position in the log already?"""
        if position < reel[i].finish - 1e-3:
            return any(abs(start - position) <= 1e-3 for start, _ in reel[i].recording.done)
        return i + 1 < len(reel) and logged(i + 1, reel[i + 1].begin)

    pieces = [
        (i, *piece)
        for i, (recording, begin, finish) in enumerate(reel)
        if recording.id in wanted
        for gap in without((begin, finish), recording.done)
        for piece in _cut(*gap, chunk)
    ]
    ids, units = frozenset(stretch.recording.id for stretch in reel), []
    for number, (i, start, stop) in enumerate(pieces, 1):
        begins, ends = shifts[i] + start, shifts[i] + stop
        before, after = parts(begins - lead, begins), parts(ends, ends + lead) if logged(i, stop) else []
        goes_on = number < len(pieces) and shifts[pieces[number][0]] + pieces[number][1] - ends < lead
        units.append(Unit(reel[i].recording, ids, before, part(i, start, stop), after, goes_on))
    return units


def _cut(start: float, stop: float, chunk: float) -> Iterable[tuple[float, float]]:
    """At the multiples of `chunk`, unless that would leave a scrap."""
    scrap = chunk / 10
    cuts = range(floor((start + scrap) / chunk) + 1, ceil((stop - scrap) / chunk))
    return pairwise([start, *(cut * chunk for cut in cuts), stop])
