"""A report as JSON, CSV, text or HTML. Times are shown in local time."""

import base64
import csv
import json
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path
from typing import IO, Any

from jinja2 import Environment, PackageLoader

from surveil.log.motion import MotionSpan
from surveil.log.report import Interval, Report, Tally, local

HTML_VISITS = 500
LONG_GAP = 7  # intervals with no video, beyond which a text table shows only the first and the last
TEXT_OUTAGES = 20
_TIMES = "first_seen", "last_seen", "start", "stop", "time"


def _dated(record: dict[str, Any]) -> dict[str, Any]:
    return record | {key: local(record[key]).isoformat(timespec="milliseconds") for key in _TIMES if key in record}


def _tally_record(tally: Tally) -> dict[str, Any]:
    return {
        "source": tally.source,
        "start": tally.start,
        "stop": tally.stop,
        "uptime": round(tally.uptime, 4),
        "visits": None if tally.blind else tally.visits,
        "mean_dwell": round(tally.dwell / tally.visits, 3) if tally.visits else None,
        "lines": tally.lines,
        "zones": tally.zones,
    }


def _motion_record(span: MotionSpan) -> dict[str, Any]:
    source, address, epoch, start, stop = span
    where = {"seconds": round(stop - start, 3), "address": address, "position": round(start - epoch, 3)}
    return {"source": source, "start": start, "stop": stop} | where


def write_json(report: Report, by: Interval, file: IO[str]) -> None:
    """One object, written a record at a time, so that a million visits need no more memory than one."""
    lists: dict[str, Iterable[dict[str, Any]]] = {
        "totals": map(_tally_record, report.totals()),
        "counts": map(_tally_record, report.counts(by)),
        "outages": report.outages(),
        "crossings": report.crossings(),
        "motion": map(_motion_record, report.motion()),
        "visits": report.visits(),
    }
    file.write(json.dumps(_dated({"version": 1, "start": report.start, "stop": report.stop, "by": by}))[:-1])
    for key, records in lists.items():
        file.write(f',\n"{key}": [')
        for number, record in enumerate(records):
            file.write(f"{',' if number else ''}\n  {json.dumps(_dated(record))}")
        file.write("]")
    file.write("}\n")


def write_csv(report: Report, by: Interval | None, file: IO[str]) -> None:
    """The counts by interval; with no interval, the visits."""
    totals = report.totals()
    if by:
        header = ["source", "start", "stop", "uptime", "visits", "mean_dwell", *_places(totals, Tally("", 0, 0))]
        rows = (_dated(_tally_record(tally)) | _places(totals, tally) for tally in report.counts(by))
    else:
        header = ["person", "source", "first_seen", "last_seen", "dwell", "detections", "detection_rate", "state"]
        header += ["cascades", "picture", *sorted({f"{zone} seconds" for total in totals for zone in total.zones})]
        rows = (
            _dated(visit)
            | {"cascades": " ".join(f"{name}:{share}" for name, share in visit["cascades"].items())}
            | {f"{zone} seconds": seconds for zone, seconds in visit["zones"].items()}
            for visit in report.visits()
        )
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(map(_as_text, header))
    writer.writerows([_as_text(row.get(column)) for column in header] for row in rows)


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a name that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell


def _places(totals: list[Tally], tally: Tally) -> dict[str, float | None]:
    """A tally's figure for each line and zone that occurs in `totals`."""
    cells: dict[str, float | None] = {}
    for line in sorted({line for total in totals for line in total.lines}):
        cells |= {f"{line} {way}": tally.lines.get(line, {}).get(way, 0) for way in ("in", "out")}
    for zone in sorted({zone for total in totals for zone in total.zones}):
        cells[f"{zone} visits"] = tally.zones.get(zone, {}).get("visits", 0)
    return dict.fromkeys(cells) if tally.blind else cells


def _clock(timestamp: float) -> str:
    return f"{local(timestamp):%Y-%m-%d %H:%M:%S}"


def _duration(seconds: float) -> str:
    for unit, name in (86400, "days"), (3600, "h"), (60, "min"):
        if seconds >= 2 * unit:
            return f"{seconds / unit:.1f} {name}"
    return f"{seconds:.1f} s"


def _percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    share = round(share, 3) if share > 0.5 else share
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def _count_rows(total: Tally, tallies: list[Tally], by: Interval) -> list[list[str]]:
    """One source's table: a header, a row for each interval, and the total."""
    rows = [[by, "uptime", "visits", "mean dwell", *_places([total], total)]]
    for tally in [*tallies, total]:
        label = "total" if tally is total else local(tally.start).strftime("%Y-%m-%d" + " %H:00" * (by == "hour"))
        dwell = _duration(tally.dwell / tally.visits) if tally.visits else None
        cells = None if tally.blind else tally.visits, dwell, *_places([total], tally).values()
        rows.append([label, _percent(tally.uptime), *("-" if cell is None else str(cell) for cell in cells)])
    return rows


def _without_long_gaps(tallies: list[Tally]) -> list[Tally]:
    runs = (list(run) for _, run in groupby(tallies, lambda tally: tally.blind))
    return [one for run in runs for one in ((run[0], run[-1]) if run[0].blind and len(run) > LONG_GAP else run)]


def _by_source(report: Report, by: Interval) -> Iterator[tuple[Tally, list[Tally]]]:
    groups = (list(group) for _, group in groupby(report.counts(by), lambda tally: tally.source))
    return zip(report.totals(), groups, strict=True)


def _write_table(rows: list[list[str]], file: IO[str]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        file.write("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) + "\n")


def write_text(report: Report, by: Interval, file: IO[str]) -> None:
    if not report.sources:
        file.write("The log is empty.\n")
        return
    file.write(f"From {_clock(report.start)} to {_clock(report.stop)} {local(report.stop):%Z}\n")
    outages, motion = report.outages(), report.count_motion()
    for total, tallies in _by_source(report, by):
        file.write(f"\n{total.source}\n")
        _write_table(_count_rows(total, _without_long_gaps(tallies), by), file)
        own = [outage for outage in outages if outage["source"] == total.source]
        for outage in own[-TEXT_OUTAGES:]:
            file.write(
                f"No video from {_clock(outage['start'])} for {_duration(outage['seconds'])}: {outage['reason']}\n"
            )
        if len(own) > TEXT_OUTAGES:
            file.write(f"--json lists {len(own) - TEXT_OUTAGES} earlier outage(s).\n")
        if motion[total.source]:
            file.write(f"Motion with no face: {motion[total.source]} span(s); --motion lists them.\n")


def write_visits(report: Report, file: IO[str]) -> None:
    """The visits as text, a line at a time."""
    row = "{:>7}  {:19}  {:>9}  {:>10}  {:>5}  {}\n".format
    file.write(row("person", "first seen", "dwell", "detections", "rate", "source"))
    for visit in report.visits():
        when = _clock(visit["first_seen"]), _duration(visit["dwell"])
        file.write(row(visit["person"], *when, visit["detections"], f"{visit['detection_rate']:.0%}", visit["source"]))


def write_motion(report: Report, file: IO[str]) -> None:
    """The spans of motion with no face, as text."""
    row = "{:19}  {:>9}  {}\n".format
    file.write(row("motion from", "for", "source"))
    file.writelines(row(_clock(span.start), _duration(span.stop - span.start), span.source) for span in report.motion())


def write_html(report: Report, by: Interval, file: IO[str]) -> None:
    """One file that needs no other, and runs no script."""
    environment = Environment(loader=PackageLoader(__package__, ""), autoescape=True, trim_blocks=True)
    environment.filters |= {"clock": _clock, "duration": _duration, "percent": _percent, "inline": _inline}
    sources = [(total, tallies, _count_rows(total, tallies, by)) for total, tallies in _by_source(report, by)]
    values: dict[str, Any] = {"report": report, "by": by, "sources": sources, "zone": f"{local(report.stop):%Z}"}
    values |= {"outages": report.outages(), "visits": list(report.visits(latest=HTML_VISITS))}
    values["motion"] = report.motion(latest=HTML_VISITS)
    file.writelines(environment.get_template("report.html").generate(values))


def _inline(picture: str) -> str:
    try:
        return f"data:image/jpeg;base64,{base64.b64encode(Path(picture).read_bytes()).decode()}"
    except FileNotFoundError:  # retention has just deleted it
        return ""
