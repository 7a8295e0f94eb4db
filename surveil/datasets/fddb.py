"""FDDB's ellipse lists, such as FDDB-fold-01-ellipseList.txt."""

from pathlib import Path

import numpy as np

from surveil.boxes import around
from surveil.datasets.blocks import read_blocks
from surveil.datasets.labels import Label, LabelledImage, checked_box
from surveil.datasets.pictures import above
from surveil.datasets.text import Line

FIELDS = (5, 6)  # the sixth is always 1


def read_fddb(path: Path, lines: list[Line]) -> list[LabelledImage]:
    roots = path.parent, above(path.parent), above(above(path.parent))
    return read_blocks(path, lines, [root / name for root in roots for name in ("originalPics", "images", "")], _label)


def _label(values: list[float]) -> Label:
    """The box that encloses the ellipse."""
    if len(values) not in FIELDS:
        raise ValueError(f"expected two radii, an angle, the centre's x and y, and 1; found {len(values)} numbers")
    major, minor, angle, x, y = values[:5]
    if min(major, minor) <= 0:
        raise ValueError("an ellipse's radii should be above 0")
    if abs(angle) > 2 * np.pi:
        raise ValueError(f"the angle {angle:g} should be in radians")
    turn = np.array([np.cos(angle), np.sin(angle)])
    size = 2 * np.hypot(major * turn, minor * turn[::-1])
    return Label(checked_box(around(np.array([x, y]), size)), False, {"ellipse": values[:5]})
