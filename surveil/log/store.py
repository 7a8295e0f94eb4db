"""Writing rows to the log, as its only writer."""

import json
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from surveil.errors import InputError, SurveilError
from surveil.log.footage import recognise
from surveil.log.schema import open_log
from surveil.results import Track

log = logging.getLogger(__name__)

RESERVE = 1000  # person numbers set aside ahead of use, so that a crash cannot lead to one being used twice


class Span(NamedTuple):
    """A row of `uptime`."""

    id: int
    source: str
    address: str
    up: bool
    start: float
    stop: float
    epoch: float
    width: int | None = None
    height: int | None = None
    reason: str | None = None
    recording: int | None = None
    places: str = "{}"


class Visit(NamedTuple):
    track: Track
    span: Span
    closed: bool


@dataclass
class Batch:
    """What one transaction writes. Spans, visits and motion are kept by key, at their latest."""

    spans: dict[int, Span] = field(default_factory=dict)
    visits: dict[int, Visit] = field(default_factory=dict)
    detections: list[tuple] = field(default_factory=list)
    crossings: list[tuple] = field(default_factory=list)
    motion: dict[tuple[int, float], float] = field(default_factory=dict)  # the stop, by uptime and start

    def extend(self, later: "Batch") -> None:
        self.spans |= later.spans
        self.visits |= later.visits
        self.detections += later.detections
        self.crossings += later.crossings
        self.motion |= later.motion


class Store:
    """Opens or creates a log, and closes the visits that a crash left open."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._digests: dict[tuple[str, float], tuple[str, int | None] | None] = {}  # by source and epoch
        if path.is_dir():
            raise InputError(f"{path}: is a folder, not a log")
        path.parent.mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(f"{path.resolve()}.lock", mode=0o600, thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise SurveilError(f"{path}: another run is writing this log; choose another --db, or --no-log") from None
        try:
            self.connection = open_log(path, write=True)
        except BaseException:
            self._lock.release()
            raise
        try:
            with self.transaction() as db:
                db.execute("UPDATE visits SET state = 'interrupted' WHERE state = 'open'")
                self.last_span = db.execute("SELECT coalesce(max(id), 0) FROM uptime").fetchone()[0]
                self.last_person = db.execute(
                    "SELECT max(reserved, (SELECT coalesce(max(person), 0) FROM visits)) FROM numbering"
                ).fetchone()[0]
                db.execute("UPDATE numbering SET reserved = ?", (self.last_person + RESERVE,))
        except sqlite3.Error as error:
            self.close()
            raise InputError(f"{path}: {error}") from None

    def next_person(self) -> int:
        self.last_person += 1
        return self.last_person

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """One within another is part of it."""
        if self.connection.in_transaction:
            yield self.connection
            return
        with self.connection:
            self.connection.execute("BEGIN IMMEDIATE")
            yield self.connection

    def write(self, batch: Batch, final: bool = False) -> None:
        """All of the batch or none of it. The `final` one gives back the unused person numbers."""
        visits, dwell = [], []
        for person, (track, span, closed) in batch.visits.items():
            seen = span.epoch + track.first_seen, span.epoch + track.last_seen
            figures = track.detections, track.frames, json.dumps(track.cascades), "closed" if closed else "open"
            visits.append((person, span.source, span.id, *seen, *figures))
            dwell += [(person, zone, seconds) for zone, seconds in track.zones.items()]
        footage = [(span.id, *known) for span in batch.spans.values() if (known := self._digest(span))]
        with self.transaction() as db:
            db.executemany("REPLACE INTO uptime VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", batch.spans.values())
            db.executemany("INSERT OR IGNORE INTO footage VALUES (?, ?, ?)", footage)
            db.executemany(
                """INSERT INTO visits
                (person, source, uptime, first_seen, last_seen, detections, frames, cascades, state)
                VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET
                last_seen = first_seen + (excluded.last_seen - excluded.first_seen),  -- the clock may have been set
                detections = excluded.detections, frames = excluded.frames, cascades = excluded.cascades,
                state = excluded.state""",
                visits,
            )
            db.executemany("REPLACE INTO dwell VALUES (?, ?, ?)", dwell)
            db.executemany("REPLACE INTO detections VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", batch.detections)
            db.executemany("INSERT INTO crossings VALUES (?, ?, ?, ?, ?)", batch.crossings)
            db.executemany("REPLACE INTO motion VALUES (?, ?, ?)", [(*key, stop) for key, stop in batch.motion.items()])
            if visits or final:
                db.execute("UPDATE numbering SET reserved = ?", (self.last_person + (0 if final else RESERVE),))

    def close(self) -> None:
        self.connection.close()
        self._lock.release()

    def _digest(self, span: Span) -> tuple[str, int | None] | None:
        """Of the recording that a run is reading, and its size."""
        if span.recording or not span.up:
            return None
        if (run := (span.source, span.epoch)) not in self._digests:
            self._digests[run] = known = recognise(span.address)
            query = """SELECT 1 FROM footage WHERE digest = ?1
                UNION ALL SELECT 1 FROM recordings JOIN scanned ON id = recording WHERE digest = ?1 LIMIT 1"""
            if known and self.connection.execute(query, known[:1]).fetchall():
                log.info(
                    "%s: it is in the log already. A headless run adds its visits again; the window and `surveil scan`"
                    " count them once",
                    span.address,
                )
        return self._digests[run]
