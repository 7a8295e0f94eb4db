"""Knowing a recording again by its content, under any name."""

import hashlib
import sqlite3
from contextlib import suppress
from pathlib import Path

from surveil.images import find_images

BLOCK, BLOCKS = 16384, 32  # what is read of a file to know it again


def digest(path: Path, size: int) -> str:
    """Of blocks throughout the first `size` bytes. The header's follows a colon, since finishing a file changes it."""
    head, body = hashlib.sha256(), hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        head.update(file.read(min(BLOCK, size)))
        stride = max(BLOCK, size // BLOCKS)
        for start in [*range(BLOCK, size, stride), max(BLOCK, size - BLOCK)]:
            file.seek(start)
            body.update(file.read(max(0, min(BLOCK, size - start))))
    return f"{body.hexdigest()[:32]}:{head.hexdigest()[:32]}"


def begins_as(path: Path, size: int, known: str) -> bool:
    """Is this the file that had that size and digest? Its recorder may have gone on writing it."""
    now = digest(path, size) if path.stat().st_size >= size else ""
    return now == known or (size > 2 * BLOCK and now.split(":")[0] == known.split(":")[0])


def recognise(address: str) -> tuple[str, int | None] | None:
    """The digest and size of the file at an address, or the digest of a folder of pictures; None for anything else."""
    path = Path(address)
    try:
        if path.is_dir():
            pictures = [(picture.relative_to(path).parts, picture.stat()) for picture in find_images(path)]
            facts = [(name, status.st_size, status.st_mtime_ns) for name, status in pictures]
            return hashlib.sha256(ascii(facts).encode()).hexdigest(), None
        return (digest(path, size := path.stat().st_size), size) if path.is_file() else None
    except OSError:
        return None


def find_recording(db: sqlite3.Connection, log: Path, span: int) -> Path | None:
    """The file or folder that a row of `uptime` came from, unless it is gone or another file has taken its name."""
    [address] = db.execute("SELECT address FROM uptime WHERE id = ?", (span,)).fetchone()
    query = "SELECT size, digest FROM recordings WHERE id = (SELECT recording FROM uptime WHERE id = ?1)"
    if db.execute("SELECT 1 FROM sqlite_schema WHERE name = 'footage'").fetchone():  # not in a log of version 2
        query += " UNION ALL SELECT size, digest FROM footage WHERE uptime = ?1 AND size"
    known = db.execute(query, (span,)).fetchone()
    for place in Path(address), log.parent / address:  # a relative path most likely began beside the log
        with suppress(OSError):
            if begins_as(place, *known) if known else place.exists():
                return place
    return None
