"""The thread that reads one source. A recording waits and loses nothing; a live source drops what is stale."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from time import monotonic, thread_time
from time import time as now
from typing import NamedTuple

from surveil.errors import InputError
from surveil.frames import Frame, Packet
from surveil.monitor.settings import CaptureSettings
from surveil.monitor.sources import Source
from surveil.results import SourceState

log = logging.getLogger(__name__)

READ_AHEAD = 4  # frames that may wait
BURST_FRAMES, BURST_PIXELS = 32, 40_000_000  # of a live source, whose network delivers bursts; `take` drops stale ones
# A recording is handed over in batches: waking a thread costs more than a still frame does.
BATCH_FRAMES, BATCH_PIXELS, BATCH_SECONDS = 12, 12_000_000, 0.02
# Decoding ahead keeps more pictures than the cache holds, and costs a fifth more. A file's taker reads for itself while
# its own work is under this share of the decoding.
LIGHT = 0.5
CREDIT = 0.03  # seconds of work above or below that share that are remembered, so that one full scan changes nothing
MAX_AHEAD, MAX_BEHIND = 0.2, 2.0  # seconds by which a stream's timestamps may stray from this machine's clock
MAX_PACKETS = 3000  # kept for clips while frames are being dropped


class Notice(NamedTuple):
    state: SourceState
    message: str = ""


class Delivery(NamedTuple):
    """A frame, how many were dropped just before it, and the packets of them all.

    skipped: the times of those before it that were not wanted. before: the last of those.
    """

    frame: Frame
    dropped: int
    packets: tuple[Packet, ...]
    skipped: Sequence[float] = ()
    before: Frame | None = None


class LiveClock:
    """Times a live source on one rising scale, across reconnections, whatever its own timestamps do."""

    def __init__(self) -> None:
        self._began: float | None = None
        self._offset: float | None = None
        self._last, self._epoch = -1.0, 0.0

    def restart(self) -> None:
        self._offset = None

    def place(self, stamp: float | None, arrived: float, utc: float) -> tuple[float, float]:
        """The `time` and `epoch` of a frame that arrived at a monotonic time and a UTC time."""
        self._began = arrived if self._began is None else self._began
        time = elapsed = arrived - self._began
        if stamp is not None:
            if self._offset is None or stamp + self._offset < elapsed - MAX_BEHIND:
                self._offset = elapsed - stamp
            self._offset = min(self._offset, elapsed + MAX_AHEAD - stamp)
            time = stamp + self._offset
        if abs(utc - elapsed - self._epoch) > 1:  # the machine's clock was set, or it slept
            self._epoch = utc - elapsed
        self._last = max(time, self._last + 1e-4)
        return self._last, self._epoch


class Capture:
    """Delivers frames and notices in order. The last is a notice that says "ended" or "failed".

    `start` is when a recording began; `paced` plays it at its own speed. `wake` is called after each delivery.
    The taker may set `wanted_from`: frames of an earlier time are then only counted, unless the source ends with one.
    """

    def __init__(
        self, source: Source, name: str, settings: CaptureSettings, start: datetime | None = None, paced: bool = False
    ) -> None:
        self.source, self._name, self._settings, self._start, self._paced = source, name, settings, start, paced
        self.wanted_from = 0.0
        self._inbox: deque[Delivery | Notice] = deque()
        self._room = threading.Condition(threading.Lock())
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name=f"capture {name}", daemon=True)
        self._clock = LiveClock()
        self._index = 0
        self._batch, self._capacity = 1, READ_AHEAD
        self._outage: str | None = None
        self._items, self._reading = self._deliver(), threading.Lock()
        self._optional, self._ahead = False, True
        self._excess = -CREDIT  # of the taker's work over its LIGHT share
        self._taken: float | None = None

    def start(self, wake: Callable[[], None], alone: bool = False) -> None:
        """alone: the taker has no other source and feeds no pool, so it may wait for a file in `take`."""
        self._wake = wake
        self._optional = alone and self.source.path is not None and not self._paced
        self._ahead = not self._optional
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        with self._room:
            self._room.notify()

    def join(self, timeout: float) -> None:
        """A read from a silent stream cannot be interrupted safely; its thread is left to time out."""
        if self._thread.is_alive():
            self._thread.join(timeout)

    def take(self, max_age: float) -> Delivery | Notice | None:
        """The next item, if any. Live frames older than `max_age` seconds are dropped while a newer one waits."""
        if not self._optional:
            return self._pop(max_age)
        worked = 0 if self._taken is None else thread_time() - self._taken
        if self._ahead or self._inbox:
            item = self._pop(max_age)
        else:
            with self._reading:
                item = self._pop(max_age) or next(self._items, None)
        self._excess += worked
        if isinstance(item, Delivery):
            decoding = item.frame.seconds * (1 + len(item.skipped))
            self._excess = min(max(self._excess - LIGHT * decoding, -CREDIT), CREDIT)
            if self._ahead != (self._excess > 0):
                with self._room:
                    self._ahead = not self._ahead
                    self._room.notify()
        self._taken = thread_time()
        return item

    def _pop(self, max_age: float) -> Delivery | Notice | None:
        if not self._inbox:
            return None
        with self._room:
            if self.source.live:
                while self._drop_oldest(monotonic() - max_age):
                    pass
            if len(self._inbox) <= READ_AHEAD:
                self._room.notify()
            return self._inbox.popleft()

    def _drop_oldest(self, before: float) -> bool:
        if len(self._inbox) < 2:
            return False
        old, new = self._inbox[0], self._inbox[1]
        if isinstance(old, Notice) or isinstance(new, Notice) or old.frame.arrived > before:
            return False
        self._inbox.popleft()
        dropped, packets = old.dropped + new.dropped + 1, (old.packets + new.packets)[-MAX_PACKETS:]
        self._inbox[0] = new._replace(dropped=dropped, packets=packets, skipped=[*old.skipped, *new.skipped])
        return True

    def _put(self, item: Delivery | Notice) -> None:
        with self._room:
            while len(self._inbox) >= self._capacity and not self._stopping.is_set():
                if not (self.source.live and self._drop_oldest(monotonic())):
                    self._room.wait()
            self._inbox.append(item)
            oldest, waiting = self._inbox[0], len(self._inbox)
        if (
            waiting >= self._batch
            or isinstance(item, Notice)
            or isinstance(oldest, Notice)
            or item.frame.arrived - oldest.frame.arrived + item.frame.seconds > BATCH_SECONDS
        ):
            self._wake()

    def _run(self) -> None:
        while True:
            with self._room:
                self._room.wait_for(lambda: self._ahead or self._stopping.is_set())
            with self._reading:
                if not (item := next(self._items, None)):
                    return
                self._put(item)

    def _deliver(self) -> Iterator[Delivery | Notice]:
        wait = 0.0
        while not self._stopping.is_set():
            before = self._index
            try:
                yield from self._read()
                if not self.source.live or self._stopping.is_set():
                    break
                cause = f"{self.source.label}: the stream ended"
            except InputError as error:
                cause = str(error)
            except Exception as error:  # whatever it is, it must not end the other sources; its text may hold the URL
                cause = f"{self.source.label}: reading failed with {type(error).__name__}"
            if not (self.source.live and (self.source.patient or self._index)):
                yield Notice("failed", cause)
                return
            if cause != self._outage:
                log.warning("%s; trying again until it is back", cause)
            self._outage = cause
            yield Notice("reconnecting", cause)
            wait = min(0.25 if self._index > before + 1 else max(0.25, 2 * wait), self._settings.max_retry_wait)
            self._stopping.wait(wait)
        yield Notice("ended")

    def _read(self) -> Iterator[Delivery]:
        self._clock.restart()
        epoch = self._start.timestamp() if self._start else now()
        began: float | None = None
        skipped: list[float] = []
        before, failure = None, None
        try:
            with closing(self.source.frames()) as frames:
                for frame in frames:
                    if self.source.live:
                        self._place(frame)
                    else:
                        frame.epoch = epoch
                        if self._paced:
                            began = monotonic() - frame.time if began is None else began
                            self._stopping.wait(began + frame.time - monotonic())
                            frame.arrived = monotonic()
                    if frame.time < self.wanted_from:
                        skipped.append(frame.time)
                        before = frame
                        continue
                    if self._stopping.is_set():
                        return
                    self._size_inbox(*frame.shape)
                    yield Delivery(frame, 0, frame.packets, skipped, before)
                    skipped, before = [], None
        except Exception as error:
            failure = error
        if before:
            yield Delivery(before, 0, before.packets, skipped[:-1])
        if failure:
            raise failure

    def _place(self, frame: Frame) -> None:
        """Give a live frame its time and index."""
        if self._outage:
            log.info("%s: frames are arriving", self._name)
            self._outage = None
        stamp = frame.time if self.source.timed else None
        frame.time, frame.epoch = self._clock.place(stamp, frame.arrived, now())
        if stamp is None:
            frame.packets = tuple(packet._replace(time=frame.time) for packet in frame.packets)
        frame.index, self._index = self._index, self._index + 1

    def _size_inbox(self, height: int, width: int) -> None:
        if self.source.live:
            self._capacity = max(READ_AHEAD, min(BURST_FRAMES, BURST_PIXELS // (height * width)))
        elif not self._paced:
            self._batch = max(1, min(BATCH_FRAMES, BATCH_PIXELS // (height * width)))
            self._capacity = READ_AHEAD + self._batch - 1
