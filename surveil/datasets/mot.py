"""MOTChallenge ground truth: the boxes of a sequence, each with its person."""

from collections import defaultdict
from pathlib import Path

from surveil.datasets.labels import Label, checked_box
from surveil.datasets.text import at, numbers, read_lines, whole

PERSON = "person"  # the attribute


def is_mot(path: Path) -> bool:
    if path.suffix.lower() not in (".txt", ".csv") or not path.is_file():
        return False
    return any(6 <= len(row := _fields(line.text)) <= 10 and " " not in row[0] for line in read_lines(path)[:1])


def read_mot(path: Path) -> dict[int, list[Label]]:
    """The labels of each frame that has any, counted from 0. A 0 in the seventh column marks a region to ignore."""
    frames, seen = defaultdict(list), set()
    for number, text in read_lines(path):
        if not (fields := _fields(text)):
            continue
        with at(path, number):
            values = numbers(fields)
            if len(values) < 6:
                raise ValueError(f"expected frame, person, x, y, width and height; found {len(values)} numbers")
            frame, ignored = whole(values[0], "the frame", 1) - 1, values[6:7] == [0]
            person = whole(values[1], "the person", -1 if ignored else 0)
            if not ignored:
                if (frame, person) in seen:
                    raise ValueError(f"person {person} is in frame {frame + 1} twice")
                seen.add((frame, person))
            frames[frame].append(Label(checked_box(values[2:6]), ignored, {PERSON: person}))
    return dict(frames)


def _fields(text: str) -> list[str]:
    """Also as a spreadsheet saves them. Beside semicolons a comma separates nothing."""
    mark = next((mark for mark in ";\t" if mark in text), ",")
    text = text.replace('"', "").rstrip(f"{mark} ")
    return [field.strip() for field in text.split(mark)] if text else []
