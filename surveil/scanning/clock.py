"""When a recording was made, and by which camera, as far as its name and its metadata tell."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple

from surveil.errors import InputError

Clock = Literal["name", "metadata", "modified"]
ORIGINS = {
    "start": "the start that was given",
    "name": "its name",
    "metadata": "its metadata",
    "modified": "its modification time, for want of a better (--start gives one)",
}

_DAY = r"((?:19|20)\d\d)[-_.]?(\d\d)[-_.]?(\d\d)"
_MOMENT = re.compile(rf"(?<!\d){_DAY}(?:[-_ T]| at )?(\d\d)[-_.:h]?(\d\d)[-_.:m]?(\d\d)(?:\d{{3}}|s)?(Z)?(?!\d)")
_TIMES = re.compile(rf"{_MOMENT.pattern}|(?<!\d)(?:{_DAY}|\d\d[-.:]\d\d[-.:]\d\d|\d{{6,}})(?!\d)")
_CAMERA = re.compile(r"(?<![a-z])(cam|camera|ch|channel|ipc|[acd])[-_ ]?\d+$", re.IGNORECASE)
_TAGS = "com.apple.quicktime.creationdate", "creation_time", "date_recorded", "date"
_FIRST_YEAR = 1990  # a device with no clock writes 1904 or 1970


class Start(NamedTuple):
    """A recording's first frame in UTC seconds, and the key of `ORIGINS` that says how it is known."""

    epoch: float
    origin: str


def find_start(path: Path, tags: Mapping[str, str], duration: float, clock: Clock | None = None) -> Start:
    """By the given clock, or by the first that can tell.

    The name comes first because recorders put the recording's time there, and often the export's in the metadata.
    """
    tagged, modified = _from_tags(tags), path.stat().st_mtime - duration
    found = {"name": _from_name(path.stem, tagged or modified), "metadata": tagged, "modified": modified}
    for origin in [clock] if clock else found:
        if (epoch := found[origin]) is not None:
            return Start(epoch, origin)
    raise InputError(f"{path}: its {clock} holds no date and time")


def _from_name(name: str, hint: float) -> float | None:
    """In the hour that the end of summer time repeats, the second is taken only if `hint` points to it."""
    for match in _MOMENT.finditer(name):
        year, month, day, hour, minute, second = map(int, match.groups()[:6])
        with suppress(ValueError, OverflowError, OSError):
            moment = datetime(year, month, day, hour, minute, second, tzinfo=UTC if match[7] else None)
            later = moment.replace(fold=1).timestamp()
            if year >= _FIRST_YEAR:
                return later if abs(later - hint) < 600 else moment.timestamp()
    return None


def _from_tags(tags: Mapping[str, str]) -> float | None:
    for key in _TAGS:
        text = tags.get(key, "").strip()
        with suppress(ValueError, OverflowError, OSError):
            moment = datetime.fromisoformat(text)
            if ":" in text and _FIRST_YEAR <= moment.year < 2200:
                return moment.timestamp()
    return None


def camera_name(path: Path) -> str:
    """What the files of one camera share: their folder and their name, less its times or its running number."""
    folder = path.parent
    dated = [parent for parent in (folder, folder.parent) if re.fullmatch(_DAY, parent.name)]
    if dated and (dated[0] == folder or folder.name.isdecimal()):  # door/2026-03-14/ or door/2026-03-14/09/
        folder = dated[0].parent
    stem, times = _TIMES.subn("\0", path.stem)
    if not times and not _CAMERA.search(stem):
        stem = re.sub(r"[\d.]+$", "", stem)
    stem = "_".join(filter(None, (piece.strip("-_. ") for piece in stem.split("\0"))))
    return "/".join(filter(None, (folder.name, stem))) or path.name
