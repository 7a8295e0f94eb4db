"""The log's pictures and clips: private, listed before they exist, and deleted only by the user's retention."""

import logging
import shutil
from datetime import UTC, datetime
from pathlib import Path
from time import time as now
from typing import BinaryIO, NamedTuple

import cv2

from surveil.log.schema import create_private, files_folder
from surveil.log.settings import LogSettings
from surveil.log.store import Store
from surveil.results import Portrait

log = logging.getLogger(__name__)

MEGABYTE = 1_000_000
DELETIONS = 500  # at a time, so that a large backlog does not hold up the counts


class Picture(NamedTuple):
    """A visit's best face. `start` and `stop` are the visit's, in UTC."""

    source: str
    person: int
    start: float
    stop: float
    portrait: Portrait


class Files:
    def __init__(self, store: Store, settings: LogSettings) -> None:
        self._store, self._settings = store, settings
        self._folder = files_folder(store.path)
        self._low = False

    def has_room(self) -> bool:
        """Is there disk to spare for pictures and clips? Says so when the answer changes."""
        free = shutil.disk_usage(self._folder.parent).free / MEGABYTE
        # Once low, it takes a little more to start again, or it would start and stop with every file.
        low = free < self._settings.min_free_megabytes * (1.1 if self._low else 1)
        if low and not self._low:
            log.warning(
                "%s: only %.0f MB of disk is free; pictures and clips stop, counting goes on", self._folder, free
            )
        elif self._low and not low:
            log.info("%s: there is disk space again; pictures and clips resume", self._folder)
        self._low = low
        return not low

    @staticmethod
    def name(start: float, ending: str) -> str:
        return f"{datetime.fromtimestamp(start, UTC):%Y-%m-%d/%H%M%S}Z-{ending}"

    def record(self, name: str, source: str, person: int | None, start: float, stop: float, size: int) -> None:
        """List a file. This comes before creating it, so that a crash leaves none that retention would miss."""
        row = name, source, person, start, stop, size
        self._store.connection.execute("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", row)

    def create(self, name: str) -> BinaryIO:
        path = self._folder / name
        for folder in self._folder, path.parent:
            folder.mkdir(mode=0o700, exist_ok=True)
        return open(path, "wb", opener=create_private)

    def save_portraits(self, faces: list[Picture]) -> None:
        pictures = {}
        for source, person, start, stop, portrait in faces:
            data = cv2.imencode(".jpg", portrait.image(), [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
            pictures[self.name(start, f"{person}.jpg"), source, person, start, stop, len(data)] = data
        with self._store.transaction():
            for row in pictures:
                self.record(*row)
        for (name, *_), data in pictures.items():
            with self.create(f"{name}.part") as file:
                file.write(data)
            (self._folder / f"{name}.part").replace(self._folder / name)

    def apply_retention(self) -> bool:
        """Delete the oldest files beyond the user's limits, if any are set. True if more are due."""
        days, megabytes, db = self._settings.keep_days, self._settings.keep_megabytes, self._store.connection
        if days is None and megabytes is None:
            return False
        oldest = now() - days * 86400 if days else float("-inf")
        excess = db.execute("SELECT total(bytes) FROM files").fetchone()[0] - megabytes * MEGABYTE if megabytes else 0
        deleted = []
        for name, stop, size in db.execute(
            "SELECT path, stop, bytes FROM files ORDER BY stop LIMIT ?", (DELETIONS,)
        ).fetchall():
            if stop >= oldest and excess <= 0:
                break
            if path := owned_path(self._folder, name):
                path.unlink(missing_ok=True)
                Path(f"{path}.part").unlink(missing_ok=True)
                if path.parent.is_dir() and not any(path.parent.iterdir()):
                    path.parent.rmdir()
            excess -= size
            deleted.append((name,))
        if deleted:
            with self._store.transaction():
                db.executemany("DELETE FROM files WHERE path = ?", deleted)
        return len(deleted) == DELETIONS


def owned_path(folder: Path, name: str) -> Path | None:
    """The file that a row of `files` names, unless the row leads out of the log's folder."""
    path = (folder / name).resolve()
    return path if path.is_relative_to(folder.resolve()) else None
