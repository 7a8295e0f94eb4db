"""The log's tables, and opening a log. Times are UTC seconds since 1970."""

import os
import sqlite3
from pathlib import Path

from surveil.errors import InputError

APPLICATION_ID = int.from_bytes(b"SVEL")

# A log of version n has had the first n of these applied. Add to the list; never edit what has been released.
MIGRATIONS = [
    """
    CREATE TABLE numbering (reserved INTEGER NOT NULL);  -- no run has used a person number above this
    INSERT INTO numbering VALUES (0);

    CREATE TABLE uptime (  -- a span in which a source gave frames (up), or was tried in vain (down)
        id INTEGER PRIMARY KEY, source TEXT NOT NULL, address TEXT NOT NULL, up INTEGER NOT NULL,
        start REAL NOT NULL, stop REAL NOT NULL,
        epoch REAL NOT NULL,  -- when the source's first frame was; subtract it for a position in a recording
        width INTEGER, height INTEGER, reason TEXT,
        recording INTEGER REFERENCES recordings,  -- if it was scanned
        places TEXT NOT NULL DEFAULT '{}');  -- JSON: the lines and zones that its visits were counted for
    CREATE INDEX uptime_stop ON uptime (stop);
    CREATE INDEX uptime_source ON uptime (source, start);

    CREATE TABLE visits (
        person INTEGER PRIMARY KEY, source TEXT NOT NULL, uptime INTEGER NOT NULL REFERENCES uptime,
        first_seen REAL NOT NULL, last_seen REAL NOT NULL, detections INTEGER NOT NULL, frames INTEGER NOT NULL,
        cascades TEXT NOT NULL,  -- JSON: detections by cascade
        state TEXT NOT NULL);  -- open, closed, or interrupted by a crash
    CREATE INDEX visits_time ON visits (first_seen);
    CREATE INDEX visits_source ON visits (source, last_seen, first_seen);
    CREATE INDEX visits_open ON visits (state) WHERE state = 'open';

    CREATE TABLE detections (
        person INTEGER NOT NULL REFERENCES visits, frame INTEGER NOT NULL, time REAL NOT NULL,
        x REAL NOT NULL, y REAL NOT NULL, w REAL NOT NULL, h REAL NOT NULL, score REAL NOT NULL, cascade TEXT NOT NULL,
        PRIMARY KEY (person, time)) WITHOUT ROWID;

    CREATE TABLE crossings (
        person INTEGER NOT NULL REFERENCES visits, source TEXT NOT NULL, line TEXT NOT NULL,
        direction TEXT NOT NULL, time REAL NOT NULL);
    CREATE INDEX crossings_time ON crossings (time);

    CREATE TABLE dwell (
        person INTEGER NOT NULL REFERENCES visits, zone TEXT NOT NULL, seconds REAL NOT NULL,
        PRIMARY KEY (person, zone)) WITHOUT ROWID;

    CREATE TABLE motion (  -- a span in which something moved that no face accounts for
        uptime INTEGER NOT NULL REFERENCES uptime, start REAL NOT NULL, stop REAL NOT NULL,
        PRIMARY KEY (uptime, start)) WITHOUT ROWID;
    CREATE INDEX motion_stop ON motion (stop);

    CREATE TABLE recordings (  -- a file that `surveil scan` has met
        id INTEGER PRIMARY KEY, source TEXT NOT NULL, address TEXT NOT NULL,
        size INTEGER NOT NULL, digest TEXT NOT NULL,  -- know it again under another name
        epoch REAL NOT NULL, clock TEXT NOT NULL,  -- when it begins, and what said so
        duration REAL NOT NULL, width INTEGER NOT NULL, height INTEGER NOT NULL,
        shared TEXT NOT NULL);  -- JSON: the parts of it that are left to another file, which holds them too
    CREATE TABLE scanned (  -- the parts of it that are in the log, in seconds from its first frame
        recording INTEGER NOT NULL REFERENCES recordings, start REAL NOT NULL, stop REAL NOT NULL,
        PRIMARY KEY (recording, start)) WITHOUT ROWID;

    CREATE TABLE files (  -- the only files that the log ever deletes; paths start in its folder
        path TEXT PRIMARY KEY, source TEXT NOT NULL,
        person INTEGER REFERENCES visits,  -- a face picture's; a clip has none and serves the visits in its span
        start REAL NOT NULL, stop REAL NOT NULL, bytes INTEGER NOT NULL);
    CREATE INDEX files_person ON files (person, source, stop);
    CREATE INDEX files_age ON files (stop, bytes);
    """,
    """
    CREATE TABLE dismissed (  -- visits that no report counts
        person INTEGER PRIMARY KEY,
        reason TEXT NOT NULL);  -- false: the user says so; replaced: the recording was analysed again
    """,
    """
    CREATE TABLE footage (  -- the recording that a run's span came from, as in recordings; a folder has no size
        uptime INTEGER PRIMARY KEY REFERENCES uptime, digest TEXT NOT NULL, size INTEGER);
    CREATE INDEX footage_digest ON footage (digest);
    """,
]
READABLE = 2  # the later versions add only what a reader can do without


def files_folder(db: Path) -> Path:
    """Where a log keeps its pictures and clips."""
    return Path(f"{db.resolve()}.files")


def create_private(path: Path | str, flags: int) -> int:
    """An `opener` for `open` that makes new files readable by their owner alone."""
    return os.open(path, flags, 0o600)


def open_log(path: Path, write: bool = False) -> sqlite3.Connection:
    """A connection with no implicit transactions. To `write` creates the log, or brings it up to date."""
    if not path.is_file():
        if not write:
            raise InputError(f"{path}: there is no such log; `surveil run` or `surveil scan` writes one")
        os.close(create_private(path, os.O_CREAT | os.O_WRONLY))  # SQLite's side files copy its permissions
    connection = None
    try:
        uri = f"{path.resolve().as_uri()}?mode={'rw' if write else 'ro'}"
        connection = sqlite3.connect(uri, uri=True, timeout=2, isolation_level=None, check_same_thread=False)
        version = _version(connection, path, write)
        if write:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA journal_size_limit = 16000000")
            for number, script in enumerate(MIGRATIONS[version:], version + 1):
                stamps = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {number};"
                connection.executescript(f"BEGIN IMMEDIATE; {script}; {stamps} COMMIT;")
    except (sqlite3.Error, InputError) as error:
        if connection:
            connection.close()
        raise error if isinstance(error, InputError) else InputError(f"{path}: {error}") from None
    return connection


def _version(connection: sqlite3.Connection, path: Path, write: bool) -> int:
    query = "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
    application, version, tables = connection.execute(query).fetchone()
    if application != APPLICATION_ID and (tables or not write):
        raise InputError(f"{path}: not a surveil log")
    if version > len(MIGRATIONS):
        raise InputError(f"{path}: written by a newer surveil (log version {version}); upgrade to read it")
    if version < READABLE and not write:
        raise InputError(f"{path}: written by an older surveil; one `surveil run` on it brings it up to date")
    return version
