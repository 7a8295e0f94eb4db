"""JSON Lines: one line for each processed frame."""

import json
from typing import IO, Any


def write_line(file: IO[str], source: str, frame: int, time: float, faces: list[dict[str, Any]], **more: Any) -> None:
    """Write and flush, so that a program reading a pipe sees each frame at once."""
    file.write(json.dumps({"source": source, "frame": frame, "time": round(time, 6), "faces": faces, **more}) + "\n")
    file.flush()
