"""A recipe's faces and backgrounds, read and checked before any training starts."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Self

import numpy as np

from surveil.cascade.family import Geometry
from surveil.errors import InputError
from surveil.training.backgrounds import Background, load_backgrounds, variations
from surveil.training.faces import LONG, Faces, are_long, load_faces
from surveil.training.positives import Renderer
from surveil.training.recipe import Recipe

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TrainingData:
    recipe: Recipe
    faces: Faces
    backgrounds: list[Background]
    held_out: list[Background]

    @classmethod
    def load(cls, recipe: Recipe) -> Self:
        faces = load_faces(recipe.faces, recipe.held_out, whole=True)
        if recipe.verifier and are_long(faces.boxes):
            raise InputError(f"the verifier cannot see all of an object over {LONG} times as long as it is wide")
        usable = faces.held_out[~faces.hard & (faces.occlusions == "none")]
        if usable.all() or not usable.any():
            raise InputError("too few uncovered faces to train on some and hold out others")
        data = cls(recipe, faces, *load_backgrounds(recipe.backgrounds, recipe.scenes, recipe.held_out))
        counts = len(faces), faces.held_out.sum(), len(data.backgrounds) + len(data.held_out), len(data.held_out)
        log.info("Read %d faces (%d held out) and %d backgrounds (%d held out)", *counts)
        return data

    def renderer(self, geometry: Geometry) -> Renderer:
        return Renderer(self.faces, self.recipe, geometry)

    def pictures(self, rng: np.random.Generator, held_out: bool = False) -> Iterator[Background]:
        """As many varied backgrounds as the recipe allows one round of mining."""
        source = self.held_out if held_out else self.backgrounds
        count = (held_out and self.recipe.scored_pictures) or self.recipe.mined_pictures
        return islice(variations(source, self.recipe.augmentation, rng), count)

    def random(self, *purpose: int) -> np.random.Generator:
        """Each step has a stream of its own, so a resumed run gives the same model as an unbroken one."""
        return np.random.default_rng([self.recipe.seed, *purpose])
