"""Everything that happens to one source's frames, with no threads: `plan`, the detector's scan, then `step`."""

from collections.abc import Callable
from itertools import count
from time import monotonic, perf_counter
from time import time as now
from typing import Any, Protocol

import numpy as np

from surveil.detections import Detections
from surveil.frames import Frame, Packet
from surveil.monitor.activity import Activity
from surveil.monitor.counting import Counter
from surveil.monitor.settings import Layout, TrackerSettings
from surveil.monitor.tracker import Tracker
from surveil.results import Counts, Event, Result, SourceState, Track


class Scan(Protocol):
    """What `Detector.scan` returns."""

    @property
    def faces(self) -> Detections: ...
    @property
    def survivors(self) -> Any: ...
    @property
    def seconds(self) -> dict[str, float]: ...


class Scanner(Protocol):
    """The part of `Detector` that the pipeline uses."""

    def warm_up(self) -> None: ...
    def scan(self, image: np.ndarray, regions: np.ndarray | None = None) -> Scan: ...


class Monitor:
    """Tracks and counts one source. `name` and `address` label its results; see `Tracker` for the rest."""

    def __init__(
        self,
        name: str,
        address: str,
        layout: Layout,
        settings: TrackerSettings,
        min_score: float,
        next_person: Callable[[], int] | None = None,
    ) -> None:
        self.name, self.address = name, address
        self._tracker = Tracker(settings, min_score, next_person or count(1).__next__)
        self._counter = Counter(layout)
        self._activity = Activity()
        self._shape: tuple[int, ...] = ()
        self._time, self._epoch = 0.0, now()
        self._total = self._dropped = 0

    def plan(self, frame: Frame) -> np.ndarray | None:
        """The regions of a frame to scan; None is all of it.

        Called in frame order, on the thread that calls `step`, while a few earlier frames may await theirs.
        """
        return None

    def step(self, frame: Frame, scan: Scan, dropped: int = 0, packets: tuple[Packet, ...] = ()) -> Result:
        """Take the next frame and its scan. `dropped` frames were left out just before it."""
        began = perf_counter()
        self._time, self._epoch = frame.time, frame.epoch
        self._dropped += dropped
        ended: list[Track] = []
        events: list[Event] = []
        if frame.grey.shape != self._shape:  # no track can be followed into another resolution
            self._shape = frame.grey.shape
            ended = self._close(self._tracker.finish(), events)
            self._counter.resize(self._shape[1], self._shape[0])
        faces = self._counter.unmasked(scan.faces)
        step = self._tracker.update(frame, faces)
        ended += self._close(step.ended, events)
        self._total += len(step.arrived)
        events += (Event("arrived", track.person, track.first_seen) for track in step.arrived if track.person)
        for person, sighting in step.sightings:
            events += self._counter.observe(person, sighting)
        tracks = list(map(self._with_dwell, step.tracks)) if self._counter.zones else step.tracks
        owners = step.owners
        if owners:
            strong = (faces.scores >= self._tracker.min_score).tolist()
            shown = [i for i, owner in enumerate(owners) if strong[i] or (owner and owner.person)]
            if len(shown) < len(owners):
                faces, owners = faces[np.array(shown, int)], [owners[i] for i in shown]
        present = tuple(track for track in tracks if track.state == "present")
        return Result(
            self.name,
            self.address,
            "running",
            frame.time,
            frame.epoch,
            self._counts(len(present)),
            frame,
            faces=faces,
            owners=tuple(owners),
            tracks=present,
            others=tuple(track for track in tracks if track.state != "present"),
            ended=tuple(ended),
            events=tuple(events),
            sightings=tuple(step.sightings),
            seconds={"decode": frame.seconds, **scan.seconds, "track": perf_counter() - began},
            survivors=scan.survivors,
            lag=monotonic() - frame.arrived,
            dropped=self._dropped,
            packets=packets,
            motion=self._activity.update(frame, present, self._counter),
        )

    def adjust(self, layout: Layout, min_score: float) -> None:
        """Go on with other settings, between two steps. Visits continue."""
        self._counter.redraw(layout)
        self._tracker.min_score = min_score

    def pause(self, state: SourceState, message: str = "") -> Result:
        """The source gives no frames, for now or for good. Its visits end."""
        events: list[Event] = []
        ended = self._close(self._tracker.finish(), events)
        return Result(
            self.name,
            self.address,
            state,
            self._time,
            self._epoch,
            self._counts(0),
            message=message,
            ended=tuple(ended),
            events=tuple(events),
            dropped=self._dropped,
        )

    def _counts(self, in_view: int) -> Counts:
        return Counts(in_view, self._total, self._counter.lines, self._counter.zones)

    def _with_dwell(self, track: Track) -> Track:
        return track._replace(zones=self._counter.dwell(track.person)) if track.person else track

    def _close(self, tracks: list[Track], events: list[Event]) -> list[Track]:
        closed = list(map(self._with_dwell, tracks))
        for track in closed:
            assert track.person is not None
            events += (*self._counter.forget(track.person), Event("left", track.person, track.last_seen))
        return closed
