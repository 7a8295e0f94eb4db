"""Training a nested cascade level by level, with fresh hard negatives for each."""

import logging
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from surveil.cascade.family import Family
from surveil.cascade.model import Cascade, Model
from surveil.cascade.patches import trace
from surveil.errors import InputError
from surveil.training.boosting import Booster, Head, Samples
from surveil.training.data import TrainingData
from surveil.training.learner import learner_for
from surveil.training.mining import Negatives, draw, mine
from surveil.training.progress import progress
from surveil.training.recipe import Derived

log = logging.getLogger(__name__)

FEWEST_NEGATIVES = 50


class Trainer:
    """The model that it grows has a cascade for each head, so mining runs the evidence and the pose selector too."""

    def __init__(self, data: TrainingData, resumed: Model | None = None) -> None:
        self.data, self.recipe, self.model = data, data.recipe, resumed
        self.learner = learner_for(self.recipe)
        self.renderer = data.renderer(self.learner.family.geometry)
        self.boxes: list[tuple[float, ...]] = []
        guided = [self.recipe.main, *(derived for derived in self.recipe.derived if derived.share)]
        poses = [(one.yaw, one.pitch) for one in guided]
        guided.sort(key=lambda one: poses.index((one.yaw, one.pitch)))  # the order in which a checkpoint holds them
        self.heads = [self._new_head(number, derived) for number, derived in enumerate(progress(guided, "Augmenting"))]

    def run(self, checkpoint: Callable[[Model], None]) -> Model:
        reason = "the recipe has no more levels"
        for index in range(self.model.main.depth if self.model else 0, len(self.recipe.levels)):
            negatives = self._mine(index)
            if len(negatives[0].sums) < FEWEST_NEGATIVES:
                reason = (
                    f"the backgrounds gave only {len(negatives[0].sums)} false windows; more would allow more levels"
                )
                break
            if negatives[0].rate <= self.recipe.false_windows and self.model:
                reason = f"only {negatives[0].rate:.1e} of all windows are false, which meets the goal"
                break
            checkpoint(self._add_level(index, negatives))
        if not self.model:
            raise InputError(f"no level could be trained: {reason}")
        log.info("Stopped after level %d: %s", self.model.main.depth, reason)
        return replace(self.model, card={**self.model.card, "stopped": reason})

    def _new_head(self, number: int, derived: Derived) -> Head:
        if number and not self.renderer.has_faces_for(derived):
            raise InputError(
                f"too few faces with points at yaw {derived.yaw:g}, pitch {derived.pitch:g} to give it a share"
            )
        count = self._size(derived, self.recipe.positives)
        groups = []
        for held_out, size in (False, count), (True, max(count // 5, 100)):
            patches, box = self.renderer.render(derived, size, held_out, self.data.random(0, number, held_out))
            samples = self._samples(derived, patches, np.zeros(size), np.ones(size))
            if self.model:
                cascade = self.model.cascades[number]
                sums, _ = trace(cascade, patches)
                samples.sums = sums[:, -1].astype(float)
                samples.keep((sums >= cascade.thresholds).all(axis=1))
            groups.append(samples)
        self.boxes.append(box)
        return Head(derived, *groups, others=self._samples(derived, patches[:0], np.zeros(0), np.zeros(0)))

    def _samples(self, derived: Derived, patches: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> Samples:
        return Samples(self.learner.describe(patches, derived.variant.rotation), sums.copy(), counts.astype(np.float32))

    @staticmethod
    def _size(derived: Derived, main: int) -> int:
        return max(int(main * min(derived.share**0.5, 1)), 100)

    def _mine(self, index: int) -> list[Negatives]:
        rng = self.data.random(1, index)
        sizes = [self._size(head.derived, self.recipe.negatives) for head in self.heads]
        if not self.model:
            drawn = draw(self.learner.family.geometry, self.data.pictures(rng), sizes[0], rng)
            return [Negatives(*(column[:size] for column in drawn[:3]), rate=1) for size in sizes]
        pictures = progress(self.data.pictures(rng), f"Mining for level {index + 1}", self.recipe.mined_pictures)
        return mine(self.model, pictures, sizes, 1, rng)

    def _add_level(self, index: int, negatives: list[Negatives]) -> Model:
        level = self.recipe.levels[index]
        for head, found in zip(self.heads, negatives, strict=True):
            head.others = self._samples(head.derived, found.patches, found.sums, found.counts)
        booster = Booster(self.learner, self.heads, self.recipe.candidates, self.data.random(2, index))
        steps = iter(progress(range(level.size), f"Boosting level {index + 1}"))
        weak = booster.boost(index, level, lambda: next(steps))
        thresholds = [head.threshold(index, level) for head in self.heads]
        self.model = self._extended(weak, thresholds)
        for head, cascade, found, threshold in zip(self.heads, self.model.cascades, negatives, thresholds, strict=True):
            detected, false = head.held_out.share_passing(threshold), head.others.share_passing(threshold)
            log.info(
                "Level %2d  %-16s %4d weak  detection %.4f  false positives %.3f  false windows %.1e",
                *(
                    index + 1,
                    cascade.title,
                    cascade.available[cascade.levels == index].sum(),
                    detected,
                    false,
                    false * found.rate,
                ),
            )
            for samples in head.faces, head.held_out:
                samples.keep(samples.sums >= threshold)
        return self.model

    def _extended(self, weak: Family, thresholds: list[float]) -> Model:
        levels = np.zeros(len(weak), np.int32)
        before = [np.empty(0, np.float32)] * len(self.heads)
        if self.model:
            main, before = self.model.main, [cascade.thresholds for cascade in self.model.cascades]
            weak, levels = weak.join([main.weak, weak]), np.concatenate([main.levels, levels + main.depth])
        main = Cascade(weak, levels, np.empty(0), np.ones(len(weak), bool), self.boxes[0])
        cascades = (
            replace(head.derived.variant.apply(main), thresholds=np.append(old, np.float32(new)), box=box)
            for head, old, new, box in zip(self.heads, before, thresholds, self.boxes, strict=True)
        )
        return Model(tuple(cascades), self.recipe.scales_per_octave)
