"""What the pipeline knows after one frame. The window, the log and `surveil.watch` receive this and nothing else.

Times are seconds from the source's first frame; add `Result.epoch` for a UTC timestamp.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np

from surveil.detections import Detections
from surveil.frames import Frame, Packet, Pixels

Box = tuple[float, float, float, float]
SourceState = Literal["connecting", "running", "reconnecting", "ended", "failed"]
TrackState = Literal["tentative", "static", "present", "hidden"]


class Portrait:
    """A face in a frame. It is cut out, and the frame let go, when someone first asks for it.

    `quality` ranks it among the portraits of its visit.
    """

    MARGIN = 0.35
    MAX_SIDE = 256

    def __init__(self, pixels: Pixels, box: Box, quality: float = 0.0) -> None:
        self._content: Pixels | np.ndarray = pixels
        self._box, self.quality = box, quality

    def image(self) -> np.ndarray:
        """The face with a margin, in BGR."""
        content = self._content
        if isinstance(content, np.ndarray):
            return content
        picture, (x, y, w, h) = content(True), self._box
        low = np.clip([x - self.MARGIN * w, y - self.MARGIN * h], 0, np.subtract(picture.shape[1::-1], 1)).astype(int)
        high = np.maximum([x + (1 + self.MARGIN) * w, y + (1 + self.MARGIN) * h], low + 1).astype(int)
        crop = picture[low[1] : high[1], low[0] : high[0]]
        scale = min(1.0, self.MAX_SIDE / max(crop.shape))
        size = max(1, round(crop.shape[1] * scale)), max(1, round(crop.shape[0] * scale))
        self._content = image = cv2.resize(crop, size, interpolation=cv2.INTER_AREA)
        return image


class Sighting(NamedTuple):
    """One detection of a tracked face."""

    frame: int
    time: float
    box: Box
    score: float
    cascade: str


class Track(NamedTuple):
    """A face followed over time. Once it has a `person` number it is a visit.

    box: where it was last detected. velocity: of its centre, in pixels a second.
    frames: those processed from its first detection to its last.
    cascades: how many of its detections each cascade made. zones: seconds spent in each.
    serial: tells a source's tracks apart, also those with no `person`.
    """

    person: int | None
    state: TrackState
    box: Box
    velocity: tuple[float, float]
    score: float
    first_seen: float
    last_seen: float
    detections: int
    frames: int
    cascades: Mapping[str, int]
    zones: Mapping[str, float]
    portrait: Portrait | None
    serial: int = 0

    @property
    def dwell(self) -> float:
        return self.last_seen - self.first_seen

    @property
    def detection_rate(self) -> float:
        return self.detections / self.frames


class Event(NamedTuple):
    """`place` is the line's or the zone's name; `direction` is "in" or "out" for both."""

    kind: Literal["arrived", "left", "line", "zone"]
    person: int
    time: float
    place: str | None = None
    direction: str | None = None


class Counts(NamedTuple):
    """Since the run began. lines: crossings in and out. zones: people there now, and visits so far."""

    in_view: int = 0
    total: int = 0
    lines: Mapping[str, tuple[int, int]] = {}
    zones: Mapping[str, tuple[int, int]] = {}


@dataclass(slots=True)  # frozen, it would take several times as long to make
class Result:
    """One processed frame; or, with no `frame`, a change in the source's `state`, whose cause is in `message`.

    source: its name. address: where it is, without the password.
    faces: those from `min_score` up, and weaker ones that continue a visit. `owners` has the track of each.
    tracks: the people in view. others: tentative, static and hidden tracks. ended: visits that are over now.
    sightings: (person, sighting) pairs new in this frame; a new visit brings those from before its confirmation.
    seconds: time by stage. lag: seconds from the frame's arrival to this result.
    processed, dropped: frames so far.
    survivors: windows entering each level of the cascade.
    packets: the compressed video since the previous result, when clips are on.
    motion: the start and stop of a span of motion with no face, when this frame begins or lengthens one.
    places: the lines and zones that were counted, as JSON.
    """

    source: str
    address: str
    state: SourceState
    time: float
    epoch: float
    counts: Counts
    frame: Frame | None = None
    message: str = ""
    faces: Detections = field(default_factory=Detections.empty)
    owners: tuple[Track | None, ...] = ()
    tracks: tuple[Track, ...] = ()
    others: tuple[Track, ...] = ()
    ended: tuple[Track, ...] = ()
    events: tuple[Event, ...] = ()
    sightings: tuple[tuple[int, Sighting], ...] = ()
    seconds: Mapping[str, float] = field(default_factory=dict)
    survivors: Any = ()
    lag: float = 0.0
    processed: int = 0
    dropped: int = 0
    packets: tuple[Packet, ...] = ()
    motion: tuple[float, float] | None = None
    places: str = "{}"

    def tracked(self) -> Iterator[tuple[int, Sighting]]:
        """This frame's faces and `sightings`, each with its track's serial. Some come twice."""
        if self.frame and self.owners:
            rows = zip(
                self.owners, self.faces.boxes.tolist(), self.faces.scores.tolist(), self.faces.cascades, strict=True
            )
            for owner, box, score, cascade in rows:
                if owner:
                    yield owner.serial, Sighting(self.frame.index, self.time, tuple(box), score, cascade)
            serials = {track.person: track.serial for track in self.tracks}
            yield from ((serials[person], sighting) for person, sighting in self.sightings)

    def records(self) -> list[dict[str, Any]]:
        """The `faces` of a JSON line."""
        records = self.faces.records() if self.owners else []
        for record, owner in zip(records, self.owners, strict=True):
            record["person"] = owner and owner.person
            if owner and owner.state == "static":
                record["static"] = True
        return records
