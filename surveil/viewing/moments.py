"""What is known about one frame, and about a whole source, whether it comes from the pipeline or from the log."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from surveil.frames import Frame
from surveil.results import Box, Counts, Track

TRAIL_SECONDS = 2.0


class Face(NamedTuple):
    """`trail` is where its centre has been, oldest first."""

    box: Box
    score: float
    cascade: str
    yaw: int = 0
    person: int | None = None
    static: bool = False
    trail: tuple[tuple[float, float], ...] = ()


class Moment(NamedTuple):
    """faces: None until the frame has been looked at. counts: None until it has been counted.

    tracks: the people in view. missed: where tracked faces that this frame lacks were last seen.
    """

    frame: Frame | None = None
    faces: tuple[Face, ...] | None = None
    counts: Counts | None = None
    tracks: tuple[Track, ...] = ()
    missed: tuple[Box, ...] = ()


class Mark(NamedTuple):
    """A span of a recording, in seconds: a visit, or with no `person`, motion that no face accounts for."""

    start: float
    stop: float
    person: int | None = None


class Notes(Protocol):
    """What has been found in a recording. Any thread may ask."""

    @property
    def reach(self) -> float:
        """The time up to which it has been analysed; infinite when no more will be."""

    def at(self, time: float) -> Moment | None:
        """What was found in the frame at a time, without the frame."""

    def marks(self) -> Sequence[Mark]: ...
