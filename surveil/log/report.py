"""Reading the log: visits, counts by hour or day, and outages, all from one snapshot."""

import json
import sqlite3
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from time import time as now
from typing import Any, Literal, Self

from surveil.errors import InputError, SettingsError
from surveil.log.files import owned_path
from surveil.log.motion import MotionSpan, count_motion, read_motion
from surveil.log.repeats import REPLACED
from surveil.log.schema import files_folder, open_log

Interval = Literal["hour", "day"]

MAX_INTERVALS = 100_000
MIN_OUTAGE = 1.0  # seconds
QUARTER = 900  # every time zone's hours begin on a quarter of a UTC hour, so SQL can sum by quarters


def local(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp).astimezone()


@dataclass
class Tally:
    """One source in one interval. `watched` is the seconds of it in which the source gave frames.

    lines: crossings by line and direction. zones: by zone, its visits and the seconds that they spent there.
    """

    source: str
    start: float
    stop: float
    watched: float = 0.0
    visits: int = 0
    dwell: float = 0.0
    lines: dict[str, dict[str, int]] = field(default_factory=dict)
    zones: dict[str, dict[str, float]] = field(default_factory=dict)

    @property
    def uptime(self) -> float:
        return min(1.0, self.watched / (self.stop - self.start)) if self.stop > self.start else 0.0

    @property
    def blind(self) -> bool:
        """Nothing was watched, so the count is unknown rather than 0."""
        return not self.watched and not self.visits


class Report:
    """The part of a log from `start` up to `stop` (UTC seconds). A visit belongs to the moment when it began.

    With no `start` or `stop`, the range runs to that end of the log.
    """

    _people = "person NOT IN (SELECT person FROM dismissed)"

    def __init__(
        self, path: Path, start: float | None = None, stop: float | None = None, sources: Sequence[str] = ()
    ) -> None:
        if start is not None and stop is not None and start >= stop:
            raise SettingsError("the range ends before it begins")
        self._path, self._folder = path, files_folder(path)
        self._db = open_log(path)
        try:
            self._db.execute("BEGIN")
            self._choose(start, stop, sources)
        except BaseException as error:
            self.__exit__(None, error)
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, *_: object) -> None:
        self._db.close()
        if isinstance(error, sqlite3.Error):
            raise InputError(f"{self._path}: {error}") from None

    def _choose(self, start: float | None, stop: float | None, sources: Sequence[str]) -> None:
        query = "SELECT source, min(start), max(stop) FROM uptime WHERE reason IS NOT ? GROUP BY source ORDER BY source"
        known = self._db.execute(query, (REPLACED,)).fetchall()
        self.all_sources = names = [name for name, _, _ in known]
        for source in sources:
            if source not in names:
                raise SettingsError(f"the log has no source {source!r}; it has: {', '.join(names) or 'none'}")
        known = [row for row in known if not sources or row[0] in sources]
        self.sources = [name for name, _, _ in known]
        first = min((row[1] for row in known), default=now())
        last = max((row[2] for row in known), default=first) + 0.001
        self.start = start if start is not None else first if stop is None else min(first, stop)
        # Time that has not yet come is no outage.
        self.stop = max(self.start, last if stop is None else min(stop, max(last, now())))
        self._open_ends = start is None, stop is None
        self._range = {"start": self.start, "stop": self.stop, "sources": json.dumps(self.sources)}
        query = "SELECT DISTINCT source, places FROM uptime WHERE up AND stop >= :start AND start < :stop"
        self._places = set(self._db.execute(query, self._range))

    def _select(self, query: str, time: str, **more: Any) -> sqlite3.Cursor:
        within = f"{time} >= :start AND {time} < :stop AND source IN (SELECT value FROM json_each(:sources))"
        within += f" AND {self._people}"
        return self._db.execute(query.format(within=within), self._range | more)

    def prepare(self, change: Callable[[sqlite3.Connection, float, float], list[tuple[str, str]]]) -> None:
        """Before anything is read, let `change` put temporary tables in front of the log's.

        It is given the range, and gives the `places` that it has counted for each source.
        """
        self._places |= set(change(self._db, self.start, self.stop))

    def visits(self, latest: int | None = None) -> Iterator[dict[str, Any]]:
        """The visits in order of time; or the `latest` few, newest first. Times are UTC seconds."""
        rows = self._select(
            f"""SELECT person, source, first_seen, last_seen, detections, frames, cascades, state,
                (SELECT epoch FROM uptime WHERE id = uptime),
                (SELECT json_group_object(zone, round(seconds, 3)) FROM dwell WHERE person = visits.person),
                (SELECT path FROM files WHERE person = visits.person)
            FROM visits INDEXED BY visits_time  -- or all of them would be read and sorted before the first is given
            WHERE {{within}} ORDER BY first_seen {"DESC" if latest else ""} LIMIT :limit""",
            "first_seen",
            limit=latest or -1,
        )
        for person, source, first, last, detections, frames, cascades, state, epoch, zones, picture in rows:
            yield {
                "person": person,
                "source": source,
                "first_seen": first,
                "last_seen": last,
                "position": round(first - epoch, 3),
                "dwell": round(last - first, 3),
                "detections": detections,
                "detection_rate": round(detections / frames, 3),
                "cascades": {name: round(n / detections, 3) for name, n in json.loads(cascades).items()},
                "zones": json.loads(zones),
                "state": state,
                "picture": self._existing(picture) if picture else None,
                "clips": self._clips_during(source, first, last),
            }

    def crossings(self) -> Iterator[dict[str, Any]]:
        columns = "person", "source", "line", "direction", "time"
        rows = self._select(f"SELECT {', '.join(columns)} FROM crossings WHERE {{within}} ORDER BY time", "time")
        return (dict(zip(columns, row, strict=True)) for row in rows)

    def motion(self, latest: int | None = None) -> list[MotionSpan]:
        """The spans of motion with no face that reach into the range, in order; or the `latest` few to end."""
        return read_motion(self._db, self.start, self.stop, self.sources, latest)

    def count_motion(self) -> Counter[str]:
        """By source."""
        return count_motion(self._db, self.start, self.stop, self.sources)

    def counts(self, by: Interval) -> list[Tally]:
        """A tally for each source and each local hour or day, also those in which nothing was seen.

        Where the log begins or ends within an interval, the rest of it counts as missing, up to the present.
        """
        edges = _edges(self.start, self.stop, by)
        edges[0] = edges[0] if self._open_ends[0] else self.start
        edges[-1] = min(edges[-1], max(self.stop, now())) if self._open_ends[1] else self.stop
        return self._tally(edges)

    def totals(self) -> list[Tally]:
        """A tally for each source over the whole range."""
        totals = {tally.source: tally for tally in self._tally([self.start, self.stop])}
        for source, places in sorted(self._places):  # also the lines and zones that nobody came to
            for kind, name in (place.split(" ", 1) for place in json.loads(places) if source in totals):
                if kind == "line":
                    totals[source].lines.setdefault(name, {"in": 0, "out": 0})
                else:
                    totals[source].zones.setdefault(name, {"visits": 0, "seconds": 0.0})
        return list(totals.values())

    def outages(self) -> list[dict[str, Any]]:
        """The spans of the range in which a source gave no frames, each with its first known reason."""
        found = []
        query = """SELECT reason FROM uptime WHERE source = ? AND NOT up AND stop >= ? AND start < ? AND reason IS NOT ?
            ORDER BY stop LIMIT 1"""
        for source, spans in self._watched.items():
            for (_, start), (stop, _) in pairwise([(0.0, self.start), *spans, (self.stop, 0.0)]):
                if stop - start >= MIN_OUTAGE:
                    [reason] = self._db.execute(query, (source, start, stop, REPLACED)).fetchone() or ["not running"]
                    seconds = round(stop - start, 3)
                    found.append({"source": source, "start": start, "stop": stop, "seconds": seconds, "reason": reason})
        return found

    @cached_property
    def _watched(self) -> dict[str, list[tuple[float, float]]]:
        """Each source's uptime within the range, as ordered spans that do not overlap."""
        merged: dict[str, list[tuple[float, float]]] = {source: [] for source in self.sources}
        for source, start, stop in self._db.execute(
            """SELECT source, max(start, :start), min(stop, :stop) FROM uptime
            WHERE up AND stop >= :start AND start < :stop ORDER BY start""",
            self._range,
        ):
            if (spans := merged.get(source)) and start <= spans[-1][1]:
                spans[-1] = spans[-1][0], max(stop, spans[-1][1])
            elif spans is not None:
                spans.append((start, stop))
        return merged

    @cached_property
    def _quarters(self) -> tuple[list[Any], list[Any], list[Any]]:
        """Sums of visits, crossings and zone visits by source and quarter of an hour."""
        visit, crossing = (f"source, CAST({time} / {QUARTER} AS INTEGER)" for time in ("first_seen", "time"))
        queries = (
            f"SELECT {visit}, count(*), total(last_seen - first_seen) FROM visits WHERE {{within}} GROUP BY 2, 1",
            f"SELECT {crossing}, line, direction, count(*) FROM crossings WHERE {{within}} GROUP BY 2, 1, 3, 4",
            f"""SELECT {visit}, zone, count(*), total(seconds) FROM visits CROSS JOIN dwell USING (person)
            WHERE {{within}} GROUP BY 2, 1, 3""",
        )
        visits, crossings, zones = map(self._select, queries, ("first_seen", "time", "first_seen"))
        return visits.fetchall(), crossings.fetchall(), zones.fetchall()

    def _tally(self, edges: list[float]) -> list[Tally]:
        tallies = {source: [Tally(source, *span) for span in pairwise(edges)] for source in self.sources}

        def slot(time: float) -> int:
            return min(max(bisect_right(edges, time) - 1, 0), len(edges) - 2)

        for source, spans in self._watched.items():
            for start, stop in spans:
                for tally in tallies[source][slot(start) : slot(stop) + 1]:
                    tally.watched += max(0.0, min(stop, tally.stop) - max(start, tally.start))
        visits, crossings, zones = self._quarters
        for source, quarter, count, dwell in visits:
            tally = tallies[source][slot(quarter * QUARTER)]
            tally.visits += count
            tally.dwell += dwell
        for source, quarter, line, direction, count in crossings:
            tallies[source][slot(quarter * QUARTER)].lines.setdefault(line, {"in": 0, "out": 0})[direction] += count
        for source, quarter, zone, count, seconds in zones:
            sums = tallies[source][slot(quarter * QUARTER)].zones.setdefault(zone, {"visits": 0, "seconds": 0.0})
            sums["visits"] += count
            sums["seconds"] = round(sums["seconds"] + seconds, 3)
        return [tally for rows in tallies.values() for tally in rows]

    @cached_property
    def _clips(self) -> dict[str, list[tuple[float, float, str]]]:
        clips = defaultdict(list)
        query = "SELECT source, stop, start, path FROM files WHERE person IS NULL AND stop >= :start ORDER BY stop"
        for source, *clip in self._db.execute(query, self._range):
            clips[source].append(tuple(clip))
        return clips

    def _clips_during(self, source: str, first: float, last: float) -> list[str]:
        clips, found = self._clips[source], []
        for index in range(bisect_right(clips, (first,)), len(clips)):
            _, start, name = clips[index]
            if start > last:
                break
            found.append(self._existing(name))
        return [path for path in found if path]

    def _existing(self, name: str) -> str | None:
        path = owned_path(self._folder, name)
        return str(path) if path and path.is_file() else None


def _edges(start: float, stop: float, by: Interval) -> list[float]:
    """The local hours or midnights that enclose a range. A day may have 23 or 25 hours."""
    if (stop - start) / (3600 if by == "hour" else 86400) > MAX_INTERVALS:
        raise SettingsError(f"the range holds more than {MAX_INTERVALS:,} {by}s; narrow it with --from and --to")
    hour = local(start).replace(minute=0, second=0, microsecond=0)
    midnight = hour.replace(hour=0, tzinfo=None)
    edges: list[float] = []
    while len(edges) < 2 or edges[-1] < stop:
        n = len(edges)
        edges.append(hour.timestamp() + 3600 * n if by == "hour" else (midnight + timedelta(days=n)).timestamp())
    return edges
