"""Bootstrapping: the windows of the backgrounds that the detector so far takes for faces."""

from collections.abc import Iterable, Sequence
from itertools import cycle, islice
from typing import NamedTuple

import numpy as np

from surveil.cascade.family import Geometry
from surveil.cascade.model import Model
from surveil.cascade.plan import CASCADES
from surveil.detection.merging import BOX, CASCADE
from surveil.detection.octaves import build_octaves
from surveil.detection.pyramid import cut, new_resampler
from surveil.detection.scan import SUMS, Scanner
from surveil.training.backgrounds import Background

MIN_FACE = 24
PLENTY = 60  # how many times more windows and pictures a weighted sample looks through than a plain one
MOST_A_PICTURE = 1 / 100  # share of a sample that one picture may give


class Negatives(NamedTuple):
    """A sample of one cascade's false windows."""

    patches: np.ndarray
    sums: np.ndarray
    counts: np.ndarray  # how many windows each stands for
    rate: float  # share of all windows that are false


class _Sample:
    """Priority sampling (Duffield, Lund and Thorup): the `size` windows of highest weight over a uniform number."""

    def __init__(self, size: int, hardness: float, geometry: Geometry) -> None:
        self.size, self.hardness, self.seen, self.bar = size, hardness, 0, -np.inf
        self.parts = [(np.empty(0), np.empty(0), np.empty((0, geometry.patch, geometry.patch), np.uint8))]
        self.held = 0

    def add(self, priorities: np.ndarray, sums: np.ndarray, patches: np.ndarray) -> None:
        self.parts.append((priorities, sums, patches))
        self.held += len(sums)
        if self.held > 1.5 * self.size:
            self._prune()

    def finish(self, windows: int) -> Negatives:
        self._prune()
        _, sums, patches = self.parts[0]
        return Negatives(
            patches, sums, np.exp(np.maximum(self.bar - self.hardness * sums, 0)), self.seen / max(windows, 1)
        )

    def _prune(self) -> None:
        priorities, sums, patches = map(np.concatenate, zip(*self.parts, strict=True))
        order = np.argsort(-priorities)
        if len(order) > self.size:
            self.bar, order = priorities[order[self.size]], order[: self.size]
        self.parts, self.held = [(priorities[order], sums[order], patches[order])], len(order)


def mine(
    model: Model, pictures: Iterable[Background], sizes: Sequence[int], hardness: float, rng: np.random.Generator
) -> list[Negatives]:
    """Up to sizes[i] false windows of each of the model's cascades, scanning pictures until there are plenty.

    A window is drawn in proportion to exp(hardness * H): 1 gives boosting's own weights, and 0 a plain sample.
    """
    scanner = Scanner(model)
    slots = {id(cascade): slot for slot, cascade in scanner.cascades.items()}
    samples = {
        slots[id(cascade)]: _Sample(size, hardness, scanner.plan.geometry)
        for cascade, size in zip(model.cascades, sizes, strict=True)
    }
    windows = 0
    for number, picture in enumerate(pictures):
        octaves, tiles = build_octaves(picture.image), scanner.tiles(picture.image.shape[::-1], MIN_FACE)
        hits, _ = scanner.scan(octaves, tiles)
        windows += int(tiles[:, 3] @ tiles[:, 4])
        views = hits[:, CASCADE] // CASCADES
        for slot, sample in samples.items():
            rows = np.flatnonzero((views == slot // CASCADES) & np.isfinite(hits[:, SUMS + slot % CASCADES]))
            sums = hits[rows, SUMS + slot % CASCADES]
            priorities = hardness * sums - np.log(1 - rng.random(len(rows)))
            drawn = np.flatnonzero(priorities > sample.bar)
            drawn = drawn[np.argsort(-priorities[drawn])[:4096]]
            clear = drawn[picture.is_clear(hits[rows[drawn], BOX])]
            sample.seen += len(rows) - len(drawn) + len(clear)
            clear = clear[: max(int(sample.size * MOST_A_PICTURE), 20)]
            sample.add(priorities[clear], sums[clear], scanner.patches(octaves, hits[rows[clear]]))
        plenty = PLENTY**hardness
        if number > 8 * plenty + 100 and all(one.seen > 2 * plenty * one.size for one in samples.values()):
            break
    return [sample.finish(windows) for sample in samples.values()]


def draw(geometry: Geometry, pictures: Iterable[Background], size: int, rng: np.random.Generator) -> Negatives:
    """Windows at random, for the first level."""
    each, scratch, parts = -(-size // 500), new_resampler(), []
    for picture in islice(cycle(pictures), 500):
        sides = np.minimum(geometry.window * 1.2 / np.sqrt(1 - rng.random((each, 1))), min(picture.image.shape))
        corners = rng.random((each, 2)) * (picture.image.shape[::-1] - sides)
        clear = picture.is_clear(np.hstack([corners + 0.15 * sides, 0.7 * sides, 0.7 * sides]))
        scales = sides / geometry.window
        places = np.hstack([scales, corners / scales - geometry.halo])[clear]
        parts.append(cut(build_octaves(picture.image), places, geometry.patch, scratch))
    patches = np.concatenate(parts)[:size]
    return Negatives(patches, np.zeros(len(patches)), np.ones(len(patches)), 1.0)
