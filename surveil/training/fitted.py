"""The fitted posterior: a logistic regression over the leaves that a window reaches in the trees that remain.

Boosting makes each tree mend the errors of those before it. Once many of those are missing, the rest mend errors that
are no longer made. Like the paper's P_knn this learns from their outputs; no tree is grown or chosen.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from surveil.cascade.model import Cascade, Model
from surveil.cascade.patches import trace, weak_values
from surveil.cascade.plan import SELECTOR_LEVELS
from surveil.cascade.trees import LEAVES, UNIT, Trees
from surveil.training.backgrounds import Background
from surveil.training.data import TrainingData
from surveil.training.logistic import fit_logistic
from surveil.training.mining import mine
from surveil.training.recipe import Derived

SAMPLES = 60_000  # of each class, at most
ODDS = 300  # false windows for each face window, among those that pass the cascade
PULL = 200  # samples' worth of belief in the leaves as they are
STEPS = 150


def can_fit(cascade: Cascade) -> bool:
    return cascade.nested and isinstance(cascade.weak, Trees)


def fit_leaves(model: Model, cascade: Cascade, derived: Derived, data: TrainingData) -> Cascade:
    """With new leaves from the training faces and backgrounds. Its thresholds must then be set again.

    The selector's levels stay as they are, since they gather the evidence for all cascades of a pose at once.
    """
    assert isinstance(cascade.weak, Trees)
    rng, count = data.random(10), min(SAMPLES, 3 * data.recipe.positives)
    rows = np.flatnonzero(cascade.available & (cascade.levels >= SELECTOR_LEVELS))
    faces, _ = data.renderer(cascade.weak.geometry).render(derived, count, False, rng)
    faces = faces[(trace(cascade, faces)[0] >= cascade.thresholds).all(axis=1)]
    others = mine(Model((cascade,), model.scales_per_octave), _near_and_far(data, rng), [count], 0.5, rng)[0]
    if not (len(rows) and len(faces) and len(others.counts)):
        return cascade
    patches, leaves = np.concatenate([faces, others.patches]), cascade.weak.leaves.copy()
    guess = np.concatenate([[-np.log(ODDS), 1], 2 * UNIT * leaves[rows].ravel()])
    line = fit_logistic(
        _inputs(cascade.first(SELECTOR_LEVELS), cascade.weak[rows], patches),
        np.arange(len(patches)) < len(faces),
        np.concatenate([np.full(len(faces), 1 / len(faces)), ODDS * others.counts / others.counts.sum()]),
        guess,
        np.append([0, 0], np.full(len(guess) - 2, PULL / min(len(faces), len(others.counts)))),
        options={"maxiter": STEPS},
    )
    unit = 2 * UNIT * np.clip(line[1], 0.5, 2)  # the first levels keep their scale, so these take another
    leaves[rows] = (line[2:] / unit).round().clip(-127, 127).reshape(-1, LEAVES)
    return replace(cascade, weak=replace(cascade.weak, leaves=leaves))


def _inputs(first: Cascade, trees: Trees, patches: np.ndarray) -> csr_array:
    """For each patch: 1, twice the sum of the `first` levels, and a 1 for the leaf that it reaches in each tree."""
    numbered = replace(trees, leaves=np.tile(np.arange(LEAVES, dtype=np.int8), (len(trees), 1)))
    columns = np.empty((len(patches), 2 + len(trees)), np.int32)
    columns[:, :2], columns[:, 2:] = (0, 1), weak_values(numbered, patches).T / UNIT
    columns[:, 2:] += 2 + LEAVES * np.arange(len(trees), dtype=np.int32)
    values = np.ones(columns.shape, np.float32)
    values[:, 1] = 2 * trace(first, patches)[1][:, -1]
    starts = np.arange(0, columns.size + 1, columns.shape[1], dtype=np.int32)
    return csr_array((values.ravel(), columns.ravel(), starts), (len(patches), 2 + LEAVES * len(trees)))


def _near_and_far(data: TrainingData, rng: np.random.Generator) -> Iterator[Background]:
    for picture in data.pictures(rng):
        yield from (picture, picture.close_up(rng), picture.close_up(rng))
