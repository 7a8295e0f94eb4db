"""Training a two-class attribute from the labels' own attributes."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from surveil.boxes import centres
from surveil.cascade.model import Cascade, Model
from surveil.datasets.formats import read_labels
from surveil.detection.attributes import tile_sums
from surveil.detection.face_analysis import TileScorer
from surveil.errors import InputError
from surveil.training.faces import MIN_FACES, load_faces
from surveil.training.learner import learner_for
from surveil.training.logistic import fit_slopes
from surveil.training.recipe import Recipe
from surveil.training.two_classes import boost_classes, render

log = logging.getLogger(__name__)

FILL = 0.95  # the box's longer side, over the window's
JITTER = 0.8  # pixels of the tile, standard deviation


def train_attribute(recipe: Recipe, name: str) -> Model:
    """The last faces of each class are held out; they set the probabilities, and give the card's accuracy."""
    classes, members = _classes(recipe, name)
    learner, faces = learner_for(recipe), load_faces(recipe.faces, recipe.held_out)
    held = [max(round(len(rows) * recipe.held_out), 1) for rows in members]
    geometry, mirror = learner.family.geometry, recipe.augmentation.mirror
    size = np.median(faces.boxes[:, 2:], axis=0)
    zoom, sides = FILL * geometry.window / size.max(), FILL * size / size.max()

    def draw(positive: bool, count: int, _: Cascade | None, rng: np.random.Generator) -> np.ndarray:
        patches = []
        for row in rng.choice(members[positive][: -held[positive]], count):
            centre = centres(faces.boxes[row]) + rng.normal(0, JITTER, 2)
            patch = render(faces.tiles[row], centre, zoom, geometry.patch, recipe.augmentation, rng)
            patches.append(patch[:, ::-1] if mirror and rng.random() < 0.5 else patch)
        return np.array(patches)

    cascade = boost_classes(learner, recipe, draw, (*((1 - sides) / 2).tolist(), *sides.tolist()))
    rows = np.concatenate([rows[-count:] for rows, count in zip(members, held, strict=True)])
    labels, weights = np.repeat([False, True], held), np.repeat(0.5 / np.array(held), held)
    sums = tile_sums(TileScorer(cascade), faces.tiles[rows], mirror)
    slope, offset = fit_slopes(sums[:, None], labels, weights)
    accuracy = float(weights @ ((slope * sums + offset > 0) == labels))
    log.info("Right on %.1f%% of %d held-out faces, with both classes weighed alike", 100 * accuracy, len(rows))
    card = {"task": "attribute", "attribute": name, "classes": classes, "mirror": mirror, "accuracy": accuracy}
    return Model((replace(cascade, calibration=(slope, offset)),), card=card)


def _classes(recipe: Recipe, name: str) -> tuple[list[Any], list[np.ndarray]]:
    """The attribute's two values, and the rows of `load_faces` that have each. Faces without it are left out."""
    labelled = (image for source in recipe.faces for image in read_labels(source.labels))
    records = [image.attributes[row] for image in labelled for row in np.flatnonzero(~image.ignored)]
    members: dict[str, tuple[Any, list[int]]] = {}
    for row, record in enumerate(records):
        if (value := record.get(name)) is not None:
            members.setdefault(repr(value), (value, []))[1].append(row)
    if not members:
        known = ", ".join(sorted({key for record in records for key in record})) or "none"
        raise InputError(f"no label has the attribute {name!r}; those that they have: {known}")
    if len(members) != 2:
        some = ", ".join(sorted(members)[:5]) + ", ..." * (len(members) > 5)
        raise InputError(f"the attribute {name!r} must have 2 values, and has {len(members)}: {some}")
    for text, (_, rows) in members.items():
        if len(rows) < MIN_FACES:
            raise InputError(f"each class needs at least {MIN_FACES} faces, and {name} is {text} on {len(rows)}")
    ordered = [members[text] for text in sorted(members)]
    return [value for value, _ in ordered], [np.array(rows) for _, rows in ordered]
