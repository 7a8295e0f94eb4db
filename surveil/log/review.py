"""Going through a log's visits: narrowing them, dismissing false ones, and exporting the rest."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

from surveil.errors import InputError, SettingsError
from surveil.log import formats
from surveil.log.motion import MotionSpan
from surveil.log.repeats import count_once
from surveil.log.report import Interval, Report
from surveil.log.schema import open_log
from surveil.replacing import replacing

EXPORTS = ".csv", ".json", ".html"


class Filter(NamedTuple):
    """Times are UTC seconds. `kind` is the visits that count, those dismissed, or the motion with no face."""

    start: float | None = None
    stop: float | None = None
    source: str | None = None
    zone: str | None = None
    kind: Literal["counted", "dismissed", "motion"] = "counted"


class Listing(NamedTuple):
    """The latest `visits` of those `matching`, as `Report.visits` gives them; and what the whole log offers.

    A span of motion has the same keys for its place and time, no `person`, and its `epoch`.
    """

    visits: Sequence[dict[str, Any]]
    matching: int
    sources: Sequence[str]
    zones: Sequence[str]


class Review(Report):
    """A report on the visits that pass a filter."""

    def __init__(self, path: Path, chosen: Filter) -> None:
        super().__init__(path, chosen.start, chosen.stop, [chosen.source] if chosen.source else ())
        self._range |= {"zone": chosen.zone}
        self._kind = chosen.kind
        if chosen.kind == "dismissed":
            self._people = "person IN (SELECT person FROM dismissed WHERE reason = 'false')"
        if chosen.zone:
            self._people += " AND person IN (SELECT person FROM dwell WHERE zone = :zone)"

    def listing(self, limit: int) -> Listing:
        sources = self.all_sources
        zones = [name for (name,) in self._db.execute("SELECT DISTINCT zone FROM dwell ORDER BY 1")]
        if self._kind == "motion":
            spans = reversed(self.motion(latest=limit))
            return Listing(list(map(self._as_visit, spans)), self.count_motion().total(), sources, zones)
        [count] = self._select("SELECT count(*) FROM visits WHERE {within}", "first_seen").fetchone()
        return Listing(list(self.visits(latest=limit)), count, sources, zones)

    def _as_visit(self, span: MotionSpan) -> dict[str, Any]:
        times = {"first_seen": span.start, "last_seen": span.stop, "dwell": span.stop - span.start, "epoch": span.epoch}
        clips = self._clips_during(span.source, span.start, span.stop)
        return {"person": None, "source": span.source, "zones": {}, "picture": None, "clips": clips} | times


def list_visits(path: Path, chosen: Filter, limit: int) -> Listing:
    with Review(path, chosen) as review:
        return review.listing(limit)


def export(path: Path, chosen: Filter, target: Path) -> None:
    """Write the visits as `surveil report` does, in the format that the file's name ends with."""
    kind = target.suffix.lower()
    if kind not in EXPORTS:
        raise SettingsError(f"{target.name}: the name must end with one of {', '.join(EXPORTS)}")
    if target.exists() and target.samefile(path):
        raise SettingsError(f"{target.name} is the log itself")
    with Review(path, chosen) as review, replacing(target) as draft, draft.open("w", encoding="utf-8") as file:
        by: Interval = "hour" if review.stop - review.start <= 3 * 86400 else "day"
        if kind == ".csv":
            formats.write_csv(review, None, file)
        else:
            (formats.write_json if kind == ".json" else formats.write_html)(review, by, file)


def dismiss(path: Path, people: Iterable[int]) -> None:
    """Take visits, with their crossings and dwell, out of every report. Nothing is deleted."""
    with _writing(path) as db:
        db.executemany("INSERT OR IGNORE INTO dismissed VALUES (?, 'false')", [(person,) for person in people])


def restore(path: Path, people: Iterable[int]) -> None:
    """Count visits again that the user had dismissed."""
    with _writing(path) as db:
        db.executemany("DELETE FROM dismissed WHERE person = ? AND reason = 'false'", [(person,) for person in people])


def replace_repeats(path: Path, runs: Iterable[tuple[str, float]]) -> None:
    """Count the recordings of some runs, given by source and epoch, only once."""
    with _writing(path) as db:
        count_once(db, (), runs)


@contextmanager
def _writing(path: Path) -> Iterator[sqlite3.Connection]:
    """A run may be writing too."""
    open_log(path).close()  # opening to write would create a log that has gone
    try:
        with closing(open_log(path, write=True)) as db, db:
            db.execute("BEGIN IMMEDIATE")
            yield db
    except sqlite3.Error as error:
        raise InputError(f"{path}: {error}") from None
