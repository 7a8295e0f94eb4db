"""What the verifier learns from: tiles of faces, and of the cascades' false candidates."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from surveil.cascade.model import UNCOVERED, Model
from surveil.cascade.plan import SELECTOR_LEVELS
from surveil.detection.merging import BOX, LOGIT, merge
from surveil.detection.octaves import Octaves, build_octaves
from surveil.detection.pyramid import cut
from surveil.detection.scan import Scanner
from surveil.detection.verifier import Verifier, places
from surveil.training.augmentation import cut_off, defocus, degrade, underexpose
from surveil.training.backgrounds import Background
from surveil.training.covers import cover, wear_sunglasses
from surveil.training.faces import SIZE, TILE, Faces
from surveil.training.mining import MIN_FACE
from surveil.training.recipe import Augmentation

COVERED = {"lower": 0.14, "upper": 0.1}  # shares of the faces that get a synthetic cover
_CENTRAL = np.array([18.0, 14, 28, 36])


class Tiles(NamedTuple):
    pixels: np.ndarray  # (n, TILE, TILE)
    boxes: np.ndarray  # (n, 4), for faces
    weights: np.ndarray  # (n,) how often each should be drawn


def face_tiles(faces: Faces, count: int, settings: Augmentation, rng: np.random.Generator) -> Tiles:
    """Covered and degraded copies. The rarer kinds, turned and really covered faces, come more often."""
    chances = np.where(faces.hard, 0.7, 1) * np.interp(np.abs(faces.poses()[0]), (30, 60), (1, 2.5))
    chances *= np.where((faces.occlusions != UNCOVERED) | wear_sunglasses(faces.tiles, faces.points), 4, 1)
    rows = np.searchsorted(np.cumsum(chances / chances.sum()), (np.arange(count) + rng.random()) / count)
    rows = rows.clip(max=len(faces) - 1)
    covers = rng.choice([*COVERED, UNCOVERED], count, p=[*COVERED.values(), 1 - sum(COVERED.values())])
    pixels = faces.tiles[rows]
    for i, row in enumerate(rows):
        if faces.occlusions[row] == UNCOVERED and not faces.hard[row]:
            pixels[i] = cover(pixels[i], faces.points[row], covers[i], rng)
        pixels[i] = _worsen(pixels[i], faces.boxes[row], settings.degraded * (not faces.hard[row]), rng)
    return Tiles(pixels, faces.boxes[rows], np.ones(count))


def false_tiles(
    model: Model, pictures: Iterable[Background], count: int, settings: Augmentation, rng: np.random.Generator
) -> Tiles:
    """Up to `count` false candidates, drawn and weighted by how much the verifier so far believes in them."""
    scanner, verifier = Scanner(_lenient(model)), Verifier(model.verifier) if model.verifier else None
    found, weights, bar = [np.empty((0, TILE, TILE), np.uint8)], [np.empty((0, 2))], 0.0
    for picture, octaves, merged in candidates(scanner, pictures):
        false = merged[picture.is_clear(merged[:, BOX])][:200]
        beliefs = verifier.look(octaves, false)[:, LOGIT] if verifier else false[:, LOGIT] / 2
        weight = np.exp(np.minimum(beliefs, -1) / 2)
        priority = weight / (1 - rng.random(len(weight)))
        drawn = priority > bar
        squares = places(false[drawn, BOX], TILE, SIZE)
        found.append(cut(octaves, squares, TILE, scanner.workspace.resampler))
        weights.append(np.column_stack([priority, weight])[drawn])
        if len(found) > 500:
            found, weights, bar = _best(found, weights, count, bar)
    (pixels,), (kept,), bar = _best(found, weights, count, bar)
    for i in np.flatnonzero(rng.random(len(pixels)) < 0.4):
        pixels[i] = _worsen(pixels[i], _CENTRAL, settings.degraded, rng)
        if rng.random() < 0.25:  # some sets of faces are tight crops whose edge repeats, which must be no cue
            inset = rng.integers(9, 16)
            pixels[i] = np.pad(pixels[i, inset:-inset, inset:-inset], inset, "edge")
    return Tiles(pixels, np.tile(_CENTRAL, (len(pixels), 1)), np.maximum(kept[:, 1], bar))


def candidates(scanner: Scanner, pictures: Iterable[Background]) -> Iterator[tuple[Background, Octaves, np.ndarray]]:
    """Each picture with the candidates that the cascades would hand to a verifier."""
    for picture in pictures:
        octaves = build_octaves(picture.image)
        hits, _ = scanner.scan(octaves, scanner.tiles(picture.image.shape[::-1], MIN_FACE))
        yield picture, octaves, merge(hits)


def _lenient(model: Model) -> Model:
    """With lower thresholds in the later levels: the real candidates are too few to learn from."""
    slack = np.where(np.arange(model.main.depth) < SELECTOR_LEVELS, 0, 1).astype(np.float32)
    return replace(model, cascades=tuple(replace(one, thresholds=one.thresholds - slack) for one in model.cascades))


def _best(found: list[np.ndarray], weights: list[np.ndarray], count: int, bar: float) -> tuple[list, list, float]:
    merged = np.concatenate(weights)
    order = np.argsort(-merged[:, 0])
    return [np.concatenate(found)[order[:count]]], [merged[order[:count]]], merged[order[count:], 0].max(initial=bar)


def _worsen(tile: np.ndarray, box: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    tile = degrade(tile, share, rng)
    if rng.random() < share / 3:
        tile = defocus(tile, rng)
    if rng.random() < share / 4:
        tile = underexpose(tile, rng)
    return cut_off(tile, box, rng) if rng.random() < share / 3 else tile
