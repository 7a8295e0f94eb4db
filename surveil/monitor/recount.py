"""Counting lines and zones from the tracks in the log, by the same rules as during a run."""

import json
import sqlite3
from collections.abc import Callable, Iterable

from surveil.monitor.counting import Counter, describe
from surveil.monitor.settings import Layout
from surveil.results import Sighting


def read_sightings(
    db: sqlite3.Connection, person: int, start: float = float("-inf"), stop: float = float("inf")
) -> list[Sighting]:
    """A visit's stored track, or a part of it. Times are UTC."""
    rows = db.execute(
        """SELECT frame, time, x, y, w, h, score, cascade FROM detections
        WHERE person = ? AND time BETWEEN ? AND ? ORDER BY time""",
        (person, start, stop),
    )
    return [Sighting(frame, time, (x, y, w, h), score, cascade) for frame, time, x, y, w, h, score, cascade in rows]


def count_visits(db: sqlite3.Connection, people: Iterable[int], layout: Layout) -> None:
    """Replace these visits' crossings and dwell for the layout's lines and zones. Those for others stay."""
    if not layout.lines and not layout.zones:
        return
    counter, size = Counter(layout), None
    for person in people:
        source, first, last, *shape = db.execute(
            """SELECT visits.source, first_seen, last_seen, width, height
            FROM visits JOIN uptime ON id = visits.uptime WHERE person = ?""",
            (person,),
        ).fetchone()
        if not (sightings := read_sightings(db, person)):  # a full disk kept them out; what was counted then stays
            continue
        if shape != size:
            counter.resize(*(size := shape))
        events = [event for sighting in sightings for event in counter.observe(person, sighting)]
        db.executemany(
            "DELETE FROM crossings WHERE time BETWEEN ? AND ? AND person = ? AND line = ?",
            [(first - 1, last + 1, person, line.name) for line in layout.lines],
        )
        db.executemany(
            "INSERT INTO crossings VALUES (?, ?, ?, ?, ?)",
            [(person, source, place, way, time) for kind, _, time, place, way in events if kind == "line"],
        )
        db.executemany("DELETE FROM dwell WHERE person = ? AND zone = ?", [(person, z.name) for z in layout.zones])
        db.executemany("INSERT INTO dwell VALUES (?, ?, ?)", [(person, *row) for row in counter.dwell(person).items()])
        counter.forget(person)


def uncounted(layout: Layout, places: str) -> Layout:
    """The lines and zones of a layout that are not among `places`, or have moved since."""
    old = json.loads(places)
    new = {key for key, points in json.loads(describe(layout)).items() if old.get(key) != points}
    lines = tuple(line for line in layout.lines if f"line {line.name}" in new)
    return Layout(lines=lines, zones=tuple(zone for zone in layout.zones if f"zone {zone.name}" in new))


def visits_in(db: sqlite3.Connection, uptime: int, start: float, stop: float) -> list[int]:
    """Those that began in a span of uptime and reach into a range."""
    rows = db.execute(
        """SELECT person FROM uptime CROSS JOIN visits INDEXED BY visits_time
        ON first_seen BETWEEN uptime.start - 1 AND min(uptime.stop + 1, ?3) AND visits.uptime = id
        WHERE id = ?1 AND last_seen >= ?2""",
        (uptime, start, stop),
    )
    return [person for [person] in rows]


def overlay_counts(
    db: sqlite3.Connection, start: float, stop: float, layout_of: Callable[[str, str], Layout]
) -> list[tuple[str, str]]:
    """Count what the log lacks of each source's layout, for this connection alone; gives sources and their places.

    Temporary tables stand in front of the log's own, so it need not be writable. `layout_of` takes source and address.
    """
    query = "SELECT id, source, address, places FROM uptime WHERE up AND start < ? AND stop >= ?"
    spans = db.execute(query, (stop, start - 86400)).fetchall()  # a visit may outlast the span in which it began
    due = [(span, uncounted(layout_of(source, address), places)) for span, source, address, places in spans]
    jobs = [(visits_in(db, span, start, stop), layout) for span, layout in due if layout.lines or layout.zones]
    if any(people for people, _ in jobs):
        within = {"start": start, "stop": stop}
        db.execute("CREATE TEMP TABLE crossings AS SELECT * FROM crossings WHERE time BETWEEN :start AND :stop", within)
        db.execute(
            """CREATE TEMP TABLE dwell AS SELECT dwell.* FROM visits CROSS JOIN dwell USING (person)
            WHERE first_seen BETWEEN :start AND :stop""",
            within,
        )
        db.execute("CREATE INDEX temp.crossings_time ON crossings (time)")
        db.execute("CREATE INDEX temp.dwell_person ON dwell (person)")
        for people, layout in jobs:
            count_visits(db, people, layout)
    return [(source, describe(layout)) for (_, source, _, _), (_, layout) in zip(spans, due, strict=True)]
