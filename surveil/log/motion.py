"""The log's spans of motion with no face."""

import sqlite3
from typing import NamedTuple


class MotionSpan(NamedTuple):
    """`start` and `stop` are UTC seconds; less `epoch`, they are positions in the recording at `address`."""

    source: str
    address: str
    epoch: float
    start: float
    stop: float


def read_motion(
    db: sqlite3.Connection,
    start: float = float("-inf"),
    stop: float = float("inf"),
    source: str | None = None,
    address: str | None = None,
) -> list[MotionSpan]:
    """The spans that reach into a range, in order; of one source or one recording, if given. See `open_log`."""
    rows = db.execute(
        """SELECT source, address, epoch, motion.start, motion.stop FROM motion CROSS JOIN uptime ON id = motion.uptime
        WHERE motion.stop >= ?1 AND motion.start < ?2 AND (?3 IS NULL OR source = ?3) AND (?4 IS NULL OR address = ?4)
        ORDER BY motion.start""",
        (start, stop, source, address),
    )
    return [MotionSpan(*row) for row in rows]
