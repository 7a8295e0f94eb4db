"""What the log holds of one visit: where its video is, and the tracks in it."""

import logging
import sqlite3
from contextlib import closing
from math import inf
from pathlib import Path
from typing import NamedTuple

from surveil.errors import InputError, SettingsError
from surveil.export.footage import Cut
from surveil.export.paths import Paths
from surveil.log.files import owned_path
from surveil.log.footage import begins_as, find_recording
from surveil.log.schema import files_folder, open_log
from surveil.monitor.recount import read_sightings
from surveil.scanning.units import MAX_OVERLAP

logger = logging.getLogger(__name__)

_DISMISSALS = {"false": "was dismissed in the window", "replaced": "was replaced by another analysis of its recording"}


class LoggedVisit(NamedTuple):
    """address: of its source. paths: its track, on the clip's clock."""

    source: str
    address: str
    cuts: list[Cut]
    paths: Paths


def read_visit(log: Path, person: int, margin: float, video: Path | None = None) -> LoggedVisit:
    """With `margin` seconds before and after it. `video` stands for the file in which it begins, if that has moved."""
    try:
        with closing(open_log(log)) as db:
            row = db.execute(
                """SELECT visits.source, first_seen, last_seen, address, epoch, recording, id
                FROM visits JOIN uptime ON id = visits.uptime WHERE person = ?""",
                (person,),
            ).fetchone()
            if not row:
                raise SettingsError(f"{log} has no visit {person}; `surveil report --visits` lists them")
            source, first, last, address, epoch, recording, span = row
            for (reason,) in db.execute("SELECT reason FROM dismissed WHERE person = ?", (person,)):
                logger.warning("Visit %d %s, and is in no report", person, _DISMISSALS[reason])
            start, stop = first - margin, last + margin + 1e-3
            own = video or find_recording(db, log, span)
            if own and (video or own.is_file()):
                files = _neighbours(db, recording, own, start, stop) if recording else [(own, epoch)]
            elif not (files := _clips(db, log, source, start, stop)):
                live = "://" in address or address.startswith(("camera ", "/dev/"))
                cause = "no video of it was kept; see log.clips" if live else f"its video is no longer at {address}"
                raise InputError(f"visit {person}: {cause}")
            start, paths = max(start, files[0][1]), Paths()
            for sighting in read_sightings(db, person):
                paths.add(person, sighting._replace(time=sighting.time - start), person)
    except (sqlite3.Error, OverflowError) as error:
        raise InputError(f"{log}: {error}") from None
    cuts = [Cut(path, max(0.0, start - began), stop - began, began - start, began) for path, began in files]
    return LoggedVisit(source, address, cuts, paths)


def _neighbours(db: sqlite3.Connection, own: int, path: Path, start: float, stop: float) -> list[tuple[Path, float]]:
    """A scanned file, and those before and after it that reach into a range; each with its epoch."""
    rows = db.execute(
        """SELECT id, address, epoch, epoch + duration, shared != '[]', size, digest FROM recordings
        WHERE source = (SELECT source FROM recordings WHERE id = ?1)
        AND (id = ?1 OR epoch < ?3 AND epoch + duration > ?2) ORDER BY epoch""",
        (own, start, stop),
    ).fetchall()
    [(first, last)] = [row[2:4] for row in rows if row[0] == own]
    files, slack = [(path, first)], inf if any(row[4] for row in rows) else MAX_OVERLAP
    others = [
        (Path(row[1]), *row[2:4])
        for row in rows
        if row[0] != own and Path(row[1]).is_file() and begins_as(Path(row[1]), *row[5:])
    ]
    for other, began, ended in others:
        if began >= last - slack and ended > last:
            files, last = [*files, (other, began)], ended
    for other, began, ended in reversed(others):
        if ended <= first + slack and began < first:
            files, first = [(other, began), *files], began
    return files


def _clips(db: sqlite3.Connection, log: Path, source: str, start: float, stop: float) -> list[tuple[Path, float]]:
    query = "SELECT path, start FROM files WHERE person IS NULL AND source = ? AND stop > ? AND start < ?"
    rows = db.execute(f"{query} ORDER BY start", (source, start, stop))
    found = ((owned_path(files_folder(log), name), began) for name, began in rows)
    return [(path, began) for path, began in found if path and path.is_file()]
