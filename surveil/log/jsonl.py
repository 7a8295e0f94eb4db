"""JSON Lines: one line for each processed frame."""

import json
import logging
import sys
from contextlib import suppress
from errno import EDQUOT, EFBIG, ENOSPC
from typing import IO, Any

from surveil.errors import SurveilError
from surveil.log.schema import create_private
from surveil.results import Result

log = logging.getLogger(__name__)


def write_line(file: IO[str], source: str, frame: int, time: float, faces: list[dict[str, Any]], **more: Any) -> None:
    """Write and flush, so that a program reading a pipe sees each frame at once."""
    file.write(json.dumps({"source": source, "frame": frame, "time": round(time, 6), "faces": faces, **more}) + "\n")
    file.flush()


class JsonLines:
    """A run's results, to a file, or to standard output if `path` is "-"."""

    def __init__(self, path: str) -> None:
        self._name = "standard output" if path == "-" else path
        self._failure: str | None = None
        self._file = sys.stdout if path == "-" else open(path, "w", encoding="utf-8", opener=create_private)  # noqa: SIM115

    def write(self, result: Result) -> None:
        if result.frame is None or self._failure:
            return
        more: dict[str, Any] = {
            "name": result.source,
            "utc": round(result.epoch + result.time, 3),
            "in_view": result.counts.in_view,
            "total": result.counts.total,
            "lag": round(result.lag, 4),
            "dropped": result.dropped,
        }
        if result.events:
            more["events"] = [event._replace(time=round(event.time, 6))._asdict() for event in result.events]
        try:
            write_line(self._file, result.address, result.frame.index, result.time, result.records(), **more)
        except OSError as error:
            if error.errno not in (ENOSPC, EDQUOT, EFBIG):
                raise
            self._failure = f"{self._name}: {error.strerror}; no lines were written from frame {result.frame.index} on"
            log.warning("%s: %s; its lines stop, counting goes on", self._name, error.strerror)

    def close(self) -> None:
        if self._file is not sys.stdout:
            with suppress(OSError):  # every line has been flushed, or has failed already
                self._file.close()
        if self._failure:
            raise SurveilError(self._failure)
