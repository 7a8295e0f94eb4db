"""Which detections are right (Bouges et al., section 6.1)."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from surveil.boxes import f_overlap, iou
from surveil.datasets.labels import LabelledImage

Measure = Literal["f", "iou"]
NEVER = -np.inf  # the score of a face that nothing matched


@dataclass(frozen=True)
class Criterion:
    """A detection can match a face when their overlap exceeds `overlap`. An F of 0.5 is an IoU of 1/3."""

    measure: Measure = "f"
    overlap: float = 0.5

    def overlaps(self, boxes: np.ndarray, labelled: np.ndarray) -> np.ndarray:
        """(boxes, labelled), and 0 for the pairs that do not match."""
        values = (f_overlap if self.measure == "f" else iou)(boxes, labelled)
        return np.where(values > self.overlap, values, 0)


class Matches(NamedTuple):
    found: np.ndarray  # for each labelled box, the score of the detection that took it, or NEVER
    false: np.ndarray  # for each detection, whether it is a false positive


def match(labels: LabelledImage, boxes: np.ndarray, scores: np.ndarray, criterion: Criterion) -> Matches:
    """Best score first, each detection takes the free face that it overlaps most.

    One that gets none is false, a second detection of a face too, unless it matches an ignored region.
    Lower scores never change what higher ones take, so one matching serves every threshold.
    """
    overlaps = criterion.overlaps(boxes, labels.boxes)
    false = overlaps[:, labels.ignored].sum(axis=1) == 0
    overlaps[:, labels.ignored] = 0
    found, rows = np.full(len(labels.boxes), NEVER), np.flatnonzero(overlaps.any(axis=1))
    for row in rows[np.argsort(-scores[rows], kind="stable")]:
        face = overlaps[row].argmax()
        if overlaps[row, face]:
            found[face], false[row], overlaps[:, face] = scores[row], False, 0
    return Matches(found, false)
