"""Zones, lines and masks. Counting needs only a visit's sightings, so stored ones can be counted again."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from math import hypot

import cv2
import numpy as np

from surveil.boxes import centres
from surveil.detections import Detections
from surveil.monitor.motion import locate
from surveil.monitor.settings import Layout, Point
from surveil.results import Event, Sighting

FIRST_MARGIN = 0.5  # face widths beyond a line at which a visit's first crossing counts
LATER_MARGIN = 2.0  # and its later ones, so that someone who loiters there is counted once
ZONE_MARGIN = 0.25  # face widths outside a zone at which someone has left it


def describe(layout: Layout) -> str:
    """Its lines and zones as JSON, by which the log remembers what has been counted."""
    lines = {f"line {line.name}": line.points for line in layout.lines}
    return json.dumps(lines | {f"zone {zone.name}": zone.points for zone in layout.zones})


@dataclass
class _Passage:
    """One visit at one line. A side is True on the "in" side."""

    settled: bool
    along: float
    across: float
    through: float | None = None  # when it last crossed, unless it went round an end
    margin: float = FIRST_MARGIN


@dataclass
class _Visit:
    time: float
    passages: dict[str, _Passage] = field(default_factory=dict)
    inside: set[str] = field(default_factory=set)
    dwell: dict[str, float] = field(default_factory=dict)


class Counter:
    """The crossings and zone visits of one source. Call `resize` before the first sighting."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._visits: dict[int, _Visit] = {}
        # These two are replaced, never changed, because results share them.
        self.lines = {line.name: (0, 0) for line in layout.lines}
        self.zones = {zone.name: (0, 0) for zone in layout.zones}
        self.resize(1, 1)

    def resize(self, width: int, height: int) -> None:
        def scaled(points: Sequence[Point]) -> np.ndarray:
            return (np.array(points) * (width, height)).astype(np.float32)

        self._lines = {line.name: scaled(line.points).ravel().tolist() for line in self._layout.lines}
        self._zones = {zone.name: scaled(zone.points) for zone in self._layout.zones}
        self._masks = [scaled(mask) for mask in self._layout.masks]
        self._corner = width, height
        self.places = describe(self._layout)

    def redraw(self, layout: Layout) -> None:
        """Go on with other zones, lines and masks. Those that keep their name keep their counts."""
        unmoved = {line.name for line in layout.lines if line in self._layout.lines}
        self._layout = layout
        self.lines = {line.name: self.lines.get(line.name, (0, 0)) for line in layout.lines}
        self.zones = {zone.name: self.zones.get(zone.name, (0, 0)) for zone in layout.zones}
        for visit in self._visits.values():  # a line that is moved past someone has not been crossed
            visit.passages = {name: passage for name, passage in visit.passages.items() if name in unmoved}
            visit.inside &= set(self.zones)
        self.resize(*self._corner)

    def unmasked(self, faces: Detections) -> Detections:
        if not self._masks or not len(faces):
            return faces
        points = np.clip(centres(faces.boxes), 0, self._corner).tolist()
        return faces[np.array([all(cv2.pointPolygonTest(m, p, False) < 0 for m in self._masks) for p in points])]

    def blank_masks(self, grid: np.ndarray) -> None:
        """Zero the masked cells of a uint8 grid that spans the picture."""
        for mask in self._layout.masks:
            cv2.fillPoly(grid, [(np.array(mask) * grid.shape[::-1]).astype(np.int32)], (0,))

    def dwell(self, person: int) -> dict[str, float]:
        """Seconds that a visit has spent in each zone that it has entered."""
        return dict(self._visits[person].dwell) if person in self._visits else {}

    def observe(self, person: int, sighting: Sighting) -> list[Event]:
        """Take a visit's next sighting."""
        if not self._lines and not self._zones:
            return []
        visit = self._visits.setdefault(person, _Visit(sighting.time))
        x, y, size = locate(sighting.box)
        point = min(max(x, 0), self._corner[0]), min(max(y, 0), self._corner[1])
        events = [self._cross(person, name, point, size, sighting.time) for name in self._lines]
        for name, polygon in self._zones.items():
            depth = cv2.pointPolygonTest(polygon, point, True)
            if name in visit.inside:
                visit.dwell[name] += sighting.time - visit.time
                if depth < -ZONE_MARGIN * size:
                    events.append(self._leave(person, name, sighting.time))
            elif depth >= 0:
                now, total = self.zones[name]
                self.zones = {**self.zones, name: (now + 1, total + (name not in visit.dwell))}
                visit.inside.add(name)
                visit.dwell.setdefault(name, 0.0)
                events.append(Event("zone", person, sighting.time, name, "in"))
        visit.time = sighting.time
        return [event for event in events if event]

    def forget(self, person: int) -> list[Event]:
        """The visit is over: it leaves the zones that it was in."""
        if not (visit := self._visits.get(person)):
            return []
        events = [self._leave(person, name, visit.time) for name in sorted(visit.inside)]
        del self._visits[person]
        return events

    def _leave(self, person: int, name: str, time: float) -> Event:
        self._visits[person].inside.remove(name)
        now, total = self.zones[name]
        self.zones = {**self.zones, name: (now - 1, total)}
        return Event("zone", person, time, name, "out")

    def _cross(self, person: int, name: str, point: Point, size: float, time: float) -> Event | None:
        x0, y0, x1, y1 = self._lines[name]
        length, x, y = hypot(x1 - x0, y1 - y0), point[0] - x0, point[1] - y0
        along = (x * (x1 - x0) + y * (y1 - y0)) / length**2  # 0 to 1 between the ends
        across = (y * (x1 - x0) - x * (y1 - y0)) / length  # pixels, positive on the "in" side
        side = across > 0
        passage = self._visits[person].passages.setdefault(name, _Passage(side, along, across))
        if side != (passage.across > 0):
            met = passage.along + (along - passage.along) * passage.across / (passage.across - across)
            passage.through = time if -1e-6 <= met <= 1 + 1e-6 else None
        passage.along, passage.across = along, across
        if side == passage.settled or abs(across) < passage.margin * size:
            return None
        passage.settled = side
        if passage.through is None:
            return None
        passage.margin = LATER_MARGIN
        inward, outward = self.lines[name]
        self.lines = {**self.lines, name: (inward + side, outward + (not side))}
        return Event("line", person, passage.through, name, "in" if side else "out")
