"""Training the eye locator: windows centred on the left eye, against those beside it. Right eyes are mirrored."""

from dataclasses import replace

import numpy as np

from surveil.boxes import centres
from surveil.cascade.model import Model
from surveil.detection.eyes import REACH
from surveil.errors import InputError
from surveil.training.faces import MIN_FACES, load_faces
from surveil.training.learner import learner_for
from surveil.training.recipe import Recipe
from surveil.training.two_classes import boost_classes, render

FILL = 1.5  # the square root of the face's area, over the window's side
ON_EYE, OFF_EYE = 0.6, 1.2  # pixels of the tile: a positive is nearer the eye than one, a negative beyond the other


def train_eyes(recipe: Recipe) -> Model:
    learner, faces = learner_for(recipe), load_faces(recipe.faces, recipe.held_out)
    rows = np.flatnonzero(faces.marked & ~faces.hard & ~faces.held_out)
    if len(rows) < MIN_FACES:
        raise InputError(f"training needs at least {MIN_FACES} faces with five keypoints, and there are {len(rows)}")
    faces = faces[np.tile(rows, 2)].mirrored(np.arange(2 * len(rows)) >= len(rows))
    geometry, eyes = learner.family.geometry, faces.points[:, 0]
    size = np.median(faces.boxes[:, 2:], axis=0)
    zoom = FILL * geometry.window / np.sqrt(size.prod())
    corner = np.median(centres(faces.boxes) - eyes, axis=0) - size / 2
    box = np.concatenate([corner, size]) * zoom / geometry.window + (0.5, 0.5, 0, 0)

    def draw(positive: bool, count: int, rng: np.random.Generator) -> np.ndarray:
        """Most negatives are near misses, since those decide how exact the answer is."""
        spread = rng.random(count)
        distances = ON_EYE * np.sqrt(spread) if positive else OFF_EYE * (1.6 * REACH / OFF_EYE) ** spread
        angles, chosen = rng.uniform(0, 2 * np.pi, count), rng.integers(len(faces), size=count)
        points = eyes[chosen] + distances[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        return np.array(
            [
                render(faces.tiles[row], point, zoom, geometry.patch, recipe.augmentation, rng)
                for row, point in zip(chosen, points, strict=True)
            ]
        )

    cascade = boost_classes(learner, recipe, draw, tuple(box.tolist()))
    return Model((replace(cascade, calibration=(1.0, 0.0)),), card={"task": "eyes"})
