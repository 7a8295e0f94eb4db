"""What is exported: stretches of one file or more, end to end."""

from collections.abc import Generator, Sequence
from math import inf
from pathlib import Path
from typing import NamedTuple

from surveil.errors import InputError
from surveil.frames import Frame
from surveil.monitor.excerpts import Excerpt
from surveil.scanning.recordings import printable


class Cut(NamedTuple):
    """From `start` up to `stop` in a file. Adding `shift` gives the time in the export; `epoch`, if known, UTC."""

    path: Path
    start: float = 0.0
    stop: float = inf
    shift: float = 0.0
    epoch: float | None = None

    def open(self) -> Excerpt:
        return Excerpt(self.path, printable(self.path))


def frames(cuts: Sequence[Cut], margin: float = 0.0, damaged: list[str] | None = None) -> Generator[Frame, None, None]:
    """With their times in the export, and `margin` seconds more at either end. Faults are added to `damaged`."""
    last = -inf
    for cut in cuts:
        start = max(0.0, cut.start - margin) if cut is cuts[0] else cut.start
        with cut.open() as reader:
            position = 0.0
            for frame in reader.between(start, cut.stop + (margin if cut is cuts[-1] else 0.0)):
                position, frame.time = frame.time, frame.time + cut.shift
                if frame.time > last:  # consecutive files may overlap a little
                    last = frame.time
                    yield frame
            if damaged is not None:
                faults = reader.shortfall(position) if (cut.start, cut.stop) == (0, inf) else []
                faults += [f"{reader.damaged} damaged packet(s) or frame(s)"] * bool(reader.damaged)
                damaged += (f"{reader.name}: {fault}" for fault in faults)
    if last == -inf:
        raise InputError(f"{printable(cuts[0].path)}: it ends before {cuts[0].start:g} s")


def length(cuts: Sequence[Cut]) -> float:
    """In seconds, as far as the headers tell."""
    with cuts[-1].open() as reader:
        stop = min(cuts[-1].stop, reader.duration or inf)
    return 0.0 if stop == inf else max(0.0, stop + cuts[-1].shift)
