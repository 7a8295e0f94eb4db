"""One strong classifier of two kinds of window, from any learner: what eyes and attributes are trained with."""

import logging
from collections.abc import Callable

import numpy as np

from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.model import Cascade
from surveil.cascade.patches import NO_THRESHOLD, trace
from surveil.cascade.variants import Variant
from surveil.training.augmentation import degrade, similarity, warp
from surveil.training.boosting import Head, Samples
from surveil.training.learner import Learner
from surveil.training.recipe import Augmentation, Recipe
from surveil.training.trainer import booster_for

log = logging.getLogger(__name__)

# So many patches of the positive class, or of the other; given the classifier so far, if there is one.
Draw = Callable[[bool, int, Cascade | None, np.random.Generator], np.ndarray]


def boost_classes(learner: Learner, recipe: Recipe, draw: Draw, box: tuple[float, ...]) -> Cascade:
    """Each of the recipe's levels is a round on fresh samples, which adds to the sum. No level rejects anything."""
    cascade: Cascade | None = None
    for index, level in enumerate(recipe.levels):
        rng, groups = np.random.default_rng([recipe.seed, index]), []
        for positive, count in (True, recipe.positives), (False, recipe.negatives):
            patches = draw(positive, count, cascade, rng)
            sums = trace(cascade, patches)[1][:, -1].astype(float) if cascade else np.zeros(count)
            groups.append(Samples(learner.describe(patches, Rotation()), sums, np.ones(count, np.float32)))
        positives, negatives = groups
        head = Head(recipe.main, Variant(), positives, Samples(positives.features[:0], *np.empty((2, 0))), negatives)
        whole = level.model_copy(update={"least": level.size, "measured_on": "training"})
        weak = booster_for(learner, [head], recipe.candidates, rng).boost(index, whole)
        weak = weak.join([cascade.weak, weak]) if cascade else weak
        cascade = Cascade(weak, np.zeros(len(weak), np.int32), np.array([NO_THRESHOLD]), np.ones(len(weak), bool), box)
        error = (1 - positives.share_passing(0) + negatives.share_passing(0)) / 2
        log.info("Round %2d  %4d weak  training error %.3f", index + 1, len(weak), error)
    assert cascade
    return cascade


def render(
    tile: np.ndarray, centre: np.ndarray, zoom: float, side: int, settings: Augmentation, rng: np.random.Generator
) -> np.ndarray:
    """A patch around a point of a tile, as a detector's slightly wrong box and another camera would give it."""
    scales = zoom * np.exp(rng.normal(0, 0.06) + rng.normal(0, 0.02, 2))
    matrix = similarity(centre, np.full(2, side / 2), tuple(scales), rng.normal(0, settings.roll))
    return degrade(warp(tile, matrix, (side, side)), settings.degraded, rng)
