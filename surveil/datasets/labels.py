"""One picture's labels, whatever format they came in."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

CLASS = "class"  # the attribute that says what kind of object a box holds
NO_POINTS = np.full((5, 2), np.nan)
FARTHEST = 1e6  # pixels


class Label(NamedTuple):
    """One row of a `LabelledImage`."""

    box: np.ndarray
    ignored: bool
    attributes: dict[str, Any]
    points: np.ndarray = NO_POINTS


@dataclass(frozen=True, eq=False)
class LabelledImage:
    """boxes: (n, 4) x, y, width, height. ignored: (n,) regions that count neither as a face nor as an error.

    points: (n, 5, 2) the eyes, the nose and the mouth's corners, left to right in the picture; NaN where unknown.
    """

    path: Path
    boxes: np.ndarray
    ignored: np.ndarray
    points: np.ndarray
    attributes: tuple[dict[str, Any], ...]

    @classmethod
    def of(cls, path: Path, labels: Sequence[Label]) -> Self:
        boxes, ignored, attributes, points = zip(*labels, strict=True) if labels else ((),) * 4
        return cls(
            path, np.reshape(boxes, (-1, 4)), np.array(ignored, bool), np.reshape(points, (-1, 5, 2)), attributes
        )

    def of_classes(self, names: Collection[str]) -> Self:
        """Without the boxes that name another class."""
        rows = [i for i, known in enumerate(self.attributes) if CLASS not in known or str(known[CLASS]) in names]
        attributes = tuple(self.attributes[i] for i in rows)
        return type(self)(self.path, self.boxes[rows], self.ignored[rows], self.points[rows], attributes)


def classes(images: Iterable[LabelledImage]) -> list[str]:
    return sorted({str(known[CLASS]) for image in images for known in image.attributes if CLASS in known})


def checked_box(values: Any) -> np.ndarray:
    """x, y, width and height as an array. Raises ValueError."""
    box = np.array(values, float)
    if box.shape != (4,) or not (np.abs(box) < FARTHEST).all() or min(box[2:]) <= 0:
        raise ValueError(f"the box {box.ravel()[:8].tolist()} is not x, y and a positive width and height in pixels")
    return box
