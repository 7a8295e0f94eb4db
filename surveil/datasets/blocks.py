"""The layout that WIDER FACE and FDDB share: a picture's name, a count, and a line for each face."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from surveil.datasets.labels import Label, LabelledImage
from surveil.datasets.pictures import PictureFinder, as_path
from surveil.datasets.text import Line, at, bad_label, numbers, whole

log = logging.getLogger(__name__)


def read_blocks(
    path: Path, lines: list[Line], folders: Sequence[Path], parse: Callable[[list[float]], Label | None]
) -> list[LabelledImage]:
    """`parse` raises ValueError for a bad face, and gives None for one with no area."""
    finder, images, empty, index = PictureFinder(), [], [], 0
    while index < len(lines):
        name = lines[index]
        if is_row(name):
            raise bad_label(path, name.number, "expected a picture's name; the count above is less than its faces")
        if index + 1 == len(lines):
            raise bad_label(path, name.number, "the number of faces should follow the picture's name")
        with at(path, lines[index + 1].number):
            count = whole(numbers([lines[index + 1].text])[0], "the number of faces")
        rows, labels = lines[index + 2 : index + 2 + count], []
        for row in rows:
            if len(row.text.split()) == 1:
                raise bad_label(path, row.number, f"expected a face; line {lines[index + 1].number} counts {count}")
            with at(path, row.number):
                if label := parse(numbers(row.text.split())):
                    labels.append(label)
                else:
                    empty.append(row.number)
        if len(rows) < count:
            raise bad_label(path, lines[index + 1].number, f"counts {count} faces, but the file ends after {len(rows)}")
        with at(path, name.number):
            images.append(LabelledImage.of(finder.find(as_path(name.text), folders), labels))
        index += 2 + count
        if not count and index < len(lines) and set(lines[index].text.split()) == {"0"}:
            index += 1  # WIDER gives a picture with no face a row of zeros
    if empty:
        log.warning("%s, line %d: a box with no area is left out (%d in all)", path, empty[0], len(empty))
    return images


def is_row(line: Line) -> bool:
    try:
        return len(numbers(line.text.split())) >= 4
    except ValueError:
        return False
