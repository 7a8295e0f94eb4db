"""Threads around the monitors: a capture thread for each source, one detector pool, and results in frame order.

Planning, tracking and counting all happen on the thread that iterates, so they need no locks. A scheduled source has
one frame in hand at a time, because its next plan depends on that frame's faces.
"""

from collections import deque
from collections.abc import Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue
from time import monotonic

import numpy as np

from surveil.detection.detector import Detector
from surveil.frames import Frame
from surveil.monitor.capture import Capture, Delivery, Notice
from surveil.monitor.monitor import Monitor, Scan, Scanner, scan_regions
from surveil.results import Result

LAG_BUDGET = 0.12  # seconds that a live frame may spend waiting and being scanned; it rides out a network's bursts
WORTH_SHARING = 0.004  # seconds that a lone source's scans usually take before the idle threads get a share of each


@dataclass(eq=False)
class Lane:
    """One source's way through the pipeline."""

    capture: Capture
    monitor: Monitor
    pending: deque[Notice | tuple[Delivery, Future[Scan] | Scan]] = field(default_factory=deque)


class Pipeline:
    """Sources take turns at `threads` workers that share one detector. With one, the iterating thread detects."""

    def __init__(self, lanes: Sequence[Lane], detector: Scanner, threads: int) -> None:
        self._lanes = deque(lanes)
        self.detector, self._threads = detector, threads
        self._pool = ThreadPoolExecutor(threads, "detect") if threads > 1 else None
        self._signals: SimpleQueue[None] = SimpleQueue()
        self.stopping = False
        self._every_frame = True
        self._scanning = 0
        self._scan_seconds = self._usual_seconds = 0.0
        self._threaded: tuple[Detector, Detector] | None = None

    def stop(self) -> None:
        """End the iteration after the frames in hand. Safe from any thread and from a signal handler."""
        self.stopping = True
        self._wake()

    def results(self, every_frame: bool = True) -> Generator[Result, None, None]:
        """Each source gives "connecting", its frames and outages in order, and last "ended" or "failed".

        Without `every_frame`, idle frames that nothing would look at may give no result. The others are the same.
        """
        lanes, self._every_frame = list(self._lanes), every_frame
        try:
            for lane in lanes:
                yield lane.monitor.pause("connecting")
            self.detector.warm_up()
            for lane in lanes:
                lane.monitor.warm_up(self.detector)
            for lane in lanes:
                pooled = self._pool and not lane.monitor.schedules(self.detector)
                lane.capture.start(self._wake, alone=len(lanes) == 1 and not pooled)
            while self._lanes and not (self.stopping and not self._scanning):
                while not self._signals.empty():
                    self._signals.get()
                busy = self._dispatch()
                for lane in list(self._lanes):
                    while result := self._collect(lane):
                        busy = True
                        yield result
                if not busy:
                    with suppress(Empty):
                        self._signals.get(timeout=0.5)  # with no timeout, Windows would not deliver Ctrl-C
            yield from self.finish()
        finally:
            for lane in lanes:
                lane.capture.stop()
            if self._pool:
                self._pool.shutdown(cancel_futures=True)
            deadline = monotonic() + 1
            for lane in lanes:
                lane.capture.join(deadline - monotonic())

    def finish(self) -> list[Result]:
        """End the sources that are still running. For a caller that has abandoned `results`."""
        lanes, self._lanes = self._lanes, deque()
        return [lane.monitor.pause("ended") for lane in lanes]

    def _wake(self, _: object = None) -> None:
        self._signals.put(None)

    def _dispatch(self) -> bool:
        """Offer the sources a turn each, going on from where the last round stopped."""
        moved = False
        for _ in range(len(self._lanes)):
            lane = self._lanes[0]
            # A recording queues one frame more than there are workers, to keep them busy; a live frame would only age.
            limit = self._threads + (self._pool is not None and not lane.capture.source.live)
            if self.stopping or self._scanning >= limit:
                break
            self._lanes.rotate(-1)
            if lane.pending and lane.monitor.schedules(self.detector):
                continue
            item = lane.capture.take(LAG_BUDGET - self._scan_seconds)
            if isinstance(item, Delivery):
                self._scanning += 1
                if item.skipped:
                    lane.monitor.skip(item.skipped, item.before)
                lane.pending.append((item, self._submit(lane.monitor, item.frame)))
            elif item:
                lane.pending.append(item)
            moved |= item is not None
        return moved

    def _submit(self, monitor: Monitor, frame: Frame) -> Future[Scan] | Scan:
        detector = self.detector
        regions = monitor.plan(frame, detector)
        if not self._pool or (regions is not None and not len(regions)):
            return self._scan(detector, frame, regions)
        if len(self._lanes) == 1 and monitor.schedules(detector):  # this thread could only wait
            heavy = self._usual_seconds > WORTH_SHARING
            return self._scan(self._with_threads(detector) if heavy else detector, frame, regions)
        future = self._pool.submit(self._scan, detector, frame, regions)
        future.add_done_callback(self._wake)
        return future

    def _with_threads(self, detector: Detector) -> Detector:
        """One that gives the same faces, and divides each picture among all the threads."""
        if not self._threaded or self._threaded[0] is not detector:
            settings = detector.settings.model_dump(exclude={"model", "threads"})
            self._threaded = detector, Detector(detector.model, threads=self._threads, **settings)
        return self._threaded[1]

    def _scan(self, detector: Scanner, frame: Frame, regions: np.ndarray | None) -> Scan:
        began = monotonic()
        scan = scan_regions(detector, frame, regions)
        self._scan_seconds = monotonic() - began
        self._usual_seconds += (self._scan_seconds - self._usual_seconds) / 8
        return scan

    def _collect(self, lane: Lane) -> Result | None:
        if not lane.pending:
            return None
        item = lane.pending[0]
        if isinstance(item, Notice):
            lane.pending.popleft()
            if item.state in ("ended", "failed"):
                self._lanes.remove(lane)
            return lane.monitor.pause(*item)
        delivery, scan = item
        if isinstance(scan, Future):
            if not scan.done():
                return None
            scan = scan.result()
        lane.pending.popleft()
        self._scanning -= 1
        result = lane.monitor.step(delivery.frame, scan, delivery.dropped, delivery.packets)
        if not self._every_frame:
            lane.capture.wanted_from = lane.monitor.rests_until()
        return result
