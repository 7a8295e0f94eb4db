"""What boosting needs from a family of weak classifiers."""

from importlib import import_module
from typing import Any, Protocol, runtime_checkable

import numpy as np

from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.family import Family
from surveil.errors import SettingsError
from surveil.training.recipe import Level, Recipe

LEARNERS = {
    "trees": "surveil.training.tree_learner:TreeLearner",
    "covariance": "surveil.training.covariance_learner:CovarianceLearner",
    "lookups": "surveil.training.lookup_learner:LookupLearner",
}


class Learner(Protocol):
    """Finds weak classifiers. `weak` is always one of them, as a family of one row."""

    family: type[Family]

    def describe(self, patches: np.ndarray, rotation: Rotation) -> np.ndarray:
        """One row of features a patch. A partitioner's upright weak classifier gives on it what the moved one would."""

    def propose(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, 4) int16 subwindows at random."""


class Partitioner(Learner, Protocol):
    """Finds domain-partitioning weak classifiers, for AdaBoost."""

    blocks: int  # of a partition

    def grow(self, features: np.ndarray, faces: np.ndarray, subwindows: np.ndarray, level: Level, rng: Any) -> Any:
        """The best partition within one of the subwindows, for samples of equal weight."""

    def partition(self, weak: Any, features: np.ndarray) -> np.ndarray:
        """The block of each row."""

    def assign(self, weak: Any, values: np.ndarray) -> tuple[Any, np.ndarray]:
        """The weak classifier with a value for each block, and those values as it stores them."""


@runtime_checkable
class Regressor(Learner, Protocol):
    """Finds weak classifiers that are linear in a vector that describes their subwindow, for LogitBoost."""

    def vectors(self, features: np.ndarray, rows: np.ndarray, subwindows: np.ndarray, rotation: Rotation) -> np.ndarray:
        """(subwindows, rows, length) float32: the vector of each subwindow, once moved, in some rows of features."""

    def linear(self, subwindow: np.ndarray, weights: np.ndarray) -> Any:
        """The weak classifier whose value is the product of its vector and `weights`."""


def learner_for(recipe: Recipe) -> Learner:
    if recipe.family not in LEARNERS:
        raise SettingsError(f"family: {recipe.family!r} is not one of {', '.join(LEARNERS)}")
    module, _, name = LEARNERS[recipe.family].partition(":")
    if recipe.family != "lookups" and any(level.features != "rectangles" for level in recipe.levels):
        raise SettingsError(f"features: the census transform is for the lookups family, not for {recipe.family}")
    if recipe.family == "lookups" and any(one.share and one.variant.rotation for one in recipe.derived):
        raise SettingsError("derived: the lookups family cannot give a pose a share; without one, the pose is derived")
    learner = getattr(import_module(module), name)()
    if isinstance(learner, Regressor) and any(level.discrete for level in recipe.levels):
        raise SettingsError(f"discrete: the {recipe.family} family is trained by LogitBoost, which has no such form")
    return learner


def random_subwindows(
    count: int, least: tuple[int, int], most: tuple[int, int], side: int, rng: np.random.Generator
) -> np.ndarray:
    """(count, 4) int16 within a square, from the `least` to the `most` width and height."""
    sizes = rng.integers(least, most, (count, 2), endpoint=True)
    return np.hstack([rng.integers(0, side - sizes + 1), sizes]).astype(np.int16)
