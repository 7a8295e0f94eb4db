"""What boosting needs from a family of weak classifiers."""

from importlib import import_module
from typing import Any, Protocol

import numpy as np

from surveil.cascade.ellipsoid import Rotation
from surveil.cascade.family import Family
from surveil.errors import SettingsError
from surveil.training.recipe import Level, Recipe

LEARNERS = {"trees": "surveil.training.tree_learner:TreeLearner"}


class Learner(Protocol):
    """Finds domain-partitioning weak classifiers. `weak` is always one of them, as a family of one row."""

    family: type[Family]
    blocks: int  # of a partition

    def describe(self, patches: np.ndarray, rotation: Rotation) -> np.ndarray:
        """One row of features a patch, such that an upright weak classifier gives on it what the moved one would."""

    def propose(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """(count, 4) int16 subwindows at random."""

    def grow(self, features: np.ndarray, faces: np.ndarray, subwindows: np.ndarray, level: Level, rng: Any) -> Any:
        """The best partition within one of the subwindows, for samples of equal weight."""

    def partition(self, weak: Any, features: np.ndarray) -> np.ndarray:
        """The block of each row."""

    def assign(self, weak: Any, values: np.ndarray) -> tuple[Any, np.ndarray]:
        """The weak classifier with a value for each block, and those values as it stores them."""


def learner_for(recipe: Recipe) -> Learner:
    if recipe.family not in LEARNERS:
        raise SettingsError(f"family: {recipe.family!r} is not one of {', '.join(LEARNERS)}")
    module, _, name = LEARNERS[recipe.family].partition(":")
    return getattr(import_module(module), name)()
