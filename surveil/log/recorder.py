"""Results into the log. A thread of its own does the writing, so that a slow or full disk never stalls detection."""

import logging
import sqlite3
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from time import time as now

from surveil.errors import SurveilError
from surveil.log.clips import Clips, Footage
from surveil.log.files import Files, Picture
from surveil.log.settings import LogSettings
from surveil.log.store import Batch, Span, Store, Visit
from surveil.results import Portrait, Result

log = logging.getLogger(__name__)

FLUSH_SECONDS = 0.5
RETENTION_SECONDS = 60.0
MAX_GAP = 60.0  # seconds without a frame or a notice that still count as uptime
MAX_HELD_DETECTIONS = 100_000  # while the log cannot be written; visits and crossings are all held


class Recorder:
    """Call `write` and `close` from one thread."""

    def __init__(self, path: Path, settings: LogSettings) -> None:
        self._settings = settings
        self._store = Store(path)
        self.next_person = self._store.next_person
        self._files = Files(self._store, settings)
        self._spans: dict[str, Span] = {}
        # Shared with the writing thread. Footage of None is a break in the video.
        self._lock = threading.Lock()
        self._batch = Batch()
        self._footage: list[tuple[str, Footage | None]] = []
        # The writing thread's own.
        self._held = Batch()
        self._saved: dict[int, Portrait] = {}
        self._clips: dict[str, Clips] = {}
        self._failure: str | None = None
        self._file_failure: str | None = None
        self._retention_due = 0.0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="log", daemon=True)
        self._thread.start()

    def write(self, result: Result) -> None:
        with self._lock:
            batch, before = self._batch, self._spans.get(result.source)
            for track in result.ended:
                assert before and track.person
                batch.visits[track.person] = Visit(track, before, closed=True)
            span = self._extend_uptime(result, before)
            if self._settings.clips:
                footage = Footage(result.packets, result.epoch + result.time, bool(result.tracks))
                self._footage.append((result.source, footage if result.frame else None))
            if span and result.motion:
                start, stop = (span.epoch + time for time in result.motion)
                batch.motion[span.id, max(start, span.start)] = stop
            if not span or not result.sightings:
                return
            for track in result.tracks:
                assert track.person
                batch.visits[track.person] = Visit(track, span, closed=False)
            for person, (frame, time, box, score, cascade) in result.sightings:
                batch.detections.append((person, frame, span.epoch + time, *box, score, cascade))
            for kind, person, time, place, direction in result.events:
                if kind == "line":
                    batch.crossings.append((person, span.source, place, direction, span.epoch + time))

    def close(self) -> None:
        """Write the rest. Raises if counts had to be given up."""
        self._closing.set()
        self._thread.join()
        try:
            self._flush(final=True)
            self._close_clips()
        finally:
            self._store.close()
        if self._failure:
            raise SurveilError(f"{self._store.path}: {self._failure}; {len(self._held.visits)} visit(s) were not saved")

    def _extend_uptime(self, result: Result, span: Span | None) -> Span | None:
        if result.frame:
            (height, width), utc = result.frame.shape, result.epoch + result.time
            seen = result.epoch, width, height, result.places
            same = span and span.up and (span.epoch, span.width, span.height, span.places) == seen
            fields = True, utc, utc, result.epoch, width, height, None
        elif result.state == "reconnecting":
            utc = now()
            same = span and not span.up and span.reason == result.message
            fields = False, utc, utc, result.epoch, None, None, result.message  # type: ignore[assignment]
        else:
            return None
        if span and same and utc - span.stop <= MAX_GAP:
            span = span._replace(stop=utc)
        else:
            self._store.last_span += 1
            span = Span(self._store.last_span, result.source, result.address, *fields, places=result.places)
        self._spans[result.source] = self._batch.spans[span.id] = span
        return span

    def _run(self) -> None:
        while not self._closing.wait(FLUSH_SECONDS):
            self._flush()

    def _flush(self, final: bool = False) -> None:
        with self._lock:
            batch, footage, self._batch, self._footage = self._batch, self._footage, Batch(), []
        self._held.extend(batch)
        if self._held.spans or self._held.visits or final:
            self._write_rows(final)
        try:
            if final or monotonic() >= self._retention_due:
                self._retention_due = monotonic() + RETENTION_SECONDS
                if self._files.apply_retention():
                    self._retention_due = 0
            if self._settings.counts_only or not (batch.visits or footage):
                return
            if self._failure or not self._files.has_room():
                self._close_clips()
            else:
                self._write_portraits(batch)
                self._write_clips(footage)
        except Exception as error:  # whatever is wrong with a picture, this thread must go on saving counts
            cause = getattr(error, "strerror", None) or str(error)
            if cause != self._file_failure:
                log.warning("%s: pictures or clips cannot be kept (%s); counting goes on", self._store.path, cause)
            self._file_failure = cause
            self._close_clips()
        finally:
            for person in [person for person, visit in batch.visits.items() if visit.closed]:
                self._saved.pop(person, None)

    def _write_rows(self, final: bool) -> None:
        held = self._held
        try:
            try:
                self._store.write(held, final)
            except sqlite3.OperationalError as error:
                if not held.detections or error.sqlite_errorcode != sqlite3.SQLITE_FULL:
                    raise
                self._store.write(replace(held, detections=[]), final)  # the counts may still fit
                if self._file_failure != str(error):
                    log.warning("%s: %s; single detections are left out, counting goes on", self._store.path, error)
                self._file_failure = str(error)
        except sqlite3.Error as error:
            if not self._failure:
                log.warning("%s: %s; counts are held in memory until it can be written", self._store.path, error)
            self._failure = str(error)
            del held.detections[MAX_HELD_DETECTIONS:]
            for person, visit in held.visits.items():
                if visit.track.portrait:  # each holds a whole frame
                    held.visits[person] = visit._replace(track=visit.track._replace(portrait=None))
            return
        if self._failure:
            log.info("%s: the log is being written again", self._store.path)
        self._held, self._failure = Batch(), None

    def _write_portraits(self, batch: Batch) -> None:
        better = [
            Picture(span.source, person, span.epoch + track.first_seen, span.epoch + track.last_seen, track.portrait)
            for person, (track, span, _) in batch.visits.items()
            if track.portrait and track.portrait is not self._saved.get(person)
        ]
        if better:
            self._files.save_portraits(better)
            self._saved |= {picture.person: picture.portrait for picture in better}

    def _write_clips(self, footage: list[tuple[str, Footage | None]]) -> None:
        for source, piece in footage:
            if source not in self._clips:
                self._clips[source] = Clips(self._files, source, self._settings.clip_margin)
            if piece:
                self._clips[source].add(piece)
            else:
                self._clips[source].close()
        for clips in self._clips.values():
            clips.flush()

    def _close_clips(self) -> None:
        for clips in self._clips.values():
            with suppress(Exception):
                clips.close()
