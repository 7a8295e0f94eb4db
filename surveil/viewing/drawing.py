"""Editing a source's zones, lines and masks, as one list of shapes."""

from collections.abc import Iterable, Sequence
from itertools import count
from typing import Literal, NamedTuple

from surveil.monitor.settings import Layout, Point

Kind = Literal["zone", "line", "mask"]


class Shape(NamedTuple):
    """A mask has no `name`. Points are shares of the picture."""

    kind: Kind
    name: str
    points: tuple[Point, ...]

    def with_points(self, points: Iterable[Point]) -> "Shape":
        """The points are kept inside the picture, and rounded to what is worth writing in a settings file."""
        return self._replace(points=tuple((_share(x), _share(y)) for x, y in points))

    def with_corner(self, index: int, point: Point, insert: bool = False) -> "Shape":
        return self.with_points((*self.points[:index], point, *self.points[index + (not insert) :]))

    def without_corner(self, index: int) -> "Shape":
        return self._replace(points=self.points[:index] + self.points[index + 1 :])

    def moved(self, dx: float, dy: float) -> "Shape":
        """It stops at the picture's edge, and keeps its form."""
        xs, ys = zip(*self.points, strict=True)
        dx, dy = min(max(dx, -min(xs)), 1 - max(xs)), min(max(dy, -min(ys)), 1 - max(ys))
        return self.with_points((x + dx, y + dy) for x, y in self.points)


def _share(value: float) -> float:
    return round(min(max(value, 0.0), 1.0), 4)


def shapes_of(layout: Layout) -> list[Shape]:
    return [
        *(Shape("mask", "", mask) for mask in layout.masks),
        *(Shape("zone", zone.name, zone.points) for zone in layout.zones),
        *(Shape("line", line.name, line.points) for line in layout.lines),
    ]


def layout_of(shapes: Sequence[Shape]) -> Layout:
    """Raises `SettingsError` for what a settings file could not hold."""

    def named(kind: Kind) -> list[dict[str, object]]:
        return [{"name": shape.name, "points": shape.points} for shape in shapes if shape.kind == kind]

    masks = [shape.points for shape in shapes if shape.kind == "mask"]
    return Layout.parse({"zones": named("zone"), "lines": named("line"), "masks": masks})


def new_shape(kind: Kind, points: Iterable[Point], others: Sequence[Shape]) -> Shape:
    names = (f"{kind} {number}" for number in count(1))
    name = "" if kind == "mask" else next(name for name in names if all(name != other.name for other in others))
    return Shape(kind, name, ()).with_points(points)
