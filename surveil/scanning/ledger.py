"""Findings into the log. A unit's visits and the note that it is done are one transaction, so none is added twice."""

import json
import logging
import sqlite3
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import astuple, replace
from typing import NamedTuple

from surveil.config import Config
from surveil.log.files import Files, Picture
from surveil.log.recorder import MAX_GAP
from surveil.log.repeats import count_once
from surveil.log.store import Batch, Span, Store
from surveil.monitor.counting import describe
from surveil.monitor.recount import count_visits, read_sightings, uncounted, visits_in
from surveil.monitor.settings import Layout
from surveil.scanning.recordings import Recording
from surveil.scanning.stitching import MOMENT, Join, stitch
from surveil.scanning.units import Unit
from surveil.scanning.work import Findings

log = logging.getLogger(__name__)


class _Logged(NamedTuple):
    """A visit in the log."""

    uptime: int
    first_seen: float
    last_seen: float
    frames: int
    cascades: str
    state: str


class Ledger:
    """The one writer. added: the visits that it has added so far."""

    def __init__(self, store: Store, config: Config) -> None:
        self._store, self._db, self._config = store, store.connection, config
        self._files = Files(store, config.log)
        self._open: dict[int, Layout] = {}
        self._qualities: dict[int, float] = {}  # of the open visits' pictures
        self._pictures_fail = False
        self._digests: list[str] = []
        self.added = 0
        self._settle_numbers()

    def recordings(self) -> list[Recording]:
        known = {}
        for *row, shared in self._db.execute("SELECT * FROM recordings"):
            known[row[0]] = recording = Recording(*row)
            recording.shared = [(start, stop) for start, stop in json.loads(shared)]
        for recording, start, stop in self._db.execute("SELECT * FROM scanned"):
            known[recording].done.append((start, stop))
        return list(known.values())

    def enter(self, recordings: list[Recording]) -> None:
        """Add recordings, or note that they have moved or grown."""
        self._digests += (recording.digest for recording in recordings)
        with self._store.transaction() as db:
            for recording in recordings:
                row = *astuple(replace(recording, keyframes=[]))[:10], json.dumps(recording.shared)
                db.execute("REPLACE INTO recordings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
                for span in self._spans(recording):
                    db.execute("UPDATE uptime SET address = ? WHERE id = ?", (recording.address, span.id))

    def recount(self, recording: Recording, layout: Layout) -> int:
        """Count the lines and zones that are new since a recording was scanned; gives the number of visits."""
        total = 0
        for span in self._spans(recording):
            if (new := uncounted(layout, span.places)).lines or new.zones:
                with self._store.transaction() as db:
                    count_visits(db, people := visits_in(db, span.id, span.start - 1, span.stop + 1), new)
                    places = json.dumps(json.loads(span.places) | json.loads(describe(new)))
                    db.execute("UPDATE uptime SET places = ? WHERE id = ?", (places, span.id))
                total += len(people)
        return total

    def write(self, unit: Unit, findings: Findings, layout: Layout) -> None:
        own = unit.own.epoch + unit.own.start, unit.own.epoch + unit.own.stop
        times, relink = sorted(findings.times), self._config.tracker.relink_seconds
        window = min(own[0] - relink, *times[:1], own[0]) - MOMENT, max(own[1], *times[-1:], own[1]) + MOMENT
        logged = self._visits_near(unit, *window)
        tracks = {person: seen for person in logged if (seen := read_sightings(self._db, person, *window))}
        joins = stitch(findings.traces, tracks, own, relink, self._config.detector.min_score)
        people = [join.earlier or join.later or self._store.next_person() for join in joins]
        self._save_pictures(unit, dict(zip(people, joins, strict=True)), logged)
        with self._store.transaction() as db:
            self._settle_numbers()
            self._write_uptime(unit, findings, own, layout)
            latest = {person: visit.last_seen for person, visit in logged.items() if visit.state != "closed"}
            for person, join in zip(people, joins, strict=True):
                latest[person] = self._write_visit(unit, person, join, logged, times)
                if join.earlier and join.later:
                    latest.pop(join.later, None)
            awaited = own[1] - max(relink, 1.0) if unit.goes_on else float("inf")
            self._close([person for person, last_seen in latest.items() if last_seen < awaited], layout)
            db.execute("INSERT INTO scanned VALUES (?, ?, ?)", (unit.recording.id, unit.own.start, unit.own.stop))
        self._open |= {person: layout for person, last_seen in latest.items() if last_seen >= awaited}
        self.added += sum(1 - bool(join.earlier) - bool(join.later) for join in joins)

    def close(self) -> None:
        """End the visits that await a unit which will not come now, replace those of runs, and apply the retention."""
        with self._store.transaction():
            for person, layout in list(self._open.items()):
                self._close([person], layout)
            if replaced := count_once(self._db, self._digests):
                log.info(
                    "%s: %d visit(s) that a run had logged from these files are replaced", self._store.path, replaced
                )
        while self._files.apply_retention():
            pass

    def _settle_numbers(self) -> None:
        """No number is shown before it is in the log, so none is set aside, and a resumed scan goes on counting."""
        self._store.write(Batch(), final=True)

    def _spans(self, recording: Recording) -> list[Span]:
        query = "SELECT * FROM uptime WHERE source = ? AND start BETWEEN ? AND ? AND recording = ?"
        rows = self._db.execute(query, (recording.source, recording.epoch - 1, recording.end + 1, recording.id))
        return [Span(*row) for row in rows]

    def _visits_near(self, unit: Unit, start: float, stop: float) -> dict[int, _Logged]:
        rows = self._db.execute(
            f"""SELECT person, recording, {", ".join(_Logged._fields)}
            FROM visits INDEXED BY visits_source CROSS JOIN uptime ON id = visits.uptime
            WHERE visits.source = ? AND last_seen >= ? AND first_seen <= ? ORDER BY person""",
            (unit.recording.source, start, stop),
        )
        return {person: _Logged(*rest) for person, recording, *rest in rows if recording in unit.reel}

    def _save_pictures(self, unit: Unit, joins: dict[int, Join], logged: dict[int, _Logged]) -> None:
        """Before the visits, so that a scan that is killed leaves none without its picture."""
        pictures = []
        for person, join in joins.items():
            if join.portrait and join.portrait.quality > self._qualities.get(person, self._unknown_quality(person)):
                self._qualities[person] = join.portrait.quality
                first = logged[person].first_seen if person in logged else join.sightings[0].time
                last = join.sightings[-1].time if join.sightings else first
                pictures.append(Picture(unit.recording.source, person, first, last, join.portrait))
        if pictures and self._files.has_room():
            self._settle_numbers()
            try:
                self._files.save_portraits(pictures)
            except OSError as error:
                if not self._pictures_fail:
                    log.warning("%s: pictures cannot be kept (%s); counting goes on", self._store.path, error.strerror)
                self._pictures_fail = True

    def _unknown_quality(self, person: int) -> float:
        """A picture from an earlier scan stays."""
        return float("inf") if self._db.execute("SELECT 1 FROM files WHERE person = ?", (person,)).fetchone() else -1.0

    def _write_uptime(self, unit: Unit, findings: Findings, own: tuple[float, float], layout: Layout) -> None:
        """The spans of one file's units grow into one, and so do those of motion."""
        recording, batch = unit.recording, Batch()
        spans = self._spans(recording)
        for number, (start, stop, width, height) in enumerate(findings.watched, 1):
            start = own[0] if number == 1 and start - own[0] <= MAX_GAP else start
            stop = own[1] if number == len(findings.watched) and own[1] - stop <= MAX_GAP else stop
            span = next(
                (s for s in spans if abs(s.stop - start) < MOMENT and (s.width, s.height) == (width, height)), None
            )
            if span:
                span = span._replace(stop=stop, places=describe(layout))
            else:
                self._store.last_span += 1
                names, times = (recording.source, recording.address), (start, stop, recording.epoch)
                span = Span(
                    self._store.last_span, *names, True, *times, width, height, None, recording.id, describe(layout)
                )
            batch.spans[span.id] = span
            for began, ended in findings.motion:
                if began <= stop and ended >= start:
                    query = "SELECT min(start) FROM motion WHERE uptime = ? AND stop >= ?"
                    [earlier] = self._db.execute(query, (span.id, began)).fetchone()
                    batch.motion[span.id, earlier or max(began, span.start)] = min(ended, stop)
        self._store.write(batch)

    def _write_visit(
        self, unit: Unit, person: int, join: Join, logged: dict[int, _Logged], times: list[float]
    ) -> float:
        """Gives when it was last seen."""
        db, parts = self._db, [logged[other] for other in (join.earlier, join.later) if other]
        moments = [s.time for s in join.sightings] + [t for part in parts for t in (part.first_seen, part.last_seen)]
        first, last = min(moments), max(moments)

        def frames(start: float, stop: float) -> int:
            return bisect_right(times, stop + MOMENT) - bisect_left(times, start - MOMENT)

        looked = frames(first, last) + sum(part.frames - frames(part.first_seen, part.last_seen) for part in parts)
        cascades = sum(
            (Counter(json.loads(part.cascades)) for part in parts), Counter(s.cascade for s in join.sightings)
        )
        uptime = parts[0].uptime if join.earlier else self._uptime_at(unit, first)
        figures = first, last, cascades.total(), max(looked, cascades.total()), json.dumps(cascades)
        db.execute(
            """REPLACE INTO visits (person, source, uptime, first_seen, last_seen, detections, frames, cascades, state)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'open')""",
            (person, unit.recording.source, uptime, *figures),
        )
        rows = [(person, frame, time, *box, score, cascade) for frame, time, box, score, cascade in join.sightings]
        self._store.write(Batch(detections=rows))
        if join.earlier and join.later:
            _absorb(db, person, join.later, parts[1])
        return last

    def _uptime_at(self, unit: Unit, time: float) -> int:
        """A visit may begin in the file before."""
        query = "SELECT id, recording FROM uptime WHERE source = ? AND start <= ? ORDER BY start DESC"
        rows = self._db.execute(query, (unit.recording.source, time + MOMENT))
        return next((span for span, recording in rows if recording in unit.reel), self._store.last_span)

    def _close(self, people: list[int], layout: Layout) -> None:
        count_visits(self._db, people, layout)
        for person in people:
            self._db.execute("UPDATE visits SET state = 'closed' WHERE person = ?", (person,))
            self._open.pop(person, None)
            self._qualities.pop(person, None)


def _absorb(db: sqlite3.Connection, person: int, other: int, visit: _Logged) -> None:
    """The footage between two visits has come, and shows that they are one."""
    db.execute("UPDATE OR REPLACE detections SET person = ? WHERE person = ?", (person, other))
    db.execute("UPDATE files SET person = ? WHERE person = ?", (person, other))
    query = "UPDATE crossings SET person = ? WHERE person = ? AND time BETWEEN ? AND ?"
    db.execute(query, (person, other, visit.first_seen - 1, visit.last_seen + 1))
    for table in "dwell", "dismissed", "visits":
        db.execute(f"DELETE FROM {table} WHERE person = ?", (other,))
