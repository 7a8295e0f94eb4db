"""Finding the faces of the footage, some seconds ahead of the frame that is being written."""

from collections import deque
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice

from surveil.config import Config
from surveil.detection.settings import cores
from surveil.export.footage import Cut, frames
from surveil.export.paths import STRONG_PAD, Paths
from surveil.frames import Frame
from surveil.monitor.monitor import Monitor, Scan, Scanner
from surveil.monitor.settings import Layout
from surveil.results import Counts

CONFIRMING = 2.0  # seconds that a doubtful face may need before it is relinked or numbered


class Analysis:
    """visits: as `run` would find them, if there is a `layout` to count.
    faces: with `blur`, every face of every frame, however weak, still or masked.
    """

    def __init__(
        self, cuts: Sequence[Cut], config: Config, detector: Scanner, layout: Layout | None, blur: bool
    ) -> None:
        self.visits, self.faces = Paths(), Paths()
        tracker, lowest = config.tracker, min(config.tracker.weak_score, config.detector.min_score)
        self._counting = None if layout is None else Monitor("", "", layout, tracker, config.detector.min_score)
        eager = tracker.model_copy(update={"static_seconds": None})
        self._hiding = Monitor("", "", Layout(), eager, lowest) if blur else None
        self._ahead = tracker.relink_seconds + CONFIRMING + STRONG_PAD
        self._counts: deque[tuple[float, Counts]] = deque()
        self._steps = self._run(cuts, detector, config.detector.threads or cores())
        self._reached = float("-inf")

    def advance(self, time: float) -> Counts | None:
        """Get ready to be asked about a moment, and give the counts at it."""
        while self._reached < time + self._ahead:
            self._reached = next(self._steps, float("inf"))
        self.visits.forget(time)
        self.faces.forget(time)
        while len(self._counts) > 1 and self._counts[1][0] <= time + 1e-3:
            self._counts.popleft()
        return self._counts[0][1] if self._counts else None

    def close(self) -> None:
        self._steps.close()

    def _run(self, cuts: Sequence[Cut], detector: Scanner, threads: int) -> Generator[float, None, None]:
        counting, hiding = self._counting, self._hiding
        # A face just outside a clip tells where to blur within it.
        with closing(frames(cuts, self._ahead if hiding else 0.0)) as footage, ThreadPoolExecutor(threads) as pool:
            scans = _in_full(footage, detector, pool, threads) if hiding else ((frame, None) for frame in footage)
            for frame, scan in scans:
                if hiding and scan:
                    self.faces.follow(hiding.step(frame, scan))
                if counting and frame.time >= -1e-3:
                    self.visits.follow(
                        result := counting.step(frame, scan) if scan else counting.process(frame, detector)
                    )
                    self._counts.append((frame.time, result.counts))
                yield frame.time


def _in_full(
    footage: Iterator[Frame], detector: Scanner, pool: ThreadPoolExecutor, threads: int
) -> Iterator[tuple[Frame, Scan]]:
    def scan(frame: Frame) -> tuple[Frame, Scan]:
        return frame, detector.scan(frame.grey)

    pending = deque(pool.submit(scan, frame) for frame in islice(footage, threads + 1))
    while pending:
        pending += (pool.submit(scan, frame) for frame in islice(footage, 1))
        yield pending.popleft().result()
