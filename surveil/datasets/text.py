"""Reading a label file so that every failure names the file and the line."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from surveil.errors import InputError

MAX_BYTES = 2**30


class Line(NamedTuple):
    number: int
    text: str


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: a label file may hold at most {MAX_BYTES >> 20} MB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def read_lines(path: Path) -> list[Line]:
    """Those that are not blank, without the space around them."""
    try:
        text = read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise bad_label(path, error.object.count(b"\n", 0, error.start) + 1, "not UTF-8 text") from None
    return [Line(number, line.strip()) for number, line in enumerate(text.splitlines(), 1) if line.strip()]


def bad_label(path: Path, line: int, cause: object) -> InputError:
    return InputError(f"{path}, line {line}: {cause}")


@contextmanager
def at(path: Path, line: int) -> Iterator[None]:
    """Reports a ValueError as a bad label there."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise bad_label(path, line, error) from None


def numbers(fields: Iterable[str]) -> list[float]:
    """Raises ValueError, quoting the field that is no finite number."""
    values = []
    for field in fields:
        try:
            values.append(float(field))
        except ValueError:
            values.append(math.nan)
        if not math.isfinite(values[-1]):
            raise ValueError(f"{field.strip()[:40]!r} is not a number")
    return values


def whole(value: float, name: str, lowest: int = 0) -> int:
    if value != int(value) or value < lowest:
        raise ValueError(f"{name} is {value:g}, and should be a whole number from {lowest}")
    return int(value)
