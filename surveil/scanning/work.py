"""Doing one unit: its frames through the same monitor as a live source's. Nothing here touches the log."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from surveil.cascade.storage import shipped_models
from surveil.config import Config
from surveil.detections import Detections
from surveil.errors import InputError, SurveilError
from surveil.frames import Frame
from surveil.log.recorder import MAX_GAP
from surveil.monitor.excerpts import Excerpt
from surveil.monitor.monitor import Monitor, Scanner, scan_regions
from surveil.monitor.settings import Layout
from surveil.monitor.tracker import MIN_DETECTIONS
from surveil.results import Portrait, Result, Sighting, Track
from surveil.scanning.recordings import printable
from surveil.scanning.units import Part
from surveil.session import load_detector


class Order(NamedTuple):
    """All that a worker is told. It holds no password: `config` has only what detection and tracking need."""

    before: list[Part]
    own: Part
    after: list[Part]
    config: Config
    layout: Layout
    model: str


class Trace(NamedTuple):
    """A track as one unit saw it. Times are UTC. One that is not `confirmed` can only continue a visit."""

    sightings: list[Sighting]
    confirmed: bool
    portrait: Portrait | None


@dataclass
class Findings:
    """In UTC. times: of every frame looked at. watched: start, stop, width and height, in the unit's own part."""

    traces: list[Trace] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
    watched: list[tuple[float, float, int, int]] = field(default_factory=list)
    motion: list[tuple[float, float]] = field(default_factory=list)
    damaged: int = 0


def model_digest(model: str) -> str:
    return hashlib.sha256(shipped_models().get(model, Path(model)).read_bytes()).hexdigest()


_detectors: dict[Any, Scanner] = {}
_loading = threading.Lock()


def _detector(order: Order) -> Scanner:
    """Loaded once in each worker."""
    config = order.config
    key = config.detector, config.tracker.weak_score, order.model
    with _loading:
        if key not in _detectors:
            detector = load_detector(config)
            if model_digest(config.detector.model) != order.model:
                raise SurveilError(f"a worker's model {config.detector.model!r} differs from this machine's")
            _detectors.clear()
            _detectors[key] = detector
        return _detectors[key]


def work(order: Order, detector: Scanner | None = None, advance: Callable[[float], None] | None = None) -> Findings:
    """`advance` is told of each further stretch of the unit's own part, in seconds."""
    config, own, findings = order.config, order.own, Findings()
    try:
        detector = detector or _detector(order)
    except InputError as error:  # no fault of the recording's
        raise SurveilError(f"on a worker: {error}") from None
    monitor = Monitor("", "", order.layout, config.tracker, config.detector.min_score)
    traces = _Traces(pictures=not config.log.counts_only)
    motion: dict[float, float] = {}
    reached, second = own.start, -1
    for part in [*order.before, own, *order.after]:
        with closing(_sampled(part, config.recordings.fps, findings if part is own else None)) as frames:
            for frame in frames:
                position, utc = frame.time, part.epoch + frame.time
                frame.time += part.shift
                scan: Any = scan_regions(detector, frame, monitor.plan(frame, detector))
                if frame.time < own.start + own.shift and int(frame.time) != second:
                    second, scan = int(frame.time), _Emboldened(scan, config.detector.min_score)
                result = monitor.step(frame, scan)
                traces.add(result, utc)
                findings.times.append(utc)
                if result.motion and part is own:
                    motion[result.motion[0]] = utc
                if part is own:
                    _extend(findings.watched, utc, frame)
                    if advance and position >= reached + 1:
                        advance(position - reached)
                        reached = position
    traces.end(monitor.pause("ended").ended)
    findings.traces = traces.finish()
    findings.motion = [(start - own.shift + own.epoch, stop) for start, stop in motion.items()]
    if advance:
        advance(own.stop - reached)
    return findings


def _sampled(part: Part, fps: float | None, own: Findings | None) -> Generator[Frame, None, None]:
    """The first frame in each 1/fps of a second of the file, so that every unit picks the same ones.

    A neighbouring file may have been deleted or damaged since; the unit then does without it.
    """
    try:
        with Excerpt(part.path, printable(part.path)) as reader:
            tick = None
            for frame in reader.between(part.start, part.stop, part.keyframe):
                if fps is None or tick != (tick := int(frame.time * fps + 0.02)):
                    yield frame
            if own:
                own.damaged = reader.damaged
    except InputError:
        if own:
            raise


def _extend(watched: list[tuple[float, float, int, int]], utc: float, frame: Frame) -> None:
    height, width = frame.shape
    if watched and watched[-1][2:] == (width, height) and utc - watched[-1][1] <= MAX_GAP:
        watched[-1] = watched[-1][0], utc, width, height
    else:
        watched.append((utc, utc, width, height))


class _Emboldened:
    """A scan whose weak faces can start tracks: someone who is turned away during the lead-in has only those."""

    def __init__(self, scan: Any, min_score: float) -> None:
        self.faces: Detections = replace(scan.faces, scores=np.maximum(scan.faces.scores, min_score))
        self.survivors, self.seconds = scan.survivors, scan.seconds


class _Traces:
    """Gathers every track, also those that are not confirmed: who stands quite still at a cut looks like a poster."""

    def __init__(self, pictures: bool) -> None:
        self._pictures = pictures
        self._sightings: dict[int, dict[float, Sighting]] = defaultdict(dict)  # by serial, then by time
        self._portraits: dict[int, Portrait | None] = {}  # of those that are confirmed
        self._utc: dict[float, float] = {}

    def add(self, result: Result, utc: float) -> None:
        assert result.frame
        self._utc[result.time] = utc
        for serial, sighting in result.tracked():
            self._sightings[serial][sighting.time] = sighting
        self.end(result.ended)

    def end(self, tracks: Sequence[Track]) -> None:
        for track in tracks:
            portrait = self._portraits[track.serial] = track.portrait if self._pictures else None
            if portrait:
                portrait.image()  # which lets its frame go

    def finish(self) -> list[Trace]:
        taken = {sighting for serial in self._portraits for sighting in self._sightings[serial].values()}
        traces = []
        for serial, by_time in self._sightings.items():
            sightings, confirmed = [by_time[time] for time in sorted(by_time)], serial in self._portraits
            if confirmed or (len(sightings) >= MIN_DETECTIONS and sightings[-1] not in taken):
                dated = [sighting._replace(time=self._utc[sighting.time]) for sighting in sightings]
                traces.append(Trace(dated, confirmed, self._portraits.get(serial)))
        return traces
