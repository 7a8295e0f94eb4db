"""JSON Lines: one line for each processed frame."""

import json
import sys
from typing import IO, Any

from surveil.log.schema import create_private
from surveil.results import Result


def write_line(file: IO[str], source: str, frame: int, time: float, faces: list[dict[str, Any]], **more: Any) -> None:
    """Write and flush, so that a program reading a pipe sees each frame at once."""
    file.write(json.dumps({"source": source, "frame": frame, "time": round(time, 6), "faces": faces, **more}) + "\n")
    file.flush()


class JsonLines:
    """A run's results, to a file, or to standard output if `path` is "-"."""

    def __init__(self, path: str) -> None:
        self._file = sys.stdout if path == "-" else open(path, "w", encoding="utf-8", opener=create_private)  # noqa: SIM115

    def write(self, result: Result) -> None:
        if result.frame is None:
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
        write_line(self._file, result.address, result.frame.index, result.time, result.records(), **more)

    def close(self) -> None:
        if self._file is not sys.stdout:
            self._file.close()
