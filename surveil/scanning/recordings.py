"""A file to scan: knowing it again, and finding out how long it is."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from surveil.errors import InputError
from surveil.monitor.excerpts import Excerpt, Keyframe

MAX_DAYS = 31  # in one file


Range = tuple[float, float]
"""From one position in a file up to another, in seconds."""


@dataclass(eq=False)
class Recording:
    """A row of `recordings`. done: its parts in the log. keyframes: some, if it has been surveyed."""

    id: int
    source: str
    address: str
    size: int
    digest: str
    epoch: float
    clock: str
    duration: float
    width: int
    height: int
    shared: list[Range] = field(default_factory=list)
    done: list[Range] = field(default_factory=list)
    keyframes: list[Keyframe] = field(default_factory=list)

    @property
    def end(self) -> float:
        return self.epoch + self.duration

    def own(self) -> list[Range]:
        """The parts that no other file answers for."""
        return without((0.0, self.duration), self.shared)

    def remaining(self) -> list[Range]:
        """Those of them that are not yet in the log."""
        return without((0.0, self.duration), self.shared + self.done)


def without(whole: Range, parts: list[Range]) -> list[Range]:
    gaps, (reached, end) = [], whole
    for start, stop in [*sorted(parts), (end, end)]:
        if min(start, end) - reached > 1e-3:
            gaps.append((reached, min(start, end)))
        reached = max(reached, stop)
    return gaps


class Survey(NamedTuple):
    """losses: what is wrong with the file, if anything."""

    duration: float
    width: int
    height: int
    tags: dict[str, str]
    keyframes: list[Keyframe]
    losses: list[str]


def absolute(path: Path | str) -> Path:
    """With no `..` in it. Links stay otherwise, since other machines may know only them."""
    path = Path(path).absolute()
    return path.resolve() if ".." in path.parts else path


def printable(path: Path | str) -> str:
    """A name that is not UTF-8 cannot be stored or shown as it is."""
    return os.fsencode(path).decode(errors="backslashreplace")


def survey(path: Path, chunk: float, lead: float) -> Survey:
    """Go through a file's packets, since headers are often wrong, and keep the keyframes that its units begin at."""
    name = printable(path)
    with Excerpt(path, name) as reader:
        height, width = next(reader.between(0, float("inf"))).grey.shape
    with Excerpt(path, name) as reader:
        kept: dict[int, Keyframe] = {}  # for each chunk, the last before its lead-in
        recent: list[Keyframe] = []  # and those from the last before the next file's
        last = None
        for last in reader.contents():
            if (keyframe := reader.keyframe) and keyframe.time == last:
                kept[-int(-(last + lead) // chunk)] = keyframe
                recent.append(keyframe)
                while len(recent) > 1 and recent[1].time <= last - lead:
                    del recent[0]
        if last is None:
            raise InputError(f"{name}: no frame could be decoded")
        if last > MAX_DAYS * 86400:
            raise InputError(f"{name}: its timestamps span {last / 86400:.0f} days; the limit is {MAX_DAYS} a file")
        keyframes = sorted({*kept.values(), *recent}, key=lambda keyframe: keyframe.time)
        return Survey(last + reader.step, width, height, reader.tags, keyframes, reader.shortfall(last))
