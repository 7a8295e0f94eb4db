"""Everything that happens to one source's frames, with no threads: `plan`, the detector's scan, then `step`."""

from collections.abc import Callable, Sequence
from itertools import count
from time import monotonic, perf_counter
from time import time as now
from typing import Any, Protocol, TypeGuard

import numpy as np

from surveil.detection.detector import Detector, ScanReport
from surveil.detections import Detections
from surveil.frames import Frame, Packet
from surveil.monitor.activity import Activity
from surveil.monitor.changes import SMALLEST
from surveil.monitor.counting import Counter
from surveil.monitor.schedule import Schedule, face_widths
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


ROUNDING = 0.001  # seconds, more than the schedule and `Activity` allow for it
_UNSCANNED = ScanReport(Detections.empty(), (), {"scan": 0.0})


def scan_regions(detector: Scanner, frame: Frame, regions: np.ndarray | None) -> Scan:
    """Carry out a plan. Any thread may call it."""
    if regions is not None and not len(regions):
        return _UNSCANNED
    if isinstance(detector, Detector):
        image, limited = frame.unconverted()
        return detector.scan(image, regions, limited)
    return detector.scan(frame.grey, regions)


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
        self._masks = layout.masks
        self._schedule: Schedule | None = None
        self._scheduled_for: tuple[Any, ...] = ()
        self._shape: tuple[int, ...] = ()
        self._time, self._epoch = 0.0, now()
        self._total = self._processed = self._dropped = 0

    def warm_up(self, detector: Scanner) -> None:
        """Compile or load the kernels now, and not at the first frame."""
        self._activity.warm_up()
        if self.schedules(detector):
            blank = np.zeros((SMALLEST, SMALLEST), np.uint8)
            schedule = Schedule(blank.shape, np.empty(0), False, (), TrackerSettings())
            schedule.plan(Frame(0, 0.0, lambda _: blank), [], [], [])

    def process(self, frame: Frame, detector: Scanner) -> Result:
        """`plan`, scan and `step` in one. The results are those of `Pipeline`, with any number of threads."""
        return self.step(frame, scan_regions(detector, frame, self.plan(frame, detector)))

    def schedules(self, detector: Scanner | None) -> TypeGuard[Detector]:
        """If so, a frame's plan depends on the results before it: `step` each frame before planning the next."""
        return isinstance(detector, Detector) and not self._tracker.settings.full_scan

    def plan(self, frame: Frame, detector: Scanner | None = None) -> np.ndarray | None:
        """The regions of the next frame for `detector` to scan; None is all of it."""
        shape = frame.shape
        if not self.schedules(detector) or min(shape) < SMALLEST:
            return None
        if self._schedule is None or self._scheduled_for != (shape, detector):
            widths = face_widths(detector, shape)
            self._schedule = Schedule(shape, widths, detector.verifies, self._masks, self._tracker.settings)
            self._scheduled_for = shape, detector
        return self._schedule.plan(frame, *self._tracker.spots(frame.time))

    def step(self, frame: Frame, scan: Scan, dropped: int = 0, packets: tuple[Packet, ...] = ()) -> Result:
        """Take the next frame and its scan. `dropped` frames were left out just before it."""
        began = perf_counter()
        self._time, self._epoch = frame.time, frame.epoch
        self._processed += 1
        self._dropped += dropped
        ended: list[Track] = []
        events: list[Event] = []
        if frame.shape != self._shape:  # no track can be followed into another resolution
            self._shape = frame.shape
            ended = self._close(self._tracker.finish(), events)
            self._counter.resize(self._shape[1], self._shape[0])
        faces = self._counter.unmasked(scan.faces)
        step = self._tracker.update(frame, faces)
        if step.ended:
            ended += self._close(step.ended, events)
        for track in step.arrived:
            assert track.person
            self._total += 1
            events.append(Event("arrived", track.person, track.first_seen))
        for person, sighting in step.sightings:
            events += self._counter.observe(person, sighting)
        present: list[Track] = []
        others: list[Track] = []
        for track in map(self._with_dwell, step.tracks) if self._counter.zones else step.tracks:
            (present if track.state == "present" else others).append(track)
        owners = step.owners
        if owners:
            if self._schedule:
                rows = zip(faces.boxes.tolist(), faces.scores.tolist(), owners, strict=True)
                self._schedule.hint(frame.time, [(box, score) for box, score, owner in rows if owner is None])
            strong = (faces.scores >= self._tracker.min_score).tolist()
            shown = [i for i, owner in enumerate(owners) if strong[i] or (owner and owner.person)]
            if len(shown) < len(owners):
                faces, owners = faces[np.array(shown, int)], [owners[i] for i in shown]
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
            tracks=tuple(present),
            others=tuple(others),
            ended=tuple(ended),
            events=tuple(events),
            sightings=tuple(step.sightings),
            seconds={"decode": frame.seconds, **scan.seconds, "track": perf_counter() - began},
            survivors=scan.survivors,
            lag=monotonic() - frame.arrived,
            processed=self._processed,
            dropped=self._dropped,
            packets=packets,
            motion=self._activity.update(frame, present, self._counter),
            places=self._counter.places,
        )

    def rests_until(self) -> float:
        """After a step: the time before which frames need only be counted, by `skip`."""
        if not self._schedule or not self._tracker.rests(self._time):
            return 0.0
        return min(self._schedule.rests_until(self._time), self._activity.rests_until()) - ROUNDING

    def skip(self, times: Sequence[float], last: Frame | None) -> None:
        """Take frames of a rest, by their `times`. The `last` of them may be compared with the next."""
        self._processed += len(times)
        self._tracker.wait(times[:-1] if last else times)
        if last and self._schedule and last.shape == self._shape:
            self._schedule.plan(last, [], [], [])
            self._tracker.update(last, _UNSCANNED.faces)

    def adjust(self, layout: Layout, min_score: float) -> None:
        """Go on with other settings, between two steps. Visits continue."""
        self._counter.redraw(layout)
        self._masks, self._schedule = layout.masks, None
        self._tracker.min_score = min_score

    def pause(self, state: SourceState, message: str = "") -> Result:
        """The source gives no frames, for now or for good. Its visits end."""
        self._schedule = None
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
            processed=self._processed,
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
