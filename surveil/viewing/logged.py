"""The video of a logged visit, with what the log holds about each of its frames."""

import sqlite3
import threading
from contextlib import closing
from itertools import groupby
from math import inf
from pathlib import Path
from typing import Any

from surveil.errors import InputError
from surveil.log.footage import find_recording
from surveil.log.motion import read_motion
from surveil.log.schema import open_log
from surveil.monitor.motion import locate
from surveil.monitor.seeking import can_seek
from surveil.monitor.settings import CaptureSettings
from surveil.monitor.sources import Source, open_source
from surveil.viewing.moments import TRAIL_SECONDS, Face, Mark, Moment
from surveil.viewing.player import Player

HOLD = 0.25  # seconds for which a detection stands for the frames around it, of which a scan looks at only some


class LoggedNotes:
    """The `Notes` of a video that began at `epoch`, in the run of `source` whose clock began at `run_epoch`."""

    reach = inf

    def __init__(self, path: Path, source: str, run_epoch: float, epoch: float, stop: float) -> None:
        self._db, self._lock, self._epoch = open_log(path), threading.Lock(), epoch
        # Runs may overlap on the log's clock, since a recording is analysed faster than it was made.
        rows = self._db.execute(
            """SELECT first_seen - ?3, last_seen - ?3, person FROM visits JOIN uptime ON id = visits.uptime
            WHERE visits.source = ?1 AND last_seen >= ?3 AND first_seen <= ?4 AND (epoch = ?2 OR recording IS NOT NULL)
            AND person NOT IN (SELECT person FROM dismissed WHERE reason = 'replaced') ORDER BY first_seen""",
            (source, run_epoch, epoch, stop),
        )
        self._visits = [Mark(*row) for row in rows]
        spans = read_motion(self._db, epoch, stop, [source])
        self._motion = [Mark(span.start - epoch, span.stop - epoch) for span in spans if span.epoch == run_epoch]

    def marks(self) -> list[Mark]:
        return self._visits + self._motion

    def at(self, time: float) -> Moment:
        faces, missed = [], []
        query = """SELECT time - ?4, x, y, w, h, score, cascade FROM detections
            WHERE person = ?1 AND time BETWEEN ?2 + ?4 AND ?3 + ?4 ORDER BY time"""
        for start, stop, person in self._visits:
            if not start - HOLD <= time <= stop + HOLD:
                continue
            with self._lock:
                span = person, time - TRAIL_SECONDS, time + HOLD, self._epoch
                rows = self._db.execute(query, span).fetchall() if self._visits else []  # it may just have closed
            if not rows:
                continue
            when, x, y, w, h, score, cascade = min(rows, key=lambda row: abs(row[0] - time))
            if abs(when - time) > HOLD:
                missed.append((x, y, w, h))
                continue
            steps = groupby((row for row in rows if row[0] <= when), lambda row: int(10 * row[0]))
            trail = tuple(locate(next(group)[1:5])[:2] for _, group in steps)
            faces.append(Face((x, y, w, h), score, cascade, person=person, trail=trail))
        return Moment(faces=tuple(faces), missed=tuple(missed))

    def close(self) -> None:
        with self._lock:
            self._visits = []
            self._db.close()


class Projector:
    """Shows one visit at a time. Those of one video share a player, since a long video takes a while to open."""

    def __init__(self, settings: CaptureSettings) -> None:
        self._settings = settings
        self._open: tuple[str, Player, LoggedNotes] | None = None

    def show(self, path: Path, visit: dict[str, Any]) -> Player:
        """A player that stands at the best moment of a visit from a `Listing`.

        The recording serves if it is still there, and otherwise a clip. Raises `InputError` if there is neither.
        """
        try:
            with closing(open_log(path)) as db:
                source, run_epoch, epoch, stop = _footage(db, path, visit, self._settings)
                query = """SELECT time FROM detections WHERE person = ? AND time <= ?
                    ORDER BY score * score * w * (1 + (cascade = 'main')) DESC LIMIT 1"""
                [best] = db.execute(query, (visit["person"], stop)).fetchone() or [visit["first_seen"]]
            notes = LoggedNotes(path, visit["source"], run_epoch, epoch, stop)
        except sqlite3.Error as error:
            raise InputError(f"{path}: {error}") from None
        time = max(0.0, best - epoch + 1e-3)
        if self._open and self._open[0] == source.label and not self._open[1].error:
            _, player, outdated = self._open
            player.pause()
            player.notes = notes
            player.seek(time)
            outdated.close()
        else:
            self.close()
            player = Player(source, notes, time, playing=False)
        self._open = source.label, player, notes
        return player

    def close(self) -> None:
        if self._open:
            self._open[1].close()
            self._open[2].close()
        self._open = None


def _footage(
    db: sqlite3.Connection, path: Path, visit: dict[str, Any], settings: CaptureSettings
) -> tuple[Source, float, float, float]:
    """The video, the epoch of its run, and when it begins and ends."""
    span, address, epoch, stop = db.execute(
        """SELECT id, address, epoch, (SELECT max(stop) FROM uptime WHERE source = own.source AND epoch = own.epoch)
        FROM uptime AS own WHERE id = coalesce(
            (SELECT uptime FROM visits WHERE person = ?), (SELECT id FROM uptime WHERE source = ? AND epoch = ?))""",
        (visit["person"], visit["source"], visit.get("epoch")),
    ).fetchone()
    if (place := find_recording(db, path, span)) and can_seek(source := open_source(str(place.absolute()), settings)):
        return source, epoch, epoch, stop
    for clip in map(Path, visit["clips"][:1]):
        name = f"{clip.parent.name}/{clip.name}"
        if times := db.execute("SELECT start, stop FROM files WHERE path = ?", (name,)).fetchone():
            return open_source(str(clip), settings), epoch, times[0], times[1]
    if "://" in address or address.startswith(("camera ", "/dev/")):
        raise InputError("The setting log.clips keeps a stream's video of each visit.")
    raise InputError(f"The recording is no longer at {address}.")
