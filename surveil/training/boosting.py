"""One level of a cascade; and AdaBoost, real or discrete, with domain-partitioning weak classifiers.

Plain boosting puts its strong weak classifiers on the eyes, and the rest of the face cannot decide without them.
So the loss here is a sum over heads: the main cascade, and each McCascade that the recipe gives a share. A head
has its own samples and sums only the weak classifiers that it will have. The heads take turns to choose a
subwindow, and each weak classifier is fitted to all the heads that can use it.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from surveil.cascade.family import Family
from surveil.cascade.variants import Variant
from surveil.errors import SettingsError
from surveil.training.learner import Learner, Partitioner
from surveil.training.progress import progress
from surveil.training.recipe import Derived, Level
from surveil.training.thresholds import optimal_threshold

SAMPLE = 16_000  # drawn by weight to grow each weak classifier; its values are then fitted on all
HEAVIEST = 50  # times the mean weight: a wrong label must not steer the level

Finder = TypeVar("Finder", bound=Learner)


@dataclass
class Samples:
    features: np.ndarray
    sums: np.ndarray
    counts: np.ndarray  # how many windows each stands for

    def keep(self, rows: np.ndarray) -> None:
        self.features, self.sums, self.counts = self.features[rows], self.sums[rows], self.counts[rows]

    def weights(self, label: int) -> np.ndarray:
        """exp(-yH), adding up to 1."""
        margins = (-label * self.sums).astype(np.float32)
        weights = self.counts * np.exp(margins - margins.max(initial=-np.inf))
        weights = np.minimum(weights, HEAVIEST * weights.sum() / max(len(weights), 1))
        return weights / max(weights.sum(), 1e-30)

    def share_passing(self, threshold: float) -> float:
        return float(self.counts @ (self.sums >= threshold) / max(self.counts.sum(), 1e-30))


@dataclass
class Head:
    derived: Derived
    variant: Variant  # how it differs from the cascade that is being boosted
    faces: Samples
    held_out: Samples
    others: Samples

    def forget(self) -> None:
        """A plain level starts with no evidence."""
        for samples in self.faces, self.held_out, self.others:
            samples.sums[:] = 0

    def threshold(self, index: int, level: Level) -> float:
        faces = self.held_out if level.measured_on == "held_out" else self.faces
        return optimal_threshold(faces.sums, np.empty(0), self.derived.detection_goal(index, level), 1, "TP_cost")


@dataclass(frozen=True)
class Boosting(ABC, Generic[Finder]):
    """What the boosting algorithms share."""

    learner: Finder
    heads: Sequence[Head]
    candidates: int
    rng: np.random.Generator

    def boost(self, index: int, level: Level) -> Family:
        """Add weak classifiers until every head meets the level's goals or it is full. Updates the heads' sums."""
        found: list[Family] = []
        shares = np.array([head.derived.share for head in self.heads])
        turns = np.zeros(len(shares))
        for _ in progress(range(level.size), f"Boosting level {index + 1}"):
            chooser = int(np.argmin((turns + 0.5) / shares))
            turns[chooser] += 1
            found.append(self._add_weak(chooser, level))
            rates = (head.others.share_passing(head.threshold(index, level)) for head in self.heads)
            if turns.all() and len(found) >= level.least and all(rate <= level.false_positive for rate in rates):
                break
        return self.learner.family.join(found)

    @abstractmethod
    def _add_weak(self, chooser: int, level: Level) -> Family:
        """A weak classifier that the head `chooser` can use. Updates the sums of every head that can."""

    def _propose(self, chooser: int, level: Level) -> np.ndarray:
        subwindows = self.learner.propose(4096, self.rng)
        count = self.candidates * (4 if level.depth <= 2 else 1)  # the first levels run on every window
        subwindows = subwindows[self._usable(subwindows)[chooser]][:count]
        if not len(subwindows):
            raise SettingsError(f"the mask {self.heads[chooser].variant.occlusion!r} leaves room for no subwindow")
        return subwindows

    def _usable(self, subwindows: np.ndarray) -> np.ndarray:
        """(heads, subwindows)."""
        shares = subwindows / self.learner.family.geometry.window
        return np.array([head.variant.keeps(shares) for head in self.heads])


class Booster(Boosting[Partitioner]):
    """AdaBoost."""

    def _add_weak(self, chooser: int, level: Level) -> Family:
        subwindows = self._propose(chooser, level)
        weights = [(head.others.weights(-1), head.faces.weights(1)) for head in self.heads]
        features, faces = self._resample(weights, self._usable(subwindows).mean(axis=1))
        weak = self.learner.grow(features, faces, subwindows, level, self.rng)
        totals, updates = np.zeros((2, self.learner.blocks)), list[tuple[Samples, np.ndarray]]()
        for head, own, usable in zip(self.heads, weights, self._usable(weak.subwindows)[:, 0], strict=True):
            if usable:
                groups = head.others, head.faces, head.held_out
                blocks = [self.learner.partition(weak, samples.features) for samples in groups]
                totals += [head.derived.share * np.bincount(blocks[y], own[y], self.learner.blocks) for y in (0, 1)]
                updates += zip(groups, blocks, strict=True)
        weak, values = self.learner.assign(weak, level.shrinkage * 0.5 * block_odds(totals, level.discrete))
        for samples, block in updates:
            samples.sums += values[block]
        return weak

    def _resample(self, weights: Sequence[Any], stakes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        stakes = stakes * [head.derived.share for head in self.heads]
        size = min(SAMPLE, 2 * len(self.heads[0].faces.sums))
        drawn, labels = [], []
        for head, own, count in zip(self.heads, weights, (size / 2 * stakes / stakes.sum()).astype(int), strict=True):
            for label, samples in enumerate((head.others, head.faces)):
                if count and len(samples.sums):
                    rows = draw_rows(own[label], count, self.rng)
                    drawn.append((samples.features, rows))
                    labels.append(np.full(count, label, np.uint8))
        first = drawn[0][0]
        features, start = np.empty((sum(map(len, labels)), *first.shape[1:]), first.dtype), 0
        for source, rows in drawn:
            source.take(rows, axis=0, out=features[start : start + len(rows)], mode="clip")
            start += len(rows)
        return features, np.concatenate(labels)


def block_odds(totals: np.ndarray, discrete: bool) -> np.ndarray:
    """Twice each block's value, from the weights W- and W+: ln(W+ / W-), or its vote times ln(1 / error - 1)."""
    smoothing = totals.sum() * 1e-4
    others, faces = totals + smoothing
    if not discrete:
        return np.log(faces / others)
    right, wrong = totals.max(axis=0).sum() + smoothing, totals.min(axis=0).sum() + smoothing
    return np.where(faces > others, 1, -1) * np.log(right / wrong)


def draw_rows(weights: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Systematic sampling by weights that add up to 1. The rows rise."""
    return np.searchsorted(np.cumsum(weights), (np.arange(count) + rng.random()) / count).clip(max=len(weights) - 1)
