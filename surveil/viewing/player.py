"""Playing a recording. The player only looks up what was found in each frame, so it can count nobody twice."""

import threading
from collections.abc import Callable
from contextlib import closing
from math import inf
from time import monotonic

from surveil.errors import InputError
from surveil.frames import Frame
from surveil.monitor.seeking import Reel, open_reel
from surveil.monitor.sources import Source
from surveil.viewing.moments import Moment, Notes

SPEEDS = 0.25, 0.5, 1.0, 2.0, 4.0, 8.0, inf
NEAR = 2.0  # seconds past the analysis within which playing waits for it
MAX_LATE = 0.4  # seconds that playing makes up for; beyond them it goes on from where it is
POLL = 0.01
SETTLE = 0.15  # seconds for which a paused frame stands before it is previewed


class Player:
    """Its commands return at once, from any thread, and `moment` follows.

    position: the time shown, or on its way. waiting: it would play on, but the analysis is not that far.
    listing: it would seek, but the list of the file's frames is not that far.
    preview: finds the faces in a paused frame that the analysis has not reached.
    """

    def __init__(self, source: Source, notes: Notes, start: float = 0.0, playing: bool = True) -> None:
        self.notes = notes
        self.preview: Callable[[Frame], Moment] | None = None
        self.moment = Moment()
        self.position, self.playing, self.speed = start, playing, 1.0
        self.waiting = self.listing = self.seeking = self.late = False
        self.error: Exception | None = None
        self.reel: Reel | None = None
        self._source = source
        self._lock, self._wake = threading.Lock(), threading.Event()
        self._goal: tuple[float | None, int] | None = start, 0  # a time, or None for the present; and steps from it
        self._origin: float | None = None  # when time 0 was due
        self._noted_by, self._shown_at = notes, 0.0
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="player", daemon=True)
        self._thread.start()

    @property
    def length(self) -> float:
        return self.reel.length if self.reel else 0.0

    @property
    def at_end(self) -> bool:
        reel = self.reel
        return bool(reel and reel.complete and self.moment.frame and self.position >= reel.length)

    @property
    def hurried(self) -> bool:
        """Should the analysis stand back, and leave the processor to the picture?"""
        ahead = self.notes.reach > self.position + NEAR * self.speed
        return self.seeking or self.listing or (self.playing and self.late and ahead)

    def play(self) -> None:
        if self.at_end:
            self.seek(0.0)
        self._origin, self.playing = None, True
        self._wake.set()

    def pause(self) -> None:
        self.playing = False

    def set_speed(self, speed: float) -> None:
        self.speed, self._origin = speed, None
        self._wake.set()

    def seek(self, time: float) -> None:
        with self._lock:
            self.position = max(0.0, min(time, self.length) if self.reel and self.reel.complete else time)
            self._goal = self.position, 0
        self._wake.set()

    def step(self, frames: int) -> None:
        self.pause()
        with self._lock:
            time, steps = self._goal or (None, 0)
            self._goal = time, steps + frames
        self._wake.set()

    def skip_to_visit(self, forwards: bool) -> bool:
        """Go to the start of the next or the previous visit; False if there is none."""
        # While playing, the start that has only just gone by is passed over, or it could never be got past.
        here = self.position + (1e-3 if forwards else -min(self.speed, 8) if self.playing else -1e-3)
        starts = [mark.start for mark in self.notes.marks() if mark.person and (mark.start > here) == forwards]
        if starts:
            self.seek(min(starts) if forwards else max(starts))
        return bool(starts)

    def close(self) -> None:
        self._closed = True
        if self.reel:
            self.reel.interrupt()
        self._wake.set()
        self._thread.join()

    def _run(self) -> None:
        try:
            with closing(open_reel(self._source)) as reel:
                self.reel = reel
                while not self._closed:
                    if reel.complete and not reel.times:
                        raise InputError(f"{self._source.label}: no frame could be decoded")
                    self._wake.clear()
                    if pause := self._turn(reel):
                        self._wake.wait(pause)
        except Exception as error:
            self.error = error
        finally:
            self.playing = self.listing = self.seeking = False

    def _turn(self, reel: Reel) -> float:
        """Do what is due, and return the seconds until more may be."""
        current = self.moment.frame
        with self._lock:
            goal = self._goal
            if goal and not reel.complete and (not reel.times or reel.times[-1] < (goal[0] or 0)):
                self.listing = bool(current)
                return POLL
            self.listing = False
            self._goal, self.waiting = None, self.waiting and self.playing and not goal
        if goal:
            time, steps = goal
            index = reel.locate(time) if time is not None else current.index if current else 0
            index = min(max(index + steps, 0), len(reel.times) - 1)
            direction = 1 if steps > 0 else -1
            self.seeking = True
            frame = self._nearest(reel, index, direction) or self._nearest(reel, index, -direction)
            self.seeking, self._origin = False, None
            self._show(frame)
            return 0.0
        if not current:
            return 1.0
        if not self.playing or self.waiting:
            self._annotate_again(current)
        return self._advance(reel, current) if self.playing else SETTLE / 3

    def _advance(self, reel: Reel, current: Frame) -> float:
        speed = self.speed
        if (origin := self._origin) is None:
            origin = self._origin = monotonic() - current.time / speed
        complete = reel.complete
        if not (frame := self._nearest(reel, current.index + 1, 1)):
            if complete:
                with self._lock:
                    if not self._goal:
                        self.playing, self.position = False, reel.length
            return POLL
        early = origin + frame.time / speed - monotonic()
        if early > 0.001:
            return min(early, 0.1)
        if -early > MAX_LATE and self._origin == origin:
            self._origin = origin - early - MAX_LATE
        if frame.time > self.notes.reach + 1e-5 and current.time - max(self.notes.reach, 0) < NEAR:
            self.waiting = -early > MAX_LATE
            return POLL
        self.waiting, self.late = False, -early > 0.05
        if self.playing:
            self._show(frame)
        return 0.0

    def _nearest(self, reel: Reel, index: int, direction: int) -> Frame | None:
        while 0 <= index < len(reel.times) and not self._closed:
            if frame := reel.frame(index):
                return frame
            index += direction
        return None

    def _show(self, frame: Frame | None) -> None:
        if frame:
            self._noted_by, self._shown_at = self.notes, monotonic()
            self.moment = (self.notes.at(frame.time) or Moment())._replace(frame=frame)
            with self._lock:
                if not self._goal or self._goal[0] is None:
                    self.position = frame.time

    def _annotate_again(self, frame: Frame) -> None:
        """The analysis may have reached the standing frame since, or have begun anew."""
        notes, moment = self.notes, self.moment
        if self._noted_by is not notes:
            self._show(frame)
        elif moment.counts is None and frame.time <= notes.reach + 1e-5:
            if (found := notes.at(frame.time)) and found != moment._replace(frame=None):
                self.moment = found._replace(frame=frame)
        elif moment.faces is None and (preview := self.preview) and monotonic() > self._shown_at + SETTLE:
            self.moment = preview(frame)
