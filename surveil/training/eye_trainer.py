"""Training the eye locator: windows centred on the left eye, against those beside it. Right eyes are mirrored."""

from dataclasses import replace

import numpy as np

from surveil.boxes import centres
from surveil.cascade.model import Cascade, Model
from surveil.detection.eyes import REACH
from surveil.detection.face_analysis import TileScorer
from surveil.errors import InputError
from surveil.training.faces import MIN_FACES, Faces, load_faces
from surveil.training.learner import learner_for
from surveil.training.recipe import Recipe
from surveil.training.two_classes import boost_classes, render

FILL = 1.3  # the square root of the face's area, over the window's side
ON_EYE, OFF_EYE = 0.5, 1.0  # pixels of the tile: a positive is nearer the eye than one, a negative beyond the other
TURNED = 5  # how much more often a turned face is drawn: they are few, and their eyes are close together
MINED = 0.3  # share of the negatives that are bootstrapped
FAR = 2.5  # pixels of the tile that those lie from the eye, at least


def load_eye_faces(recipe: Recipe) -> Faces:
    """Every so many faces are held out, not the last: a set may be sorted by source, and sources differ in pose."""
    faces = load_faces(recipe.faces, recipe.held_out)
    faces = faces[faces.marked & ~faces.hard]
    return replace(faces, held_out=np.arange(len(faces)) % round(1 / recipe.held_out) == 0)


def train_eyes(recipe: Recipe) -> Model:
    learner, faces = learner_for(recipe), load_eye_faces(recipe)
    rows = np.flatnonzero(~faces.held_out)
    if len(rows) < MIN_FACES:
        raise InputError(f"training needs at least {MIN_FACES} faces with five keypoints, and there are {len(rows)}")
    faces = faces[np.tile(rows, 2)].mirrored(np.arange(2 * len(rows)) >= len(rows))
    geometry, eyes = learner.family.geometry, faces.points[:, 0]
    size = np.median(faces.boxes[:, 2:], axis=0)
    zoom = FILL * geometry.window / np.sqrt(size.prod())
    corner = np.median(centres(faces.boxes) - eyes, axis=0) - size / 2
    box = np.concatenate([corner, size]) * zoom / geometry.window + (0.5, 0.5, 0, 0)
    chances = np.interp(np.abs(faces.poses()[0]), (10, 45), (1, TURNED))
    chances /= chances.sum()

    def draw(positive: bool, count: int, so_far: Cascade | None, rng: np.random.Generator) -> np.ndarray:
        """Most negatives are near misses, since those decide how exact the answer is."""
        spread = rng.random(count)
        distances = ON_EYE * np.sqrt(spread) if positive else OFF_EYE * (1.6 * REACH / OFF_EYE) ** spread
        angles, chosen = rng.uniform(0, 2 * np.pi, count), rng.choice(len(faces), count, p=chances)
        points = eyes[chosen] + distances[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
        if so_far and not positive:
            mined = int(count * MINED)
            chosen[:mined], points[:mined] = _false_eyes(so_far, faces, mined, rng)
        return np.array(
            [
                render(faces.tiles[row], point, zoom, geometry.patch, recipe.augmentation, rng)
                for row, point in zip(chosen, points, strict=True)
            ]
        )

    cascade = boost_classes(learner, recipe, draw, tuple(box.tolist()))
    return Model((cascade,), card={"task": "eyes"})


def _false_eyes(so_far: Cascade, faces: Faces, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Bootstrapping: random faces, and on each the wrong point that looks most like its eye, such as a brow."""
    score, rows, points = TileScorer(so_far), rng.integers(len(faces), size=count), np.empty((count, 2))
    for i, row in enumerate(rows):
        sums, places = score(faces.tiles[row], REACH + 3)
        far = np.linalg.norm(places - faces.points[row, 0], axis=-1) > FAR
        points[i] = places[far][sums[far].argmax()]
    return rows, points
