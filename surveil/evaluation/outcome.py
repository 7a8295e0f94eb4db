"""What a detector got right and wrong on a set, at every threshold."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from surveil.errors import InputError
from surveil.evaluation.matching import NEVER, Criterion, match
from surveil.evaluation.sets import LabelledSet

if TYPE_CHECKING:
    from surveil.detection.detector import Detector


class Found(NamedTuple):
    """One picture's detections. windows: how many were scanned, or 0 if that is unknown."""

    boxes: np.ndarray
    scores: np.ndarray
    windows: int = 0


class Rows(NamedTuple):
    """Boxes from all over a set."""

    pictures: np.ndarray
    boxes: np.ndarray
    scores: np.ndarray


@dataclass(frozen=True, eq=False)
class Outcome:
    """faces: those that count, each with the score that found it, or NEVER; `attributes` has a row for each.

    false: the false positives. A detection counts at a threshold when its score is that or more.
    """

    faces: Rows
    attributes: list[dict[str, Any]]
    false: Rows
    pictures: int
    windows: int

    @classmethod
    def judge(cls, labelled: LabelledSet, detections: Iterable[Found], criterion: Criterion) -> Self:
        if all(image.ignored.all() for image in labelled.labels):
            raise InputError(f"{labelled.name}: no face is labelled, or all are ignored")
        faces, false, attributes, windows = [], [], [], 0
        for index, (labels, found) in enumerate(zip(labelled.labels, detections, strict=True)):
            scores, wrong = match(labels, found.boxes, found.scores, criterion)
            counted = ~labels.ignored
            faces.append((np.full(counted.sum(), index), labels.boxes[counted], scores[counted]))
            false.append((np.full(wrong.sum(), index), found.boxes[wrong], found.scores[wrong]))
            attributes += [labels.attributes[row] for row in np.flatnonzero(counted)]
            windows += found.windows
        right, mistaken = (Rows(*map(np.concatenate, zip(*rows, strict=True))) for rows in (faces, false))
        return cls(right, attributes, mistaken, len(labelled), windows)

    def found(self, threshold: float) -> np.ndarray:
        return (self.faces.scores >= threshold) & (self.faces.scores > NEVER)

    def recall(self, threshold: float) -> float:
        """In percent."""
        return 100 * float(self.found(threshold).mean())

    def false_positives(self, threshold: float) -> int:
        return int((self.false.scores >= threshold).sum())

    def threshold_for(self, false_positives: int) -> float:
        """The lowest that gives at most so many."""
        if false_positives >= len(self.false.scores):
            return NEVER
        return float(np.nextafter(np.sort(self.false.scores.astype(float))[-1 - false_positives], np.inf))

    def allowance(self, per_picture: float) -> int:
        return int(per_picture * self.pictures + 1e-9)


def detect(detector: "Detector", labelled: LabelledSet) -> Iterator[Found]:
    for picture in labelled.pictures():
        report = detector.scan(picture)
        yield Found(report.faces.boxes, report.faces.scores, report.survivors[0])
