"""The log's spans of motion with no face."""

import json
import sqlite3
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

_WITHIN = """FROM motion CROSS JOIN uptime ON id = motion.uptime
    WHERE motion.stop >= ? AND motion.start < ? AND source IN (SELECT value FROM json_each(?))"""


class MotionSpan(NamedTuple):
    """`start` and `stop` are UTC seconds; less `epoch`, they are positions in the recording at `address`."""

    source: str
    address: str
    epoch: float
    start: float
    stop: float


def read_motion(
    db: sqlite3.Connection, start: float, stop: float, sources: Sequence[str], latest: int | None = None
) -> list[MotionSpan]:
    """The spans of some sources that reach into a range, or the `latest` few to end; in order of their start."""
    query = f"SELECT source, address, epoch, motion.start, motion.stop {_WITHIN} ORDER BY motion.stop DESC LIMIT ?"
    rows = db.execute(query, (start, stop, json.dumps(list(sources)), latest or -1))
    return sorted(map(MotionSpan._make, rows), key=lambda span: span.start)


def count_motion(db: sqlite3.Connection, start: float, stop: float, sources: Sequence[str]) -> Counter[str]:
    rows = db.execute(f"SELECT source, count(*) {_WITHIN} GROUP BY source", (start, stop, json.dumps(list(sources))))
    return Counter(dict(rows))
