"""The faces found in one picture, as columns."""

from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Detections:
    """One row a face, best first. A mask, a slice or a list of rows selects among them.

    boxes: (n, 4) x, y, width, height in pixels; a box may reach past the picture's edge.
    scores: (n,) from 0 to 1.
    yaws: (n,) degrees, positive when the nose points to the picture's right.
    occlusions: (n,) strings: "none", "lower", "upper", or the name of a user's own mask.
    """

    boxes: np.ndarray
    scores: np.ndarray
    yaws: np.ndarray
    occlusions: np.ndarray

    def __post_init__(self) -> None:
        count = len(self.scores)
        if self.boxes.shape != (count, 4) or len(self.yaws) != count or len(self.occlusions) != count:
            raise ValueError("the columns of Detections differ in length")

    @classmethod
    @cache  # most scans find nothing, and there is nothing in it to change
    def empty(cls) -> Self:
        return cls(np.empty((0, 4)), np.empty(0), np.empty(0, int), np.empty(0, str))

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, rows: Any) -> Self:
        rows = [rows] if isinstance(rows, int | np.integer) else rows
        return type(self)(self.boxes[rows], self.scores[rows], self.yaws[rows], self.occlusions[rows])

    @property
    def cascades(self) -> list[str]:
        """Which cascade found each face: "main", "left", "right", or the occlusion's name."""
        return [
            occlusion if occlusion != "none" else "main" if yaw == 0 else "right" if yaw > 0 else "left"
            for occlusion, yaw in zip(self.occlusions.tolist(), self.yaws.tolist(), strict=True)
        ]

    def records(self) -> list[dict[str, Any]]:
        """The `faces` of a JSON line."""
        columns = self.boxes.round(1), self.scores.round(6), self.yaws, self.occlusions
        return [
            {"box": box, "score": score, "yaw": yaw, "occlusion": occlusion}
            for box, score, yaw, occlusion in zip(*(column.tolist() for column in columns), strict=True)
        ]
