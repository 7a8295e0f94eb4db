"""How well tracks follow the people of a sequence (Ristani et al. 2016)."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from surveil.datasets.labels import LabelledImage
from surveil.datasets.mot import PERSON
from surveil.evaluation.matching import Criterion


class Tracking(NamedTuple):
    """idf1: in percent. recall: percentage of the faces that some track covers. counted: tracks."""

    idf1: float
    recall: float
    people: int
    counted: int


def score_tracks(
    labels: Sequence[LabelledImage], frames: Iterable[Sequence[dict[str, Any]]], criterion: Criterion
) -> Tracking:
    """frames: the `faces` of each frame's JSON line. Those without a person, or on an ignored region, are left out."""
    together: Counter[tuple[int, int]] = Counter()
    people: dict[int, int] = {}
    tracks: dict[int, int] = {}
    labelled = reported = covered = 0
    for image, faces in zip(labels, frames, strict=True):
        tracked = [face for face in faces if face.get("person") is not None]
        hits = criterion.overlaps(np.reshape([face["box"] for face in tracked], (-1, 4)), image.boxes) > 0
        counted = np.flatnonzero(~image.ignored)
        present = np.array([people.setdefault(image.attributes[i][PERSON], len(people)) for i in counted], int)
        labelled += len(counted)
        covered += int(hits[:, counted].any(axis=0).sum())
        for face, row in zip(tracked, hits, strict=True):
            if row[counted].any() or not row.any():
                reported += 1
                track = tracks.setdefault(face["person"], len(tracks))
                together.update((person, track) for person in present[row[counted]].tolist())
    table = np.zeros((len(people), len(tracks)), int)
    for pair, count in together.items():
        table[pair] = count
    agreed = int(table[linear_sum_assignment(table, maximize=True)].sum())
    return Tracking(200 * agreed / max(labelled + reported, 1), 100 * covered / max(labelled, 1), *table.shape)
