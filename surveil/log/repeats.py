"""Counting a recording once, though the log holds several analyses of it.

A scan's stands before any run's, since it has the recording's own time; otherwise the later stands, as far as it got.
Runs under different names of the user's own are left side by side: they may count different parts of the picture.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable

REPLACED = "analysed again"  # the `reason` of a span of which nothing counts any more
_ROUNDING = 1e-5


def count_once(db: sqlite3.Connection, digests: Iterable[str], runs: Iterable[tuple[str, float]] = ()) -> int:
    """Settle some recordings, and those of some runs, given by source and epoch. Gives the visits that it replaced."""
    replaced = sum(_settle(db, [digest]) for digest in digests)
    for run in runs:
        query = "SELECT DISTINCT digest FROM uptime JOIN footage ON id = footage.uptime WHERE source = ? AND epoch = ?"
        replaced += _settle(db, [digest for (digest,) in db.execute(query, run)], run)  # several, if the file grew
    return replaced


def _settle(db: sqlite3.Connection, digests: list[str], run: tuple[str | None, float] = (None, 0.0)) -> int:
    spans = db.execute(
        """SELECT id, nullif(source, address), epoch, start, stop FROM uptime WHERE up AND recording IS NULL AND id IN (
            SELECT uptime FROM footage WHERE digest IN (SELECT value FROM json_each(?))
            UNION SELECT id FROM uptime WHERE source = ? AND epoch = ?)
        ORDER BY id DESC""",
        (json.dumps(digests), *run),
    ).fetchall()
    scanned, replaced = _scanned(db, digests) if spans else [], 0
    later: defaultdict[str | None, list[tuple[float, float]]] = defaultdict(list)
    for span, name, epoch, start, stop in spans:
        for first, last in sorted(scanned + later[name]):
            replaced += _replace(db, span, epoch + first - _ROUNDING, epoch + last + _ROUNDING)
        later[name].append((start - epoch, stop - epoch))
    return replaced


def _scanned(db: sqlite3.Connection, digests: list[str]) -> list[tuple[float, float]]:
    """The parts that a scan answers for, in seconds from the first frame."""
    parts: list[tuple[float, float]] = []
    query = "SELECT id, shared FROM recordings WHERE digest IN (SELECT value FROM json_each(?))"
    for recording, shared in db.execute(query, (json.dumps(digests),)).fetchall():
        parts += db.execute("SELECT start, stop FROM scanned WHERE recording = ?", (recording,))
        parts += map(tuple, json.loads(shared))
    return parts


def _replace(db: sqlite3.Connection, span: int, start: float, stop: float) -> int:
    """Take the visits, motion and uptime of a span between two times out of the reports."""
    part = span, start, stop
    db.execute("DELETE FROM motion WHERE uptime = ?1 AND start BETWEEN ?2 AND ?3", part)
    db.execute(
        """UPDATE uptime SET start = min(stop, ?3), up = stop > ?3, reason = iif(stop > ?3, NULL, ?4)
        WHERE id = ?1 AND start BETWEEN ?2 AND ?3""",
        (*part, REPLACED),
    )
    return db.execute(
        """INSERT INTO dismissed
        SELECT person, 'replaced' FROM visits WHERE uptime = ?1 AND first_seen BETWEEN ?2 AND ?3
        ON CONFLICT DO UPDATE SET reason = 'replaced' WHERE reason != 'replaced'""",
        part,
    ).rowcount
