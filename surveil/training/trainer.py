"""Training a cascade level by level, with fresh hard negatives for each."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import cast

import numpy as np

from surveil.cascade.family import Family
from surveil.cascade.model import UNCOVERED, Cascade, Model
from surveil.cascade.patches import trace
from surveil.cascade.plan import SELECTOR_LEVELS
from surveil.cascade.variants import Variant
from surveil.errors import InputError
from surveil.training.boosting import Booster, Boosting, Head, Samples
from surveil.training.coarse_grid import calibrate_search
from surveil.training.data import TrainingData
from surveil.training.learner import Learner, Partitioner, Regressor, learner_for
from surveil.training.logitboost import LogitBooster
from surveil.training.mining import Negatives, draw, mine
from surveil.training.progress import progress
from surveil.training.recipe import Derived

log = logging.getLogger(__name__)

FEWEST_NEGATIVES = 50


class Trainer:
    """The model that it grows has a cascade for each head, so mining runs the evidence and the pose selector too.

    At each level a head has a leader, for which weak classifiers are boosted and from which it takes them. That is
    the main cascade, except past the selector's levels for a head with levels of its own and for its occlusions.
    """

    def __init__(self, data: TrainingData, resumed: Model | None = None) -> None:
        self.data, self.recipe, self.model = data, data.recipe, resumed
        self.learner = learner_for(self.recipe)
        self.renderer = data.renderer(self.learner.family.geometry)
        guided = [self.recipe.main, *(derived for derived in self.recipe.derived if derived.share)]
        poses = [(one.yaw, one.pitch) for one in guided]
        self.guided = sorted(guided, key=lambda one: (poses.index((one.yaw, one.pitch)), one.occlusion != UNCOVERED))
        for one in self.guided[1:]:
            if not self.renderer.has_faces_for(one):
                raise InputError(
                    f"too few faces with points at yaw {one.yaw:g}, pitch {one.pitch:g} to give it a share"
                )
        self.heads: dict[int, Head] = {}
        self.boxes: dict[int, tuple[float, ...]] = {}

    def run(self, checkpoint: Callable[[Model], None]) -> Model:
        reason = "the recipe has no more levels"
        for index in range(self.model.main.depth if self.model else 0, len(self.recipe.levels)):
            negatives = self._mine(index)
            if (found := len(negatives[0].sums)) < FEWEST_NEGATIVES:
                reason = f"the backgrounds gave only {found} false windows; more of them would allow more levels"
                break
            if negatives[0].rate <= self.recipe.false_windows and self.model:
                reason = f"only {negatives[0].rate:.1e} of all windows are false, which meets the goal"
                break
            checkpoint(self._add_level(index, negatives))
        if not self.model:
            raise InputError(f"no level could be trained: {reason}")
        log.info("Stopped after level %d: %s", self.model.main.depth, reason)
        return replace(self.model, card={**self.model.card, "stopped": reason})

    def _mine(self, index: int) -> list[Negatives]:
        rng = self.data.random(1, index)
        sizes = [_portion(derived, self.recipe.negatives) for derived in self.guided]
        if not self.model:
            patches, sums, counts, _ = draw(self.learner.family.geometry, self.data.pictures(rng), sizes[0], rng)
            return [Negatives(patches[:size], sums[:size], counts[:size], 1) for size in sizes]
        pictures = progress(self.data.pictures(rng), f"Mining for level {index + 1}", self.recipe.mined_pictures)
        return mine(self.model, pictures, sizes, int(self.recipe.nested), rng)  # a plain level weighs all alike

    def _leader(self, number: int, index: int) -> tuple[int, Variant]:
        """A head's leader at a level, and how the head differs from it."""
        derived = self.guided[number]
        if index >= SELECTOR_LEVELS:
            if derived.own:
                return number, Variant()
            for other, one in enumerate(self.guided):
                if one.own and one.occlusion == UNCOVERED and one.variant.rotation == derived.variant.rotation:
                    return other, derived.variant.within_pose()
        return 0, derived.variant

    def _add_level(self, index: int, negatives: list[Negatives]) -> Model:
        level, teams = self.recipe.levels[index], dict[int, list[Head]]()
        for number, found in enumerate(negatives):
            leader, variant = self._leader(number, index)
            if number not in self.heads or self.heads[number].variant != variant:
                self.heads[number] = self._new_head(number, variant)
            self.heads[number].others = self._samples(variant, found.patches, found.sums, found.counts)
            if not self.recipe.nested:
                self.heads[number].forget()
            teams.setdefault(leader, []).append(self.heads[number])
        boosted = {}
        for leader, heads in teams.items():
            sized = level.model_copy(update={"size": max(round(level.size * (self.guided[leader].own or 1)), 1)})
            booster = booster_for(self.learner, heads, self.recipe.candidates, self.data.random(2, index, leader))
            boosted[leader] = booster.boost(index, sized)
        cascades = []
        for number, found in enumerate(negatives):
            head = self.heads[number]
            threshold = head.threshold(index, level)
            cascade = self._extended(number, index, boosted, threshold)
            false = head.others.share_passing(threshold)
            log.info(
                "Level %2d  %-16s %4d weak  detection %.4f  false positives %.3f  false windows %.1e",
                *(index + 1, cascade.title, cascade.available[cascade.levels == index].sum()),
                *(head.held_out.share_passing(threshold), false, false * found.rate),
            )
            for samples in head.faces, head.held_out:
                samples.keep(samples.sums >= threshold)
            cascades.append(cascade)
        search, wanted = self.model.search if self.model else None, self.recipe.search
        if wanted and wanted.levels == index + 1:
            search = calibrate_search(cascades[0], wanted, self.data)
        self.model = Model(
            tuple(cascades), self.recipe.scales_per_octave, derived_step=self.recipe.derived_step, search=search
        )
        return self.model

    def _new_head(self, number: int, variant: Variant) -> Head:
        derived, groups = self.guided[number], []
        count = _portion(derived, self.recipe.positives)
        for held_out, size in (True, max(count // 5, 100)), (False, count):
            patches, self.boxes[number] = self.renderer.render(
                derived, size, held_out, self.data.random(0, number, held_out)
            )
            sums = np.zeros(size)
            if self.model:
                cascade = self.model.cascades[number]
                levels, _ = trace(cascade, patches)
                passing = (levels >= cascade.thresholds).all(axis=1)
                patches, sums = patches[passing], levels[passing, -1]
            groups.append(self._samples(variant, patches, sums, np.ones(len(sums))))
        held, faces = groups
        return Head(derived, variant, faces, held, others=self._samples(variant, patches[:0], sums[:0], sums[:0]))

    def _samples(self, variant: Variant, patches: np.ndarray, sums: np.ndarray, counts: np.ndarray) -> Samples:
        return Samples(self.learner.describe(patches, variant.rotation), sums.astype(float), counts.astype(np.float32))

    def _extended(self, number: int, index: int, boosted: dict[int, Family], threshold: float) -> Cascade:
        """A head's cascade with the new level, which holds the weak classifiers of every leader in its view."""
        derived, own = self.guided[number], self._leader(number, index)
        rotation = derived.variant.rotation
        in_view = (other for other, one in enumerate(self.guided) if one.variant.rotation == rotation)
        weak, available = [], []
        for leader in sorted({self._leader(other, index)[0] for other in in_view}):
            found = boosted[leader]
            weak.append(found.moved(rotation) if rotation and not leader else found)
            available.append(own[1].keeps(found.subwindows / found.geometry.window) & (leader == own[0]))
        levels, thresholds = [np.full(sum(map(len, weak)), index, np.int32)], [np.array([threshold], np.float32)]
        if self.model:
            old = self.model.cascades[number]
            weak, available = [old.weak, *weak], [old.available, *available]
            levels, thresholds = [old.levels, *levels], [old.thresholds, *thresholds]
        return Cascade(
            self.learner.family.join(weak),
            np.concatenate(levels),
            np.concatenate(thresholds),
            np.concatenate(available),
            box=self.boxes[number],
            nested=self.recipe.nested,
            occlusion=derived.occlusion,
            rotation=rotation,
        )


def booster_for(learner: Learner, heads: list[Head], candidates: int, rng: np.random.Generator) -> Boosting:
    if isinstance(learner, Regressor):
        return LogitBooster(learner, heads, candidates, rng)
    return Booster(cast(Partitioner, learner), heads, candidates, rng)


def _portion(derived: Derived, main: int) -> int:
    """How many samples a head has, when the main cascade has `main`."""
    return max(int(main * min(derived.share**0.5, 1)), 100)
